/* Finds the parts of a file's name that change from run to run, by their form and their history. */
#ifndef FSTRACE_ANALYSIS_SPELLING_H
#define FSTRACE_ANALYSIS_SPELLING_H

#include "analysis/table.h"

/* In a generalised name, a NUL and one of these stand for a changing part. */
enum blank {
    BLANK_PID = 1,
    BLANK_NUMBER,
    BLANK_TIME,
    BLANK_UUID,
    BLANK_RANDOM,
    BLANK_CWD,
};

enum life {
    LIFE_LASTING, /* it was there before the run, so its name is no accident of the run */
    LIFE_ABSENT,
    LIFE_MADE,
    LIFE_TEMPORARY, /* made, and gone again */
};

/* What is known of one run. */
struct occasion {
    uint32_t number; /* from 1 */
    int64_t began;   /* seconds since 1970 */
    int64_t ended;
    struct table ids; /* pids and tids, as int32_t keys */
};

/* The words in the names of all runs. Starts as all zeros. */
struct vocabulary {
    struct table words;
    struct buffer draft;
};

void vocabulary_add(struct vocabulary *vocabulary, const struct occasion *occasion,
                    struct bytes name);
void vocabulary_free(struct vocabulary *vocabulary);

/* Appends `name` with blanks, once the names of all runs were added. */
void spell_generally(struct buffer *out, struct vocabulary *vocabulary,
                     const struct occasion *occasion, struct bytes name, enum life life,
                     bool exclusive);

void add_blank(struct buffer *out, enum blank blank);

/* How many leading bytes belong to a class of ctype.h. */
size_t span_of(struct bytes text, int (*belongs)(int));

#endif
