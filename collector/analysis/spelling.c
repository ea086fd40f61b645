#include "analysis/spelling.h"

#include "analysis/places.h"
#include <ctype.h>
#include <stdlib.h>
#include <time.h>

enum {
    RANDOM_LENGTH = 6, /* of mkstemp's XXXXXX */
    SHORT_LENGTH = 4,  /* of the least that a temporary name may draw */
    HEX_LENGTH = 8,
    MKTEMP_LENGTH = 10,
    UUID_LENGTH = 36,
    UUID_LAST_GROUP = 12,
    CLOCK_SLACK = 60,
    ZONE_SLACK = 14 * 3600,
    DATE_DIGITS = 8,
    SECONDS_DIGITS = 10,
};

struct word {
    uint32_t occasion; /* the last to use it */
    bool recurs;       /* in another run, so chance did not make it */
    bool plain_number; /* some run used it that had no such pid */
};

struct speller {
    struct vocabulary *vocabulary;
    const struct occasion *occasion;
    struct bytes name;
    enum life life;
    bool exclusive;
};

size_t span_of(struct bytes text, int (*belongs)(int))
{
    size_t length = 0;
    while (length < text.length && belongs((unsigned char)text.data[length]))
        length++;
    return length;
}

void add_blank(struct buffer *out, enum blank blank)
{
    buffer_add_char(out, '\0');
    buffer_add_char(out, (char)blank);
}

/* Some generators draw underscores too. */
static int is_phrase(int byte)
{
    return isalnum(byte) || byte == '_';
}

/* The next run of a class in `text` from `*at`, which moves past it. Empty at the end. */
static struct bytes next_run(struct bytes text, size_t *at, int (*belongs)(int))
{
    while (*at < text.length && !belongs((unsigned char)text.data[*at]))
        ++*at;
    struct bytes run = bytes_from(text, *at);
    run.length = span_of(run, belongs);
    *at += run.length;
    return run;
}

static int64_t value_of(struct bytes digits)
{
    int64_t value = 0;
    for (size_t i = 0; i < digits.length && i < SECONDS_DIGITS; i++)
        value = 10 * value + digits.data[i] - '0';
    return value;
}

static bool is_id(const struct occasion *occasion, struct bytes digits)
{
    int32_t id = digits.length < DATE_DIGITS && *digits.data != '0' ? (int32_t)value_of(digits) : 0;
    return id && table_find(&occasion->ids, (struct bytes){(char *)&id, sizeof id});
}

void vocabulary_add(struct vocabulary *vocabulary, const struct occasion *occasion,
                    struct bytes name)
{
    int (*const classes[])(int) = {isdigit, isalnum, is_phrase};
    vocabulary->words.value_size = sizeof(struct word);
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        struct bytes run;
        for (size_t at = 0; (run = next_run(name, &at, classes[i])).length;) {
            if (i ? run.length < SHORT_LENGTH : run.length >= DATE_DIGITS)
                continue;
            struct word *word = table_get(&vocabulary->words, run);
            word->recurs |= word->occasion && word->occasion != occasion->number;
            word->occasion = occasion->number;
            word->plain_number |= i == 0 && !is_id(occasion, run);
        }
    }
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    table_free(&vocabulary->words);
    buffer_free(&vocabulary->draft);
}

static const struct word *word_of(const struct speller *speller, struct bytes run)
{
    return run.length >= SHORT_LENGTH ? table_find(&speller->vocabulary->words, run) : NULL;
}

static bool is_unique(const struct speller *speller, struct bytes run)
{
    const struct word *word = run.length >= RANDOM_LENGTH ? word_of(speller, run) : NULL;
    return word && !word->recurs;
}

static size_t uuid_length(const struct speller *speller, struct bytes text)
{
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; i < UUID_LENGTH; i++) {
        if (i >= text.length ||
            (form[i] == '-' ? text.data[i] != '-' : !isxdigit((unsigned char)text.data[i])))
            return 0;
    }
    struct bytes last = bytes_from(text, UUID_LENGTH - UUID_LAST_GROUP);
    last.length = span_of(last, isalnum);
    return is_unique(speller, last) ? UUID_LENGTH : 0;
}

/* A day on which the run went on in some time zone, and any time of day that follows. */
static size_t date_length(const struct occasion *occasion, struct bytes text)
{
    const int64_t moments[] = {occasion->began - ZONE_SLACK, occasion->began,
                               occasion->ended + ZONE_SLACK};
    static const char *const forms[] = {"%Y-%m-%d", "%Y%m%d", "%Y_%m_%d", "%Y.%m.%d"};
    size_t length = 0;
    for (size_t i = 0; !length && i < COUNT_OF(moments) * COUNT_OF(forms); i++) {
        char date[32];
        struct tm day = {0};
        gmtime_r(&(time_t){moments[i / COUNT_OF(forms)]}, &day);
        size_t size = strftime(date, sizeof date, forms[i % COUNT_OF(forms)], &day);
        length = bytes_start_with(text, (struct bytes){date, size}) ? size : 0;
    }
    while (length && length < text.length) {
        size_t separator = strchr("T-_:. ", text.data[length]) != NULL;
        size_t digits = span_of(bytes_from(text, length + separator), isdigit);
        size_t after = length + separator + digits;
        if (digits < 2 || (after < text.length && isalpha((unsigned char)text.data[after]) &&
                           text.data[after] != 'Z'))
            break;
        length = after;
    }
    return length;
}

/* Seconds to nanoseconds since 1970, or a date, that fall within the run. */
static size_t time_length(const struct occasion *occasion, struct bytes text, struct bytes digits)
{
    int64_t seconds = value_of(digits);
    if (digits.length >= SECONDS_DIGITS && seconds >= occasion->began - CLOCK_SLACK &&
        seconds <= occasion->ended + CLOCK_SLACK)
        return digits.length;
    bool may_be_year = digits.length == 4 || digits.length >= DATE_DIGITS;
    return may_be_year && bytes_start_with(text, bytes_of("20")) ? date_length(occasion, text) : 0;
}

static bool is_pid(const struct speller *speller, struct bytes digits, size_t at)
{
    const char *name = speller->name.data;
    size_t end = at + digits.length;
    if ((end < speller->name.length && isalpha((unsigned char)name[end])) ||
        (at && isalpha((unsigned char)name[at - 1]) && digits.length < 3) ||
        !is_id(speller->occasion, digits))
        return false;
    const struct word *word = table_find(&speller->vocabulary->words, digits);
    return !word || !word->plain_number;
}

static void blank_by_form(struct buffer *out, const struct speller *speller)
{
    for (size_t at = 0, length; at < speller->name.length; at += length) {
        struct bytes rest = bytes_from(speller->name, at);
        struct bytes digits = {rest.data, span_of(rest, isdigit)};
        if ((length = uuid_length(speller, rest)))
            add_blank(out, BLANK_UUID);
        else if (digits.length && (length = time_length(speller->occasion, rest, digits)))
            add_blank(out, BLANK_TIME);
        else if ((length = digits.length) && is_pid(speller, digits, at))
            add_blank(out, BLANK_PID);
        else
            buffer_add(out, rest.data, length += !length);
    }
}

static int class_of(char byte)
{
    return isdigit((unsigned char)byte) ? 0 : 1 + (isupper((unsigned char)byte) != 0);
}

/* People change between digits, capitals and small letters rarely, and capitals start words. */
static bool looks_random(struct bytes word, bool exclusive)
{
    if (span_of(word, isdigit) == word.length)
        return false;
    if (word.length >= HEX_LENGTH && span_of(word, isxdigit) == word.length &&
        span_of(word, isalpha) < word.length)
        return true;
    size_t changes = 0;
    for (size_t i = 1; i < word.length; i++) {
        bool starts_word =
            class_of(word.data[i]) == 2 && span_of(bytes_from(word, i + 1), islower) >= 2;
        bool after_capital = class_of(word.data[i - 1]) == 2 && class_of(word.data[i]) == 1;
        changes += class_of(word.data[i]) != class_of(word.data[i - 1]) && !starts_word &&
                   !(after_capital && span_of(bytes_from(word, i), islower) >= 2);
    }
    return changes >= (exclusive ? 3U : 4U);
}

static bool is_random(const struct speller *speller, struct bytes run)
{
    return is_unique(speller, run) && looks_random(run, speller->exclusive);
}

static bool is_last_unique(const struct speller *speller, struct bytes draft, size_t at)
{
    for (struct bytes phrase; (phrase = next_run(draft, &at, is_phrase)).length;) {
        if (is_unique(speller, phrase))
            return false;
    }
    return true;
}

/* Whether other runs use all the phrases of a name but this one. */
static bool alone_differs(const struct speller *speller, struct bytes draft, struct bytes phrase)
{
    size_t shared = 0;
    struct bytes other;
    for (size_t at = 0; (other = next_run(draft, &at, is_phrase)).length;) {
        const struct word *word = word_of(speller, other);
        if ((word && !word->recurs) != (other.data == phrase.data))
            return false;
        shared += word && word->recurs;
    }
    return shared > 0;
}

/* Whether the history of a name shows that chance made a phrase in it, though it may look tame. */
static bool is_drawn(const struct speller *speller, struct bytes draft, struct bytes phrase)
{
    if (phrase.length < SHORT_LENGTH)
        return false;
    if (speller->life != LIFE_TEMPORARY)
        return speller->exclusive && phrase.length >= MKTEMP_LENGTH &&
               bytes_start_with(bytes_from(draft, *draft.data == '.'), bytes_of("tmp")) &&
               is_unique(speller, phrase);
    /* A lock is made exclusively too, but is named for what it locks. */
    const char *dot = memrchr(draft.data, '.', draft.length);
    if (dot && strcmp(dot, ".lock") == 0)
        return false;
    if (alone_differs(speller, draft, phrase))
        return true;
    if (!is_unique(speller, phrase))
        return false;
    if (strcspn(phrase.data, "0123456789") < phrase.length || looks_random(phrase, true))
        return true;
    return (speller->exclusive || memchr(draft.data, '\0', draft.length)) &&
           is_last_unique(speller, draft, (size_t)(phrase.data - draft.data) + phrase.length);
}

void spell_generally(struct buffer *out, struct vocabulary *vocabulary,
                     const struct occasion *occasion, struct bytes name, enum life life,
                     bool exclusive)
{
    if (life == LIFE_LASTING) {
        buffer_add_bytes(out, name);
        return;
    }
    struct speller speller = {vocabulary, occasion, name, life, exclusive};
    vocabulary->draft.length = 0;
    blank_by_form(&vocabulary->draft, &speller);
    struct bytes draft = buffer_bytes(&vocabulary->draft);
    for (size_t at = 0; at < draft.length;) {
        struct bytes run = bytes_from(draft, at);
        run.length = at && is_phrase((unsigned char)run.data[-1]) ? 0 : span_of(run, is_phrase);
        bool drawn = is_drawn(&speller, draft, run);
        if (!drawn)
            run.length = span_of(bytes_from(draft, at), isalnum);
        if (drawn || is_random(&speller, run))
            add_blank(out, BLANK_RANDOM);
        else
            buffer_add(out, run.data, run.length += !run.length);
        at += run.length;
    }
}
