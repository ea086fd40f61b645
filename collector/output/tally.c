#include "output/tally.h"

#include "output/terminal.h"
#include "output/text.h"
#include "trace/names.h"

void print_tally_heading(FILE *out, const char *heading)
{
    const struct palette *palette = palette_for(out);
    fprintf(out, "%s%9s %9s%s%s%s\n", palette->dim, "loaded", "reached", *heading ? "  " : "",
            heading, palette->reset);
}

void print_tally(FILE *out, const struct tally *tally, const char *label, size_t label_width,
                 const char *note)
{
    const struct palette *palette = palette_for(out);
    fprintf(out, "%s%9s%s %9s  %s", tally->loaded ? palette->bold : "", text_count(tally->loaded),
            tally->loaded ? palette->reset : "", text_count(tally->reached), label);
    size_t width = text_width(label);
    if (note && *note)
        fprintf(out, "%*s  %s%s%s", (int)(width < label_width ? label_width - width : 0), "",
                palette->dim, note, palette->reset);
    fputc('\n', out);
}

const char *text_kinds(unsigned kinds)
{
    if ((kinds & ~KIND_PROBE) == KIND_LIST)
        return kinds & KIND_PROBE ? "probed and listed only" : "listed only";
    return kinds == KIND_PROBE ? "probed only" : kinds_name(kinds & ~KIND_PROBE);
}

const char *text_times(uint64_t count)
{
    if (count == 1)
        return "once";
    return count == 2 ? "twice" : text_format("%s times", text_count(count));
}
