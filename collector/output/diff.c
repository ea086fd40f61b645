#include "output/diff.h"

#include "output/coverage.h"
#include "output/general.h"
#include "output/terminal.h"
#include "output/text.h"
#include "trace/names.h"

enum {
    DEEDS_WIDTH = 18,
    BOTH_LINES = 12,
    FLAKY_LINES = 5,
    GAP_LINES = 5,
    RANKS = 4,
};

/* The paths of one standing, on their way out. */
struct section {
    const struct corpus *corpus;
    enum standing standing;
    FILE *out;
    struct json *json;
    struct buffer path;
    bool all;
    int rank; /* only paths of this rank are listed in one walk; -1 for all */
    size_t room;
    size_t listed;
};

static const char *text_deeds(unsigned deeds, unsigned of_all)
{
    unsigned kinds = deeds & KIND_ANY;
    bool in_vain = (kinds & (KIND_READ | KIND_EXEC)) && !(of_all & DEED_LOADED);
    return text_format("%s%s", kinds_name(kinds), in_vain ? " (failed)" : "");
}

/* What only this side does, or else what it has in common with the other. */
static const char *text_side(const struct comparison *comparison, int side)
{
    unsigned own = comparison->steady[side] & ~comparison->seen[!side];
    if (own == DEED_LOADED || (comparison->steady[!side] & ~comparison->seen[side]) == DEED_LOADED)
        own |= comparison->seen[side] & (KIND_READ | KIND_EXEC);
    return text_deeds(own & KIND_ANY ? own : comparison->seen[side], comparison->seen[side]);
}

static const char *text_flakiness(const struct section *section,
                                  const struct comparison *comparison)
{
    const size_t *runs = section->corpus->run_counts;
    return text_format("  flaky %u/%zu in A, %u/%zu in B", comparison->flaky_runs[0], runs[0],
                       comparison->flaky_runs[1], runs[1]);
}

/* The lower, the more telling. */
static int rank_of(const struct general_path *path, unsigned deeds)
{
    if (!path->more_than_noise)
        return RANKS;
    return 2 * !path->notable + !(deeds & DEED_LOADED);
}

static void print_path(void *context, const struct general_path *path)
{
    struct section *section = context;
    if (!section->room)
        return;
    struct comparison comparison = compare_sides(section->corpus, path);
    unsigned seen = comparison.seen[0] | comparison.seen[1];
    int rank = rank_of(path, seen);
    if (!(comparison.standings >> section->standing & 1) || (rank == RANKS && !section->all) ||
        (section->rank >= 0 && rank != section->rank))
        return;
    bool flaky = section->standing == STANDING_FLAKY;
    unsigned shown = flaky && (comparison.flaky_deeds & KIND_ANY) ? comparison.flaky_deeds : seen;
    const char *deeds =
        section->standing == STANDING_CHANGED
            ? text_format("%s \u2192 %s", text_side(&comparison, 0), text_side(&comparison, 1))
            : text_deeds(shown, seen);
    size_t width = text_width(deeds);
    fprintf(section->out, "  %s%*s %s%s\n", deeds,
            width < DEEDS_WIDTH ? (int)(DEEDS_WIDTH - width) : 0, "",
            text_escaped(general_text(&section->path, path)),
            flaky ? text_flakiness(section, &comparison) : "");
    section->room--;
    section->listed++;
}

static void print_section(struct section *section, size_t count)
{
    static const char *const titles[] = {"changed from A to B", "only in A", "only in B",
                                         "still reached by both", "flaky, so no difference"};
    static const size_t rooms[] = {SIZE_MAX, SIZE_MAX, SIZE_MAX, BOTH_LINES, FLAKY_LINES};
    const struct palette *palette = palette_for(section->out);
    fprintf(section->out, "%s%s%s (%s)\n", palette->bold, titles[section->standing], palette->reset,
            text_count(count));
    section->room = section->all ? SIZE_MAX : rooms[section->standing];
    section->listed = 0;
    bool ranked = section->room < count;
    for (int rank = 0; rank < (ranked ? RANKS : 1) && section->room; rank++) {
        section->rank = ranked ? rank : -1;
        corpus_walk(section->corpus, print_path, section);
    }
    if (section->listed < count)
        fprintf(section->out, "  %s%s%s%s; --all shows them%s\n", palette->dim,
                section->listed ? "and " : "", text_count(count - section->listed),
                section->room ? " of the loader, locale, /proc and /sys" : " more", palette->reset);
}

void print_diff(FILE *out, const struct corpus *corpus, const struct coverage *coverage, bool all)
{
    size_t counts[STANDINGS];
    bool differ = count_standings(corpus, counts);
    size_t differences =
        counts[STANDING_ONLY_A] + counts[STANDING_ONLY_B] + counts[STANDING_CHANGED];
    fprintf(out, "A (%s) and B (%s) %s; %s\n", text_counted(corpus->run_counts[0], "run", "runs"),
            text_counted(corpus->run_counts[1], "run", "runs"),
            differ ? text_format("differ in %s", text_counted(differences, "path", "paths"))
                   : "do not differ",
            text_coverage(coverage));
    print_gaps(out, NULL, coverage, GAP_LINES);
    struct section section = {.corpus = corpus, .out = out, .all = all};
    for (; section.standing < STANDINGS; section.standing++) {
        if (counts[section.standing])
            print_section(&section, counts[section.standing]);
    }
    buffer_free(&section.path);
}

static void json_side(struct json *json, const char *key, unsigned deeds, unsigned runs)
{
    json_begin_object(json, key);
    json_kinds(json, "kinds", deeds & KIND_ANY);
    json_bool(json, "loaded", deeds & DEED_LOADED);
    json_integer(json, "runs", runs);
    json_end_object(json);
}

static void json_path(void *context, const struct general_path *path)
{
    struct section *section = context;
    struct json *json = section->json;
    struct comparison comparison = compare_sides(section->corpus, path);
    if (!(comparison.standings >> section->standing & 1))
        return;
    bool flaky = section->standing == STANDING_FLAKY;
    json_begin_object(json, NULL);
    json_bytes(json, "path", general_text(&section->path, path));
    section->path.length = 0;
    add_example(&section->path, path);
    json_bytes(json, "example", buffer_bytes(&section->path));
    unsigned deeds = flaky ? comparison.flaky_deeds : comparison.seen[0] | comparison.seen[1];
    json_kinds(json, "kinds", deeds & KIND_ANY);
    for (int side = 0; side < SIDES; side++)
        json_side(json, side ? "b" : "a", comparison.seen[side],
                  flaky ? comparison.flaky_runs[side] : path->sides[side].reached);
    json_end_object(json);
}

void json_diff(struct json *json, const struct corpus *corpus, const struct coverage *coverage)
{
    static const char *const keys[] = {"changed", "only_a", "only_b", "both", "flaky"};
    size_t counts[STANDINGS];
    json_begin_object(json, NULL);
    json_bool(json, "differ", count_standings(corpus, counts));
    json_coverage(json, coverage);
    json_integer(json, "runs_a", (int64_t)corpus->run_counts[0]);
    json_integer(json, "runs_b", (int64_t)corpus->run_counts[1]);
    struct section section = {.corpus = corpus, .json = json};
    for (; section.standing < STANDINGS; section.standing++) {
        json_begin_array(json, keys[section.standing]);
        if (counts[section.standing])
            corpus_walk(corpus, json_path, &section);
        json_end_array(json);
    }
    json_end_object(json);
    buffer_free(&section.path);
}
