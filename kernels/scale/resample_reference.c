#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/size.h"
#include "kernels/common/quantize.h"
#include "kernels/scale/resample.h"
#include "kernels/scale/resample_sample.h"

/* Samples are held as floats, which are exact for every type. */
static float stored_sample(const struct resample_problem *problem, const void *plane, size_t index)
{
    if (problem->dtype == DTYPE_U8)
        return ((const uint8_t *)plane)[index];
    if (problem->dtype == DTYPE_U16)
        return ((const uint16_t *)plane)[index];
    return ((const float *)plane)[index];
}

static void load_pixel(const struct resample_problem *problem, float *pixel, const void *plane,
                       size_t index)
{
    unsigned last = problem->channels - 1;

    for (unsigned channel = 0; channel <= last; channel++)
        pixel[channel] = stored_sample(problem, plane, index * problem->channels + channel);
    for (unsigned channel = 0; problem->has_alpha && channel < last; channel++)
        pixel[channel] =
            problem->dtype == DTYPE_U8
                ? (float)byte_premultiplied((uint8_t)pixel[channel], (uint8_t)pixel[last])
                : pixel[channel] * pixel[last];
}

static void store_pixel(const struct resample_problem *problem, void *plane, size_t index,
                        const float *pixel)
{
    unsigned last = problem->channels - 1;

    for (unsigned channel = 0; channel <= last; channel++) {
        size_t sample = index * problem->channels + channel;
        float value = pixel[channel];

        if (problem->has_alpha && channel < last)
            value = problem->dtype == DTYPE_U8
                        ? (float)byte_unpremultiplied((uint8_t)value, (uint8_t)pixel[last])
                        : real_unpremultiplied(value, pixel[last]);
        if (problem->dtype == DTYPE_U8)
            ((uint8_t *)plane)[sample] = (uint8_t)value;
        else if (problem->dtype == DTYPE_U16)
            ((uint16_t *)plane)[sample] = (uint16_t)quantize(value, (float)problem->largest);
        else
            ((float *)plane)[sample] = real_canonical(value);
    }
}

/* One output, from its first input at `in` and the others `step` apart. */
static float filter(const struct taps *taps, size_t output, const float *in, size_t step)
{
    struct span span = taps->spans[output];
    size_t at = output * taps->stride;
    int32_t sum = 0;
    float total = 0;

    if (taps->fixed) {
        for (size_t k = 0; k < span.count; k++)
            sum += taps->fixed[at + span.first % 2 + k] * (int32_t)in[k * step];
        return byte_from_sum(sum, taps->shift);
    }
    for (size_t start = 0; start < span.count; start += RESAMPLE_CHAIN) {
        float chain = 0;

        for (size_t k = start; k < size_min(start + RESAMPLE_CHAIN, span.count); k++)
            chain += taps->reals[at + k] * in[k * step];
        total += chain;
    }
    return total;
}

static void pick_nearest(const struct resampler *resampler, const struct resample_job *job)
{
    const struct resample_problem *problem = &resampler->problem;
    size_t size = resample_pixel_size(problem);
    char *out = job->out;

    for (size_t y = job->first; y < job->first + job->rows; y++) {
        for (size_t x = 0; x < problem->x.outputs; x++, out += size) {
            size_t pixel =
                resampler->y.spans[y].first * problem->x.inputs + resampler->x.spans[x].first;

            memcpy(out, (const char *)job->in + pixel * size, size);
        }
    }
}

int resample_reference(const struct resampler *resampler, const struct resample_job *job)
{
    const struct resample_problem *problem = &resampler->problem;
    unsigned channels = problem->channels;
    size_t samples = problem->x.outputs * channels;

    if (problem->filter == FILTER_NEAREST) {
        pick_nearest(resampler, job);
        return 0;
    }

    struct span rows =
        resample_reach(problem->filter, &problem->y, (struct span){job->first, job->rows});
    size_t longest = size_max(samples, problem->x.inputs * channels);
    float *row = allocate(longest + rows.count * samples, sizeof *row);
    if (!row)
        return -1;

    float *across = row + longest;
    for (size_t y = 0; y < rows.count; y++) {
        for (size_t x = 0; x < problem->x.inputs; x++)
            load_pixel(problem, row + x * channels, job->in,
                       (rows.first + y) * problem->x.inputs + x);
        for (size_t x = 0; x < problem->x.outputs; x++) {
            const float *left = row + resampler->x.spans[x].first * channels;

            for (size_t channel = 0; channel < channels; channel++)
                across[y * samples + x * channels + channel] =
                    filter(&resampler->x, x, left + channel, channels);
        }
    }
    for (size_t y = 0; y < job->rows; y++) {
        size_t top = resampler->y.spans[job->first + y].first - rows.first;

        for (size_t i = 0; i < samples; i++)
            row[i] = filter(&resampler->y, job->first + y, across + top * samples + i, samples);
        for (size_t x = 0; x < problem->x.outputs; x++)
            store_pixel(problem, job->out, y * problem->x.outputs + x, row + x * channels);
    }
    free(row);
    return 0;
}
