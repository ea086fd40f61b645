#include "analysis/places.h"

#include <ctype.h>

#define LITERAL(text) \
    { \
        (text), sizeof(text) - 1 \
    }

static const struct {
    struct bytes path;
    enum noise noise;
} noisy_directories[] = {
    {LITERAL("/proc"), NOISE_PROC},
    {LITERAL("/sys"), NOISE_SYS},
    {LITERAL("/etc/ld.so.cache"), NOISE_LOADER},
    {LITERAL("/etc/ld.so.preload"), NOISE_LOADER},
    {LITERAL("/etc/ld-musl-x86_64.path"), NOISE_LOADER},
    {LITERAL("/etc/locale.alias"), NOISE_LOCALE},
    {LITERAL("/etc/localtime"), NOISE_LOCALE},
    {LITERAL("/usr/lib/locale"), NOISE_LOCALE},
    {LITERAL("/usr/share/locale"), NOISE_LOCALE},
    {LITERAL("/usr/share/locale-langpack"), NOISE_LOCALE},
    {LITERAL("/usr/share/zoneinfo"), NOISE_LOCALE},
};

static const struct bytes library_directories[] = {
    LITERAL("/lib"),       LITERAL("/lib32"),     LITERAL("/lib64"),         LITERAL("/usr/lib"),
    LITERAL("/usr/lib32"), LITERAL("/usr/lib64"), LITERAL("/usr/local/lib"),
};

const char *noise_name(enum noise noise)
{
    static const char *const names[NOISE_LIMIT] = {NULL, "loader", "locale", "/proc", "/sys"};
    return names[noise];
}

static bool is_shared_object(struct bytes name)
{
    while (name.length && (isdigit((unsigned char)name.data[name.length - 1]) ||
                           name.data[name.length - 1] == '.'))
        name.length--;
    return name.length > 3 && memcmp(name.data + name.length - 3, ".so", 3) == 0;
}

static bool contains(struct bytes path, const char *text)
{
    return memmem(path.data, path.length, text, strlen(text));
}

static enum noise noise_by_name(struct bytes path)
{
    for (size_t i = 0; i < COUNT_OF(noisy_directories); i++) {
        if (path_is_under(path, noisy_directories[i].path))
            return noisy_directories[i].noise;
    }
    for (size_t i = 0; i < COUNT_OF(library_directories); i++) {
        if (!path_is_under(path, library_directories[i]))
            continue;
        if (contains(path, "/gconv/"))
            return NOISE_LOCALE;
        if (is_shared_object(path_base(path)) || contains(path, "/glibc-hwcaps/"))
            return NOISE_LOADER;
    }
    return NOISE_NONE;
}

enum noise noise_of(const struct trace_run *run, struct bytes path, unsigned kinds,
                    const struct trace_mount *mount)
{
    if ((kinds & (KIND_WRITE | KIND_DELETE)) || mount_is_remote(mount))
        return NOISE_NONE;
    enum noise noise = noise_by_name(path);
    return noise && !path_in_home(run, path).data && !path_is_in_cwd(run, path) ? noise
                                                                                : NOISE_NONE;
}

struct bytes path_below(struct bytes path, struct bytes directory)
{
    if (!path_is_under(path, directory))
        return NO_BYTES;
    while (directory.length && directory.data[directory.length - 1] == '/')
        directory.length--;
    size_t length = path.length > 1 ? path.length - directory.length : 0;
    return (struct bytes){path.data + path.length - length, length};
}

struct bytes path_parent(struct bytes path)
{
    const char *slash = path.length > 1 ? memrchr(path.data, '/', path.length) : NULL;
    if (!slash)
        return NO_BYTES;
    return (struct bytes){path.data, slash == path.data ? 1 : (size_t)(slash - path.data)};
}

struct bytes path_in_home(const struct trace_run *run, struct bytes path)
{
    struct bytes rest = run->home_real.length > 1 ? path_below(path, run->home_real) : NO_BYTES;
    return rest.data || run->home.length <= 1 ? rest : path_below(path, run->home);
}

bool path_is_in_cwd(const struct trace_run *run, struct bytes path)
{
    return run->cwd.length > 1 && path_is_under(path, run->cwd);
}

bool path_is_personal(const struct trace_run *run, struct bytes path)
{
    struct bytes rest = path_in_home(run, path);
    if (!rest.data)
        return false;
    struct bytes cwd = path_in_home(run, run->cwd);
    if (!cwd.data)
        return true;
    return cwd.length ? !path_is_under(rest, cwd) : bytes_start_with(rest, bytes_of("/."));
}

int path_compare(struct bytes a, struct bytes b)
{
    size_t shared = a.length < b.length ? a.length : b.length;
    size_t i = 0;
    while (i + sizeof(uint64_t) <= shared && memcmp(a.data + i, b.data + i, sizeof(uint64_t)) == 0)
        i += sizeof(uint64_t);
    while (i < shared && a.data[i] == b.data[i])
        i++;
    if (i == shared)
        return (a.length > b.length) - (a.length < b.length);
    if (a.data[i] == '/' || b.data[i] == '/')
        return a.data[i] == '/' ? -1 : 1;
    return (unsigned char)a.data[i] - (unsigned char)b.data[i];
}

struct bytes path_join(struct buffer *buffer, struct bytes directory, struct bytes rest)
{
    buffer->length = 0;
    if (directory.length > 1 || !rest.length)
        buffer_add_bytes(buffer, directory);
    buffer_add_bytes(buffer, rest);
    return buffer_bytes(buffer);
}
