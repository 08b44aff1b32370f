#include "kernels/blur/gaussian_sparse.h"

#include <string.h>

/* The position of one tap among the input's tiles. */
struct cursor {
    size_t at;
    uint64_t target; /* the tile of the result that it will next add to */
};

struct work {
    const struct gaussian *gaussian;
    convolve_kernel *convolve;
    size_t per_line;
    size_t tile_length; /* in elements */

    /* Each with room for the taps. */
    const void **lines;
    double *weights;
    struct cursor *cursors;
};

/* One pass across lines or planes. A step along its axis is `stride` tiles. */
struct pass {
    const struct gaussian_axis *axis;
    uint64_t stride;
    const struct tiles *in;
    struct tiles *out;
};

/* The cursor must not be where its target would be negative. */
static struct cursor cursor_at(const struct pass *pass, size_t tap, size_t at)
{
    if (at == tiles_count(pass->in))
        return (struct cursor){at, UINT64_MAX};
    return (struct cursor){at,
                           tiles_numbers(pass->in)[at] + (pass->axis->radius - tap) * pass->stride};
}

/* Makes the consecutive tiles from `number` on that have the same taps, but no more than `most`. */
static int merge_step(const struct work *work, const struct pass *pass, uint64_t number,
                      size_t most, uint64_t *next)
{
    const struct gaussian_axis *axis = pass->axis;
    const uint64_t *numbers = tiles_numbers(pass->in);
    struct gaussian_taps taps = gaussian_taps(axis, number / pass->stride % axis->length);
    struct convolution convolution = {work->lines, work->weights, 0, taps.scale};
    size_t lowest = (size_t)(taps.weights - axis->weights);
    size_t count = most;

    for (size_t tap = 0; tap <= 2 * axis->radius && count > 1; tap++) {
        const struct cursor *cursor = &work->cursors[tap];
        size_t run = 1;

        while (cursor->target == number && run < count &&
               cursor->at + run < tiles_count(pass->in) &&
               numbers[cursor->at + run] == numbers[cursor->at] + run)
            run++;
        count = cursor->target == number ? run : size_min(count, cursor->target - number);
    }
    *next = UINT64_MAX;
    for (size_t tap = 0; tap <= 2 * axis->radius; tap++) {
        struct cursor *cursor = &work->cursors[tap];

        if (cursor->target == number && tap >= lowest && tap < lowest + taps.inputs.count) {
            work->lines[convolution.line_count] = pass->in->values.data + cursor->at * TILE_SIZE;
            work->weights[convolution.line_count++] = axis->weights[tap];
        }
        if (cursor->target == number)
            *cursor = cursor_at(pass, tap, cursor->at + count);
        *next = size_min(*next, cursor->target);
    }
    if (convolution.line_count == 0)
        return 0;

    void *values = tiles_add(pass->out, number, count);
    if (values)
        work->convolve(values, &convolution, count * work->tile_length);
    return values ? 0 : -1;
}

/* Merges the input with itself, shifted once for each tap, into the tiles from `first` to `end`. */
static int blur_across(const struct work *work, const struct pass *pass, uint64_t first,
                       uint64_t end)
{
    uint64_t back = pass->axis->radius * pass->stride;
    uint64_t number = UINT64_MAX;

    tiles_drop(pass->out, tiles_count(pass->out));
    for (size_t tap = 0; tap <= 2 * pass->axis->radius; tap++) {
        uint64_t from = size_max(first + tap * pass->stride, back) - back;

        work->cursors[tap] = cursor_at(pass, tap, tiles_seek(pass->in, from));
        number = size_min(number, work->cursors[tap].target);
    }
    while (number < end) {
        if (merge_step(work, pass, number, work->per_line - number % work->per_line, &number) < 0)
            return -1;
    }
    return 0;
}

static bool is_zero(const unsigned char *bytes, size_t size)
{
    unsigned char any = 0;

    for (size_t i = 0; i < size; i++)
        any |= bytes[i];
    return any == 0;
}

/* Blurs tiles of one line that are too close together to be done separately. A result spreads to
 * the next tile only if a value lies within a radius of it. */
static int blur_cluster(const struct work *work, const struct tiles *in, struct span cluster,
                        struct buffer *padded, struct tiles *out)
{
    const struct gaussian_axis *axis = &work->gaussian->axes[2];
    const uint64_t *numbers = tiles_numbers(in) + cluster.first;
    const unsigned char *values = in->values.data + cluster.first * TILE_SIZE;
    size_t spread = size_div_up(axis->radius, work->tile_length);
    size_t edge = size_min(axis->radius * (TILE_SIZE / work->tile_length), TILE_SIZE);
    size_t before = spread - (spread == 1 && is_zero(values, edge));
    size_t after =
        spread - (spread == 1 && is_zero(values + cluster.count * TILE_SIZE - edge, edge));
    uint64_t line_start = size_round_down(numbers[0], work->per_line);
    uint64_t first = numbers[0] - size_min(before, numbers[0] - line_start);
    size_t count =
        size_min(numbers[cluster.count - 1] + 1 + after, line_start + work->per_line) - first;
    unsigned char *results = tiles_add(out, first, count);

    if (!results || buffer_prepare(padded, count + 2 * spread, TILE_SIZE) < 0)
        return -1;
    memset(padded->data, 0, padded->size);
    for (size_t i = 0; i < cluster.count; i++)
        memcpy(padded->data + (spread + numbers[i] - first) * TILE_SIZE, values + i * TILE_SIZE,
               TILE_SIZE);
    memset(results + (count - 1) * TILE_SIZE, 0, TILE_SIZE);

    size_t position = (first - line_start) * work->tile_length;
    gaussian_line(
        work->gaussian, work->convolve, work->lines, results, padded->data + spread * TILE_SIZE,
        (struct span){position, size_min(count * work->tile_length, axis->length - position)});
    return 0;
}

static int blur_along(const struct work *work, const struct tiles *in, struct buffer *padded,
                      struct tiles *out)
{
    const uint64_t *numbers = tiles_numbers(in);
    size_t spread = size_div_up(work->gaussian->axes[2].radius, work->tile_length);

    tiles_drop(out, tiles_count(out));
    for (size_t first = 0, end; first < tiles_count(in); first = end) {
        uint64_t line_end = size_round_up(numbers[first] + 1, work->per_line);

        for (end = first + 1; end < tiles_count(in) && numbers[end] < line_end &&
                              numbers[end] - numbers[end - 1] <= 2 * spread;)
            end++;
        if (blur_cluster(work, in, (struct span){first, end - first}, padded, out) < 0)
            return -1;
    }
    return 0;
}

int gaussian_sparse(enum isa isa, const struct gaussian *gaussian,
                    const struct gaussian_sparse_job *job, struct gaussian_scratch *scratch)
{
    enum dtype dtype = gaussian->problem.dtype;
    struct work work = {gaussian, convolve_kernel_for(isa, dtype),
                        tiles_per_line(gaussian->line_size), TILE_SIZE / dtype_size(dtype)};

    if (buffer_prepare(&scratch->memory, gaussian->most_taps,
                       sizeof *work.lines + sizeof *work.weights + sizeof *work.cursors) < 0)
        return -1;
    work.lines = (void *)scratch->memory.data;
    work.weights = (void *)(work.lines + gaussian->most_taps);
    work.cursors = (void *)(work.weights + gaussian->most_taps);

    uint64_t per_plane = gaussian->axes[1].length * work.per_line;
    uint64_t first = job->planes.first * per_plane;
    uint64_t end = first + job->planes.count * per_plane;
    struct pass planes = {&gaussian->axes[0], per_plane, job->in, job->out};
    struct pass lines = {&gaussian->axes[1], work.per_line, job->out, &scratch->between};
    if (blur_across(&work, &planes, first, end) < 0 || blur_across(&work, &lines, first, end) < 0)
        return -1;
    return blur_along(&work, &scratch->between, &scratch->padded, job->out);
}

void gaussian_scratch_free(struct gaussian_scratch *scratch)
{
    buffer_free(&scratch->memory);
    buffer_free(&scratch->padded);
    tiles_free(&scratch->between);
}
