#include "output/export/html.h"

#define SOURCE(name) ".incbin \"collector/output/export/" name "\"\n"
#define EMBED(symbol, sources) \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n" #symbol ":\n" sources \
            ".byte 0\n.popsection"); \
    extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(page_html, SOURCE("page.html"));
EMBED(page_style, SOURCE("page.css"));
EMBED(page_script,
      SOURCE("common.js") SOURCE("verdict.js") SOURCE("tree.js") SOURCE("timeline.js"));

/* Prints what stands before `mark`, and returns what follows it. */
static const char *print_up_to(FILE *out, const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    fwrite(text, 1, found - text, out);
    return found + strlen(mark);
}

static void print_data(FILE *out, const struct picture *picture)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_kinds(&json, "kinds", KIND_ANY);
    json_verdict(&json, picture);
    json_tree(&json, picture);
    json_timeline(&json, picture);
    json_end_object(&json);
    json_free(&json);
}

void print_html(FILE *out, const struct picture *picture)
{
    const char *rest = print_up_to(out, page_html, "@style@");
    fputs(page_style, out);
    rest = print_up_to(out, rest, "@data@");
    print_data(out, picture);
    rest = print_up_to(out, rest, "@script@");
    fputs(page_script, out);
    fputs(rest, out);
}
