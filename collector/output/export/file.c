#include "output/export/file.h"

#include "output/text.h"
#include "trace/format.h"
#include <err.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_trace(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    char magic[MAGIC_SIZE] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is = fd >= 0 && read(fd, magic, sizeof magic) > 0 &&
              memcmp(magic, FORMAT_MAGIC, sizeof magic) == 0;
    close(fd);
    return is;
}

FILE *export_file_open(const char *output)
{
    bool to_stdout = strcmp(output, "-") == 0;
    const char *shown = to_stdout ? "standard output" : text_quoted(bytes_of(output));
    if (is_trace(to_stdout ? "/dev/stdout" : output))
        errx(failure_status, "%s is a trace, and the export would destroy it", shown);
    if (to_stdout)
        return stdout;
    /* A file that exists is emptied only once it is known to be private. */
    struct stat status;
    int fd = open(output, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0 || fstat(fd, &status) < 0)
        err(failure_status, "cannot write %s", shown);
    if (S_ISREG(status.st_mode) && (fchmod(fd, S_IRUSR | S_IWUSR) < 0 || ftruncate(fd, 0) < 0))
        err(failure_status, "cannot make %s private", shown);
    FILE *out = fdopen(fd, "w");
    if (!out)
        err(failure_status, "cannot write %s", shown);
    return out;
}

void export_file_close(FILE *out, const char *output)
{
    if (out != stdout && (fflush(out) != 0 || ferror(out) || fclose(out) != 0))
        err(failure_status, "cannot write %s", text_quoted(bytes_of(output)));
}
