#include "op/motion/auto_motion.h"

#include <math.h>
#include <string.h>

#include "op/motion/blob_filter.h"

/* A body moves in this share of each of its cells, and in all at least this share of the image and
 * this many pixels: a person of a fifth of the image's height, but no cluster of small objects. */
#define BODY_CELL_SHARE 0.1F
#define BODY_IMAGE_SHARE 0.004
#define BODY_PIXELS 1500.0

/* What fills more of its bounding box is one rigid object, such as a ball, and is shown whole. */
#define SOLID_SHARE 0.62

/* The nearest frames show less than this share of a body that is of one flat colour. */
#define FLAT_SHARE 0.02

/* A smaller image's bodies are compared in less time than a thread takes to start. */
#define SHARED_SIZE (4 * MIB)

struct body_scan {
    struct auto_motion *work;
    const struct auto_motion_input *input;
};

static double cell_pixels(const struct noise_map *map)
{
    return (double)(noise_map_left(map, 1) * map->cell_height);
}

/* `blob` is of cells. On average, those at its border are half empty. */
static bool is_body(const struct noise_map *map, const struct blob *blob)
{
    double box = ((double)(blob->high[0] - blob->low[0]) - 0.7) *
                 ((double)(blob->high[1] - blob->low[1]) - 0.7);

    return blob->mass >= BODY_IMAGE_SHARE * (double)(map->rows * map->columns) &&
           blob->mass * cell_pixels(map) >= BODY_PIXELS && blob->mass < SOLID_SHARE * box;
}

/* Marks the cells of bodies and those next to them. Sets *pixels to how many move in them. */
static int find_bodies(struct auto_motion *work, enum isa isa, double *pixels)
{
    const struct noise_map *map = &work->map;

    runs_clear(&work->objects);
    for (size_t row = 0; row < map->rows; row++) {
        if (runs_append_above(&work->objects, DTYPE_F32, row * map->columns, map->moving[row],
                              map->columns, BODY_CELL_SHARE) < 0)
            return -1;
    }
    if (blobs_find(&work->blobs, &work->objects, map->columns, DTYPE_F32, isa) < 0)
        return -1;
    memset(work->in_body, 0, sizeof work->in_body);
    *pixels = 0;
    for (size_t i = 0; i < spans_count(&work->blobs.image); i++) {
        const struct row_span span = spans_table(&work->blobs.image)[i];
        size_t left = span.begin - (span.begin > 0);

        if (!is_body(map, &blobs_table(&work->blobs)[blobs_label(&work->blobs, i)]))
            continue;
        for (size_t column = span.begin; column < span.end; column++)
            *pixels += map->moving[span.row][column] * cell_pixels(map);
        for (size_t row = span.row - (span.row > 0); row < size_min(span.row + 2, map->rows); row++)
            memset(&work->in_body[row][left], true, size_min(span.end + 1, map->columns) - left);
    }
    return 0;
}

/* Moves *column to the next cells of a body in the row, and gives their columns of pixels. */
static bool next_body(const struct auto_motion *work, size_t row, size_t *column, size_t pixels[2])
{
    if (*column == work->map.columns)
        return false;
    for (size_t end = 0; end < 2; end++) {
        while (*column < work->map.columns && work->in_body[row][*column] == (end == 1))
            ++*column;
        pixels[end] = noise_map_left(&work->map, *column);
    }
    return pixels[0] < pixels[1];
}

static int hide_bodies(struct auto_motion *work, struct motion_job *job)
{
    const struct noise_map *map = &work->map;
    const float highest = motion_threshold(job->dtype, INFINITY);

    work->outside.size = 0;
    if (buffer_append(&work->outside, map->thresholds.data, map->thresholds.size) < 0)
        return -1;
    for (size_t row = 0; row < map->rows; row++) {
        for (size_t column = 0, x[2]; next_body(work, row, &column, x);)
            motion_fill(job->dtype,
                        work->outside.data + (row * map->width + x[0]) * dtype_size(job->dtype),
                        highest, x[1] - x[0]);
    }
    job->thresholds.rows = work->outside.data;
    return 0;
}

static int scan_pixels(const struct auto_motion_input *input, size_t first, size_t end,
                       struct runs *out)
{
    size_t size = dtype_size(input->now->dtype);
    struct motion_blocks kept;

    for (size_t count; first < end; first += count) {
        count = size_min(end - first, MOTION_CHUNK / size);
        motion_scan(input->host->isa, &input->for_bodies, first, count, &kept);
        if (motion_append_blocks(out, &kept, first, count, size) < 0)
            return -1;
    }
    return 0;
}

static int scan_bodies(void *context, size_t row, unsigned worker)
{
    const struct body_scan *scan = context;
    const struct noise_map *map = &scan->work->map;
    size_t bottom = size_min((row + 1) * map->cell_height, scan->input->now->height);
    struct runs *out = &scan->work->bodies[row];

    (void)worker;
    runs_clear(out);
    for (size_t y = row * map->cell_height; y < bottom; y++) {
        for (size_t column = 0, x[2]; next_body(scan->work, row, &column, x);) {
            if (scan_pixels(scan->input, y * map->width + x[0], y * map->width + x[1], out) < 0)
                return -1;
        }
    }
    return 0;
}

/* Reads runs in order. */
struct run_cursor {
    const struct runs *runs;
    size_t run;
    size_t byte;
};

static int copy_runs_before(struct run_cursor *from, uint64_t offset, size_t size, struct runs *to)
{
    const struct run *table = runs_table(from->runs);
    size_t first = from->byte;

    for (; from->run < runs_count(from->runs) && table[from->run].offset < offset; from->run++) {
        if (runs_extend(to, table[from->run].offset, table[from->run].length) < 0)
            return -1;
        from->byte += table[from->run].length * size;
    }
    return from->byte > first
               ? buffer_append(&to->values, from->runs->values.data + first, from->byte - first)
               : 0;
}

static int merge(const struct auto_motion *work, size_t size, struct runs *motion)
{
    struct run_cursor objects = {&work->objects};

    runs_clear(motion);
    for (size_t row = 0; row < work->map.rows; row++) {
        struct run_cursor bodies = {&work->bodies[row]};

        while (bodies.run < runs_count(bodies.runs)) {
            if (copy_runs_before(&objects, runs_table(bodies.runs)[bodies.run].offset, size,
                                 motion) < 0 ||
                copy_runs_before(&bodies,
                                 objects.run < runs_count(objects.runs)
                                     ? runs_table(objects.runs)[objects.run].offset
                                     : UINT64_MAX,
                                 size, motion) < 0)
                return -1;
        }
    }
    return copy_runs_before(&objects, UINT64_MAX, size, motion);
}

/* Sets *are_shown if there are bodies, and comparing them has shown enough of them. */
static int compare_bodies(struct auto_motion *work, const struct auto_motion_input *input,
                          bool *are_shown)
{
    const struct luma *now = input->now;
    double moving;
    size_t shown = 0;

    *are_shown = false;
    if (input->whole_bodies)
        return 0;
    if (find_bodies(work, input->host->isa, &moving) < 0)
        return -1;
    if (moving == 0)
        return 0;
    if (pool_run(now->pixels.size >= SHARED_SIZE ? input->host->pool : NULL, work->map.rows,
                 scan_bodies, &(struct body_scan){work, input}) < 0)
        return -1;
    for (size_t row = 0; row < work->map.rows; row++)
        shown += work->bodies[row].values.size / dtype_size(now->dtype);
    *are_shown = (double)shown > FLAT_SHARE * moving;
    return 0;
}

int auto_motion_run(struct auto_motion *work, struct auto_motion_input *input,
                    struct motion_request *request)
{
    const struct luma *now = input->now;
    struct motion_job *job = &request->frames;
    const struct blob_source source = {job, now, &work->map, input->level, input->is_brief};
    bool has_bodies;

    if (motion_noise_thresholds(input->host, now, input->level, &work->map, job) < 0)
        return -1;
    input->for_bodies.threshold = job->threshold;
    input->for_bodies.thresholds = job->thresholds;
    if (compare_bodies(work, input, &has_bodies) < 0 ||
        (has_bodies && hide_bodies(work, job) < 0) || op_plan_run(input->plan, request, 0) < 0 ||
        blobs_find(&work->blobs, request->motion, now->width, now->dtype, input->host->isa) < 0 ||
        blob_filter(&work->blobs, &source, &work->evidence,
                    has_bodies ? &work->objects : request->motion) < 0)
        return -1;
    return has_bodies ? merge(work, dtype_size(now->dtype), request->motion) : 0;
}

void auto_motion_free(struct auto_motion *work)
{
    buffer_free(&work->map.thresholds);
    buffer_free(&work->outside);
    buffer_free(&work->evidence);
    blobs_free(&work->blobs);
    runs_free(&work->objects);
    for (size_t i = 0; i < COUNT_OF(work->bodies); i++)
        runs_free(&work->bodies[i]);
}
