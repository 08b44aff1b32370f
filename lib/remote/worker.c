#include "remote/worker.h"

#include <stdio.h>
#include <string.h>

#include "base/io.h"
#include "base/zero_copy.h"
#include "remote/fresh.h"
#include "remote/script.h"
#include "remote/worker_input.h"

/* How long a process may take to exit after closing its output. */
#define EXIT_SECONDS 2.0

/* Takes ownership of a valid result of the first task. */
static int complete_task(struct worker *worker, struct stored_shard *result)
{
    struct run_context *context = worker->context;
    struct run_observer *observer = context->plan->observer;
    struct task *task = worker_task(worker, 0);
    int status = 0;

    if (context->plan->shard_count > 0 &&
        agreement_check(&context->agreement, result, worker->connection->host->name) < 0) {
        stored_shard_free(result);
        return -1;
    }
    context->done_size += task->input_size + result->size;
    context->largest_size = size_max(context->largest_size, task->input_size + result->size);
    context->result_at = context->loop.now;
    if (schedule_finish(context->schedule, worker->index, context->loop.now)) {
        task->result = *result;
        context->backlog_size += result->size;
        status = observer ? observer->add_result(observer, task) : 0;
    } else {
        stored_shard_free(result);
    }
    task_release(task);
    return status;
}

static int report_bad_output(const struct worker *worker, enum outcome *outcome)
{
    const struct plan *plan = worker->context->plan;
    struct error cause = *error_last();

    *outcome = OUTCOME_FAILED;
    error_set(ERROR_DATA, "the output of %s: %s%s", plan->command[0], cause.text,
              !plan_streams_shards(plan) || worker->transfer.splitter.in_shard
                  ? ""
                  : " (--fresh is for commands that do not write shards)");
    return 0;
}

static int take_results(struct worker *worker, struct bytes rest, enum outcome *outcome)
{
    struct transfer *transfer = &worker->transfer;

    /* A tool has failed before its first record. Its status and its message will say why. */
    if (!transfer->splitter.in_stream && rest.size == FAILURE_LINE_SIZE &&
        has_failure_line(rest.data, rest.size))
        return 0;
    while (rest.size > 0) {
        struct stored_shard result = {0};

        if (splitter_feed(&transfer->splitter, &worker->context->store, &rest, &result) < 0)
            return error_last()->located ? -1 : report_bad_output(worker, outcome);
        if (result.size == 0)
            break;

        int status = transfer->tasks_sent > 0 ? task_check_result(worker_task(worker, 0), &result)
                                              : fail("found more shards than it was sent");
        if (status < 0) {
            stored_shard_free(&result);
            return report_bad_output(worker, outcome);
        }
        transfer->tasks_sent--;
        if (complete_task(worker, &result) < 0)
            return -1;
    }
    return 0;
}

static int take_whole_output(struct worker *worker, enum outcome *outcome)
{
    struct run_context *context = worker->context;
    struct stored_shard *output = &worker->transfer.output;
    struct stored_shard result = {0};

    if (fresh_make_result(worker_task(worker, 0), output, context->key.low, context->plan->fresh,
                          &context->store, &result) == 0)
        return complete_task(worker, &result);
    stored_shard_free(&result);
    return report_bad_output(worker, outcome);
}

/* Under --shards the script writes a line after each output, and then waits for the next task. */
static int take_output_if_done(struct worker *worker, enum outcome *outcome)
{
    struct stored_shard *output = &worker->transfer.output;
    struct phrase line;
    struct phrase last;
    size_t size = (size_t)snprintf(line.text, sizeof line.text, SCRIPT_PREFIX "done %.32s\n",
                                   worker->connection->id.text);

    if (output->size < size || worker->transfer.tasks_sent == 0)
        return 0;
    if (io_read_at(output->fd, last.text, size, output->offset + output->size - size) < 0)
        return fail_at("%s", io_spill_directory());
    if (memcmp(last.text, line.text, size) != 0)
        return 0;
    output->size -= size;
    worker->transfer.tasks_sent = 0;

    int status = take_whole_output(worker, outcome);
    stored_shard_free(output);
    return status;
}

static int receive_output(struct worker *worker, enum outcome *outcome)
{
    struct run_context *context = worker->context;
    struct transfer *transfer = &worker->transfer;
    bool was_open = worker->connection->child.output >= 0;
    struct bytes bytes = {
        context->scratch.data,
        connection_read(worker->connection, context->scratch.data, context->scratch.size)};

    if (was_open && worker->connection->child.output < 0)
        transfer->progress_at = worker->context->loop.now;
    if (bytes.size == 0)
        return 0;
    if (transfer->output_capacity == 0 &&
        size_max(transfer->splitter.body_left, transfer->output.size) > WORKER_SMALL_PIPE_SIZE) {
        transfer->output_capacity = io_grow_pipe(worker->connection->child.output);
        zero_copy_allow(worker->connection->child.output);
    }
    worker_count_traffic(context, bytes.size, transfer->splitter.body_left,
                         transfer->output_capacity);
    transfer->progress_at = worker->connection->heard_at = context->loop.now;
    if (plan_streams_shards(context->plan))
        return take_results(worker, bytes, outcome);
    if (stored_shard_append(&transfer->output, &context->store, bytes.data, bytes.size) < 0)
        return -1;
    return context->plan->shard_count > 0 ? take_output_if_done(worker, outcome) : 0;
}

static int handle_exit(struct worker *worker, enum outcome *outcome)
{
    const struct transfer *transfer = &worker->transfer;
    const struct connection *connection = worker->connection;

    *outcome = OUTCOME_FAILED;
    if (connection->state == CONNECTION_CONNECTING || connection->child.status != 0) {
        connection_set_exit_error(connection);
        return 0;
    }
    if (connection->plan->fresh && connection->plan->shard_count == 0) {
        *outcome = OUTCOME_ENDED;
        return take_whole_output(worker, outcome);
    }
    if (transfer->tasks_sent > 0 || (!transfer->ending && worker_task(worker, 0)))
        error_set(ERROR_DATA, "%s ended without a whole result", connection->plan->command[0]);
    else
        *outcome = OUTCOME_ENDED;
    return 0;
}

static bool has_stalled(struct worker *worker)
{
    const struct connection *connection = worker->connection;
    const struct plan *plan = connection->plan;
    double now = worker->context->loop.now;

    if (connection->state != CONNECTION_READY || !worker_task(worker, 0) ||
        (worker->transfer.tasks_sent == 0 && worker_awaits_decoding(worker)))
        worker->transfer.progress_at = now;

    double quiet = now - worker->transfer.progress_at;
    if (plan->timeout > 0 && quiet > plan->timeout)
        error_set(ERROR_DATA, "timed out: %s made no progress for %g s", plan->command[0],
                  plan->timeout);
    else if (connection->child.output < 0 && !plan->fresh && quiet > EXIT_SECONDS)
        error_set(ERROR_DATA, "%s closed its output without a whole result", plan->command[0]);
    else
        return connection_has_timed_out(connection, now);
    return true;
}

/* A process that has one task is ended once another has done that. */
static bool is_redundant(const struct worker *worker)
{
    const struct plan *plan = worker->context->plan;
    bool has_one_task = plan->shard_count > 0
                            ? worker->transfer.tasks_sent > 0
                            : plan->fresh && worker->connection->state == CONNECTION_READY;

    return has_one_task && worker_task(worker, 0)->job.done;
}

int worker_serve(struct worker *worker, enum outcome *outcome)
{
    struct connection *connection = worker->connection;

    *outcome = OUTCOME_NONE;
    if (connection_serve(connection, worker->context->loop.now) < 0)
        return -1;
    if (connection->state == CONNECTION_CLOSED || connection->state == CONNECTION_CLOSING)
        return 0;
    if (connection->state == CONNECTION_READY && connection->can_write && worker_send(worker) < 0)
        return -1;
    if (connection->state == CONNECTION_READY &&
        (connection->can_read || connection->child.exited) && receive_output(worker, outcome) < 0)
        return -1;
    if (*outcome != OUTCOME_NONE)
        return 0;
    if (connection_has_ended(connection))
        return handle_exit(worker, outcome);
    if (has_stalled(worker))
        *outcome = OUTCOME_FAILED;
    else if (is_redundant(worker))
        *outcome = OUTCOME_REDUNDANT;
    return 0;
}

void worker_stop(struct worker *worker)
{
    connection_close(worker->connection, worker->context->loop.now);
    splitter_free(&worker->transfer.splitter);
    stored_shard_free(&worker->transfer.output);
    worker->transfer = (struct transfer){0};
    for (size_t place = worker_load(worker); place-- > 0;) {
        if (worker_task(worker, place)->job.done)
            worker_drop(worker, place);
    }
}
