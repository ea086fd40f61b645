#include "trace/numbered.h"

#include "trace/memory.h"
#include <err.h>
#include <search.h>

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void *numbered_find(const struct numbered *set, uint64_t number)
{
    void **found = tfind(&number, &set->tree, compare);
    return found ? *found : NULL;
}

void numbered_add(struct numbered *set, void *item)
{
    if (!tsearch(item, &set->tree, compare))
        errx(failure_status, "out of memory");
}

void numbered_remove(struct numbered *set, uint64_t number)
{
    tdelete(&number, &set->tree, compare);
}

void numbered_free(struct numbered *set, void (*free_item)(void *item))
{
    tdestroy(set->tree, free_item);
    set->tree = NULL;
}
