#include "kernels/color/recolor_rows.h"

#include <string.h>

#include "base/buffer.h"
#include "base/size.h"
#include "kernels/array/convert.h"

/* Split rows are kept for the stencils of later ones, which span at most this many. */
enum {
    KEPT_ROWS = 4
};

/* The prefetch distance, past the row of chroma that a stencil needs next. */
enum {
    ROWS_AHEAD = 2
};

/* The lines of scratch memory. */
enum {
    LINE_SPLIT = 0, /* [kept row][component] */
    LINE_BLENDED = LINE_SPLIT + KEPT_ROWS * RECOLOR_COMPONENTS,
    LINE_RESAMPLED = LINE_BLENDED + RECOLOR_COMPONENTS,
    LINE_MIXED = LINE_RESAMPLED + RECOLOR_COMPONENTS,
    LINE_EVEN = LINE_MIXED + RECOLOR_COMPONENTS,
    LINE_ODD,
    LINE_ROW, /* and on: a stored row that had to be painted or converted */
    LINE_COUNT = LINE_ROW + RECOLOR_COMPONENTS * sizeof(float) / sizeof(int16_t)
};

struct strip {
    enum isa isa;
    const struct conversion *conversion;
    const struct recolor_job *job;
    const struct recolor_kernels *kernels;
    const struct line_kernels *lines;
    struct buffer memory;
    size_t line_size;
    size_t kept[RECOLOR_PLANES][KEPT_ROWS]; /* the number of each row, or SIZE_MAX */

    /* The input components on the current output row, where they have been needed. */
    const void *resampled[RECOLOR_COMPONENTS];
};

static char *line_at(const struct strip *strip, size_t index)
{
    return (char *)strip->memory.data + index * strip->line_size + LINE_MARGIN;
}

/* A row as conversion->in describes it. */
static const void *input_row(const struct strip *strip, struct place place, size_t y)
{
    const struct recolor_problem *problem = &strip->conversion->problem;
    enum dtype stored = problem->in.dtype;
    size_t samples =
        strip->conversion->in_grids[place.grid].width * (problem->colormap ? 1 : place.channels);
    const char *row = (const char *)strip->job->in[place.plane] +
                      (y - strip->job->top) * samples * dtype_size(stored);
    void *made = line_at(strip, LINE_ROW);

    if (problem->colormap)
        colormap_paint(strip->isa, problem->colormap, strip->job->limits, made, stored, row,
                       samples);
    else if (stored != strip->conversion->in.dtype)
        convert(strip->isa, DTYPE_F32, made, stored, row, samples);
    else
        return row;
    return made;
}

static void *output_row(const struct strip *strip, struct place place, size_t y)
{
    const struct pixel_layout *out = &strip->conversion->problem.out;
    size_t row = y - (strip->job->rows.first >> place.grid * out->shift_y);

    return (char *)strip->job->out[place.plane] +
           row * strip->conversion->out_grids[place.grid].width * place.channels *
               dtype_size(out->dtype);
}

static char *split_line(struct strip *strip, unsigned component, size_t y)
{
    const struct conversion *conversion = strip->conversion;
    struct place place = place_of(&conversion->in, component);
    size_t first = LINE_SPLIT + y % KEPT_ROWS * RECOLOR_COMPONENTS + component - place.channel;

    if (strip->kept[place.plane][y % KEPT_ROWS] != y) {
        void *lines[RECOLOR_COMPONENTS];

        for (unsigned channel = 0; channel < place.channels; channel++)
            lines[channel] = line_at(strip, first + channel);
        strip->lines->split(lines, input_row(strip, place, y), &conversion->in, place.channels,
                            conversion->in_grids[place.grid].width);
        strip->kept[place.plane][y % KEPT_ROWS] = y;
    }
    return line_at(strip, first + place.channel);
}

/* An input component at row y of an output grid, with its first and last sample repeated. */
static void *resample_down(struct strip *strip, unsigned component, unsigned grid, size_t y)
{
    unsigned from = place_of(&strip->conversion->in, component).grid;
    struct grid inputs = strip->conversion->in_grids[from];
    const struct stencil *stencil = &strip->conversion->down[grid][from];
    const struct sum *sum = &stencil->sums[y % 2];
    size_t size = strip->lines->element_size;
    const void *terms[RECOLOR_TERMS];
    char *line = line_at(strip, LINE_BLENDED + component);

    if (stencil_copies(sum)) {
        line = split_line(strip, component, stencil_input(stencil, y, 0, inputs.height));
    } else {
        for (unsigned term = 0; term < sum->terms; term++)
            terms[term] =
                split_line(strip, component, stencil_input(stencil, y, term, inputs.height));
        strip->lines->add_up(line, sum, terms, inputs.width);
    }
    memcpy(line - size, line, size);
    memcpy(line + inputs.width * size, line + (inputs.width - 1) * size, size);
    return line;
}

/* Gives the sum of a stencil over its three `sources`: in `out`, unless it is one of them. */
static const void *blend(const struct strip *strip, void *out, const struct sum *sum,
                         const char *const *sources, size_t count)
{
    const void *terms[RECOLOR_TERMS];

    if (stencil_copies(sum))
        return sources[sum->sources[0]];
    for (unsigned term = 0; term < sum->terms; term++)
        terms[term] = sources[sum->sources[term]];
    strip->lines->add_up(out, sum, terms, count);
    return out;
}

static const void *resample(struct strip *strip, unsigned component, unsigned grid, size_t y)
{
    const struct conversion *conversion = strip->conversion;
    const struct stencil *stencil =
        &conversion->across[grid][place_of(&conversion->in, component).grid];
    size_t width = conversion->out_grids[grid].width;
    size_t size = strip->lines->element_size;
    const char *line = resample_down(strip, component, grid, y);
    const char *const neighbours[] = {line - size, line, line + size};
    char *out = line_at(strip, LINE_RESAMPLED + component);
    char *even = line_at(strip, LINE_EVEN);
    char *odd = line_at(strip, LINE_ODD);

    if (stencil->up) {
        size_t half = size_div_up(width, 2);

        strip->lines->zip(out, blend(strip, even, &stencil->sums[0], neighbours, half),
                          blend(strip, odd, &stencil->sums[1], neighbours, half), half);
        return out;
    }
    if (!stencil->down)
        return blend(strip, out, &stencil->sums[0], neighbours, width);
    strip->lines->unzip(even, odd, line, width);
    memcpy(odd - size, line, size);
    return blend(strip, out, &stencil->sums[0], (const char *const[]){odd - size, even, odd},
                 width);
}

/* Whether a mix of bytes gives one of them as it is. */
static bool mix_copies(const struct conversion *conversion, const struct sum *mix)
{
    return conversion->fixed_point && mix->terms == 1 && mix->weights[0] == 1 && mix->bias == 0;
}

/* Whether the plane that begins with this component is the same in input and output. */
static bool plane_is_unchanged(const struct conversion *conversion, unsigned first)
{
    struct place to = place_of(&conversion->problem.out, first);
    struct place from = place_of(&conversion->in, first);
    const struct stencil *across = &conversion->across[to.grid][from.grid];
    const struct stencil *down = &conversion->down[to.grid][from.grid];
    bool stays = from.channels == to.channels && from.channel == 0 && !across->up && !down->up &&
                 stencil_copies(across->sums) && stencil_copies(down->sums);

    for (unsigned i = first; i < first + to.channels; i++)
        stays = stays && mix_copies(conversion, &conversion->mixes[i]) &&
                conversion->mixes[i].sources[0] == i;
    return stays;
}

/* Makes row y of the plane that begins with this component. */
static void make_row(struct strip *strip, unsigned first, size_t y)
{
    const struct conversion *conversion = strip->conversion;
    struct place place = place_of(&conversion->problem.out, first);
    size_t width = conversion->out_grids[place.grid].width;
    void *mixed[RECOLOR_COMPONENTS];

    if (plane_is_unchanged(conversion, first)) {
        memcpy(output_row(strip, place, y), input_row(strip, place_of(&conversion->in, first), y),
               width * place.channels);
        return;
    }
    for (unsigned channel = 0; channel < place.channels; channel++) {
        const struct sum *mix = &conversion->mixes[first + channel];
        const void *terms[RECOLOR_TERMS];

        for (unsigned term = 0; term < mix->terms; term++) {
            unsigned source = mix->sources[term];

            if (!strip->resampled[source])
                strip->resampled[source] = resample(strip, source, place.grid, y);
            terms[term] = strip->resampled[source];
        }
        mixed[channel] = line_at(strip, LINE_MIXED + channel);
        strip->lines->add_up(mixed[channel], mix, terms, width);
    }
    strip->lines->merge(output_row(strip, place, y), mixed, &conversion->problem.out,
                        place.channels, width);
}

static void make_rows(struct strip *strip, size_t y)
{
    const struct pixel_layout *out = &strip->conversion->problem.out;

    memset(strip->resampled, 0, sizeof strip->resampled);
    make_row(strip, 0, y);
    if (y % (1U << out->shift_y) != 0)
        return;
    if (out->shift_x > 0)
        memset(strip->resampled, 0, sizeof strip->resampled);
    for (unsigned plane = 1; plane < out->planes; plane++)
        make_row(strip, plane, y >> out->shift_y);
}

static void decode_row(struct strip *strip, size_t y)
{
    const struct conversion *conversion = strip->conversion;
    struct place luma = place_of(&conversion->in, 0);
    struct place chroma = place_of(&conversion->in, 1 + y % 2);
    size_t chroma_row = (y >> conversion->in.shift_y) + ROWS_AHEAD;
    /* Two rows of pixels fetch a row of chroma between them: a plane each, or half of the one. */
    size_t half = chroma.channel * conversion->in_grids[1].width;
    const char *const ahead[] = {
        input_row(strip, luma, size_min(y + ROWS_AHEAD, conversion->problem.height - 1)),
        (const char *)input_row(strip, chroma,
                                size_min(chroma_row, conversion->in_grids[1].height - 1)) +
            half,
    };

    strip->kernels->decode(conversion, output_row(strip, place_of(&conversion->problem.out, 0), y),
                           input_row(strip, luma, y), resample_down(strip, 1, 0, y),
                           resample_down(strip, 2, 0, y), ahead);
}

static void encode_rows(struct strip *strip, size_t y)
{
    const struct conversion *conversion = strip->conversion;
    const struct pixel_layout *out = &conversion->problem.out;
    struct place pixels = place_of(&conversion->in, 0);
    const uint8_t *row = input_row(strip, pixels, y);

    for (unsigned i = 0; i < (out->shift_x > 0 ? 1 : conversion->components); i++)
        strip->kernels->mix(conversion, &conversion->mixes[i],
                            output_row(strip, place_of(out, i), y), row);
    if (out->shift_x == 0 || y % (1U << out->shift_y) != 0)
        return;

    size_t chroma_row = y >> out->shift_y;
    strip->kernels->subsample(
        conversion, output_row(strip, place_of(out, 1), chroma_row),
        out->planes == 3 ? output_row(strip, place_of(out, 2), chroma_row) : NULL, row,
        input_row(strip, pixels, size_min(y + out->shift_y, conversion->problem.height - 1)));
}

static void reorder_row(struct strip *strip, size_t y)
{
    const struct conversion *conversion = strip->conversion;

    strip->kernels->reorder(conversion, output_row(strip, place_of(&conversion->problem.out, 0), y),
                            input_row(strip, place_of(&conversion->in, 0), y));
}

static bool only_decodes(const struct conversion *conversion)
{
    return conversion->fixed_point && conversion->in.dtype == DTYPE_U8 &&
           conversion->in.shift_x > 0 && conversion->problem.out.channels >= 3;
}

/* Chroma must be plain means, and the rows stored ones, as two are in use at once. */
static bool only_encodes(const struct conversion *conversion)
{
    return conversion->fixed_point && conversion->problem.in.channels >= 3 &&
           conversion->problem.out.channels == 1 && conversion->across[1][0].sums[0].terms < 3 &&
           conversion->down[1][0].sums[0].terms < 3;
}

static bool only_reorders(const struct conversion *conversion)
{
    bool reorders = conversion->fixed_point && conversion->in.planes == 1 &&
                    conversion->problem.out.planes == 1 && !plane_is_unchanged(conversion, 0);

    for (unsigned i = 0; i < conversion->components; i++)
        reorders = reorders && (conversion->mixes[i].terms == 0 ||
                                mix_copies(conversion, &conversion->mixes[i]));
    return reorders;
}

static struct recolor_kernels kernels_for(enum isa isa)
{
    struct recolor_kernels kernels = recolor_portable;

#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2))
        kernels = recolor_avx2;
    if (isa_allows(isa, ISA_AVX512))
        recolor_widen_avx512(&kernels);
#elif defined(__aarch64__)
    if (isa_allows(isa, ISA_NEON))
        recolor_add_neon(&kernels);
#endif
    (void)isa;
    return kernels;
}

int recolor_rows(enum isa isa, const struct conversion *conversion, const struct recolor_job *job)
{
    const struct recolor_kernels kernels = kernels_for(isa);
    struct strip strip = {
        .isa = isa,
        .conversion = conversion,
        .job = job,
        .kernels = &kernels,
        .lines = conversion->fixed_point ? &kernels.fixed : &kernels.reals,
    };
    void (*make)(struct strip * strip, size_t y) = make_rows;

    if (kernels.decode && only_decodes(conversion))
        make = decode_row;
    else if (kernels.reorder && only_reorders(conversion))
        make = reorder_row;
    else if (kernels.mix && only_encodes(conversion))
        make = encode_rows;
    strip.line_size = size_round_up(
        LINE_MARGIN + (conversion->problem.width + 1) * strip.lines->element_size + LINE_MARGIN,
        BUFFER_ALIGNMENT);
    if (buffer_prepare(&strip.memory, LINE_COUNT, strip.line_size) < 0)
        return -1;
    memset(strip.kept, 0xff, sizeof strip.kept);
    for (size_t y = job->rows.first; y < job->rows.first + job->rows.count; y++)
        make(&strip, y);
    buffer_free(&strip.memory);
    return 0;
}
