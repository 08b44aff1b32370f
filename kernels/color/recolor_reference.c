#include "base/size.h"
#include "kernels/array/convert.h"
#include "kernels/color/recolor.h"
#include "kernels/common/quantize.h"

/* Values are held as floats, which are exact for fixed point too. */
static float add_up(const struct conversion *conversion, const struct sum *sum, const float *values)
{
    float total = conversion->fixed_point ? (float)sum->fixed_bias : sum->bias;

    for (unsigned term = 0; term < sum->terms; term++) {
        total += conversion->fixed_point
                     ? (float)fixed_product((int16_t)values[term], sum->fixed_weights[term])
                     : sum->weights[term] * values[term];
    }
    return total;
}

static float fetch(const struct conversion *conversion, const struct recolor_job *job,
                   struct place place, size_t x, size_t y)
{
    const struct recolor_problem *problem = &conversion->problem;
    enum dtype dtype = problem->in.dtype;
    size_t pixel = (y - job->top) * conversion->in_grids[place.grid].width + x;
    float value;

    if (problem->colormap) {
        uint8_t rgba[4];

        colormap_paint(ISA_PORTABLE, problem->colormap, job->limits, rgba, dtype,
                       (const char *)job->in[0] + pixel * dtype_size(dtype), 1);
        value = rgba[place.channel];
    } else {
        size_t sample = pixel * place.channels + place.channel;

        convert(ISA_PORTABLE, DTYPE_F32, &value, dtype,
                (const char *)job->in[place.plane] + sample * dtype_size(dtype), 1);
    }
    return conversion->fixed_point ? (float)fixed_from_sample((uint16_t)value, conversion->in.depth)
                                   : value;
}

/* An input component at (x,y) of an output grid. */
static float resample(const struct conversion *conversion, const struct recolor_job *job,
                      unsigned component, unsigned grid, size_t x, size_t y)
{
    struct place place = place_of(&conversion->in, component);
    struct grid inputs = conversion->in_grids[place.grid];
    const struct stencil *across = &conversion->across[grid][place.grid];
    const struct stencil *down = &conversion->down[grid][place.grid];
    const struct sum *row_sum = &across->sums[x % 2];
    const struct sum *column_sum = &down->sums[y % 2];
    float row[RECOLOR_TERMS] = {0};

    for (unsigned i = 0; i < row_sum->terms; i++) {
        float column[RECOLOR_TERMS] = {0};

        for (unsigned k = 0; k < column_sum->terms; k++)
            column[k] = fetch(conversion, job, place, stencil_input(across, x, i, inputs.width),
                              stencil_input(down, y, k, inputs.height));
        row[i] = stencil_copies(column_sum) ? column[0] : add_up(conversion, column_sum, column);
    }
    return stencil_copies(row_sum) ? row[0] : add_up(conversion, row_sum, row);
}

static void store(const struct conversion *conversion, void *plane, size_t index, float value)
{
    const struct pixel_layout *out = &conversion->problem.out;
    float largest = (float)((1U << out->depth) - 1);

    if (conversion->fixed_point)
        ((uint8_t *)plane)[index] = byte_from_fixed((int16_t)value);
    else if (out->dtype == DTYPE_U8)
        ((uint8_t *)plane)[index] = (uint8_t)quantize(value, largest);
    else if (out->dtype == DTYPE_U16)
        ((uint16_t *)plane)[index] = (uint16_t)quantize(value, largest);
    else
        ((float *)plane)[index] = real_canonical(value);
}

void recolor_reference(const struct conversion *conversion, const struct recolor_job *job)
{
    const struct pixel_layout *out = &conversion->problem.out;

    for (unsigned component = 0; component < conversion->components; component++) {
        const struct sum *mix = &conversion->mixes[component];
        struct place place = place_of(out, component);
        size_t width = conversion->out_grids[place.grid].width;
        unsigned shift = place.grid * out->shift_y;

        for (size_t i = 0; i < size_div_up(job->rows.count, 1U << shift) * width; i++) {
            float values[RECOLOR_TERMS];

            for (unsigned term = 0; term < mix->terms; term++)
                values[term] = resample(conversion, job, mix->sources[term], place.grid, i % width,
                                        (job->rows.first >> shift) + i / width);
            store(conversion, job->out[place.plane], i * place.channels + place.channel,
                  add_up(conversion, mix, values));
        }
    }
}
