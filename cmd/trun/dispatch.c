/* One thread does everything but write the output, and it never blocks on a single pipe. So sending
 * cannot block receiving. The only back pressure is to stop reading the input. */
#include "cmd/trun/dispatch.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/cpu.h"
#include "cmd/trun/command_key.h"
#include "cmd/trun/result_writer.h"
#include "cmd/trun/resume.h"
#include "remote/worker_pool.h"

/* Stays in the level 2 cache between the read and the write. */
#define READ_SIZE (256 * KIB)

/* About the time that 10 Gbit/s takes to fill a pipe of 1 MiB. */
#define BATCH_NANOSECONDS 800000

/* Results wait for earlier ones. Reading stops at BACKLOG_COUNT tasks, or at BACKLOG_PER_WORKER
 * tasks per worker if they total BACKLOG_SIZE bytes. */
#define BACKLOG_COUNT 4096
#define BACKLOG_PER_WORKER 8
#define BACKLOG_SIZE (256 * MIB)

/* The inputs may be a million files. If checking them for changes is slow, results are delivered in
 * batches, so that it takes one part in CHECK_SHARE of the time. */
#define SLOW_CHECK_SECONDS 0.02
#define CHECK_SHARE 10

struct run_state {
    struct run_context context;
    struct command_key key;
    struct resume *resume; /* NULL without --resume */
    struct worker_pool *pool;
    struct result_writer *writer;

    struct input *input; /* NULL under --shards */
    uint64_t next_index; /* under --shards */
    struct buffer read_buffer;
    struct bytes unsplit; /* the rest of `read_buffer` */
    struct splitter splitter;
    bool input_ended;

    struct task *first; /* the backlog: tasks that have not been delivered */
    struct task **end;
    size_t backlog_count;
    double deliver_at; /* no sooner */
};

static bool is_backlog_full(const struct run_state *run)
{
    return run->backlog_count >= BACKLOG_COUNT ||
           (run->backlog_count >= BACKLOG_PER_WORKER * run->context.loop.count &&
            run->context.backlog_size >= BACKLOG_SIZE);
}

static bool wants_input(const struct run_state *run)
{
    return !run->input_ended && schedule_needs_jobs(run->context.schedule) &&
           !is_backlog_full(run) && !result_writer_is_full(run->writer);
}

static int load_result(struct run_state *run, struct task *task)
{
    const struct stored_shard *shard = &task->input;
    const struct plan *plan = run->context.plan;

    task->key = run->key.digest;
    if (!task_has_input(task))
        digest_bytes(&task->key, &task->marks.index, sizeof task->marks.index);
    if (digest_file(&task->key, shard->fd, shard->offset, shard->size) < 0 ||
        resume_load(run->resume, task, &run->context.store) < 0)
        return -1;
    if (task_has_input(task) || task->result.size == 0)
        return 0;
    return agreement_check(&run->context.agreement, &task->result, plan->resume_folder);
}

/* Takes ownership of the task, which is NULL after a failure. */
static int add_task(struct run_state *run, struct task *task)
{
    if (!task)
        return -1;
    *run->end = task;
    run->end = &task->next;
    run->backlog_count++;
    if (task_has_input(task) && !host_list_is_local(&run->context.plan->hosts) &&
        decoders_find(&run->context.decoders, task) < 0)
        return -1;
    if (run->resume && load_result(run, task) < 0)
        return -1;
    run->context.backlog_size += task->input_size + task->result.size;
    task->job.done = task->result.size > 0;
    if (task->job.done)
        task_release(task);
    else
        schedule_add(run->context.schedule, &task->job);
    return 0;
}

static int read_input(struct run_state *run)
{
    ssize_t count = read(run->input->fd, run->read_buffer.data, run->read_buffer.size);

    if (count < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : fail_errno("cannot read");
    run->unsplit = (struct bytes){run->read_buffer.data, (size_t)count};
    run->input_ended = count == 0;
    if (!run->input_ended)
        return 0;
    return splitter_check_end(&run->splitter) < 0
               ? -1
               : input_check_writer(run->input, run->splitter.position);
}

static bool is_all_done(const struct run_state *run)
{
    const struct task *task = run->first;

    while (task && task->job.done)
        task = task->next;
    return !task && run->input_ended;
}

static int deliver_results(struct run_state *run)
{
    double start = clock_seconds();

    if (!run->first || !run->first->job.done || (start < run->deliver_at && !is_all_done(run)))
        return result_writer_collect(run->writer);
    if (command_key_check_unchanged(&run->key) < 0)
        return -1;

    double taken = clock_seconds() - start;
    run->deliver_at = taken > SLOW_CHECK_SECONDS ? start + CHECK_SHARE * taken : 0;
    while (run->first && run->first->job.done) {
        struct task *task = run->first;
        uint64_t size = task->input_size + task->result.size;

        if (result_writer_put(run->writer, &task->result) < 0)
            return -1;
        run->first = task->next;
        run->backlog_count--;
        run->context.backlog_size -= size;
        task->delivered = true;
        task_release(task);
    }
    if (!run->first)
        run->end = &run->first;
    return result_writer_collect(run->writer);
}

static int take_shard(struct run_state *run)
{
    struct stored_shard shard = {0};

    if ((run->input->is_file
             ? splitter_find(&run->splitter, &run->context.store, run->input, &shard)
             : splitter_feed(&run->splitter, &run->context.store, &run->unsplit, &shard)) < 0)
        return -1;
    if (shard.size > 0)
        return add_task(run, task_new(&shard));
    run->input_ended = run->input->is_file;
    return run->input_ended ? splitter_check_end(&run->splitter) : 0;
}

static int take_index(struct run_state *run)
{
    uint64_t count = run->context.plan->shard_count;

    run->input_ended = run->next_index + 1 == count;
    return add_task(run, task_new_numbered(run->next_index++, count));
}

/* Turns input that has been read into tasks, for as long as workers need them. */
static int assign_tasks(struct run_state *run)
{
    while (event_loop_check_interrupt() == 0) {
        if (decoders_collect(&run->context.decoders) < 0 || deliver_results(run) < 0 ||
            worker_pool_assign(run->pool, run->input_ended || is_backlog_full(run)) < 0)
            return -1;
        if (!wants_input(run) || (run->input && run->unsplit.size == 0 && !run->input->is_file))
            return 0;
        if (!run->input && take_index(run) < 0)
            return -1;
        if (run->input && take_shard(run) < 0)
            return fail_at("%s", run->input->name);
    }
    return -1;
}

/* ssh moves one packet at a time, and waking for a packet costs more than copying it. So while only
 * long transfers are under way, pause to let the pipes fill. */
static void pause_to_batch(struct traffic *traffic)
{
    static const struct timespec pause = {.tv_nsec = BATCH_NANOSECONDS};

    if (traffic->size > 0 && traffic->size < READ_SIZE && !traffic->urgent)
        nanosleep(&pause, NULL);
    *traffic = (struct traffic){0};
}

static int run_loop(struct run_state *run)
{
    while (assign_tasks(run) == 0) {
        bool readable = false;

        if (run->input_ended && !run->first)
            return worker_pool_finish(run->pool);
        if (worker_pool_start(run->pool) < 0 ||
            worker_pool_serve(run->pool, run->input && wants_input(run) ? run->input->fd : -1,
                              &readable) < 0)
            break;
        if (run->input && readable && read_input(run) < 0)
            return fail_at("%s", run->input->name);
        run->context.traffic.urgent |= readable;
        pause_to_batch(&run->context.traffic);
    }
    return -1;
}

static int prepare(struct run_state *run, struct plan *plan)
{
    bool hashes = !host_list_is_local(&plan->hosts) || plan->resume_folder || plan->fresh;

    if (run->input && isatty(run->input->fd))
        return fail_usage("expected shards on standard input, as from tshard, or --shards");
    if (sent_files_load(&plan->sent_files, hashes) < 0 ||
        command_key_make(&run->key, plan, run->input) < 0)
        return -1;
    run->context.key = run->key.digest;
    plan->runs_only_tools = run->key.tools.count > 0;
    if (plan->resume_folder) {
        run->resume = resume_open(plan, &run->key);
        if (!run->resume)
            return -1;
    }
    if (buffer_prepare(&run->read_buffer, READ_SIZE, 1) < 0 ||
        buffer_prepare(&run->context.scratch, READ_SIZE, 1) < 0)
        return -1;
    return event_loop_start(&run->context.loop, plan->hosts.slots);
}

/* Workers are stopped first, because the last output may wait long for its reader. */
static int run_and_stop(struct run_state *run, struct sink *output)
{
    run->writer = result_writer_new(output);
    run->pool = run->writer ? worker_pool_new(&run->context) : NULL;

    int status = run->pool ? run_loop(run) : -1;
    /* If an input file has changed, report that: it is the likely cause of any other failure. */
    struct error error = *error_last();
    if (status < 0 && command_key_check_unchanged(&run->key) == 0)
        *error_last() = error;
    worker_pool_free(run->pool);
    event_loop_stop(&run->context.loop);
    decoders_stop(&run->context.decoders);
    if (run->writer && result_writer_close(run->writer, status < 0) < 0)
        status = -1;
    return status;
}

int dispatch_shards(struct plan *plan, struct input *input, struct sink *output)
{
    struct run_state run = {.context = {.plan = plan}, .input = input, .end = &run.first};
    int status = prepare(&run, plan) < 0 ? -1 : run_and_stop(&run, output);

    while (run.first) {
        struct task *task = run.first;

        run.first = task->next;
        task_free(task);
    }
    free(run.resume);
    plan->observer = NULL;
    command_key_free(&run.key);
    splitter_free(&run.splitter);
    shard_store_free(&run.context.store);
    buffer_free(&run.context.scratch);
    buffer_free(&run.read_buffer);
    return status;
}
