/* fstrace status */
#include "output/status.h"
#include "cli/command.h"
#include "cli/daemon/address.h"
#include "cli/daemon/link.h"
#include "cli/scan.h"
#include "host/errand.h"
#include "output/terminal.h"
#include "output/text.h"
#include "trace/clock.h"
#include <err.h>
#include <errno.h>

#define ANSWER_TIMEOUT (5 * SECOND)

static void keep_line(void *answer, struct bytes line)
{
    buffer_add_bytes(answer, line);
}

static void ask(struct buffer *answer)
{
    const char *shown = text_quoted(bytes_of(daemon_address()));
    struct link link = {.fd = daemon_greet(daemon_address(), GREETING_STATUS, NULL)};
    if (link.fd < 0 && (errno == ENOENT || errno == ECONNREFUSED))
        errx(failure_status, "no daemon is running at %s; 'fstrace daemon' starts one", shown);
    if (link.fd < 0)
        err(failure_status, "cannot reach the daemon at %s", shown);
    do {
        if (!readable_within(link.fd, ANSWER_TIMEOUT))
            errx(failure_status, "the daemon at %s does not answer", shown);
    } while (link_receive(&link, keep_line, answer));
    link_close(&link);
}

static int run_status(int count, char **operands)
{
    (void)count;
    (void)operands;
    struct buffer answer = {0};
    ask(&answer);
    cJSON *status = evidence_parse(buffer_bytes(&answer));
    if (!status)
        errx(failure_status, "the daemon hung up: it is stopping, or is of another version");
    if (wants_json) {
        fputs(answer.data, stdout);
    } else {
        pager_start();
        print_status(stdout, status);
    }
    bool blocked = cJSON_GetArraySize(member_of(status, "blocked")) > 0;
    cJSON_Delete(status);
    buffer_free(&answer);
    return blocked;
}

COMMAND(status) = {
    .name = "status",
    .order = 110,
    .synopsis = "[OPTIONS]",
    .summary = "show the daemon's live runs, and what is blocked now",
    .help = "Exits with 1 if something is blocked, and with 2 if no daemon answers.",
    .options = {socket_option, json_option},
    .run = run_status,
};
