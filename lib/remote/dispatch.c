/* One thread does all but the writing, and never waits on any one pipe. So sending cannot block
 * receiving, and the only back pressure is a choice not to read the input. */
#include "remote/dispatch.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "remote/worker_pool.h"
#include "remote/result_writer.h"
#include "remote/command_key.h"
#include "remote/resume.h"
#include "remote/signals.h"

/* Stays in the level 2 cache between the read and the write. */
#define TRANSIT_SIZE (256 * KIB)

/* A pipe of 1 MiB lasts about this long at 10 Gbit/s. */
#define LINGER_NANOSECONDS 800000

/* Results wait for those before them. The input is held back when there are this many tasks, or
 * when there are this many a worker and they are large. */
#define BACKLOG_COUNT 4096
#define BACKLOG_PER_WORKER 8
#define BACKLOG_SIZE (256 * MIB)

struct run_state {
    struct workshop shop;
    struct fleet fleet;
    struct crew *crew;
    struct outlet *outlet;

    struct recipe recipe;
    struct input *input;
    struct buffer transit;
    struct bytes unsplit; /* of `transit` */
    struct splitter splitter;
    bool input_ended;

    struct task *first; /* of the backlog: those that have not been delivered */
    struct task **end;
    size_t backlog_count;
};

static bool is_backlog_full(const struct run_state *run)
{
    return run->backlog_count >= BACKLOG_COUNT ||
           (run->backlog_count >= BACKLOG_PER_WORKER * run->fleet.count &&
            run->shop.backlog_size >= BACKLOG_SIZE);
}

static bool wants_input(const struct run_state *run)
{
    return !run->input_ended && schedule_is_hungry(run->shop.schedule) && !is_backlog_full(run) &&
           !outlet_is_full(run->outlet);
}

static int add_task(struct run_state *run, struct parcel *shard)
{
    struct resume *resume = run->shop.plan->resume;
    struct task *task = task_new(shard);

    if (!task)
        return -1;
    *run->end = task;
    run->end = &task->next;
    run->backlog_count++;

    task->key = run->shop.recipe;
    if (resume && (digest_file(&task->key, shard->fd, shard->offset, shard->size) < 0 ||
                   resume_recall(resume, task, &run->shop.store) < 0))
        return -1;
    run->shop.backlog_size += task->input_size + task->result.size;
    task->job.done = task->result.size > 0;
    if (task->job.done)
        task_tidy(task);
    else
        schedule_add(run->shop.schedule, &task->job);
    return 0;
}

static int read_input(struct run_state *run)
{
    ssize_t count = read(run->input->fd, run->transit.data, run->transit.size);

    if (count < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : fail_errno("cannot read");
    run->unsplit = (struct bytes){run->transit.data, (size_t)count};
    run->input_ended = count == 0;
    if (!run->input_ended)
        return 0;
    return splitter_check_end(&run->splitter) < 0
               ? -1
               : input_check_writer(run->input, run->splitter.position);
}

static int deliver_results(struct run_state *run)
{
    if (run->first && run->first->job.done && recipe_check_unchanged(&run->recipe) < 0)
        return -1;
    while (run->first && run->first->job.done) {
        struct task *task = run->first;
        uint64_t size = task->input_size + task->result.size;

        if (outlet_put(run->outlet, &task->result) < 0)
            return -1;
        run->first = task->next;
        run->backlog_count--;
        run->shop.backlog_size -= size;
        task->delivered = true;
        task_tidy(task);
    }
    if (!run->first)
        run->end = &run->first;
    return outlet_collect(run->outlet);
}

static int take_shard(struct run_state *run)
{
    struct parcel shard = {0};

    if ((run->input->is_file
             ? splitter_find(&run->splitter, &run->shop.store, run->input, &shard)
             : splitter_feed(&run->splitter, &run->shop.store, &run->unsplit, &shard)) < 0)
        return -1;
    if (shard.size > 0)
        return add_task(run, &shard);
    run->input_ended = run->input->is_file;
    return run->input_ended ? splitter_check_end(&run->splitter) : 0;
}

/* Makes tasks of what has been read, for as long as there are takers. */
static int hand_out_tasks(struct run_state *run)
{
    while (!signals_interrupted()) {
        if (deliver_results(run) < 0 ||
            crew_assign(run->crew, run->input_ended || is_backlog_full(run)) < 0)
            return -1;
        if (!wants_input(run) || (run->unsplit.size == 0 && !run->input->is_file))
            return 0;
        if (take_shard(run) < 0)
            return fail_at("%s", run->input->name);
    }
    return fail("interrupted");
}

/* ssh moves one packet at a time, and to wake for each costs more than to copy it. While long
 * transfers only trickle, let the pipes gather a little. */
static void linger(struct traffic *traffic)
{
    static const struct timespec pause = {.tv_nsec = LINGER_NANOSECONDS};

    if (traffic->size > 0 && traffic->size < TRANSIT_SIZE && !traffic->urgent)
        nanosleep(&pause, NULL);
    *traffic = (struct traffic){0};
}

static int work(struct run_state *run)
{
    while (hand_out_tasks(run) == 0) {
        bool readable = false;

        if (run->input_ended && !run->first)
            return crew_disband(run->crew);
        if (crew_prepare(run->crew) < 0 ||
            fleet_wait(&run->fleet, wants_input(run) ? run->input->fd : -1, &readable) < 0)
            break;
        if (readable && read_input(run) < 0)
            return fail_at("%s", run->input->name);
        if (crew_serve(run->crew) < 0)
            break;
        run->shop.traffic.urgent |= readable;
        linger(&run->shop.traffic);
    }
    return -1;
}

static int prepare(struct run_state *run, struct plan *plan)
{
    bool hashes = !hosts_are_local(&plan->hosts) || plan->resume_folder || plan->fresh;

    if (isatty(run->input->fd))
        return fail_usage("expected shards on standard input, as from tshard");
    if (cargo_load(&plan->cargo, hashes) < 0 || recipe_make(&run->recipe, plan, run->input) < 0)
        return -1;
    run->shop.recipe = run->recipe.digest;
    if (plan->resume_folder) {
        plan->resume = resume_open(plan, &run->recipe);
        if (!plan->resume)
            return -1;
    }
    if (buffer_prepare(&run->transit, TRANSIT_SIZE, 1) < 0 ||
        buffer_prepare(&run->shop.scratch, TRANSIT_SIZE, 1) < 0)
        return -1;
    return fleet_start(&run->fleet, plan->hosts.slots);
}

/* The workers go first: the last of the output may wait long for its reader. */
static int work_and_stop(struct run_state *run, struct sink *output)
{
    run->outlet = outlet_new(output, run->fleet.bell);
    run->crew = run->outlet ? crew_new(&run->shop, &run->fleet) : NULL;

    int status = run->crew ? work(run) : -1;
    /* A file that changed is the cause of whatever else has failed. */
    struct error error = *error_last();
    if (status < 0 && recipe_check_unchanged(&run->recipe) == 0)
        *error_last() = error;
    crew_free(run->crew);
    fleet_stop(&run->fleet);
    if (run->outlet && outlet_close(run->outlet, status < 0) < 0)
        status = -1;
    fleet_free(&run->fleet);
    return status;
}

int spread(struct plan *plan, struct input *input, struct sink *output)
{
    struct run_state run = {.shop = {.plan = plan}, .input = input, .end = &run.first};
    int status = prepare(&run, plan) < 0 ? -1 : work_and_stop(&run, output);

    while (run.first) {
        struct task *task = run.first;

        run.first = task->next;
        task_free(task);
    }
    resume_free(plan->resume);
    plan->resume = NULL;
    recipe_free(&run.recipe);
    splitter_free(&run.splitter);
    store_free(&run.shop.store);
    buffer_free(&run.shop.scratch);
    buffer_free(&run.transit);
    return status;
}
