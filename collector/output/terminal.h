/* Colour, the pager and progress: all that is done on terminals only. */
#ifndef FSTRACE_OUTPUT_TERMINAL_H
#define FSTRACE_OUTPUT_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

/* Escape sequences, or all empty strings. */
struct palette {
    const char *bold, *dim, *red, *green, *yellow, *cyan, *reset;
};

/* Has colours if `out` is a terminal or the pager, NO_COLOR is not set and TERM is not dumb. */
const struct palette *palette_for(FILE *out);

/* The size of the terminal behind `out`, or 0 if there is none. */
int terminal_columns(FILE *out);
int terminal_rows(FILE *out);

/* If stdout is a terminal, sends it through $PAGER from now on. Call it just before printing. */
void pager_start(void);

/* Flushes stdout and waits for the pager. False after saying that output was lost. */
bool output_finish(void);

/* Shows how far long work has come, on stderr. Call it often; it draws rarely. */
void progress_show(const char *work, double fraction);
void progress_clear(void);

#endif
