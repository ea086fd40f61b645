/*
 * The length of the tally file is the number of units in use. Appending to it is atomic, so runs
 * need no lock; only a run that finds it too long lists the store, and sets it right.
 */
#include "trace/quota.h"

#include "trace/stored.h"
#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define TALLY_NAME ".tally"
#define DEFAULT_LIMIT (UINT64_C(1) << 30)
#define SMALLEST_LIMIT (UINT64_C(1) << 20)
#define LARGEST_LIMIT (UINT64_C(1) << 50)

static double size_parse(const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size *= (double)(UINT64_C(1) << (10 * (unit - units + 1)));
        end++;
    }
    return !*end || strcasecmp(end, "B") == 0 || strcasecmp(end, "iB") == 0 ? size : 0;
}

uint64_t quota_limit(void)
{
    const char *text = getenv("FSTRACE_LIMIT");
    if (!text || !*text)
        return DEFAULT_LIMIT;
    double size = size_parse(text);
    if (size >= (double)SMALLEST_LIMIT)
        return size < (double)LARGEST_LIMIT ? (uint64_t)size : LARGEST_LIMIT;
    warnx("FSTRACE_LIMIT must be a size of 1M or more, such as 500M or 4G");
    return 0;
}

static uint64_t units_of(const struct stored_file *file)
{
    return (file->size + QUOTA_UNIT - 1) / QUOTA_UNIT;
}

static bool is_removable(int store, const struct stored_file *file, bool despite_stall)
{
    struct part part;
    if (!stored_open(store, file, &part))
        return false;
    bool removable = part.number > 0 && !part.live;
    if (removable && !despite_stall) {
        part_survey(&part, NULL);
        removable = !part.stalled;
    }
    part_close(&part);
    return removable;
}

static uint64_t remove_oldest(int store, const struct stored_files *files, uint64_t used,
                              uint64_t goal, bool despite_stall)
{
    for (size_t i = 0; i < files->count && used > goal; i++) {
        const struct stored_file *file = &files->items[i];
        if (is_removable(store, file, despite_stall) && unlinkat(store, file->name, 0) == 0)
            used -= units_of(file);
    }
    return used;
}

/* Frees an eighth more than it must, so that the next listing is far off. Returns the new tally. */
static uint64_t trim(int store, uint64_t allowed)
{
    uint64_t goal = allowed - allowed / 8;
    uint64_t used = 0;
    struct stored_files files = stored_list(store, NULL);
    for (size_t i = 0; i < files.count; i++)
        used += units_of(&files.items[i]);
    stored_sort_oldest_first(&files);
    used = remove_oldest(store, &files, used, goal, false);
    used = remove_oldest(store, &files, used, goal, true);
    stored_files_free(&files);
    return used < goal ? used : goal;
}

static void recount(int store, int tally, uint64_t allowed)
{
    if (flock(tally, LOCK_EX | LOCK_NB) < 0)
        return;
    off_t before = lseek(tally, 0, SEEK_END);
    off_t used = (off_t)trim(store, allowed);
    off_t charged_meanwhile = lseek(tally, 0, SEEK_END) - before;
    if (ftruncate(tally, used + charged_meanwhile) < 0)
        unlinkat(store, TALLY_NAME, 0);
}

void quota_charge(int store, uint64_t limit)
{
    int tally =
        openat(store, TALLY_NAME, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (tally < 0)
        return;
    uint64_t allowed = limit / QUOTA_UNIT;
    off_t used = write(tally, "", 1) == 1 ? lseek(tally, 0, SEEK_CUR) : 0;
    bool is_unknown = used <= 1;
    if (is_unknown || (uint64_t)used >= allowed)
        recount(store, tally, allowed);
    close(tally);
}
