#include "remote/ping.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "base/version.h"
#include "remote/event_loop.h"

struct ping_result {
    bool done;
    bool usable;
    struct phrase answer;
    struct error text;
};

/* The hosts to ask. With a `key`, they are asked for their environments. */
struct ping {
    const struct worker_host *hosts;
    size_t count;
    const struct command_key *key;
};

static void describe_answer(const char *answer, struct ping_result *result)
{
    static const char label[] = "(tensorutils) ";
    const char *version = strstr(answer, label);
    uint64_t cores = 0;

    text_scan_u64(&answer, &cores);
    result->usable = version != NULL;
    if (!version) {
        error_set(ERROR_DATA,
                  "reachable, %" PRIu64 " cores, but tensorutils is not installed or not on PATH",
                  cores);
        return;
    }
    version += strlen(label);
    error_set(ERROR_DATA, "ok, tensorutils %s%s, %" PRIu64 " core%s", version,
              strcmp(version, TENSORUTILS_VERSION) == 0 ? "" : " (this is " TENSORUTILS_VERSION ")",
              cores, cores == 1 ? "" : "s");
}

static void check_for_answer(struct connection *connection, struct ping_result *result, double now)
{
    if (connection->answer.text[0]) {
        result->answer = connection->answer;
        describe_answer(connection->answer.text, result);
    } else if (connection_has_ended(connection) || connection_has_timed_out(connection, now)) {
        if (connection_has_ended(connection))
            connection_set_exit_error(connection);
        connection_quote_messages(connection);
        error_prefix("unreachable");
    } else {
        return;
    }
    result->done = true;
    result->text = *error_last();
    connection_close(connection, now);
}

static int ask_all(const struct plan *plan, const struct ping *ping, struct event_loop *loop,
                   struct ping_result *results)
{
    for (size_t i = 0; i < loop->count; i++) {
        loop->connections[i] = (struct connection){.plan = plan, .host = &ping->hosts[i]};
        if (connection_open_ping(&loop->connections[i], ping->key, loop->now) < 0)
            return -1;
    }
    for (size_t left = loop->count; left > 0;) {
        bool readable;

        for (size_t i = 0; i < loop->count; i++)
            connection_set_poll_fds(&loop->connections[i], false, event_loop_poll_fds(loop, i));
        if (event_loop_wait(loop, -1, &readable) < 0)
            return -1;
        for (size_t i = 0; i < loop->count; i++) {
            if (connection_serve(&loop->connections[i], event_loop_poll_fds(loop, i), loop->now) <
                0)
                return -1;
            if (results[i].done)
                continue;
            check_for_answer(&loop->connections[i], &results[i], loop->now);
            left -= results[i].done;
        }
    }
    return 0;
}

static int write_report(const struct host_list *hosts, struct ping_result *results,
                        struct buffer *report)
{
    size_t width = 0;

    for (size_t i = 0; i < host_list_count(hosts); i++)
        width = size_max(width, strlen(host_list_at(hosts, i)->name));
    for (size_t i = 0; i < host_list_count(hosts); i++) {
        for (char *at = results[i].text.text; *at; at++)
            *at = iscntrl((unsigned char)*at) ? '?' : *at;
        if (buffer_print(report, "%-*s  %s\n", (int)width, host_list_at(hosts, i)->name,
                         results[i].text.text) < 0)
            return -1;
    }
    return 0;
}

/* Returns a result for each host. The caller frees the array. */
static struct ping_result *run_ping(const struct plan *plan, const struct ping *ping)
{
    struct ping_result *results = allocate(ping->count, sizeof *results);
    struct plan quiet = *plan;
    struct event_loop loop;
    int status = results ? event_loop_start(&loop, ping->count) : -1;

    quiet.relay = NULL;
    if (status == 0) {
        status = ask_all(&quiet, ping, &loop, results);
        event_loop_stop(&loop);
        event_loop_free(&loop);
    }
    if (status == 0)
        return results;
    free(results);
    return NULL;
}

int ping_hosts(const struct plan *plan, struct buffer *report, bool *all_usable)
{
    const struct ping ping = {host_list_at(&plan->hosts, 0), host_list_count(&plan->hosts), NULL};
    struct ping_result *results = run_ping(plan, &ping);

    if (!results)
        return -1;

    int status = write_report(&plan->hosts, results, report);
    *all_usable = true;
    for (size_t i = 0; i < ping.count; i++)
        *all_usable &= results[i].usable;
    free(results);
    return status;
}

int ping_environments(const struct plan *plan, const struct command_key *key,
                      const struct worker_host *hosts, size_t count, struct phrase *answers)
{
    struct ping_result *results = run_ping(plan, &(struct ping){hosts, count, key});

    if (!results)
        return -1;
    for (size_t i = 0; i < count; i++)
        answers[i] = results[i].answer;
    free(results);
    return 0;
}
