/* Retries, backoff, and when to give up on a host. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "remote/worker_pool_state.h"

#define FIRST_BACKOFF_SECONDS 0.1
#define LONGEST_BACKOFF_SECONDS 10.0

static void retire(struct worker_pool *pool, struct pool_member *member)
{
    if (member->retired)
        return;
    member->retired = true;
    pool->hosts[member->host_index].active--;
    pool->active--;
    schedule_retire(pool->context->schedule, member->worker.index);
}

/* Workers that are running may finish their tasks. */
static void retire_host(struct worker_pool *pool, size_t host_index)
{
    for (struct pool_member *member = pool->members; member < pool->members + pool->count;
         member++) {
        if (member->host_index != host_index)
            continue;
        retire(pool, member);
        if (member->worker.connection->state == CONNECTION_READY)
            continue;
        worker_stop(&member->worker, pool->loop->now);
        schedule_fail(pool->context->schedule, member->worker.index, true);
    }
}

/* Retrying would not help, and the server may ban a client that does. */
static bool is_login_refused(const char *text)
{
    return strstr(text, "Permission denied") || strstr(text, "Host key verification failed");
}

static void handle_failed_connection(struct worker_pool *pool, struct pool_member *member,
                                     bool permanent)
{
    struct host_state *state = &pool->hosts[member->host_index];
    uint64_t retries = pool->context->plan->retries;
    bool any_ready = worker_pool_count_connections(pool, member->host_index, CONNECTION_READY) > 0;

    if (++member->failed_connections > retries || permanent)
        retire(pool, member);
    state->outages += !any_ready && worker_pool_count_connections(pool, member->host_index,
                                                                  CONNECTION_CONNECTING) == 0;
    if (state->outages > retries || (permanent && !any_ready))
        retire_host(pool, member->host_index);
    state->next_connect_at =
        pool->loop->now +
        fmin(FIRST_BACKOFF_SECONDS * pow(3, (double)member->failed_connections - 1),
             LONGEST_BACKOFF_SECONDS);
}

/* Crashes retire a host only if another host is healthy. Otherwise the retry limit applies. */
static void handle_crash(struct worker_pool *pool, const struct pool_member *member)
{
    const struct schedule *schedule = pool->context->schedule;

    if (schedule_failure_streak(schedule, member->host_index) <=
        2 * member->worker.connection->host->slots)
        return;
    for (size_t host_index = 0; host_index < host_list_count(&pool->context->plan->hosts);
         host_index++) {
        if (pool->hosts[host_index].active > 0 &&
            schedule_failure_streak(schedule, host_index) == 0) {
            retire_host(pool, member->host_index);
            return;
        }
    }
}

enum fault {
    FAULT_CRASH,
    FAULT_CONNECTION,
    FAULT_PERMANENT, /* retrying on this host cannot help */
};

static int handle_fault(struct worker_pool *pool, struct pool_member *member, enum fault fault)
{
    struct worker *worker = &member->worker;
    struct schedule *schedule = pool->context->schedule;
    const struct task *task = (const struct task *)schedule_held(schedule, worker->index, 0);
    bool counts_for_task = fault == FAULT_CRASH && task && !task->job.done;
    struct error cause = *error_last();

    connection_quote_messages(worker->connection);
    if (fault == FAULT_CONNECTION && is_login_refused(error_last()->text))
        fault = FAULT_PERMANENT;
    error_prefix("%s", worker->connection->host->name);
    worker_stop(worker, pool->loop->now);
    if (schedule_fail(schedule, worker->index, !counts_for_task) && task)
        return fail_within("shard %" PRIu64 " failed %" PRIu64 " time%s, last", task->marks.index,
                           task->job.failures, task->job.failures == 1 ? "" : "s");
    if (fault == FAULT_CRASH)
        handle_crash(pool, member);
    else
        handle_failed_connection(pool, member, fault == FAULT_PERMANENT);
    if (pool->active == 0)
        return host_list_count(&pool->context->plan->hosts) > 1 ? fail_within("no host is left")
                                                                : -1;

    const char *name = worker->connection->host->name;
    const char *note =
        pool->hosts[member->host_index].active == 0 ? "; giving up on this host" : "";
    if (counts_for_task)
        warning("%s: %s; shard %" PRIu64 " will run again%s", name, cause.text, task->marks.index,
                note);
    else
        warning("%s: %s%s", name, cause.text, note);
    return 0;
}

static enum fault classify(const struct worker_pool *pool, const struct pool_member *member)
{
    const struct connection *connection = member->worker.connection;

    if (connection->state == CONNECTION_CONNECTING)
        return connection->child.exited || pool->hosts[member->host_index].reached
                   ? FAULT_CONNECTION
                   : FAULT_PERMANENT;
    /* The shell's statuses for a command that cannot be run, and for one that is not found. */
    if (connection->child.exited &&
        (connection->child.status == 126 || connection->child.status == 127))
        return FAULT_PERMANENT;
    return FAULT_CRASH;
}

int worker_pool_handle_failure(struct worker_pool *pool, struct pool_member *member)
{
    return handle_fault(pool, member, classify(pool, member));
}

int worker_pool_handle_start_failure(struct worker_pool *pool, struct pool_member *member)
{
    return handle_fault(pool, member, FAULT_PERMANENT);
}
