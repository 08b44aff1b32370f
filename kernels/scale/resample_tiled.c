#include "kernels/scale/resample_tiled.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/size.h"

/* A tile's transposed input, and its part of the ring, each take about this much. That for
 * floats was tuned on Zen 5. */
#define BYTE_TILE_SIZE (16 * KIB)
#define REAL_TILE_SIZE (24 * KIB)

/* All that one job needs. */
struct strip {
    const struct resampler *resampler;
    const struct resample_job *job;
    const struct resample_kernels *kernels;
    const struct resample_passes *passes;
    size_t element_size; /* of the lines */
    size_t pixel_size;   /* as stored */
    size_t in_row_size;

    struct span input_span; /* the rows of the input that may be read */
    size_t top;             /* the even row at which the first band begins */
    size_t tile_width;
    size_t tiles;
    size_t widest; /* the most input pixels under any tile */
    size_t line_size;
    size_t ring_rows;
    size_t done; /* the first output row that has yet to be made */

    const char *pushed; /* in a stream, whose job has no input: the current band */
    size_t pushed_stride;

    struct buffer memory;
    struct span *tile_inputs;
    size_t *offsets; /* of each row from `top` on, within a tile's ring */
    char *rings;
    char *transposed;
    char *sums;
    char *loaded;
    size_t loaded_size; /* of each row */
    char *unstored;
};

static struct span tile_outputs(const struct strip *strip, size_t tile)
{
    size_t first = tile * strip->tile_width;

    return (struct span){first,
                         size_min(strip->tile_width, strip->resampler->problem.x.outputs - first)};
}

static struct span tile_inputs(const struct strip *strip, size_t tile)
{
    const struct resample_problem *problem = &strip->resampler->problem;
    struct span input_span =
        resample_reach(problem->filter, &problem->x, tile_outputs(strip, tile));

    return (struct span){size_round_down(input_span.first, 2),
                         input_span.count + input_span.first % 2};
}

static size_t rows_from_top(const struct strip *strip)
{
    return strip->input_span.first + strip->input_span.count - strip->top;
}

static void choose_sizes(struct strip *strip)
{
    const struct resample_problem *problem = &strip->resampler->problem;
    const struct resample_job *job = strip->job;
    size_t tile_size = problem->dtype == DTYPE_U8 ? BYTE_TILE_SIZE : REAL_TILE_SIZE;
    size_t pixels = tile_size / (RESAMPLE_BAND * strip->element_size * problem->channels);
    size_t tallest = 0;

    if (problem->x.step > 1)
        pixels = (size_t)((double)pixels / problem->x.step);
    strip->tile_width = size_round_up(size_clamp(pixels, 1, problem->x.outputs), RESAMPLE_BLOCK);
    strip->tiles = size_div_up(problem->x.outputs, strip->tile_width);
    strip->line_size = strip->tile_width * problem->channels * strip->element_size;
    for (size_t tile = 0; tile < strip->tiles; tile++)
        strip->widest = size_max(strip->widest, tile_inputs(strip, tile).count);

    for (size_t row = job->first; row < job->first + job->rows; row++)
        tallest = size_max(
            tallest, resample_reach(problem->filter, &problem->y, (struct span){row, 1}).count);
    strip->input_span =
        resample_reach(problem->filter, &problem->y, (struct span){job->first, job->rows});
    strip->top = size_round_down(strip->input_span.first, job->in ? 2 : RESAMPLE_BAND);
    strip->ring_rows =
        size_round_up(size_min(tallest + RESAMPLE_BAND, rows_from_top(strip)), RESAMPLE_BAND);
}

/* Gives the offset of `size` more bytes. */
static size_t reserve(size_t *total, size_t size)
{
    size_t offset = *total;

    *total += size_round_up(size, BUFFER_ALIGNMENT);
    return offset;
}

static int lay_out(struct strip *strip)
{
    const struct resampler *resampler = strip->resampler;
    size_t channels = resampler->problem.channels;
    size_t column_size = RESAMPLE_BAND * strip->element_size;
    size_t out_samples = strip->tile_width * channels + RESAMPLE_SLACK;
    size_t in_samples = strip->widest * channels + RESAMPLE_SLACK;
    size_t rows = rows_from_top(strip) + 1;
    size_t total = 0;

    strip->loaded_size = size_round_up(in_samples * sizeof(float), BUFFER_ALIGNMENT);
    size_t inputs = reserve(&total, strip->tiles * sizeof *strip->tile_inputs);
    size_t offsets = reserve(&total, rows * sizeof *strip->offsets);
    size_t transposed =
        reserve(&total, (in_samples + resampler->x.stride * channels) * column_size);
    size_t sums = reserve(&total, out_samples * column_size);
    size_t unstored = reserve(&total, out_samples * sizeof(float));
    size_t loaded = reserve(&total, RESAMPLE_BAND * strip->loaded_size);
    size_t rings = reserve(&total, strip->tiles * strip->ring_rows * strip->line_size +
                                       RESAMPLE_SLACK * sizeof(float));
    if (buffer_prepare(&strip->memory, total, 1) < 0)
        return -1;

    char *memory = (char *)strip->memory.data;
    strip->tile_inputs = (struct span *)(memory + inputs);
    strip->offsets = (size_t *)(memory + offsets);
    strip->transposed = memory + transposed;
    strip->sums = memory + sums;
    strip->unstored = memory + unstored;
    strip->loaded = memory + loaded;
    strip->rings = memory + rings;
    for (size_t tile = 0; tile < strip->tiles; tile++)
        strip->tile_inputs[tile] = tile_inputs(strip, tile);
    for (size_t row = 0; row < rows; row++)
        strip->offsets[row] = row % strip->ring_rows * strip->line_size;
    return 0;
}

static char *ring_of(const struct strip *strip, size_t tile)
{
    return strip->rings + tile * strip->ring_rows * strip->line_size;
}

/* Rows outside the job's input span have no weight, so the nearest within it is used instead. */
static void find_rows(const struct strip *strip, struct resample_tile *tile, size_t band)
{
    const struct resample_problem *problem = &strip->resampler->problem;
    size_t bottom = strip->input_span.first + strip->input_span.count;
    size_t size = tile->inputs.count * strip->pixel_size;
    size_t slack = RESAMPLE_SLACK * strip->pixel_size;
    const char *left = (const char *)strip->job->in + tile->inputs.first * strip->pixel_size;

    /* The usual case: every row of the band can be read in place. */
    if (!problem->has_alpha && band >= strip->input_span.first && band + RESAMPLE_BAND < bottom &&
        slack <= strip->in_row_size) {
        for (size_t i = 0; i < RESAMPLE_BAND; i++)
            tile->rows[i] = left + (band + i) * strip->in_row_size;
        return;
    }
    for (size_t i = 0; i < RESAMPLE_BAND; i++) {
        size_t offset =
            size_clamp(band + i, strip->input_span.first, bottom - 1) * strip->in_row_size +
            tile->inputs.first * strip->pixel_size;
        const char *stored = (const char *)strip->job->in + offset;
        char *loaded = strip->loaded + i * strip->loaded_size;

        tile->rows[i] = loaded;
        if (problem->has_alpha)
            strip->kernels->load(problem, loaded, stored, tile->inputs.count);
        else if (offset + size + slack > bottom * strip->in_row_size)
            memcpy(loaded, stored, size);
        else
            tile->rows[i] = stored;
    }
}

/* Each tile fetches its share of the next band. */
static void find_ahead(const struct strip *strip, struct resample_tile *tile, size_t band)
{
    size_t end = (strip->input_span.first + strip->input_span.count) * strip->in_row_size;
    size_t share = RESAMPLE_BAND * strip->in_row_size / strip->resampler->problem.x.outputs;
    size_t ahead =
        size_min((band + RESAMPLE_BAND) * strip->in_row_size + tile->outputs.first * share, end);

    tile->ahead = (const char *)strip->job->in + ahead;
    tile->ahead_size = size_min(tile->outputs.count * share, end - ahead);
}

static void filter_across(const struct strip *strip, size_t band, size_t index)
{
    struct resample_tile tile = {
        .taps = &strip->resampler->x,
        .channels = strip->resampler->problem.channels,
        .inputs = strip->tile_inputs[index],
        .outputs = tile_outputs(strip, index),
        .lines = ring_of(strip, index) + strip->offsets[band - strip->top],
        .line_size = strip->line_size,
        .transposed = strip->transposed,
        .sums = strip->sums,
        .ahead = strip->pushed,
    };

    if (strip->pushed) {
        for (size_t i = 0; i < RESAMPLE_BAND; i++)
            tile.rows[i] = strip->pushed + i * strip->pushed_stride + tile.inputs.first;
    } else {
        find_rows(strip, &tile, band);
        find_ahead(strip, &tile, band);
    }
    strip->passes->across(&tile);
}

static void filter_down(const struct strip *strip, size_t first, size_t end, size_t index)
{
    const struct resample_problem *problem = &strip->resampler->problem;
    struct span columns = tile_outputs(strip, index);
    struct resample_lines lines = {
        .taps = &strip->resampler->y,
        .ring = ring_of(strip, index),
        .samples = columns.count * problem->channels,
        .largest = (uint16_t)problem->largest,
    };
    bool direct = !problem->has_alpha && lines.samples % RESAMPLE_BLOCK == 0;

    for (lines.output = first; lines.output < end; lines.output++) {
        size_t top = lines.taps->spans[lines.output].first;
        size_t pixel = (lines.output - strip->job->first) * problem->x.outputs + columns.first;
        char *out = (char *)strip->job->out + pixel * strip->pixel_size;

        lines.offsets = strip->offsets + (lines.taps->fixed ? top - top % 2 : top) - strip->top;
        strip->passes->down(direct ? out : strip->unstored, &lines);
        if (problem->has_alpha)
            strip->kernels->store(problem, out, strip->unstored, columns.count);
        else if (!direct)
            memcpy(out, strip->unstored, columns.count * strip->pixel_size);
    }
}

static void filter_band(struct strip *strip, size_t band)
{
    const struct span *spans = strip->resampler->y.spans;
    size_t end = strip->job->first + strip->job->rows;
    size_t ready = strip->done;

    while (ready < end && spans[ready].first + spans[ready].count <= band + RESAMPLE_BAND)
        ready++;
    for (size_t tile = 0; tile < strip->tiles; tile++) {
        filter_across(strip, band, tile);
        filter_down(strip, strip->done, ready, tile);
    }
    strip->done = ready;
}

static bool is_halved(const struct resample_axis *axis)
{
    return axis->origin == 0 && axis->cropped == 0 && axis->step == 2 && !axis->interlaced &&
           2 * axis->outputs <= axis->inputs;
}

/* Pyramids and previews use this, and it needs no weights. */
static bool is_mean_of_2x2(const struct resample_problem *problem)
{
    return problem->filter == FILTER_BOX && problem->dtype == DTYPE_U8 && problem->channels <= 2 &&
           !problem->has_alpha && is_halved(&problem->x) && is_halved(&problem->y);
}

static void halve_rows(const struct resample_kernels *kernels,
                       const struct resample_problem *problem, const struct resample_job *job)
{
    size_t in_row_size = problem->x.inputs * problem->channels;
    size_t row_size = problem->x.outputs * problem->channels;

    for (size_t y = 0; y < job->rows; y++)
        kernels->halve(problem, (uint8_t *)job->out + y * row_size,
                       (const uint8_t *)job->in + 2 * (job->first + y) * in_row_size);
}

static const struct resample_kernels *kernels_for(enum isa isa)
{
#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX512))
        return &resample_avx512;
    if (isa_allows(isa, ISA_AVX2))
        return &resample_avx2;
#elif defined(__aarch64__)
    if (isa_allows(isa, ISA_NEON))
        return &resample_neon;
#endif
    (void)isa;
    return &resample_portable;
}

static int strip_init(struct strip *strip, enum isa isa, const struct resampler *resampler,
                      const struct resample_job *job)
{
    const struct resample_problem *problem = &resampler->problem;
    const struct resample_kernels *kernels = kernels_for(isa);
    bool bytes = problem->dtype == DTYPE_U8;
    bool words = problem->dtype == DTYPE_U16 && !problem->has_alpha;

    *strip = (struct strip){
        .resampler = resampler,
        .job = job,
        .kernels = kernels,
        .passes = bytes   ? &kernels->bytes
                  : words ? &kernels->words
                          : &kernels->reals,
        .element_size = bytes ? sizeof(int16_t) : sizeof(float),
        .pixel_size = resample_pixel_size(problem),
        .in_row_size = problem->x.inputs * resample_pixel_size(problem),
        .done = job->first,
    };
    choose_sizes(strip);
    return lay_out(strip);
}

int resample_tiled(enum isa isa, const struct resampler *resampler, const struct resample_job *job)
{
    struct strip strip;

    if (resampler->problem.filter == FILTER_NEAREST) {
        resample_nearest(resampler, job);
        return 0;
    }
    if (is_mean_of_2x2(&resampler->problem)) {
        halve_rows(kernels_for(isa), &resampler->problem, job);
        return 0;
    }
    if (strip_init(&strip, isa, resampler, job) < 0)
        return -1;
    for (size_t band = strip.top; strip.done < job->first + job->rows; band += RESAMPLE_BAND)
        filter_band(&strip, band);
    buffer_free(&strip.memory);
    return 0;
}

struct resample_stream {
    struct strip strip;
    struct resample_job job;
    size_t band; /* the first row of the next */
};

struct resample_stream *resample_stream_new(enum isa isa, const struct resampler *resampler,
                                            void *out)
{
    struct resample_stream *stream = allocate(1, sizeof *stream);

    if (!stream)
        return NULL;
    stream->job = (struct resample_job){.out = out, .rows = resampler->problem.y.outputs};
    if (strip_init(&stream->strip, isa, resampler, &stream->job) < 0) {
        free(stream);
        return NULL;
    }
    return stream;
}

void resample_stream_push(struct resample_stream *stream, const void *rows, size_t stride)
{
    struct strip *strip = &stream->strip;

    strip->pushed = rows;
    strip->pushed_stride = stride;
    if (stream->band >= strip->top && strip->done < stream->job.rows)
        filter_band(strip, stream->band);
    stream->band += RESAMPLE_BAND;
}

void resample_stream_free(struct resample_stream *stream)
{
    if (stream)
        buffer_free(&stream->strip.memory);
    free(stream);
}

void resample_ring_down(enum isa isa, uint8_t *out, const struct resample_ring *ring,
                        const struct taps *taps, size_t output)
{
    kernels_for(isa)->ring_down(out, ring, taps, output);
}
