/* Bytes between the host and a GPU: over the bare link, and as the operations send them. */
#include <string.h>

#include "base/size.h"
#include "cmd/tbench/bench.h"
#include "device/gpu/driver.h"

/* Each queue moves a part of this size, so many times in a run. */
#define PART_SIZE (16 * MIB)

enum {
    ROUNDS = 4,
    TRIP_SIZE = 16
};

enum direction {
    UP,
    DOWN,
    BOTH /* with a few bytes, on one queue */
};

struct link_trial {
    struct trial trial;
    enum direction direction;
    size_t parts;
    size_t part_size;
    struct gpu_buffer *buffers[GPU_MAX_QUEUES];
    struct buffer sent;
    struct buffer back;
    struct gpu_stream *stream; /* for the bare link. Batch 0 goes up, and batch 1 comes down. */
};

static void describe_parts(struct trial *trial, size_t parts)
{
    struct link_trial *link = (struct link_trial *)trial;

    link->direction = *(const enum direction *)trial->variant;
    link->parts = link->direction == BOTH ? 1 : parts;
    link->part_size = link->direction == BOTH
                          ? TRIP_SIZE
                          : size_round_up(trial_shrunk(trial, PART_SIZE), TRIP_SIZE);

    double size = (double)(ROUNDS * link->parts * link->part_size);
    trial->work = (struct amounts){.read = link->direction == UP ? size : 0,
                                   .written = link->direction == DOWN ? size : 0,
                                   .round_trips = link->direction == BOTH};
}

static void describe_queues(struct trial *trial)
{
    describe_parts(trial, trial->device->queues);
}

static int move_part(const struct link_trial *link, size_t part, struct gpu_queue *queue,
                     enum direction direction, unsigned rounds)
{
    struct gpu_region region = gpu_whole(link->buffers[part]);

    for (unsigned round = 0; round < rounds; round++) {
        if (direction != DOWN)
            gpu_write(queue, region, link->sent.data + part * link->part_size);
        if (direction != UP)
            gpu_read(queue, region, link->back.data + part * link->part_size);
    }
    return gpu_finish(queue);
}

static int start_queues(struct trial *trial)
{
    struct link_trial *link = (struct link_trial *)trial;

    if (trial_random(trial, &link->sent, DTYPE_U32, link->parts * link->part_size / 4, 0) < 0 ||
        trial_result(&link->back, link->sent.size, 1) < 0)
        return -1;
    for (size_t i = 0; i < link->parts; i++) {
        link->buffers[i] = gpu_buffer_new(trial->device, link->part_size);
        if (!link->buffers[i] || (link->direction == DOWN &&
                                  move_part(link, i, gpu_queue_of(trial->device, 0), UP, 1) < 0))
            return -1;
    }
    return 0;
}

static int run_part(struct trial *trial, size_t index, unsigned queue)
{
    const struct link_trial *link = (struct link_trial *)trial;

    return move_part(link, index, gpu_queue_of(trial->device, queue), link->direction,
                     link->direction == BOTH ? 1 : ROUNDS);
}

static int run_queues(struct trial *trial)
{
    return trial_parallel_for(trial, ((struct link_trial *)trial)->parts, SIZE_MAX, run_part);
}

/* Fetches what has gone up, and clears it there. */
static int check_queues(struct trial *trial)
{
    struct link_trial *link = (struct link_trial *)trial;
    struct gpu_queue *queue = gpu_queue_of(trial->device, 0);

    for (size_t i = 0; link->direction == UP && i < link->parts; i++) {
        gpu_read(queue, gpu_whole(link->buffers[i]), link->back.data + i * link->part_size);
        gpu_zero(queue, gpu_whole(link->buffers[i]));
    }
    if (gpu_finish(queue) < 0)
        return -1;
    if (memcmp(link->back.data, link->sent.data, link->sent.size) != 0)
        return fail_wrong("found other bytes than were sent");
    trial_poison(&link->back);
    return 0;
}

static void describe_bare(struct trial *trial)
{
    describe_parts(trial, 1);
}

static int start_bare(struct trial *trial)
{
    struct link_trial *link = (struct link_trial *)trial;
    struct gpu *gpu = trial->device->state;

    if (start_queues(trial) < 0)
        return -1;
    link->stream = gpu->driver->stream_new(gpu, link->part_size);
    if (!link->stream)
        return -1;
    memcpy(link->stream->staging[UP], link->sent.data, link->part_size);
    return 0;
}

static int run_bare(struct trial *trial)
{
    const struct link_trial *link = (struct link_trial *)trial;
    const struct gpu_driver *driver = link->stream->gpu->driver;
    int status = 0;

    if (driver->begin(link->stream, link->direction) < 0)
        return -1;
    for (unsigned round = 0; status == 0 && round < ROUNDS; round++)
        status = (link->direction == UP ? driver->upload : driver->download)(
            link->stream, gpu_whole(link->buffers[0]), 0);
    if (driver->submit(link->stream, link->direction) < 0 ||
        driver->wait(link->stream, link->direction) < 0)
        return -1;
    return status;
}

static int check_bare(struct trial *trial)
{
    struct link_trial *link = (struct link_trial *)trial;

    if (link->direction == DOWN) {
        memcpy(link->back.data, link->stream->staging[DOWN], link->part_size);
        memset(link->stream->staging[DOWN], 0, link->part_size);
    }
    return check_queues(trial);
}

static void stop(struct trial *trial)
{
    struct link_trial *link = (struct link_trial *)trial;

    if (link->stream)
        link->stream->gpu->driver->stream_free(link->stream);
    for (size_t i = 0; i < link->parts; i++)
        gpu_buffer_free(link->buffers[i]);
    buffer_free(&link->sent);
    buffer_free(&link->back);
}

static const struct benchmark bare = {
    sizeof(struct link_trial), TARGET_GPU, describe_bare, start_bare, run_bare, check_bare, stop};
static const struct benchmark queued = {sizeof(struct link_trial),
                                        TARGET_GPU,
                                        describe_queues,
                                        start_queues,
                                        run_queues,
                                        check_queues,
                                        stop};

#define GOING(way, which) &(const enum direction){way}, .measures = (which)

const struct bench_case link_cases[] = {
    {"limit/upload", "the link to a GPU, from pinned memory", &bare, GOING(UP, LIMIT_UPLOAD)},
    {"limit/download", "the link from a GPU, to pinned memory", &bare, GOING(DOWN, LIMIT_DOWNLOAD)},
    {"transfer/upload", "ordinary memory to a GPU, on all queues", &queued,
     GOING(UP, LIMIT_SENDING), .calibrates = true},
    {"transfer/download", "from a GPU to ordinary memory, on all queues", &queued,
     GOING(DOWN, LIMIT_FETCHING), .calibrates = true},
    {"transfer/trip", "a few bytes to a GPU and back", &queued, GOING(BOTH, LIMIT_ROUND_TRIPS),
     .calibrates = true},
    {0},
};
