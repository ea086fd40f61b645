#include "analysis/diff.h"

static void find_flakiness(struct comparison *result, const struct general_path *path, bool always)
{
    for (int side = 0; side < SIDES; side++)
        result->flaky_deeds |= result->seen[side] & ~result->steady[side];
    if (!result->flaky_deeds && always)
        return;
    result->standings |= 1U << STANDING_FLAKY;
    for (int side = 0; side < SIDES; side++) {
        const struct attendance *attendance = &path->sides[side];
        result->flaky_runs[side] =
            always ? attendance->deeds[__builtin_ctz(result->flaky_deeds)] : attendance->reached;
    }
    if (!always)
        result->flaky_deeds = result->seen[0] | result->seen[1];
}

struct comparison compare_sides(const struct corpus *corpus, const struct general_path *path)
{
    struct comparison result = {0};
    bool always[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const struct attendance *attendance = &path->sides[side];
        always[side] = attendance->reached == corpus->run_counts[side];
        for (unsigned bit = 0; attendance->reached && bit < DEEDS; bit++) {
            result.seen[side] |= (attendance->deeds[bit] > 0) << bit;
            result.steady[side] |= (attendance->deeds[bit] == corpus->run_counts[side]) << bit;
        }
    }
    if (!result.seen[0] && !result.seen[1])
        return result;
    if ((always[0] && !result.seen[1]) || (always[1] && !result.seen[0])) {
        result.standings = 1U << (always[0] ? STANDING_ONLY_A : STANDING_ONLY_B);
        return result;
    }
    if ((result.steady[0] & ~result.seen[1]) || (result.steady[1] & ~result.seen[0]))
        result.standings = 1U << STANDING_CHANGED;
    else if (always[0] && always[1])
        result.standings = 1U << STANDING_BOTH;
    find_flakiness(&result, path, always[0] && always[1]);
    return result;
}

bool count_standings(const struct corpus *corpus, size_t counts[STANDINGS])
{
    memset(counts, 0, STANDINGS * sizeof *counts);
    for (size_t i = 0; i < corpus->generals.count; i++) {
        unsigned standings = compare_sides(corpus, corpus->generals.values[i]).standings;
        for (enum standing standing = 0; standing < STANDINGS; standing++)
            counts[standing] += standings >> standing & 1;
    }
    return counts[STANDING_ONLY_A] || counts[STANDING_ONLY_B] || counts[STANDING_CHANGED];
}
