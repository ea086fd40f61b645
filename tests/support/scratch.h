/*
 * A world of its own for each test: an empty current directory, a HOME, TMPDIR and FSTRACE_DIR
 * beside it, and a fixed environment with fstrace on PATH.
 *
 * Started as root, a test makes its files and runs its commands as an unprivileged user. That user
 * may be unable to enter the checkout, so whatever it runs is copied out first.
 *
 * When the test ends, all processes that it started are killed and all memory that these helpers
 * returned is freed. FSTRACE_TEST_KEEP=1 keeps the directory.
 */
#ifndef FSTRACE_SUPPORT_SCRATCH_H
#define FSTRACE_SUPPORT_SCRATCH_H

#include <criterion/criterion.h>
#include <stdbool.h>
#include <sys/types.h>

/* Declares a suite whose tests each run in a scratch directory. */
#define E2E_SUITE(name) TestSuite(name, .init = scratch_enter, .fini = scratch_leave)

void scratch_enter(void);
void scratch_leave(void);

/* Criterion runs no `fini` after a skip, so this one cleans up first. */
#undef cr_skip_test
#define cr_skip_test(...) scratch_skip(fmt(__VA_ARGS__))
void scratch_skip(const char *reason);

/* Calls undo(object) when the test's processes are gone, the latest first. Returns `object`. */
void *scratch_defer(void (*undo)(void *), void *object);

/* As sprintf, into memory that lasts until the test ends. */
char *fmt(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The absolute path of a name in the test's directory. */
const char *scratch_path(const char *name);
/* A new name outside that directory, where the subject does not come across it. */
const char *scratch_aside(const char *suffix);

/* Writes a file, and makes its missing parents. */
void scratch_write(const char *path, const char *text);
/* The whole file with a NUL after it; empty if it does not exist. `length` may be NULL. */
char *scratch_read(const char *path, size_t *length);

/* The user and group that commands run as. */
uid_t scratch_user(void);
/* Under root, switches this thread's file access between root's and the user's (the default). */
void scratch_files_as_root(bool as_root);

/* Absolute paths of copies that the user can run or read. */
const char *fstrace_program(void);
const char *fstrace_shim(void);
const char *subject(const char *name);       /* "NAME" or "NAME.VARIANT"; skips if not built */
const char *checkout_file(const char *path); /* such as "scripts/parity" */
const char *built_file(const char *path);    /* below the build directory */

/* Each skips the test aloud if the machine lacks the thing. */
const char *require_program(const char *name);
void require_root(const char *purpose);
/* Moves this thread, and the commands that it starts, to a private mount namespace. */
void require_mount_namespace(void);

#endif
