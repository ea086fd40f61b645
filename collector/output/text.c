#include "output/text.h"

#include "trace/clock.h"
#include "trace/digits.h"
#include "trace/utf8.h"
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <wchar.h>

static struct buffer *next_result(void)
{
    static struct buffer results[TEXT_RESULTS];
    static size_t turn;
    struct buffer *result = &results[turn++ % TEXT_RESULTS];
    result->length = 0;
    return result;
}

static void add_escape(struct buffer *buffer, unsigned char byte)
{
    static const char escaped[] = "\\'\n\r\t";
    static const char letters[] = "\\'nrt";
    const char *known = byte ? strchr(escaped, byte) : NULL;
    if (known)
        buffer_printf(buffer, "\\%c", letters[known - escaped]);
    else
        buffer_printf(buffer, "\\x%02x", byte);
}

/* How many leading bytes may be shown as they are. */
static size_t harmless_prefix(const char *text, size_t length, char special)
{
    size_t at = 0;
    while ((at += plain_prefix(text + at, length - at, special, special)) < length) {
        uint32_t character;
        size_t size = utf8_decode(text + at, length - at, &character);
        if (size <= 1 || character_is_hazard(character))
            break;
        at += size;
    }
    return at;
}

static void add_with_escapes(struct buffer *buffer, struct bytes bytes, char special)
{
    for (size_t at = 0; at < bytes.length;) {
        size_t harmless = harmless_prefix(bytes.data + at, bytes.length - at, special);
        buffer_add(buffer, bytes.data + at, harmless);
        at += harmless;
        if (at < bytes.length)
            add_escape(buffer, (unsigned char)bytes.data[at++]);
    }
}

void add_escaped(struct buffer *buffer, struct bytes bytes)
{
    add_with_escapes(buffer, bytes, '\\');
}

static size_t home_prefix(struct bytes path, struct bytes home)
{
    while (home.length > 0 && home.data[home.length - 1] == '/')
        home.length--;
    return path_is_under(path, home) ? home.length : 0;
}

void add_path(struct buffer *buffer, const struct trace_run *run, struct bytes path)
{
    size_t home = run ? home_prefix(path, run->home) : 0;
    if (run && !home)
        home = home_prefix(path, run->home_real);
    if (home) {
        buffer_add_char(buffer, '~');
        path = (struct bytes){path.data + home, path.length - home};
    }
    add_escaped(buffer, path);
}

static void add_quoted(struct buffer *buffer, struct bytes word)
{
    static const char bare[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                               "0123456789%+,-./:=@_";
    const char *quote = "";
    if (word.length > 0 && harmless_prefix(word.data, word.length, '\'') < word.length)
        quote = "$'";
    else if (word.length == 0 || strspn(word.data, bare) < word.length)
        quote = "'";
    buffer_add_string(buffer, quote);
    add_with_escapes(buffer, word, '\'');
    if (*quote)
        buffer_add_char(buffer, '\'');
}

const char *text_escaped(struct bytes bytes)
{
    return text_path(NULL, bytes);
}

const char *text_path(const struct trace_run *run, struct bytes path)
{
    struct buffer *result = next_result();
    add_path(result, run, path);
    return buffer_string(result);
}

const char *text_quoted(struct bytes word)
{
    struct buffer *result = next_result();
    add_quoted(result, word);
    return buffer_string(result);
}

const char *text_command(struct bytes arguments)
{
    struct buffer *result = next_result();
    for (size_t at = 0; at < arguments.length;) {
        struct bytes word = bytes_of(arguments.data + at);
        if (at > 0)
            buffer_add_char(result, ' ');
        add_quoted(result, word);
        at += word.length + 1;
    }
    return buffer_string(result);
}

const char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = length > 0 ? (size_t)length : 0;
    char *text = buffer_reserve(next_result(), size);
    va_start(arguments, format);
    vsnprintf(text, size + 1, format, arguments);
    va_end(arguments);
    return text;
}

static struct buffer *with_commas(uint64_t count)
{
    struct buffer *result = next_result();
    uint64_t unit = 1;
    while (count / unit >= 1000)
        unit *= 1000;
    add_decimal(result, count / unit);
    while ((unit /= 1000) > 0) {
        buffer_add_char(result, ',');
        add_digits(result, count / unit % 1000, 3);
    }
    return result;
}

const char *text_count(uint64_t count)
{
    return buffer_string(with_commas(count));
}

const char *text_counted(uint64_t count, const char *one, const char *many)
{
    struct buffer *result = with_commas(count);
    buffer_printf(result, " %s", count == 1 ? one : many);
    return buffer_string(result);
}

const char *text_duration(int64_t ns)
{
    int64_t seconds = ns / SECOND;
    if (ns < MILLISECOND)
        return text_format("%" PRId64 " us", ns / MICROSECOND);
    if (ns < 100 * MILLISECOND)
        return text_format("%" PRId64 " ms", ns / MILLISECOND);
    if (seconds < 100)
        return text_format("%.1f s", (double)ns / (double)SECOND);
    if (seconds < 3600)
        return text_format("%" PRId64 " min %" PRId64 " s", seconds / 60, seconds % 60);
    return text_format("%" PRId64 " h %" PRId64 " min", seconds / 3600, seconds / 60 % 60);
}

const char *text_size(uint64_t size)
{
    if (size < 1024)
        return text_format("%" PRIu64 " B", size);
    const char *unit = "KMGTPE";
    double scaled = (double)size / 1024;
    for (; scaled >= 1024; unit++)
        scaled /= 1024;
    return text_format("%.1f %ciB", scaled, *unit);
}

const char *text_status(int status)
{
    if (status == STATUS_UNKNOWN)
        return "status unknown";
    if (!WIFSIGNALED(status))
        return text_format("exit %d", WEXITSTATUS(status));
    const char *name = sigabbrev_np(WTERMSIG(status));
    return name ? text_format("killed by SIG%s", name)
                : text_format("killed by signal %d", WTERMSIG(status));
}

static size_t character_width(uint32_t character)
{
    static locale_t unicode;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(unicode);
    int width = wcwidth((wchar_t)character);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t character;
        size_t size = utf8_decode(text, (size_t)(end - text), &character);
        width += size > 1 ? character_width(character) : 1;
        text += size ? size : 1;
    }
    return width;
}
