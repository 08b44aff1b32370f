/* Voxels by the octree. Threads fill bricks, a few layers at a time, and their voxels are then
 * merged into C order. No dense grid ever exists. */
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "op/views/octree.h"

enum {
    BATCH_BRICKS = 512, /* and the rest of the last layer */
    EMIT_VOXELS = 1024
};

struct found {
    uint32_t place; /* in its brick */
    float value;
};

/* The voxels of one brick lie in the buffer of the worker that found them. */
struct filled {
    struct cube brick;
    unsigned worker;
    size_t next;
    size_t end;
};

struct worker {
    struct buffer bricks;
    struct buffer found;
    float values[BRICK_VOXELS]; /* all 0 between bricks */
};

struct cpu_plan {
    struct host_views host;
    struct buffer blocks;
    struct buffer bricks;
    const struct cube *batch;
    struct buffer filled;
    struct worker *workers; /* one for each thread */
};

static int init(struct op_plan *plan)
{
    struct cpu_plan *cpu = (struct cpu_plan *)plan;

    cpu->workers = allocate(pool_threads(plan->device->host.pool), sizeof *cpu->workers);
    return cpu->workers ? host_views_init(plan) : -1;
}

static void release(struct op_plan *plan)
{
    struct cpu_plan *cpu = (struct cpu_plan *)plan;

    for (unsigned i = 0; cpu->workers && i < pool_threads(plan->device->host.pool); i++) {
        buffer_free(&cpu->workers[i].bricks);
        buffer_free(&cpu->workers[i].found);
    }
    buffer_free(&cpu->blocks);
    buffer_free(&cpu->bricks);
    buffer_free(&cpu->filled);
    free(cpu->workers);
    host_views_release(plan);
}

static int search_block(void *context, size_t index, unsigned worker)
{
    struct cpu_plan *cpu = context;
    const struct cube *blocks = (const void *)cpu->blocks.data;

    return octree_find_bricks(&cpu->host, blocks[index], &cpu->workers[worker].bricks);
}

static int find_bricks(struct cpu_plan *cpu)
{
    struct pool *pool = cpu->host.plan.device->host.pool;

    cpu->blocks.size = cpu->bricks.size = 0;
    for (unsigned i = 0; i < pool_threads(pool); i++)
        cpu->workers[i].bricks.size = 0;
    if (octree_find_blocks(&cpu->host, &cpu->blocks) < 0 ||
        pool_run(pool, cpu->blocks.size / sizeof(struct cube), search_block, cpu) < 0)
        return -1;
    for (unsigned i = 0; i < pool_threads(pool); i++) {
        const struct buffer *found = &cpu->workers[i].bricks;

        if (buffer_append(&cpu->bricks, found->data, found->size) < 0)
            return -1;
    }
    return 0;
}

static int fill_brick(void *context, size_t index, unsigned number)
{
    struct cpu_plan *cpu = context;
    struct worker *worker = &cpu->workers[number];
    struct filled *filled = (struct filled *)(void *)cpu->filled.data + index;
    size_t count = worker->found.size / sizeof(struct found);

    *filled = (struct filled){cpu->batch[index], number, count, count};
    if (!octree_fill_brick(&cpu->host, filled->brick, worker->values))
        return 0;
    if (buffer_reserve(&worker->found, (count + BRICK_VOXELS) * sizeof(struct found)) < 0)
        return -1;

    struct found *found = (void *)worker->found.data;
    for (uint32_t place = 0; place < BRICK_VOXELS; place++) {
        found[count] = (struct found){place, worker->values[place]};
        count += worker->values[place] > 0;
    }
    memset(worker->values, 0, sizeof worker->values);
    worker->found.size = count * sizeof *found;
    filled->end = count;
    return 0;
}

/* Merges the voxels of one row of a brick, which are its next. */
static int merge_row(struct cpu_plan *cpu, struct filled *filled, uint32_t x, uint32_t y)
{
    const uint64_t *counts = cpu->host.problem.grid.counts;
    const struct found *found = (const void *)cpu->workers[filled->worker].found.data;
    const uint32_t *first = filled->brick.first;
    struct runs *voxels = &cpu->host.voxels;
    uint64_t offset = ((first[0] + x) * counts[1] + first[1] + y) * counts[2] + first[2];

    for (; filled->next < filled->end; filled->next++) {
        struct found voxel = found[filled->next];

        if (voxel.place / BRICK_SIDE != x * BRICK_SIDE + y)
            break;
        if (runs_append(voxels, offset + voxel.place % BRICK_SIDE, 1, &voxel.value,
                        sizeof voxel.value) < 0)
            return -1;
    }
    return voxels->values.size >= EMIT_VOXELS * sizeof(float) ? host_views_emit(&cpu->host) : 0;
}

/* Where the bricks end that begin where filled[first] does along an axis. */
static size_t end_of_group(const struct filled *filled, size_t first, size_t count, unsigned axis)
{
    size_t end = first + 1;

    while (end < count && filled[end].brick.first[axis] == filled[first].brick.first[axis])
        end++;
    return end;
}

/* Merges plane x of a layer of bricks. */
static int merge_plane(struct cpu_plan *cpu, struct filled *layer, size_t count, uint32_t x)
{
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_group(layer, first, count, 1);
        for (uint32_t y = 0; y < BRICK_SIDE; y++) {
            for (size_t i = first; i < end; i++) {
                if (merge_row(cpu, &layer[i], x, y) < 0)
                    return -1;
            }
        }
    }
    return 0;
}

static int do_batch(struct cpu_plan *cpu, const struct cube *bricks, size_t count)
{
    struct pool *pool = cpu->host.plan.device->host.pool;
    size_t lit = 0;

    for (unsigned i = 0; i < pool_threads(pool); i++)
        cpu->workers[i].found.size = 0;
    cpu->batch = bricks;
    if (buffer_prepare(&cpu->filled, count, sizeof(struct filled)) < 0 ||
        pool_run(pool, count, fill_brick, cpu) < 0)
        return -1;

    struct filled *filled = (void *)cpu->filled.data;
    for (size_t i = 0; i < count; i++) {
        if (filled[i].next < filled[i].end)
            filled[lit++] = filled[i];
    }
    for (size_t first = 0, end; first < lit; first = end) {
        end = end_of_group(filled, first, lit, 0);
        for (uint32_t x = 0; x < BRICK_SIDE; x++) {
            if (merge_plane(cpu, filled + first, end - first, x) < 0)
                return -1;
        }
    }
    return host_views_emit(&cpu->host);
}

static int in_c_order(const void *left, const void *right)
{
    const uint32_t *a = ((const struct cube *)left)->first;
    const uint32_t *b = ((const struct cube *)right)->first;
    unsigned axis = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;

    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct voxel_job *job = data;
    struct cpu_plan *cpu = (struct cpu_plan *)plan;

    (void)queue;
    if (host_views_begin(&cpu->host, job) < 0 || find_bricks(cpu) < 0)
        return -1;

    struct cube *bricks = (void *)cpu->bricks.data;
    size_t count = cpu->bricks.size / sizeof *bricks;
    if (count > 1)
        qsort(bricks, count, sizeof *bricks, in_c_order);
    for (size_t first = 0, end; first < count; first = end) {
        end = size_min(first + BATCH_BRICKS, count);
        while (end < count && bricks[end].first[0] == bricks[end - 1].first[0])
            end++;
        if (do_batch(cpu, bricks + first, end - first) < 0)
            return -1;
    }
    return 0;
}

const struct implementation views_cpu = {
    .plan_size = sizeof(struct cpu_plan),
    .init = init,
    .release = release,
    .run = run,
};
