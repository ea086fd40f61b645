/* A rule that is misread guards nothing and still passes, so what looks mistyped is refused. */
#include "analysis/rules.h"

#include "analysis/glob.h"
#include "analysis/places.h"
#include "trace/names.h"
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static const char *const verb_names[RULE_VERBS] = {"deny", "allow", "require", "accept-gap"};

/* With the no-break space, zero-width space and byte order mark that come with pasted text. */
static const char *const blanks[] = {" ", "\t", "\f", "\v", "\u00a0", "\u200b", "\ufeff"};

static const char *const quotes[][2] = {
    {"\"", "\""}, {"'", "'"}, {"`", "`"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"},
};

const char *rule_verb_name(enum rule_verb verb)
{
    return verb_names[verb];
}

static size_t leading_blank(struct bytes text)
{
    for (size_t i = 0; i < COUNT_OF(blanks); i++) {
        if (bytes_start_with(text, bytes_of(blanks[i])))
            return strlen(blanks[i]);
    }
    return 0;
}

static size_t word_length(struct bytes text)
{
    size_t length = 0;
    while (length < text.length && !leading_blank(bytes_from(text, length)))
        length++;
    return length;
}

/* The size of the character at `at`, with the backslash that quotes it if there is one. */
static size_t quoted_size(struct bytes text, size_t at)
{
    size_t size = text.data[at] == '\\' && at + 1 < text.length;
    size_t blank = leading_blank(bytes_from(text, at + size));
    return size + (blank ? blank : 1);
}

static struct bytes trim(struct bytes text)
{
    for (size_t blank; (blank = leading_blank(text));)
        text = bytes_from(text, blank);
    size_t end = 0;
    for (size_t at = 0, size; at < text.length; at += size) {
        size = quoted_size(text, at);
        if (!leading_blank(bytes_from(text, at)))
            end = at + size;
    }
    return (struct bytes){text.data, end};
}

static struct bytes unquote(struct bytes text)
{
    text = trim(text);
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        size_t size = strlen(quotes[i][0]);
        if (text.length >= 2 * size && bytes_start_with(text, bytes_of(quotes[i][0])) &&
            bytes_equal(bytes_from(text, text.length - size), bytes_of(quotes[i][1])))
            return (struct bytes){text.data + size, text.length - 2 * size};
    }
    return text;
}

static bool starts_with_quote(struct bytes text)
{
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        if (bytes_start_with(text, bytes_of(quotes[i][0])))
            return true;
    }
    return false;
}

/* Takes the kinds and their colon off `text`, if it starts with words and a colon. */
static const char *take_kinds(struct bytes *text, unsigned *kinds)
{
    size_t colon = 0;
    while (colon < text->length && !strchr(":/~.$*\\", text->data[colon]))
        colon++;
    if (colon == text->length || text->data[colon] != ':')
        return NULL;
    struct buffer words = {0};
    for (size_t at = 0; at < colon; at += quoted_size(*text, at))
        buffer_add_char(&words, leading_blank(bytes_from(*text, at)) ? ' ' : text->data[at]);
    *kinds = kinds_parse(buffer_string(&words), words.length);
    buffer_free(&words);
    *text = unquote(bytes_from(*text, colon + 1));
    return *kinds ? NULL : "unknown kind; a kind is " KINDS_HINT ", and commas join them";
}

static const char *find_slip(struct bytes glob, bool has_kinds)
{
    size_t word = 0;
    while (word < glob.length &&
           (isalpha((unsigned char)glob.data[word]) || glob.data[word] == ','))
        word++;
    struct bytes rest = bytes_from(glob, word);
    bool word_ends = !rest.length || leading_blank(rest) || strchr("~;=:", *rest.data);
    if (word && word_ends && (!has_kinds || rest.length) && kinds_parse(glob.data, word))
        return "write KINDS:GLOB, with one colon; for a file of that name, write ./NAME";
    if (starts_with_quote(glob))
        return "a quote is not closed; for a name, put a backslash before it";
    size_t size = 0;
    for (size_t at = 0; at < glob.length; at += size) {
        size = quoted_size(glob, at);
        struct bytes next = bytes_from(glob, at + size);
        bool parts = leading_blank(bytes_from(glob, at)) || glob.data[at] == ';';
        if (parts && next.length && strchr("/~", *next.data))
            return "a rule has one glob; if this is one name, put a backslash before its space";
        if (glob.data[at] == ',' && next.length && strchr("/~", *next.data) &&
            !memchr(glob.data, '{', at))
            return "a rule has one glob; for several, write {A,B}";
        if (!next.length && strchr(",;", glob.data[at]))
            return "the glob ends with a comma or semicolon; for a name, put a backslash before it";
    }
    return NULL;
}

static const char *check_syntax(const char *pattern)
{
    const char *problem = NULL;
    glob_free(glob_compile(pattern, NULL, &problem));
    return problem;
}

const char *rules_add(struct rules *rules, enum rule_verb verb, struct bytes text)
{
    struct rule rule = {.verb = verb, .kinds = KIND_ANY};
    struct bytes whole = unquote(text);
    struct bytes glob = whole;
    const char *problem = verb == RULE_ACCEPT_GAP ? NULL : take_kinds(&glob, &rule.kinds);
    if (!problem)
        problem = find_slip(glob, verb == RULE_ACCEPT_GAP || glob.data != whole.data);
    if (problem)
        return problem;

    rule.pattern = xasprintf("%.*s", (int)glob.length, glob.data);
    if ((problem = check_syntax(rule.pattern))) {
        free(rule.pattern);
        return problem;
    }
    if (verb == RULE_ACCEPT_GAP)
        rule.text = xasprintf("%s %s", verb_names[verb], rule.pattern);
    else
        rule.text = xasprintf("%s %s:%s", verb_names[verb], kinds_name(rule.kinds), rule.pattern);
    ARRAY_PUSH(rules->items, rules->count) = rule;
    return NULL;
}

/* A `#` starts a comment where it starts a word. */
static struct bytes without_comment(struct bytes line)
{
    bool starts_word = true;
    for (size_t at = 0; at < line.length; at += quoted_size(line, at)) {
        if (starts_word && line.data[at] == '#')
            return (struct bytes){line.data, at};
        starts_word = leading_blank(bytes_from(line, at));
    }
    return line;
}

static const char *add_line(struct rules *rules, struct bytes line)
{
    if (bytes_start_with(line, bytes_of("--")))
        line = bytes_from(line, 2);
    size_t word = word_length(line);
    size_t length = word - (word && line.data[word - 1] == ':');
    for (enum rule_verb verb = 0; verb < RULE_VERBS; verb++) {
        if (length == strlen(verb_names[verb]) &&
            strncasecmp(line.data, verb_names[verb], length) == 0)
            return rules_add(rules, verb, bytes_from(line, word));
    }
    return "a line starts with deny, allow, require or accept-gap, and then a space";
}

static struct bytes take_line(struct bytes *text)
{
    struct bytes line = {text->data, 0};
    while (line.length < text->length && line.data[line.length] != '\r' &&
           line.data[line.length] != '\n')
        line.length++;
    *text = bytes_from(*text, line.length);
    *text = bytes_from(*text, bytes_start_with(*text, bytes_of("\r\n")) ? 2 : text->length > 0);
    return line;
}

const char *rules_add_policy(struct rules *rules, const char *file, struct bytes policy,
                             size_t *line, struct bytes *wrong)
{
    for (*line = 1; policy.length; ++*line) {
        struct bytes whole = take_line(&policy);
        *wrong = NO_BYTES;
        if (memchr(whole.data, '\0', whole.length))
            return "it holds a NUL byte; a policy is UTF-8 text, not UTF-16 or binary";
        *wrong = trim(without_comment(whole));
        if (!wrong->length)
            continue;
        const char *problem = add_line(rules, *wrong);
        if (problem)
            return problem;
        rules->items[rules->count - 1].file = file;
        rules->items[rules->count - 1].line = *line;
    }
    return NULL;
}

bool rules_have(const struct rules *rules, enum rule_verb verb)
{
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->items[i].verb == verb)
            return true;
    }
    return false;
}

void rules_free(struct rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        free(rules->items[i].pattern);
        free(rules->items[i].text);
    }
    free(rules->items);
    *rules = (struct rules){0};
}
