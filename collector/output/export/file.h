/* Where an export goes: a file of mode 0600, or for "-" stdout. On failure these say why and exit.
 */
#ifndef FSTRACE_OUTPUT_EXPORT_FILE_H
#define FSTRACE_OUTPUT_EXPORT_FILE_H

#include <stdio.h>

/* Refuses to overwrite a trace. */
FILE *export_file_open(const char *output);
void export_file_close(FILE *out, const char *output);

#endif
