#include "remote/worker.h"

#include <unistd.h>

#include "base/io.h"
#include "base/zero_copy.h"
#include "remote/fresh.h"
#include "remote/resume.h"

/* A pipe is enlarged for more than this. A user may have only so many large ones. */
#define SMALL_PIPE_SIZE (64 * KIB)

/* Between the end of a process's output and its exit. */
#define EXIT_SECONDS 2.0

static struct task *held(const struct worker *worker, size_t place)
{
    return (struct task *)schedule_held(worker->shop->schedule, worker->index, place);
}

static void drop(struct worker *worker, size_t place, double now)
{
    struct task *task = held(worker, place);

    schedule_skip(worker->shop->schedule, worker->index, place, now);
    task_tidy(task);
}

static void note_traffic(struct workshop *shop, uint64_t size, uint64_t left, size_t capacity)
{
    shop->traffic.size += size;
    shop->traffic.urgent |= left < MIB || capacity < MIB;
}

int worker_start(struct worker *worker, double now)
{
    worker->exchange = (struct exchange){.progress_at = now};
    return link_open(worker->link, now);
}

bool worker_has_input(const struct worker *worker)
{
    const struct exchange *exchange = &worker->exchange;

    return worker->link->child.input >= 0 &&
           (exchange->stream_size == 0 || exchange->ending || held(worker, exchange->tasks_sent));
}

/* A pipe takes so few bytes whole or not at all. */
static bool send_mark(struct worker *worker, enum wire_kind kind, uint64_t field)
{
    struct wire_header header = {.fields = {field}};

    wire_sign(&header, kind);

    size_t sent = link_write(worker->link, &header, sizeof header);
    worker->exchange.stream_size += sent;
    return sent > 0;
}

/* Sets *whole if the pipe has taken all the rest of it. */
static int send_task(struct worker *worker, const struct parcel *input, double now, bool *whole)
{
    struct exchange *exchange = &worker->exchange;
    uint64_t sent = 0;

    if (exchange->input_capacity == 0 && input->size > SMALL_PIPE_SIZE)
        exchange->input_capacity = io_grow_pipe(worker->link->child.input);
    if (link_send(worker->link, input->fd, input->offset + exchange->offset,
                  input->size - exchange->offset, &sent) < 0)
        return fail_at("%s", input->file ? io_spill_directory() : "standard input");
    if (sent > 0 && exchange->tasks_sent == 0)
        exchange->progress_at = now;
    exchange->stream_size += sent;
    exchange->offset += sent;
    note_traffic(worker->shop, sent, input->size - exchange->offset, exchange->input_capacity);
    *whole = exchange->offset == input->size;
    return 0;
}

static int send_input(struct worker *worker, double now)
{
    struct exchange *exchange = &worker->exchange;
    bool fresh = worker->shop->plan->fresh;
    bool whole;

    if (exchange->stream_size == 0 && !send_mark(worker, WIRE_START, WIRE_PLAIN))
        return 0;
    for (const struct task *task;
         !exchange->ending && (task = held(worker, exchange->tasks_sent));) {
        if (task->job.done && exchange->offset == 0 && !fresh) {
            drop(worker, exchange->tasks_sent, now);
            continue;
        }
        if (send_task(worker, &task->input, now, &whole) < 0)
            return -1;
        if (!whole)
            return 0;
        exchange->tasks_sent++;
        exchange->offset = 0;
        exchange->ending = fresh;
    }
    if (exchange->ending &&
        send_mark(worker, WIRE_END, exchange->stream_size + sizeof(struct wire_header)))
        child_close(&worker->link->child.input);
    return 0;
}

/* Takes over a valid result of the first task. */
static int complete_task(struct worker *worker, struct parcel *result, double now)
{
    struct workshop *shop = worker->shop;
    struct task *task = held(worker, 0);
    int status = 0;

    shop->result_at = now;
    if (schedule_finish(shop->schedule, worker->index, now)) {
        task->result = *result;
        shop->backlog_size += result->size;
        status = shop->plan->resume ? resume_keep(shop->plan->resume, task) : 0;
    } else {
        parcel_free(result);
    }
    task_tidy(task);
    return status;
}

static int blame_output(const struct worker *worker, enum outcome *outcome)
{
    const struct plan *plan = worker->shop->plan;
    struct error cause = *error_last();

    *outcome = OUTCOME_FAILED;
    error_set(ERROR_DATA, "the output of %s: %s%s", plan->command[0], cause.text,
              plan->fresh || worker->exchange.splitter.in_shard
                  ? ""
                  : " (--fresh is for commands that know nothing of shards)");
    return 0;
}

static int take_results(struct worker *worker, struct bytes rest, double now, enum outcome *outcome)
{
    struct exchange *exchange = &worker->exchange;

    /* A tool has failed before its first record. Its status and its own words will say why. */
    if (!exchange->splitter.in_stream && rest.size == FAILURE_LINE_SIZE &&
        has_failure_line(rest.data, rest.size))
        return 0;
    while (rest.size > 0) {
        struct parcel result = {0};

        if (splitter_feed(&exchange->splitter, &worker->shop->store, &rest, &result) < 0)
            return error_last()->located ? -1 : blame_output(worker, outcome);
        if (result.size == 0)
            break;

        int verdict = exchange->tasks_sent > 0 ? task_check_result(held(worker, 0), &result)
                                               : fail("found more shards than it was sent");
        if (verdict < 0) {
            parcel_free(&result);
            return blame_output(worker, outcome);
        }
        exchange->tasks_sent--;
        if (complete_task(worker, &result, now) < 0)
            return -1;
    }
    return 0;
}

static int receive_output(struct worker *worker, double now, enum outcome *outcome)
{
    struct workshop *shop = worker->shop;
    struct exchange *exchange = &worker->exchange;
    bool was_open = worker->link->child.output >= 0;
    struct bytes bytes = {shop->scratch.data,
                          link_read(worker->link, shop->scratch.data, shop->scratch.size)};

    if (was_open && worker->link->child.output < 0)
        exchange->progress_at = now;
    if (bytes.size == 0)
        return 0;
    if (exchange->output_capacity == 0 &&
        size_max(exchange->splitter.body_left, exchange->output.size) > SMALL_PIPE_SIZE) {
        exchange->output_capacity = io_grow_pipe(worker->link->child.output);
        zero_copy_allow(worker->link->child.output);
    }
    note_traffic(shop, bytes.size, exchange->splitter.body_left, exchange->output_capacity);
    exchange->progress_at = worker->link->heard_at = now;
    if (shop->plan->fresh)
        return parcel_append(&exchange->output, &shop->store, bytes.data, bytes.size);
    return take_results(worker, bytes, now, outcome);
}

static int take_whole_output(struct worker *worker, double now, enum outcome *outcome)
{
    struct workshop *shop = worker->shop;
    struct parcel *output = &worker->exchange.output;
    struct parcel result = {0};

    if (fresh_make_result(held(worker, 0), output, shop->recipe.low, &shop->store, &result) == 0)
        return complete_task(worker, &result, now);
    parcel_free(&result);
    return blame_output(worker, outcome);
}

static int judge_exit(struct worker *worker, double now, enum outcome *outcome)
{
    const struct exchange *exchange = &worker->exchange;
    const struct link *link = worker->link;

    *outcome = OUTCOME_FAILED;
    if (link->state == LINK_CONNECTING || link->child.status != 0) {
        link_blame_exit(link);
        return 0;
    }
    if (link->plan->fresh) {
        *outcome = OUTCOME_ENDED;
        return take_whole_output(worker, now, outcome);
    }
    if (exchange->tasks_sent > 0 || (!exchange->ending && held(worker, 0)))
        error_set(ERROR_DATA, "%s ended without a whole result", link->plan->command[0]);
    else
        *outcome = OUTCOME_ENDED;
    return 0;
}

static bool has_stalled(struct worker *worker, double now)
{
    const struct link *link = worker->link;
    const struct plan *plan = link->plan;

    if (link->state != LINK_READY || !held(worker, 0))
        worker->exchange.progress_at = now;

    double quiet = now - worker->exchange.progress_at;
    if (plan->timeout > 0 && quiet > plan->timeout)
        error_set(ERROR_DATA, "timed out: %s made no progress for %g s", plan->command[0],
                  plan->timeout);
    else if (link->child.output < 0 && !plan->fresh && quiet > EXIT_SECONDS)
        error_set(ERROR_DATA, "%s closed its output without a whole result", plan->command[0]);
    else
        return link_has_timed_out(link, now);
    return true;
}

int worker_serve(struct worker *worker, const struct pollfd *watched, double now,
                 enum outcome *outcome)
{
    struct link *link = worker->link;

    *outcome = OUTCOME_NONE;
    if (link_serve(link, watched, now) < 0)
        return -1;
    if (link->state == LINK_CLOSED || link->state == LINK_CLOSING)
        return 0;
    if (link->state == LINK_READY && watched[STDIN_FILENO].revents && send_input(worker, now) < 0)
        return -1;
    if (link->state == LINK_READY && (watched[STDOUT_FILENO].revents || link->child.exited) &&
        receive_output(worker, now, outcome) < 0)
        return -1;
    if (*outcome != OUTCOME_NONE)
        return 0;
    if (link_has_ended(link))
        return judge_exit(worker, now, outcome);
    if (has_stalled(worker, now))
        *outcome = OUTCOME_FAILED;
    else if (link->plan->fresh && link->state == LINK_READY && held(worker, 0)->job.done)
        *outcome = OUTCOME_NEEDLESS;
    return 0;
}

void worker_stop(struct worker *worker, double now)
{
    link_dismiss(worker->link, now);
    splitter_free(&worker->exchange.splitter);
    parcel_free(&worker->exchange.output);
    worker->exchange = (struct exchange){0};
    for (size_t place = schedule_load(worker->shop->schedule, worker->index); place-- > 0;) {
        if (held(worker, place)->job.done)
            drop(worker, place, now);
    }
}
