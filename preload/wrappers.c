#include "wrappers.h"
#include "text.h"
#include "thread.h"

enum {
    NAME_SIZE = 24
};

static const char names[API_LIMIT][NAME_SIZE] = {
#define API(name, shown) [API_##name] = #name,
#include "apis.def"
#undef API
};

static _Atomic uintptr_t originals[API_LIMIT];

/* Of two versions of one symbol, the first to be bound is wrapped. */
uintptr_t wrapper_for(const char *name, uintptr_t original)
{
    for (int api = API_NONE + 1; api < API_LIMIT; api++) {
        uintptr_t known = 0;

        if (name[0] != names[api][0] || !text_equal(name, names[api]))
            continue;
        if (atomic_compare_exchange_strong(&originals[api], &known, original) || known == original)
            return (uintptr_t)wrapper_stubs + (uintptr_t)api * WRAPPER_STUB_SIZE;
        break;
    }
    return original;
}

long wrapper(long a, long b, long c, long d, long e, enum api api)
{
    struct thread *thread = thread_self();
    struct wrapping outer = thread->wrapping;
    long (*original)(long, long, long, long, long) =
        (void *)atomic_load_explicit(&originals[api], memory_order_relaxed);
    long result;

    if (thread->shared)
        return original(a, b, c, d, e);
    thread->wrapping =
        (struct wrapping){(uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)__builtin_return_address(0),
                          (const char *)a, api};
    result = original(a, b, c, d, e);
    thread->wrapping = outer;
    return result;
}
