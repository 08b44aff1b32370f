#include "remote/ping.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "remote/event_loop.h"

/* Closes the connection and returns true if it has just answered or failed. */
static bool take_answer(struct connection *connection, struct ping_result *result, double now)
{
    if (connection->state == CONNECTION_CLOSING || connection->state == CONNECTION_CLOSED)
        return false;
    result->answer = connection->answer;
    if (!result->answer.text[0]) {
        if (connection_has_ended(connection))
            connection_set_exit_error(connection);
        else if (!connection_has_timed_out(connection, now))
            return false;
        connection_quote_messages(connection);
        result->failure = *error_last();
    }
    connection_close(connection, now);
    return true;
}

static int await_answers(struct event_loop *loop, struct ping_result *results)
{
    for (size_t left = loop->count; left > 0;) {
        bool readable;

        if (event_loop_wait(loop, -1, &readable) < 0)
            return -1;
        for (size_t i = 0; i < loop->count; i++) {
            if (connection_serve(&loop->connections[i], loop->now) < 0)
                return -1;
            left -= take_answer(&loop->connections[i], &results[i], loop->now);
        }
    }
    return 0;
}

int ping_ask(const struct plan *plan, const struct host_checks *checks,
             const struct worker_host *hosts, size_t count, struct ping_result *results)
{
    struct plan quiet = *plan;
    struct event_loop loop;
    int status = 0;

    quiet.relay = NULL;
    if (event_loop_start(&loop, count) < 0)
        return -1;
    for (size_t i = 0; status == 0 && i < count; i++) {
        loop.connections[i] = (struct connection){.plan = &quiet, .host = &hosts[i]};
        status = connection_open_ping(&loop.connections[i], checks, loop.now);
    }
    if (status == 0)
        status = await_answers(&loop, results);
    event_loop_stop(&loop);
    return status;
}

static int describe(const struct ping_result *result, struct buffer *report, bool *all_usable)
{
    const char *answer = result->answer.text;
    uint64_t cores = 0;

    if (!*answer) {
        *all_usable = false;
        return buffer_print(report, "unreachable: %s", result->failure.text);
    }
    text_scan_u64(&answer, &cores);
    answer += *answer == ' ';
    if (strncmp(answer, "ok", strlen("ok")) != 0) {
        *all_usable = false;
        return buffer_print(report, "%s", answer);
    }
    return buffer_print(report, "%s, %" PRIu64 " core%s", answer, cores, cores == 1 ? "" : "s");
}

static int write_report(const struct host_list *hosts, const struct ping_result *results,
                        struct buffer *report, bool *all_usable)
{
    size_t width = 0;

    for (size_t i = 0; i < hosts->count; i++)
        width = size_max(width, strlen(hosts->items[i].name));
    for (size_t i = 0; i < hosts->count; i++) {
        size_t start = report->size;

        if (buffer_print(report, "%-*s  ", (int)width, hosts->items[i].name) < 0 ||
            describe(&results[i], report, all_usable) < 0)
            return -1;
        for (size_t at = start; at < report->size; at++)
            report->data[at] = iscntrl(report->data[at]) ? '?' : report->data[at];
        if (buffer_print(report, "\n") < 0)
            return -1;
    }
    return 0;
}

int ping_hosts(const struct plan *plan, struct buffer *report, bool *all_usable)
{
    const struct host_list *hosts = &plan->hosts;
    struct ping_result *results = allocate(hosts->count, sizeof *results);
    int status = results ? ping_ask(plan, NULL, hosts->items, hosts->count, results) : -1;

    *all_usable = true;
    if (status == 0)
        status = write_report(hosts, results, report, all_usable);
    free(results);
    return status;
}
