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
    STEP_END,
};

struct step {
    enum step_type type;
    uint32_t character;
    const char *set; /* after the opening bracket */
};

struct wildcard {
    char *pattern;
    struct bytes landmark; /* a piece of the pattern that every match contains */
    size_t count;          /* of steps before STEP_END */
    struct step steps[];
};

/* The steps that the text so far may have led to, in rising order. */
struct states {
    size_t count;
    uint16_t steps[WILDCARD_LIMIT + 1];
};

enum {
    STRAY_BYTE = 0x200000 /* added to a byte that is part of no UTF-8 sequence */
};

static uint32_t next_character(const char **cursor, const char *end)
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

struct wildcard *wildcard_compile(const char *pattern)
{
    size_t length = strlen(pattern);
    struct wildcard *wildcard = xcalloc(1, sizeof *wildcard + (length + 1) * sizeof(struct step));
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
    wildcard->steps[wildcard->count].type = STEP_END;
    return wildcard;
}

void wildcard_free(struct wildcard *wildcard)
{
    free(wildcard->pattern);
    free(wildcard);
}

/* Adds a step and those that follow it without a character. Steps are entered in rising order. */
static void enter(const struct wildcard *wildcard, struct states *states, size_t step)
{
    for (;;) {
        size_t place = states->count;
        while (place && states->steps[place - 1] > step)
            place--;
        if (place && states->steps[place - 1] == step)
            return;
        for (size_t i = states->count++; i > place; i--)
            states->steps[i] = states->steps[i - 1];
        states->steps[place] = (uint16_t)step;

        enum step_type type = wildcard->steps[step].type;
        if (type < STEP_WITHIN_NAME || type == STEP_END)
            return;
        step += type == STEP_OPTIONAL_SLASH ? 2 : 1;
    }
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

static void advance(const struct wildcard *wildcard, const struct states *from, uint32_t character,
                    struct states *to)
{
    to->count = 0;
    for (size_t i = 0; i < from->count; i++) {
        const struct step *step = &wildcard->steps[from->steps[i]];
        bool repeats = step->type == STEP_WITHIN_NAME || step->type == STEP_ACROSS_NAMES;
        if (accepts(step, character))
            enter(wildcard, to, from->steps[i] + !repeats);
    }
}

bool wildcard_match(const struct wildcard *wildcard, struct bytes text, bool or_below)
{
    if (wildcard->count == 2 && wildcard->steps[0].type == STEP_OPTIONAL_SLASH)
        return !text.length || *text.data == '/';
    struct bytes landmark = wildcard->landmark;
    if (!or_below && landmark.length &&
        !memmem(text.data, text.length, landmark.data, landmark.length))
        return false;

    struct states states[2];
    int now = 0;
    states[now].count = 0;
    enter(wildcard, &states[now], 0);
    for (const char *at = text.data, *end = at + text.length; at < end; now = !now) {
        advance(wildcard, &states[now], next_character(&at, end), &states[!now]);
        if (!states[!now].count)
            return false;
    }
    if (states[now].steps[states[now].count - 1] == wildcard->count)
        return true;
    if (!or_below)
        return false;
    advance(wildcard, &states[now], '/', &states[!now]);
    return states[!now].count > 0;
}
