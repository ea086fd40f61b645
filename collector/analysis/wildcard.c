#include "analysis/wildcard.h"

#include "trace/bytes.h"
#include "trace/utf8.h"
#include <stdlib.h>
#include <wctype.h>

enum step_type {
    STEP_CHARACTER,
    STEP_ANY_CHARACTER,
    STEP_SET,
    STEP_WITHIN_NAME,
    STEP_ACROSS_NAMES,
    STEP_OPTIONAL_SLASH, /* may be skipped along with the STEP_ACROSS_NAMES after it */
};

struct step {
    enum step_type type;
    uint32_t character;
    const char *set; /* after the opening bracket */
};

enum {
    STRAY_BYTE = 0x200000, /* added to a byte that is part of no UTF-8 sequence */
    WORD_BITS = 64,
    WORD_LIMIT = WILDCARD_LIMIT / WORD_BITS + 1,
    ASCII = 128,
};

/* For 64 steps, a bit each. The text so far may have led to several steps at once. */
struct step_bits {
    uint64_t repeats;
    uint64_t optional;
    uint64_t accepts[ASCII];
};

struct wildcard {
    char *pattern;
    struct bytes landmark; /* a piece of the pattern that every match contains */
    struct step_bits *bits;
    size_t words;
    size_t count; /* a match ends on the step after the last */
    struct step steps[];
};

static inline uint32_t next_character(const char **cursor, const char *end)
{
    unsigned char first = **cursor;
    uint32_t character = first;
    size_t size = first < 0x80 ? 1 : utf8_decode(*cursor, (size_t)(end - *cursor), &character);
    *cursor += size ? size : 1;
    return size ? character : (uint32_t)STRAY_BYTE + first;
}

static uint32_t next_quoted(const char **cursor)
{
    if (**cursor == '\\' && (*cursor)[1])
        ++*cursor;
    return next_character(cursor, *cursor + strnlen(*cursor, 4));
}

/* Steps over a class such as [:digit:], if there is one. */
static wctype_t next_class(const char **cursor)
{
    if (strncmp(*cursor, "[:", 2) != 0)
        return 0;
    char name[8] = "";
    size_t length = strcspn(*cursor + 2, ":");
    if (length >= sizeof name || strncmp(*cursor + 2 + length, ":]", 2) != 0)
        return 0;
    wctype_t class = wctype(memcpy(name, *cursor + 2, length));
    if (class)
        *cursor += length + 4;
    return class;
}

/* Returns what follows the set, or NULL if it is not closed within its name. */
static const char *scan_set(const char *at, uint32_t character, bool *contains)
{
    bool negated = *at == '!' || *at == '^';
    bool found = false;
    at += negated;
    do {
        if (!*at || *at == '/')
            return NULL;
        wctype_t class = next_class(&at);
        if (class) {
            found |= iswctype(character, class) != 0;
            continue;
        }
        uint32_t low = next_quoted(&at);
        uint32_t high = low;
        if (*at == '-' && !strchr("]/", at[1])) {
            at++;
            high = next_quoted(&at);
        }
        found |= low <= character && character <= high;
    } while (*at != ']');
    *contains = found != negated;
    return at + 1;
}

static bool starts_whole_globstar(const char *at)
{
    size_t stars = *at == '/' ? strspn(at + 1, "*") : 0;
    return stars >= 2 && (at[1 + stars] == '/' || !at[1 + stars]);
}

static struct step next_step(const char **cursor)
{
    const char *at = *cursor;
    size_t stars = strspn(at, "*");
    bool contains;
    const char *after_set = *at == '[' ? scan_set(at + 1, 0, &contains) : NULL;
    if (stars) {
        *cursor += stars;
        return (struct step){.type = stars > 1 ? STEP_ACROSS_NAMES : STEP_WITHIN_NAME};
    }
    if (after_set) {
        *cursor = after_set;
        return (struct step){.type = STEP_SET, .set = at + 1};
    }
    if (*at == '?' || starts_whole_globstar(at)) {
        ++*cursor;
        return (struct step){.type = *at == '?' ? STEP_ANY_CHARACTER : STEP_OPTIONAL_SLASH};
    }
    return (struct step){.type = STEP_CHARACTER, .character = next_quoted(cursor)};
}

static bool accepts(const struct step *step, uint32_t character)
{
    bool contains = false;
    switch (step->type) {
    case STEP_CHARACTER:
        return character == step->character;
    case STEP_SET:
        return character != '/' && scan_set(step->set, character, &contains) && contains;
    case STEP_ANY_CHARACTER:
    case STEP_WITHIN_NAME:
        return character != '/';
    case STEP_OPTIONAL_SLASH:
        return character == '/';
    default:
        return step->type == STEP_ACROSS_NAMES;
    }
}

static uint64_t accepting(const struct wildcard *wildcard, size_t word, uint32_t character)
{
    uint64_t bits = 0;
    for (size_t i = word * WORD_BITS; i < wildcard->count && i / WORD_BITS == word; i++)
        bits |= (uint64_t)accepts(&wildcard->steps[i], character) << i % WORD_BITS;
    return bits;
}

static void tabulate(struct wildcard *wildcard)
{
    wildcard->words = wildcard->count / WORD_BITS + 1;
    wildcard->bits = xcalloc(wildcard->words, sizeof *wildcard->bits);
    for (size_t i = 0; i < wildcard->count; i++) {
        enum step_type type = wildcard->steps[i].type;
        struct step_bits *bits = &wildcard->bits[i / WORD_BITS];
        bits->repeats |= (uint64_t)(type == STEP_WITHIN_NAME || type == STEP_ACROSS_NAMES)
                         << i % WORD_BITS;
        bits->optional |= (uint64_t)(type == STEP_OPTIONAL_SLASH) << i % WORD_BITS;
    }
    for (size_t word = 0; word < wildcard->words; word++) {
        for (uint32_t character = 0; character < ASCII; character++)
            wildcard->bits[word].accepts[character] = accepting(wildcard, word, character);
    }
}

struct wildcard *wildcard_compile(const char *pattern)
{
    size_t length = strlen(pattern);
    struct wildcard *wildcard = xcalloc(1, sizeof *wildcard + length * sizeof(struct step));
    wildcard->pattern = xstrdup(pattern);
    for (const char *at = wildcard->pattern, *run = at; *at;) {
        bool quoted = *at == '\\';
        struct step step = next_step(&at);
        wildcard->steps[wildcard->count++] = step;
        if (quoted || step.type != STEP_CHARACTER)
            run = at;
        else if ((size_t)(at - run) > wildcard->landmark.length)
            wildcard->landmark = (struct bytes){run, (size_t)(at - run)};
    }
    tabulate(wildcard);
    return wildcard;
}

void wildcard_free(struct wildcard *wildcard)
{
    free(wildcard->bits);
    free(wildcard->pattern);
    free(wildcard);
}

/* Moves on by a character, or with none enters the first step. False if no step is left. */
static inline bool advance(const struct wildcard *wildcard, uint64_t *states,
                           const uint32_t *character)
{
    uint64_t carry = !character;
    uint64_t alive = 0;
    for (size_t word = 0; word < wildcard->words; word++) {
        const struct step_bits *bits = &wildcard->bits[word];
        uint64_t taken = 0;
        if (character)
            taken = states[word] & (*character < ASCII ? bits->accepts[*character]
                                                       : accepting(wildcard, word, *character));
        uint64_t passed = taken & ~bits->repeats;
        uint64_t now = (taken & bits->repeats) | passed << 1 | carry;
        for (uint64_t before = 0; now != before;) {
            before = now;
            now |= (now & bits->repeats) << 1 | (now & bits->optional) << 2;
        }
        carry = (passed | (now & bits->repeats)) >> (WORD_BITS - 1) |
                (now & bits->optional) >> (WORD_BITS - 2);
        alive |= states[word] = now;
    }
    return alive;
}

bool wildcard_match(const struct wildcard *wildcard, struct bytes text, bool or_below)
{
    if (wildcard->count == 2 && wildcard->steps[0].type == STEP_OPTIONAL_SLASH)
        return !text.length || *text.data == '/';
    struct bytes landmark = wildcard->landmark;
    if (!or_below && landmark.length &&
        !memmem(text.data, text.length, landmark.data, landmark.length))
        return false;

    uint64_t states[WORD_LIMIT] = {0};
    advance(wildcard, states, NULL);
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        if (!advance(wildcard, states, &(uint32_t){next_character(&at, end)}))
            return false;
    }
    return (states[wildcard->count / WORD_BITS] >> wildcard->count % WORD_BITS & 1) ||
           (or_below && advance(wildcard, states, &(uint32_t){'/'}));
}
