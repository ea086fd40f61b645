#include "output/text.h"
#include "cli/options.h"
#include "support/e2e.h"
#include "trace/clock.h"
#include "trace/json.h"
#include "trace/names.h"
#include <errno.h>

E2E_SUITE(text);

static const char *json_for(struct bytes value)
{
    struct json json = {0};
    json_begin_object(&json, NULL);
    json_bytes(&json, "a", value);
    json_end_object(&json);
    return scratch_defer(free, buffer_string(&json.text));
}

Test(text, hazards_are_escaped_and_letters_are_not)
{
    static const char *const cases[][2] = {
        {"/plain name/caf\xc3\xa9 \xf0\x9f\x98\x80", "/plain name/caf\xc3\xa9 \xf0\x9f\x98\x80"},
        {"a\nb\t\033[2J\x7f\\", "a\\nb\\t\\x1b[2J\\x7f\\\\"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\xe2\x80\xae!\xe2\x80\xac", "\\xe2\\x80\\xae!\\xe2\\x80\\xac"},
        {"\xff\xc0\xaf", "\\xff\\xc0\\xaf"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
        {"\xe2\x82", "\\xe2\\x82"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_str_eq(text_escaped(bytes_of(cases[i][0])), cases[i][1]);
}

Test(text, a_control_is_found_at_any_place_of_any_length)
{
    for (size_t length = 1; length < 50; length++) {
        for (size_t at = 0; at < length; at++) {
            char *name = fmt("%*s", (int)length, "");
            name[at] = '\033';
            cr_assert_eq(strlen(text_escaped(bytes_of(name))), length + 3);
        }
    }
}

Test(text, home_is_a_tilde_only_at_a_whole_name)
{
    struct trace_run run = {.home = bytes_of("/home/u/"), .home_real = bytes_of("/disk/u")};
    cr_assert_str_eq(text_path(&run, bytes_of("/home/u")), "~");
    cr_assert_str_eq(text_path(&run, bytes_of("/disk/u/a")), "~/a");
    cr_assert_str_eq(text_path(&run, bytes_of("/home/user")), "/home/user");
    run.home = bytes_of("/");
    cr_assert_str_eq(text_path(&run, bytes_of("/etc")), "/etc");
}

Test(text, a_shell_reads_quoted_words_back)
{
    struct buffer words = {0};
    for (int byte = 1; byte < 256; byte++) {
        buffer_add(&words, (char[]){(char)byte, '\0'}, 2);
        buffer_add(&words, (char[]){'a', (char)byte, 'f', '\0'}, 4);
    }
    buffer_add(&words, "\0$(x) `y`", sizeof "\0$(x) `y`");
    scratch_write("a.f", "");
    const char *line = fmt("printf '%%s\\0' %s", text_command(buffer_bytes(&words)));
    struct job *shell = job_expect(RUN(require_program("bash"), "-c", line), 0);
    cr_assert(bytes_equal((struct bytes){shell->out, shell->out_length}, buffer_bytes(&words)));
    buffer_free(&words);
}

Test(text, json_gives_what_is_not_utf8_exactly)
{
    cr_assert_str_eq(json_for(NO_BYTES), "{\"a\":null}\n");
    cr_assert_str_eq(json_for(bytes_of("\"\\\n\001</\xc3\xa9")),
                     "{\"a\":\"\\\"\\\\\\n\\u0001\\u003c/\xc3\xa9\"}\n");
    cr_assert_str_eq(json_for(bytes_of("\xff")),
                     "{\"a\":\"\xef\xbf\xbd\",\"a_base64\":\"/w==\"}\n");
    ASSERT_CONTAINS(json_for(bytes_of("x\xff")), "\"eP8=\"");
    ASSERT_CONTAINS(json_for(bytes_of("xy\xffz")), "\"eHn/eg==\"");
}

Test(text, numbers_read_well)
{
    cr_assert_str_eq(text_count(0), "0");
    cr_assert_str_eq(text_count(1002003), "1,002,003");
    cr_assert_str_eq(text_count(UINT64_MAX), "18,446,744,073,709,551,615");
    cr_assert_str_eq(text_counted(1, "path", "paths"), "1 path");
    cr_assert_str_eq(text_duration(4200), "4 us");
    cr_assert_str_eq(text_duration(700 * MILLISECOND), "0.7 s");
    cr_assert_str_eq(text_duration(200 * SECOND), "3 min 20 s");
    cr_assert_str_eq(text_size(3 << 19), "1.5 MiB");
    cr_assert_str_eq(text_status(SIGKILL), "killed by SIGKILL");
    cr_assert_eq(text_width("a\xe6\x97\xa5\xc3\xa9"), 4);
}

Test(text, durations_are_as_in_timeout)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {
        {"5", 5 * SECOND},
        {".5s", SECOND / 2},
        {"250ms", 250 * MILLISECOND},
        {"2m", 120 * SECOND},
        {"1H", 3600 * SECOND},
        {"0", 0},
        {"1e-12", 1},
        {"inf", 1L << 62},
        {"", -1},
        {"-1", -1},
        {"5x", -1},
        {"nan", -1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t ns = -1;
        cr_assert_eq(duration_parse(cases[i].text, &ns), cases[i].ns >= 0, "%s", cases[i].text);
        cr_assert_eq(ns, cases[i].ns, "%s", cases[i].text);
    }
}

Test(text, kinds_read_back_from_their_names)
{
    for (unsigned kinds = 1; kinds <= KIND_ANY; kinds++)
        cr_assert_eq(kinds_parse(kinds_name(kinds), strlen(kinds_name(kinds))), kinds);
    cr_assert_eq(kinds_parse(" Read , LIST:x", 12), KIND_READ | KIND_LIST);
    cr_assert_eq(kinds_parse("read,", 5), 0);
    cr_assert_eq(kinds_parse("rea", 3), 0);
    cr_assert_str_eq(errno_name(ENOENT), "ENOENT");
    cr_assert_str_eq(errno_name(999), "E999");
}
