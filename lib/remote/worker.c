#include "remote/worker.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/io.h"
#include "base/zero_copy.h"
#include "remote/fresh.h"
#include "remote/script.h"

/* A pipe is enlarged only for more data than this, because the kernel limits each user's total. */
#define SMALL_PIPE_SIZE (64 * KIB)

/* How long a process may take to exit after closing its output. */
#define EXIT_SECONDS 2.0

static struct task *task_at(const struct worker *worker, size_t place)
{
    return (struct task *)schedule_held(worker->context->schedule, worker->index, place);
}

static void drop(struct worker *worker, size_t place)
{
    struct task *task = task_at(worker, place);

    schedule_skip(worker->context->schedule, worker->index, place, worker->context->loop.now);
    task_release(task);
}

static void count_traffic(struct run_context *context, uint64_t size, uint64_t left,
                          size_t capacity)
{
    context->traffic.size += size;
    context->traffic.urgent |= left < MIB || capacity < MIB;
}

int worker_start(struct worker *worker)
{
    worker->transfer = (struct transfer){.progress_at = worker->context->loop.now};
    return connection_open(worker->connection, worker->context->loop.now);
}

bool worker_has_input(const struct worker *worker)
{
    const struct transfer *transfer = &worker->transfer;

    if (worker->connection->child.input < 0)
        return false;
    if (worker->context->plan->shard_count > 0)
        return transfer->ending || (transfer->tasks_sent == 0 && task_at(worker, 0));
    return transfer->stream_size == 0 || transfer->ending || task_at(worker, transfer->tasks_sent);
}

/* A write this small to a pipe is atomic. */
static bool send_marker(struct worker *worker, enum wire_kind kind, uint64_t field)
{
    struct wire_header header = {.fields = {field}};

    wire_sign(&header, kind);

    size_t sent = connection_write(worker->connection, &header, sizeof header);
    worker->transfer.stream_size += sent;
    return sent > 0;
}

/* Sets *whole if the task has now been sent completely. */
static int send_task(struct worker *worker, const struct stored_shard *input, bool *whole)
{
    struct transfer *transfer = &worker->transfer;
    uint64_t sent = 0;

    if (transfer->input_capacity == 0 && input->size > SMALL_PIPE_SIZE)
        transfer->input_capacity = io_grow_pipe(worker->connection->child.input);
    if (connection_send(worker->connection, input->fd, input->offset + transfer->offset,
                        input->size - transfer->offset, &sent) < 0)
        return fail_at("%s", input->file ? io_spill_directory() : "standard input");
    if (sent > 0 && transfer->tasks_sent == 0)
        transfer->progress_at = worker->context->loop.now;
    transfer->stream_size += sent;
    transfer->offset += sent;
    count_traffic(worker->context, sent, input->size - transfer->offset, transfer->input_capacity);
    *whole = transfer->offset == input->size;
    return 0;
}

/* Under --shards a task is a line with its index, and the next one waits for its result. */
static void send_index(struct worker *worker)
{
    struct transfer *transfer = &worker->transfer;
    struct phrase line;

    while (transfer->tasks_sent == 0 && task_at(worker, 0) && task_at(worker, 0)->job.done)
        drop(worker, 0);
    if (transfer->ending)
        child_close(&worker->connection->child.input);
    if (transfer->tasks_sent > 0 || !task_at(worker, 0))
        return;
    snprintf(line.text, sizeof line.text, "%" PRIu64 "\n", task_at(worker, 0)->marks.index);
    transfer->tasks_sent = connection_write(worker->connection, line.text, strlen(line.text)) > 0;
}

static int send_input(struct worker *worker)
{
    struct transfer *transfer = &worker->transfer;
    bool fresh = worker->context->plan->fresh;
    bool whole;

    if (worker->context->plan->shard_count > 0) {
        send_index(worker);
        return 0;
    }
    if (transfer->stream_size == 0 && !send_marker(worker, WIRE_START, WIRE_PLAIN))
        return 0;
    for (const struct task *task;
         !transfer->ending && (task = task_at(worker, transfer->tasks_sent));) {
        if (task->job.done && transfer->offset == 0 && !fresh) {
            drop(worker, transfer->tasks_sent);
            continue;
        }
        if (send_task(worker, &task->input, &whole) < 0)
            return -1;
        if (!whole)
            return 0;
        transfer->tasks_sent++;
        transfer->offset = 0;
        transfer->ending = fresh;
    }
    if (transfer->ending &&
        send_marker(worker, WIRE_END, transfer->stream_size + sizeof(struct wire_header)))
        child_close(&worker->connection->child.input);
    return 0;
}

/* Takes ownership of a valid result of the first task. */
static int complete_task(struct worker *worker, struct stored_shard *result)
{
    struct run_context *context = worker->context;
    struct run_observer *observer = context->plan->observer;
    struct task *task = task_at(worker, 0);
    int status = 0;

    if (context->plan->shard_count > 0 &&
        agreement_check(&context->agreement, result, worker->connection->host->name) < 0) {
        stored_shard_free(result);
        return -1;
    }
    context->has_results = true;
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

        int status = transfer->tasks_sent > 0 ? task_check_result(task_at(worker, 0), &result)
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

    if (fresh_make_result(task_at(worker, 0), output, context->key.low, context->plan->fresh,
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
        size_max(transfer->splitter.body_left, transfer->output.size) > SMALL_PIPE_SIZE) {
        transfer->output_capacity = io_grow_pipe(worker->connection->child.output);
        zero_copy_allow(worker->connection->child.output);
    }
    count_traffic(context, bytes.size, transfer->splitter.body_left, transfer->output_capacity);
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
    if (transfer->tasks_sent > 0 || (!transfer->ending && task_at(worker, 0)))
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

    if (connection->state != CONNECTION_READY || !task_at(worker, 0))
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

    return has_one_task && task_at(worker, 0)->job.done;
}

int worker_serve(struct worker *worker, enum outcome *outcome)
{
    struct connection *connection = worker->connection;

    *outcome = OUTCOME_NONE;
    if (connection_serve(connection, worker->context->loop.now) < 0)
        return -1;
    if (connection->state == CONNECTION_CLOSED || connection->state == CONNECTION_CLOSING)
        return 0;
    if (connection->state == CONNECTION_READY && connection->can_write && send_input(worker) < 0)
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
        if (task_at(worker, place)->job.done)
            drop(worker, place);
    }
}
