/* Where the shim is. */
#ifndef FSTRACE_CAPTURE_SHIM_FILE_H
#define FSTRACE_CAPTURE_SHIM_FILE_H

/*
 * The shim's absolute path, found from the program's own. LD_AUDIT cannot hold a colon or a dollar
 * sign, so a shim with one in its path is copied to the store. NULL after saying why on stderr.
 */
const char *shim_file(void);

#endif
