#include "remote/worker_pool.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "remote/launcher.h"

/* sshd drops connections at random once ten have not logged in yet. */
#define MAX_LOGINS 8

/* Enough work in flight to cover the round trip across a continent. */
#define LOOKAHEAD_SECONDS 0.05

/* After this long without any result, the command may be waiting for more input. */
#define BUFFERING_SECONDS 2.0

/* A duplicate for each worker may add one part in this many to the bytes, or about a login's. */
#define DUPLICATE_SHARE 20
#define SMALL_TASK_SIZE (16 * KIB)

#define EXIT_SECONDS 5.0
#define FIRST_BACKOFF_SECONDS 0.1
#define LONGEST_BACKOFF_SECONDS 10.0

/* The connection history of a host. */
struct host_state {
    bool reached;           /* a worker has been ready there, so the host has the files and tools */
    uint64_t outages;       /* consecutive times that none of its workers could connect */
    double next_connect_at; /* backoff: no connection is tried before this time */
    size_t active;          /* workers that are not retired */
    size_t sharers;         /* workers that get a shard at the start, as far as is known */
    struct host_decoders decoders;
};

struct worker_pool {
    struct run_context *context;
    struct host_state hosts[HOST_LIST_MAX_SLOTS];
    size_t active;
    double unblocked_at;

    /* Of the processes that had returned all their results and had been sent the end marker. */
    bool any_exited_cleanly;
    bool any_exit_failed;
    struct error exit_error;

    size_t count;
    struct worker workers[];
};

/* Workers are numbered round-robin over the hosts, so that even a few shards use every host. */
static void add_workers(struct worker_pool *pool, size_t *groups)
{
    const struct plan *plan = pool->context->plan;

    for (size_t slot = 0, index = 0; index < pool->count; slot++) {
        for (size_t host_index = 0; host_index < plan->hosts.count; host_index++) {
            const struct worker_host *host = &plan->hosts.items[host_index];
            struct connection *connection = &pool->context->loop.connections[index];

            if (slot >= host->slots)
                continue;
            *connection = (struct connection){.plan = plan, .host = host, .slot = slot};
            pool->workers[index] = (struct worker){pool->context, index, connection, host_index,
                                                   &pool->hosts[host_index].decoders};
            pool->hosts[host_index].active++;
            pool->hosts[host_index].sharers += plan->shard_count == 0 || index < plan->shard_count;
            groups[index++] = host_index;
        }
    }
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->count; worker++)
        worker->connection->sharers = size_max(pool->hosts[worker->host_index].sharers, 1);
}

struct worker_pool *worker_pool_new(struct run_context *context)
{
    const struct plan *plan = context->plan;
    const struct schedule_options options = {
        .strategy = plan->strategy,
        .retries = plan->retries,
        .depth = plan_streams_shards(plan) ? 2 : 1,
        .lookahead = plan_streams_shards(plan) ? LOOKAHEAD_SECONDS : 0,
    };
    size_t groups[HOST_LIST_MAX_SLOTS];
    struct worker_pool *pool =
        allocate(1, sizeof *pool + plan->hosts.slots * sizeof *pool->workers);

    if (!pool)
        return NULL;
    pool->context = context;
    pool->count = pool->active = plan->hosts.slots;
    add_workers(pool, groups);
    context->schedule = schedule_new(options, groups, pool->count);
    if (context->schedule)
        return pool;
    free(pool);
    return NULL;
}

static size_t count_connections(const struct worker_pool *pool, size_t host_index,
                                enum connection_state state)
{
    size_t count = 0;

    for (const struct worker *worker = pool->workers; worker < pool->workers + pool->count;
         worker++)
        count += worker->host_index == host_index && worker->connection->state == state;
    return count;
}

static void retire(struct worker_pool *pool, struct worker *worker)
{
    if (worker->retired)
        return;
    worker->retired = true;
    pool->hosts[worker->host_index].active--;
    pool->active--;
    schedule_retire(pool->context->schedule, worker->index);
}

/* Workers that are running may finish their tasks. */
static void retire_host(struct worker_pool *pool, size_t host_index)
{
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
        if (worker->host_index != host_index)
            continue;
        retire(pool, worker);
        if (worker->connection->state == CONNECTION_READY)
            continue;
        worker_stop(worker);
        schedule_fail(pool->context->schedule, worker->index, true);
    }
}

/* Retrying would not help, and the server may ban a client that does. */
static bool is_login_refused(const char *text)
{
    return strstr(text, "Permission denied") || strstr(text, "Host key verification failed");
}

static void handle_failed_connection(struct worker_pool *pool, struct worker *worker,
                                     bool permanent)
{
    struct host_state *state = &pool->hosts[worker->host_index];
    uint64_t retries = pool->context->plan->retries;
    bool any_ready = count_connections(pool, worker->host_index, CONNECTION_READY) > 0;

    if (++worker->failed_connections > retries || permanent)
        retire(pool, worker);
    if (!any_ready && count_connections(pool, worker->host_index, CONNECTION_CONNECTING) == 0)
        state->outages++;
    if (state->outages > retries || (permanent && !any_ready))
        retire_host(pool, worker->host_index);
    state->next_connect_at =
        pool->context->loop.now +
        fmin(FIRST_BACKOFF_SECONDS * pow(3, (double)worker->failed_connections - 1),
             LONGEST_BACKOFF_SECONDS);
}

/* Crashes retire a host only if another host is healthy. Otherwise the retry limit applies. */
static void handle_crash(struct worker_pool *pool, const struct worker *worker)
{
    const struct schedule *schedule = pool->context->schedule;

    if (schedule_failure_streak(schedule, worker->host_index) <=
        2 * worker->connection->host->slots)
        return;
    for (size_t host_index = 0; host_index < pool->context->plan->hosts.count; host_index++) {
        if (pool->hosts[host_index].active > 0 &&
            schedule_failure_streak(schedule, host_index) == 0) {
            retire_host(pool, worker->host_index);
            return;
        }
    }
}

enum fault {
    FAULT_CRASH,
    FAULT_CONNECTION,
    FAULT_PERMANENT, /* retrying on this host cannot help */
};

/* The last error says how the worker has failed. Stops it and returns its tasks to the schedule.
 * Then prints a warning, or fails if the run cannot continue. */
static int handle_fault(struct worker_pool *pool, struct worker *worker, enum fault fault)
{
    struct schedule *schedule = pool->context->schedule;
    const struct task *task = (const struct task *)schedule_held(schedule, worker->index, 0);
    bool counts_for_task = fault == FAULT_CRASH && task && !task->job.done;
    struct error cause = *error_last();

    connection_quote_messages(worker->connection);
    if (fault == FAULT_CONNECTION && is_login_refused(error_last()->text))
        fault = FAULT_PERMANENT;
    error_prefix("%s", worker->connection->host->name);
    worker_stop(worker);
    if (schedule_fail(schedule, worker->index, !counts_for_task) && task)
        return fail_within("shard %" PRIu64 " failed %" PRIu64 " time%s, last", task->marks.index,
                           task->job.failures, task->job.failures == 1 ? "" : "s");
    if (fault == FAULT_CRASH)
        handle_crash(pool, worker);
    else
        handle_failed_connection(pool, worker, fault == FAULT_PERMANENT);
    if (pool->active == 0)
        return pool->context->plan->hosts.count > 1 ? fail_within("no host is left") : -1;

    const char *name = worker->connection->host->name;
    const char *note =
        pool->hosts[worker->host_index].active == 0 ? "; giving up on this host" : "";
    if (counts_for_task)
        warning("%s: %s; shard %" PRIu64 " will run again%s", name, cause.text, task->marks.index,
                note);
    else
        warning("%s: %s%s", name, cause.text, note);
    return 0;
}

static enum fault classify(const struct worker_pool *pool, const struct worker *worker)
{
    const struct connection *connection = worker->connection;

    if (connection->state != CONNECTION_CONNECTING)
        return FAULT_CRASH;
    if (connection->obstacle.text[0])
        return FAULT_PERMANENT;
    return connection->child.exited || pool->hosts[worker->host_index].reached ? FAULT_CONNECTION
                                                                               : FAULT_PERMANENT;
}

/* The command is wrong, so retries cannot help, and the other workers would repeat its message. */
static int fail_refused(struct worker_pool *pool, const struct worker *worker)
{
    for (size_t i = 0; i < pool->count; i++)
        connection_mute(pool->workers[i].connection);
    return fail_within("%s", worker->connection->host->name);
}

static bool has_answered_all(const struct worker *worker)
{
    return worker->transfer.ending && worker->transfer.tasks_sent == 0;
}

/* All results have been checked, so a failure after them is only a warning, unless the command
 * itself fails on every worker. */
static void record_failed_exit(struct worker_pool *pool, struct worker *worker)
{
    struct connection *connection = worker->connection;
    bool lost_connection =
        launcher_is_ssh(connection->plan, connection->host) && connection->child.status == 255;

    error_prefix("%s: after its last result", connection->host->name);
    warning("%s", error_last()->text);
    connection_quote_messages(connection);
    if (connection->child.status > 0 && !lost_connection) {
        pool->any_exit_failed = true;
        pool->exit_error = *error_last();
    }
}

static int serve_worker(struct worker_pool *pool, struct worker *worker)
{
    struct host_state *state = &pool->hosts[worker->host_index];
    enum outcome outcome;

    if (worker_serve(worker, &outcome) < 0)
        return -1;
    if (worker->connection->state == CONNECTION_READY) {
        state->reached = true;
        state->outages = worker->failed_connections = 0;
    }
    if (outcome == OUTCOME_NONE)
        return 0;
    if (outcome == OUTCOME_FAILED && !has_answered_all(worker))
        return connection_was_refused(worker->connection)
                   ? fail_refused(pool, worker)
                   : handle_fault(pool, worker, classify(pool, worker));
    if (outcome == OUTCOME_FAILED)
        record_failed_exit(pool, worker);
    pool->any_exited_cleanly |= outcome == OUTCOME_ENDED;
    worker_stop(worker);
    if (worker->retired)
        schedule_fail(pool->context->schedule, worker->index, true);
    return 0;
}

int worker_pool_serve(struct worker_pool *pool, int input, bool *readable)
{
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
        worker->connection->has_more_input = worker_has_input(worker);
        worker->connection->holds_messages = pool->context->done_size == 0;
    }
    if (event_loop_wait(&pool->context->loop, input, readable) < 0)
        return -1;
    for (size_t i = 0; i < pool->count; i++) {
        if (serve_worker(pool, &pool->workers[i]) < 0)
            return -1;
    }
    return 0;
}

static bool may_start(const struct worker_pool *pool, const struct worker *worker)
{
    const struct connection *connection = worker->connection;
    const struct host_state *state = &pool->hosts[worker->host_index];

    if (connection->state != CONNECTION_CLOSED || worker_load(worker) == 0 ||
        pool->context->loop.now < state->next_connect_at)
        return false;

    /* The first worker to connect uploads what the host lacks, and the others wait for it. */
    if (!state->reached && !connection->host->is_local)
        return count_connections(pool, worker->host_index, CONNECTION_CONNECTING) == 0;
    return !launcher_is_ssh(connection->plan, connection->host) ||
           count_connections(pool, worker->host_index, CONNECTION_CONNECTING) < MAX_LOGINS;
}

/* A command that buffers its input answers only after more input, or at the end. That cannot be
 * told from a command that is computing, so do what is safe for both: give more tasks to each
 * worker that has read all of its own, or the end marker if there are no more. */
static void unblock_buffering_workers(struct worker_pool *pool, bool draining)
{
    struct run_context *context = pool->context;
    double now = pool->context->loop.now;

    if (now - context->result_at <
            fmax(BUFFERING_SECONDS, 4 * schedule_longest_job(context->schedule)) ||
        now - pool->unblocked_at < BUFFERING_SECONDS / 2)
        return;
    pool->unblocked_at = now;
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
        struct transfer *transfer = &worker->transfer;

        if (transfer->tasks_sent == 0 || transfer->tasks_sent < worker_load(worker) ||
            transfer->ending || now - transfer->progress_at < BUFFERING_SECONDS)
            continue;
        /* If its queue was not full, there was no task to give it. */
        if (!schedule_grow_queue(context->schedule, worker->index) && draining)
            transfer->ending = true;
    }
}

/* At the end of a run, idle workers duplicate tasks to save even a moment. Where that would add
 * much to the bytes on the network, it has to save a second, as earlier in the run. */
static bool are_duplicates_cheap(const struct worker_pool *pool)
{
    const struct run_context *context = pool->context;

    return host_list_is_local(&context->plan->hosts) ||
           context->largest_size <=
               size_max(SMALL_TASK_SIZE, context->done_size / pool->count / DUPLICATE_SHARE);
}

int worker_pool_assign(struct worker_pool *pool, bool draining)
{
    if (plan_streams_shards(pool->context->plan))
        unblock_buffering_workers(pool, draining);
    return schedule_assign(pool->context->schedule, pool->context->loop.now,
                           draining && are_duplicates_cheap(pool));
}

int worker_pool_start(struct worker_pool *pool)
{
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
        /* While it waited to start, other workers may have done its tasks. */
        if (worker->connection->state == CONNECTION_CLOSED)
            worker_stop(worker);
        worker->connection->is_first = !pool->hosts[worker->host_index].reached;
        if (!may_start(pool, worker) || worker_start(worker) == 0)
            continue;
        if (connection_is_direct(worker->connection) && error_last()->kind != ERROR_RESOURCE)
            return fail_refused(pool, worker);
        if (handle_fault(pool, worker, FAULT_PERMANENT) < 0)
            return -1;
    }
    return 0;
}

static bool has_ready_worker(const struct worker_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++) {
        if (pool->workers[i].connection->state == CONNECTION_READY)
            return true;
    }
    return false;
}

int worker_pool_finish(struct worker_pool *pool)
{
    double deadline = pool->context->loop.now + EXIT_SECONDS;
    bool readable;

    for (struct worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
        if (worker_load(worker) > 0 || worker->connection->state != CONNECTION_READY)
            worker_stop(worker);
        else
            worker->transfer.ending = true;
    }
    while (has_ready_worker(pool) && pool->context->loop.now < deadline) {
        if (worker_pool_serve(pool, -1, &readable) < 0)
            return -1;
    }
    if (pool->any_exited_cleanly || !pool->any_exit_failed)
        return 0;
    *error_last() = pool->exit_error;
    return -1;
}

void worker_pool_free(struct worker_pool *pool)
{
    if (!pool)
        return;
    for (size_t i = 0; i < pool->count; i++)
        worker_stop(&pool->workers[i]);
    schedule_free(pool->context->schedule);
    free(pool);
}
