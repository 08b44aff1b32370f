/* Peaks are flooded from the highest down. A flood that meets an earlier one has joined up with a
 * higher peak and stops, and so would any later flood that meets it: no voxel is taken twice. */
#include "op/peaks/regions.h"

#include <stdlib.h>
#include <string.h>

#include "base/size.h"

/* A region is what lies above this share of its peak. */
#define REGION_SHARE 0.5F

enum mark {
    UNTAKEN,
    CURRENT,
    EARLIER
};

struct seed {
    float value;
    size_t span;
    size_t at; /* among the values */
};

/* Voxels of one span that a flood has taken, by their places among the values. */
struct segment {
    size_t span;
    size_t begin;
    size_t end;
};

struct flood {
    const struct spans *voxels;
    const struct voxel_grid *grid;
    uint8_t *marks;
    struct buffer *segments;
    float level;
    bool joined;
};

static int by_falling_value(const void *left, const void *right)
{
    const struct seed *a = left;
    const struct seed *b = right;

    if (a->value != b->value)
        return a->value < b->value ? 1 : -1;
    return (a->at > b->at) - (a->at < b->at);
}

/* Whether a voxel has a higher one right beside it in another row. `near` holds where each of the
 * four was last found. */
static bool has_higher_neighbour(const struct spans *voxels, const uint64_t counts[3], uint64_t row,
                                 uint64_t z, float value, size_t near[4])
{
    const struct row_span *spans = spans_table(voxels);
    const uint64_t rows[] = {row - 1, row + 1, row - counts[1], row + counts[1]};
    const bool exists[] = {row % counts[1] > 0, row % counts[1] + 1 < counts[1], row >= counts[1],
                           true};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (!exists[i])
            continue;
        near[i] = spans_seek(voxels, rows[i], z, near[i]);

        const struct row_span *span = &spans[near[i]];
        if (near[i] < spans_count(voxels) && span->row == rows[i] && span->begin <= z &&
            spans_values(voxels)[span->first + (z - span->begin)] > value)
            return true;
    }
    return false;
}

/* Seeds are the voxels that none of their six nearest exceeds. Every peak is among them. */
static int find_seeds(const struct spans *voxels, const uint64_t counts[3], double least,
                      struct buffer *seeds)
{
    const float *values = spans_values(voxels);
    size_t near[4] = {0};

    seeds->size = 0;
    for (size_t i = 0; i < spans_count(voxels); i++) {
        const struct row_span *span = &spans_table(voxels)[i];
        size_t last = span->first + (span->end - span->begin) - 1;

        for (size_t at = span->first; at <= last; at++) {
            if ((at == span->first || values[at] > values[at - 1]) &&
                (at == last || values[at] >= values[at + 1]) && values[at] >= least &&
                !has_higher_neighbour(voxels, counts, span->row, span->begin + (at - span->first),
                                      values[at], near) &&
                buffer_append(seeds, &(struct seed){values[at], i, at}, sizeof(struct seed)) < 0)
                return -1;
        }
    }
    if (seeds->size > 0)
        qsort(seeds->data, seeds->size / sizeof(struct seed), sizeof(struct seed),
              by_falling_value);
    return 0;
}

static bool may_take(struct flood *flood, size_t at)
{
    flood->joined |= flood->marks[at] == EARLIER;
    return flood->marks[at] == UNTAKEN && spans_values(flood->voxels)[at] > flood->level;
}

/* Takes a voxel, and its neighbours along the span as far as they are above the level. */
static int take(struct flood *flood, size_t index, size_t at)
{
    const struct row_span *span = &spans_table(flood->voxels)[index];
    struct segment segment = {index, at, at + 1};

    while (segment.begin > span->first && may_take(flood, segment.begin - 1))
        segment.begin--;
    while (segment.end < span->first + (span->end - span->begin) && may_take(flood, segment.end))
        segment.end++;
    memset(flood->marks + segment.begin, CURRENT, segment.end - segment.begin);
    return buffer_append(flood->segments, &segment, sizeof segment);
}

/* Spreads into the columns from `begin` up to `end` of another row. */
static int spread_to_row(struct flood *flood, uint64_t row, uint64_t begin, uint64_t end,
                         size_t near)
{
    const struct row_span *spans = spans_table(flood->voxels);

    for (size_t i = spans_seek(flood->voxels, row, begin, near);
         i < spans_count(flood->voxels) && spans[i].row == row && spans[i].begin < end; i++) {
        for (uint64_t z = size_max(begin, spans[i].begin); z < size_min(end, spans[i].end); z++) {
            size_t at = spans[i].first + (z - spans[i].begin);

            if (may_take(flood, at) && take(flood, i, at) < 0)
                return -1;
        }
    }
    return 0;
}

static int spread(struct flood *flood, struct segment segment)
{
    const uint64_t *counts = flood->grid->counts;
    const struct row_span *span = &spans_table(flood->voxels)[segment.span];
    uint64_t x = span->row / counts[1];
    uint64_t y = span->row % counts[1];
    uint64_t begin = span->begin + (segment.begin - span->first);
    uint64_t end = span->begin + (segment.end - span->first);

    for (uint64_t i = x - (x > 0); i < size_min(x + 2, counts[0]); i++) {
        for (uint64_t j = y - (y > 0); j < size_min(y + 2, counts[1]); j++) {
            if ((i != x || j != y) && spread_to_row(flood, i * counts[1] + j, begin - (begin > 0),
                                                    end + 1, segment.span) < 0)
                return -1;
        }
    }
    return 0;
}

static struct vector index_of(const struct flood *flood, size_t index, size_t at)
{
    const struct row_span *span = &spans_table(flood->voxels)[index];
    uint64_t x = span->row / flood->grid->counts[1];

    return (struct vector){{(double)x, (double)(span->row % flood->grid->counts[1]),
                            (double)(span->begin + (at - span->first))}};
}

static struct vector to_world(const struct voxel_grid *grid, struct vector index)
{
    for (unsigned axis = 0; axis < 3; axis++)
        index.at[axis] = grid_coordinate(grid, axis, index.at[axis] + 0.5);
    return index;
}

/* Measures what a flood has taken, and marks it as done with. */
static struct region finish_flood(const struct flood *flood, struct seed seed)
{
    const struct segment *segments = (const void *)flood->segments->data;
    const float *values = spans_values(flood->voxels);
    const struct vector summit = index_of(flood, seed.span, seed.at);
    struct region region = {.summit = to_world(flood->grid, summit), .peak = seed.value};
    struct vector moment = {{0, 0, 0}};
    double weight = 0;

    for (size_t i = 0; i < flood->segments->size / sizeof *segments; i++) {
        const struct segment segment = segments[i];
        struct vector offset = vector_minus(index_of(flood, segment.span, segment.begin), summit);

        for (size_t at = segment.begin; at < segment.end; at++) {
            moment = vector_step(moment, offset, values[at]);
            offset.at[2]++;
            weight += values[at];
            flood->marks[at] = EARLIER;
        }
        region.voxels += (double)(segment.end - segment.begin);
    }
    region.center = to_world(flood->grid, vector_step(summit, moment, 1 / weight));
    return region;
}

static int flood_from(struct flood *flood, struct seed seed)
{
    flood->level = seed.value * REGION_SHARE;
    flood->joined = false;
    flood->segments->size = 0;
    if (take(flood, seed.span, seed.at) < 0)
        return -1;
    for (size_t i = 0; !flood->joined && i < flood->segments->size / sizeof(struct segment); i++) {
        if (spread(flood, ((const struct segment *)(const void *)flood->segments->data)[i]) < 0)
            return -1;
    }
    return 0;
}

static int flood_all(struct flood *flood, const struct buffer *sorted, size_t most,
                     struct buffer *regions)
{
    const struct seed *seeds = (const void *)sorted->data;

    memset(flood->marks, UNTAKEN, spans_value_count(flood->voxels));
    for (size_t i = 0; most > 0 && i < sorted->size / sizeof *seeds; i++) {
        if (flood->marks[seeds[i].at] != UNTAKEN)
            continue;
        if (flood_from(flood, seeds[i]) < 0)
            return -1;

        struct region region = finish_flood(flood, seeds[i]);
        if (!flood->joined && buffer_append(regions, &region, sizeof region) < 0)
            return -1;
        most -= !flood->joined;
    }
    return 0;
}

int regions_find(const struct spans *voxels, const struct voxel_grid *grid,
                 struct region_limits limits, struct region_work *work, struct buffer *regions)
{
    if (buffer_prepare(regions, 0, 1) < 0 ||
        find_seeds(voxels, grid->counts, limits.least_peak, &work->seeds) < 0 ||
        buffer_prepare(&work->marks, spans_value_count(voxels), 1) < 0)
        return -1;

    struct flood flood = {voxels, grid, work->marks.data, &work->segments};
    return flood_all(&flood, &work->seeds, limits.most, regions);
}

void region_work_free(struct region_work *work)
{
    buffer_free(&work->seeds);
    buffer_free(&work->marks);
    buffer_free(&work->segments);
}
