#include "remote/worker_pool.h"

#include <math.h>
#include <stdlib.h>

#include "remote/launcher.h"
#include "remote/worker_pool_state.h"

/* sshd drops connections at random once ten have not logged in yet. */
#define MAX_LOGINS 8

/* Enough work in flight to cover the round trip across a continent. */
#define LOOKAHEAD_SECONDS 0.05

/* After this long without any result, the command may be waiting for more input. */
#define BUFFERING_SECONDS 2.0

#define EXIT_SECONDS 5.0

/* Workers are numbered round-robin over the hosts, so that even a few shards use every host. */
static void add_workers(struct worker_pool *pool, size_t *groups)
{
    const struct plan *plan = pool->context->plan;

    for (size_t slot = 0, index = 0; index < pool->count; slot++) {
        for (size_t host_index = 0; host_index < host_list_count(&plan->hosts); host_index++) {
            const struct worker_host *host = host_list_at(&plan->hosts, host_index);
            struct connection *connection = &pool->loop->connections[index];

            if (slot >= host->slots)
                continue;
            *connection = (struct connection){.plan = plan, .host = host, .slot = slot};
            pool->members[index] =
                (struct pool_member){{pool->context, index, connection}, host_index};
            pool->hosts[host_index].active++;
            groups[index++] = host_index;
        }
    }
}

struct worker_pool *worker_pool_new(struct run_context *context, struct event_loop *loop)
{
    const struct plan *plan = context->plan;
    const struct schedule_options options = {
        .strategy = plan->strategy,
        .retries = plan->retries,
        .depth = plan->fresh ? 1 : 2,
        .lookahead = plan->fresh ? 0 : LOOKAHEAD_SECONDS,
    };
    size_t *groups = allocate(loop->count, sizeof *groups);
    struct worker_pool *pool = groups ? allocate(1, sizeof *pool) : NULL;

    if (pool) {
        pool->context = context;
        pool->loop = loop;
        pool->hosts = allocate(host_list_count(&plan->hosts), sizeof *pool->hosts);
        pool->members = allocate(loop->count, sizeof *pool->members);
    }
    if (pool && pool->hosts && pool->members) {
        pool->count = pool->active = loop->count;
        add_workers(pool, groups);
        context->schedule = schedule_new(options, groups, pool->count);
    }
    free(groups);
    if (context->schedule)
        return pool;
    worker_pool_free(pool);
    return NULL;
}

static size_t load_of(const struct worker_pool *pool, const struct pool_member *member)
{
    return schedule_load(pool->context->schedule, member->worker.index);
}

static bool has_answered_all(const struct worker_pool *pool, const struct pool_member *member)
{
    const struct transfer *transfer = &member->worker.transfer;

    return !pool->context->plan->fresh && transfer->ending && transfer->tasks_sent == 0;
}

/* All results have been checked, so a failure after them is only a warning, unless the command
 * itself fails on every worker. */
static void record_failed_exit(struct worker_pool *pool, struct pool_member *member)
{
    struct connection *connection = member->worker.connection;
    bool lost_connection =
        launcher_is_ssh(connection->plan, connection->host) && connection->child.status == 255;

    error_prefix("%s: after its last result", connection->host->name);
    warning("%s", error_last()->text);
    connection_quote_messages(connection);
    if (connection->child.status > 0 && !lost_connection) {
        pool->failed_exits++;
        pool->exit_error = *error_last();
    }
}

static int serve_member(struct worker_pool *pool, struct pool_member *member)
{
    struct worker *worker = &member->worker;
    struct host_state *state = &pool->hosts[member->host_index];
    enum outcome outcome;

    if (worker_serve(worker, event_loop_poll_fds(pool->loop, worker->index), pool->loop->now,
                     &outcome) < 0)
        return -1;
    if (worker->connection->state == CONNECTION_READY) {
        state->reached = true;
        state->outages = member->failed_connections = 0;
    }
    if (outcome == OUTCOME_NONE)
        return 0;
    if (outcome == OUTCOME_FAILED && !has_answered_all(pool, member))
        return worker_pool_handle_failure(pool, member);
    if (outcome == OUTCOME_FAILED)
        record_failed_exit(pool, member);
    pool->clean_exits += outcome == OUTCOME_ENDED;
    worker_stop(worker, pool->loop->now);
    if (member->retired)
        schedule_fail(pool->context->schedule, worker->index, true);
    return 0;
}

int worker_pool_serve(struct worker_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++) {
        if (serve_member(pool, &pool->members[i]) < 0)
            return -1;
    }
    return 0;
}

static bool may_start(const struct worker_pool *pool, const struct pool_member *member)
{
    const struct connection *connection = member->worker.connection;
    const struct host_state *state = &pool->hosts[member->host_index];

    if (connection->state != CONNECTION_CLOSED || load_of(pool, member) == 0 ||
        pool->loop->now < state->next_connect_at)
        return false;

    /* The first worker to connect uploads the sent files, and the others wait for it. */
    if (!state->reached && !connection->host->is_local &&
        sent_files_count(&connection->plan->sent_files) > 0)
        return worker_pool_count_connections(pool, member->host_index, CONNECTION_CONNECTING) == 0;
    return !launcher_is_ssh(connection->plan, connection->host) ||
           worker_pool_count_connections(pool, member->host_index, CONNECTION_CONNECTING) <
               MAX_LOGINS;
}

/* A command that buffers its input answers only after more input, or at the end. That cannot be
 * told from a command that is computing, so do what is safe for both: give more tasks to each
 * worker that has read all of its own, or the end marker if there are no more. */
static void unblock_buffering_workers(struct worker_pool *pool, bool draining)
{
    struct run_context *context = pool->context;
    double now = pool->loop->now;

    if (now - context->result_at <
            fmax(BUFFERING_SECONDS, 4 * schedule_longest_job(context->schedule)) ||
        now - pool->unblocked_at < BUFFERING_SECONDS / 2)
        return;
    pool->unblocked_at = now;
    for (struct pool_member *member = pool->members; member < pool->members + pool->count;
         member++) {
        struct transfer *transfer = &member->worker.transfer;

        if (transfer->tasks_sent == 0 || transfer->tasks_sent < load_of(pool, member) ||
            transfer->ending || now - transfer->progress_at < BUFFERING_SECONDS)
            continue;
        /* If its queue was not full, there was no task to give it. */
        if (!schedule_grow_queue(context->schedule, member->worker.index) && draining)
            transfer->ending = true;
    }
}

static void set_poll_fds(struct worker_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++) {
        const struct worker *worker = &pool->members[i].worker;

        connection_set_poll_fds(worker->connection, worker_has_input(worker),
                                event_loop_poll_fds(pool->loop, i));
    }
}

int worker_pool_assign(struct worker_pool *pool, bool draining)
{
    unblock_buffering_workers(pool, draining);
    return schedule_assign(pool->context->schedule, pool->loop->now, draining);
}

int worker_pool_prepare(struct worker_pool *pool)
{
    double now = pool->loop->now;

    for (struct pool_member *member = pool->members; member < pool->members + pool->count;
         member++) {
        /* While it waited to start, other workers may have done its tasks. */
        if (member->worker.connection->state == CONNECTION_CLOSED)
            worker_stop(&member->worker, now);
        member->worker.connection->checks_cache = !pool->hosts[member->host_index].reached;
        if (may_start(pool, member) && worker_start(&member->worker, now) < 0 &&
            worker_pool_handle_start_failure(pool, member) < 0)
            return -1;
    }
    set_poll_fds(pool);
    return 0;
}

static bool has_ready_worker(const struct worker_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++) {
        if (pool->loop->connections[i].state == CONNECTION_READY)
            return true;
    }
    return false;
}

int worker_pool_finish(struct worker_pool *pool)
{
    double deadline = pool->loop->now + EXIT_SECONDS;
    bool readable;

    for (struct pool_member *member = pool->members; member < pool->members + pool->count;
         member++) {
        struct worker *worker = &member->worker;

        if (load_of(pool, member) > 0 || worker->connection->state != CONNECTION_READY)
            worker_stop(worker, pool->loop->now);
        else
            worker->transfer.ending = true;
    }
    while (has_ready_worker(pool) && pool->loop->now < deadline) {
        set_poll_fds(pool);
        if (event_loop_wait(pool->loop, -1, &readable) < 0 || worker_pool_serve(pool) < 0)
            return -1;
    }
    if (pool->clean_exits > 0 || pool->failed_exits == 0)
        return 0;
    *error_last() = pool->exit_error;
    return -1;
}

void worker_pool_free(struct worker_pool *pool)
{
    if (!pool)
        return;
    for (size_t i = 0; pool->context->schedule && i < pool->count; i++)
        worker_stop(&pool->members[i].worker, pool->loop->now);
    schedule_free(pool->context->schedule);
    pool->context->schedule = NULL;
    free(pool->members);
    free(pool->hosts);
    free(pool);
}
