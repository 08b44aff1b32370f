#include "remote/worker_input.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/io.h"

struct task *worker_task(const struct worker *worker, size_t place)
{
    return (struct task *)schedule_held(worker->context->schedule, worker->index, place);
}

void worker_drop(struct worker *worker, size_t place)
{
    struct task *task = worker_task(worker, place);

    schedule_skip(worker->context->schedule, worker->index, place, worker->context->loop.now);
    task_release(task);
}

void worker_count_traffic(struct run_context *context, uint64_t size, uint64_t left,
                          size_t capacity)
{
    context->traffic.size += size;
    context->traffic.urgent |= left < MIB || capacity < MIB;
}

/* Those of `decoders` that its host has not been asked for. */
static uint64_t unknown_decoders(const struct worker *worker, uint64_t decoders)
{
    return worker->connection->host->is_local ? 0 : decoders & ~worker->host_decoders->asked;
}

/* The form of a task's input that its host can read, or NULL if that is not there yet. */
static const struct stored_shard *readable_input(const struct worker *worker,
                                                 const struct task *task)
{
    if (!(task->decoders & worker->host_decoders->lacked))
        return &task->input;
    return !task->is_being_decoded && task->decoded.size > 0 ? &task->decoded : NULL;
}

int worker_start(struct worker *worker)
{
    struct run_context *context = worker->context;

    worker->transfer = (struct transfer){.progress_at = context->loop.now};
    worker->connection->decoders = &context->decoders;
    worker->connection->asked_decoders = unknown_decoders(worker, context->decoders.needed);
    return connection_open(worker->connection, context->loop.now);
}

bool worker_awaits_decoding(const struct worker *worker)
{
    const struct task *task = worker_task(worker, worker->transfer.tasks_sent);

    return task && worker->context->decoders.task && !readable_input(worker, task);
}

bool worker_has_input(const struct worker *worker)
{
    const struct transfer *transfer = &worker->transfer;

    if (worker->connection->child.input < 0)
        return false;
    if (worker->context->plan->shard_count > 0)
        return transfer->ending || (transfer->tasks_sent == 0 && worker_task(worker, 0));
    return transfer->stream_size == 0 || transfer->ending ||
           (worker_task(worker, transfer->tasks_sent) && !worker_awaits_decoding(worker));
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

    if (transfer->input_capacity == 0 && input->size > WORKER_SMALL_PIPE_SIZE)
        transfer->input_capacity = io_grow_pipe(worker->connection->child.input);
    if (connection_send(worker->connection, input->fd, input->offset + transfer->offset,
                        input->size - transfer->offset, &sent) < 0)
        return fail_at("%s", input->file ? io_spill_directory() : "standard input");
    if (sent > 0 && transfer->tasks_sent == 0)
        transfer->progress_at = worker->context->loop.now;
    transfer->stream_size += sent;
    transfer->offset += sent;
    worker_count_traffic(worker->context, sent, input->size - transfer->offset,
                         transfer->input_capacity);
    *whole = transfer->offset == input->size;
    return 0;
}

/* Under --shards a task is a line with its index, and the next one waits for its result. */
static void send_index(struct worker *worker)
{
    struct transfer *transfer = &worker->transfer;
    struct phrase line;

    while (transfer->tasks_sent == 0 && worker_task(worker, 0) && worker_task(worker, 0)->job.done)
        worker_drop(worker, 0);
    if (transfer->ending)
        child_close(&worker->connection->child.input);
    if (transfer->tasks_sent > 0 || !worker_task(worker, 0))
        return;
    snprintf(line.text, sizeof line.text, "%" PRIu64 "\n", worker_task(worker, 0)->marks.index);
    transfer->tasks_sent = connection_write(worker->connection, line.text, strlen(line.text)) > 0;
}

/* Only the script can ask a host for a decoder, so a task that needs a new one ends the process. */
static int send_stream(struct worker *worker)
{
    struct transfer *transfer = &worker->transfer;
    struct decoders *decoders = &worker->context->decoders;
    bool fresh = worker->context->plan->fresh;
    bool whole;

    if (transfer->stream_size == 0 && !send_marker(worker, WIRE_START, WIRE_PLAIN))
        return 0;
    for (struct task *task;
         !transfer->ending && (task = worker_task(worker, transfer->tasks_sent));) {
        if (task->job.done && transfer->offset == 0 && !fresh) {
            worker_drop(worker, transfer->tasks_sent);
            continue;
        }
        transfer->ending = unknown_decoders(worker, task->decoders) != 0;
        if (transfer->ending)
            break;
        if (!readable_input(worker, task))
            return decoders->task ? 0 : decoders_start(decoders, task);
        if (send_task(worker, readable_input(worker, task), &whole) < 0)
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

int worker_send(struct worker *worker)
{
    const struct connection *connection = worker->connection;

    decoders_learn(&worker->context->decoders, worker->host_decoders,
                   (struct host_decoders){connection->asked_decoders, connection->lacked_decoders},
                   connection->host->name);
    if (connection->plan->shard_count == 0)
        return send_stream(worker);
    send_index(worker);
    return 0;
}
