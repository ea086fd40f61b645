#include "analysis/tree.h"

#include <stdlib.h>

enum region {
    REGION_HOME,
    REGION_CWD,
    REGION_ELSEWHERE,
    REGIONS
};

static struct branch branch_of(const struct path_row **rows, size_t count, unsigned rank)
{
    struct branch branch = {.path = row_path(rows[0]), .rows = rows, .rank = rank};
    while (branch.path.length > 1 && !path_is_under(row_path(rows[count - 1]), branch.path))
        branch.path = path_parent(branch.path);
    for (size_t i = 0; i < count; i++)
        tally_row(&branch.tally, rows[i]);
    return branch;
}

static void list_children(struct branch *branch)
{
    const struct path_row **end = branch->rows + branch->tally.reached;
    for (const struct path_row **first = branch->rows, **next; first < end; first = next) {
        struct bytes path = row_path(*first);
        next = first + 1;
        if (path.length <= branch->path.length)
            continue;
        path.length = (size_t)(strchrnul(path.data + branch->path.length + 1, '/') - path.data);
        while (next < end && path_is_under(row_path(*next), path))
            next++;
        ARRAY_PUSH(branch->children, branch->child_count) =
            branch_of(first, (size_t)(next - first), branch->rank + 1);
    }
}

static int by_weight(const void *left, const void *right)
{
    const struct branch *a = left;
    const struct branch *b = right;
    uint64_t weights[] = {a->tally.reached + 2 * a->tally.loaded,
                          b->tally.reached + 2 * b->tally.loaded};
    if (weights[0] != weights[1])
        return weights[0] > weights[1] ? -1 : 1;
    return a->rows < b->rows ? -1 : 1;
}

static int by_position(const void *left, const void *right)
{
    return ((const struct branch *)left)->rows < ((const struct branch *)right)->rows ? -1 : 1;
}

/* Returns the lines that it takes, of which there are at least two. */
static size_t open_branch(struct branch *branch, size_t lines)
{
    list_children(branch);
    if (branch->child_count <= lines)
        return branch->child_count;
    qsort(branch->children, branch->child_count, sizeof *branch, by_weight);
    while (branch->child_count >= lines) {
        const struct tally *tally = &branch->children[--branch->child_count].tally;
        tally_add(&branch->hidden, tally);
        branch->hidden_count++;
    }
    qsort(branch->children, branch->child_count, sizeof *branch, by_position);
    return lines;
}

static void open_all(struct branch *branch)
{
    for (size_t i = 0; i < branch->child_count; i++) {
        if (!branch_is_leaf(&branch->children[i])) {
            list_children(&branch->children[i]);
            open_all(&branch->children[i]);
        }
    }
}

/* Finds the closed branch to open next, and counts all that are closed. */
static void find_closed(struct branch *branch, struct branch **best, size_t *count)
{
    for (struct branch *at = branch->children; at < branch->children + branch->child_count; at++) {
        if (at->children) {
            find_closed(at, best, count);
        } else if (!branch_is_leaf(at)) {
            ++*count;
            if (!*best || at->rank < (*best)->rank ||
                (at->rank == (*best)->rank && by_weight(at, *best) < 0))
                *best = at;
        }
    }
}

static enum region region_of(const struct trace_run *run, struct bytes path)
{
    if (path_is_personal(run, path))
        return REGION_HOME;
    return path_is_in_cwd(run, path) ? REGION_CWD : REGION_ELSEWHERE;
}

struct branch *tree_open(const struct report *report, size_t lines)
{
    struct branch *tree = xcalloc(1, sizeof *tree);
    tree->rows = xcalloc(report->shown_count + 1, sizeof(struct path_row *));
    size_t placed = 0;
    for (enum region region = 0; region < REGIONS; region++) {
        size_t first = placed;
        for (size_t i = 0; i < report->shown_count; i++) {
            if (region_of(report->run, row_path(report->shown[i])) == region)
                tree->rows[placed++] = report->shown[i];
        }
        if (placed > first)
            ARRAY_PUSH(tree->children, tree->child_count) =
                branch_of(tree->rows + first, placed - first, region == REGION_ELSEWHERE);
    }
    if (lines == SIZE_MAX) {
        open_all(tree);
        return tree;
    }
    for (size_t used = tree->child_count; used + 2 <= lines;) {
        struct branch *best = NULL;
        size_t closed = 0;
        find_closed(tree, &best, &closed);
        if (!best)
            break;
        /* One wide directory must not take all the room from the others. */
        size_t room = lines - used;
        used += open_branch(best, closed > 1 && room > 5 ? room / 2 + 1 : room);
    }
    return tree;
}

static void free_children(struct branch *branch)
{
    for (size_t i = 0; i < branch->child_count; i++)
        free_children(&branch->children[i]);
    free(branch->children);
}

void tree_close(struct branch *tree)
{
    free_children(tree);
    free(tree->rows);
    free(tree);
}
