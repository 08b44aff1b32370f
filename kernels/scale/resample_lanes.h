/* The passes over bytes for ISAs that multiply lane by lane, not in pairs. A lane is a row of a
 * band or a sample of a line, and each row has its own line. The file that includes this defines
 * transpose_bytes and sum_words. */
#ifndef KERNELS_SCALE_RESAMPLE_LANES_H
#define KERNELS_SCALE_RESAMPLE_LANES_H

#include <string.h>

#include "kernels/common/vector.h"
#include "kernels/scale/resample_sample.h"
#include "kernels/scale/resample_tiled.h"

enum {
    BAND = RESAMPLE_BAND,
    SQUARE = BAND * BAND
};

static void transpose_bytes(uint8_t square[SQUARE]);

static void load_byte_columns(const struct resample_tile *tile)
{
    int16_t *transposed = tile->transposed;
    uint8_t square[SQUARE];

    for (size_t at = 0; at < tile->inputs.count * tile->channels; at += BAND) {
        for (size_t row = 0; row < BAND; row++)
            memcpy(square + row * BAND, (const uint8_t *)tile->rows[row] + at, BAND);
        transpose_bytes(square);
        for (size_t i = 0; i < SQUARE; i++)
            transposed[at * BAND + i] = square[i];
    }
}

/* Term k is the BAND elements at in + offsets[k], or without offsets at in + k * step. */
struct terms {
    const char *in;
    const size_t *offsets;
    size_t step;
};

KERNEL_INLINE const void *term_at(struct terms terms, size_t k)
{
    const char *term = terms.in + (terms.offsets ? terms.offsets[k] : k * terms.step);

    /* Or GCC merges two iterations of the loop over terms, and then cannot vectorise the lanes. */
    __asm__ volatile("");
    return term;
}

/* Gives BAND bytes, as byte_from_sum does. */
KERNEL_INLINE void sum_words(uint8_t *restrict out, struct terms terms, const int16_t *weights,
                             size_t count, unsigned shift);

static void across_bytes(const struct resample_tile *tile)
{
    const struct taps *taps = tile->taps;
    size_t channels = tile->channels;
    size_t samples = tile->outputs.count * channels;
    uint8_t *results = tile->sums;

    load_byte_columns(tile);
    for (size_t x = 0; x < tile->outputs.count; x++) {
        struct span span = taps->spans[tile->outputs.first + x];
        const int16_t *weights =
            taps->fixed + (tile->outputs.first + x) * taps->stride + span.first % 2;
        const int16_t *in =
            (int16_t *)tile->transposed + (span.first - tile->inputs.first) * channels * BAND;

        for (size_t channel = 0; channel < channels; channel++)
            sum_words(results + (x * channels + channel) * BAND,
                      (struct terms){(const char *)(in + channel * BAND), NULL,
                                     channels * BAND * sizeof *in},
                      weights, span.count, taps->shift);
    }
    for (size_t at = 0; at < samples; at += BAND) {
        uint8_t *square = results + at * BAND;

        transpose_bytes(square);
        for (size_t row = 0; row < BAND; row++) {
            int16_t *restrict line = (int16_t *)(tile->lines + row * tile->line_size) + at;

            KERNEL_ROLLED
            for (size_t i = 0; i < BAND; i++)
                line[i] = square[row * BAND + i];
        }
    }
}

static void down_bytes(void *out, const struct resample_lines *lines)
{
    const struct taps *taps = lines->taps;
    struct span span = taps->spans[lines->output];
    size_t lead = span.first % 2;

    for (size_t at = 0; at < lines->samples; at += BAND)
        sum_words((uint8_t *)out + at,
                  (struct terms){lines->ring + at * sizeof(int16_t), lines->offsets + lead},
                  taps->fixed + lines->output * taps->stride + lead, span.count, taps->shift);
}

static void ring_down_bytes(uint8_t *out, const struct resample_ring *ring, const struct taps *taps,
                            size_t output)
{
    struct span span = taps->spans[output];
    const int16_t *weights = taps->fixed + output * taps->stride + span.first % 2;

    for (size_t at = 0; at < ring->samples; at += RESAMPLE_SLACK) {
        int32_t sums[RESAMPLE_SLACK] = {0};
        size_t y = span.first % ring->rows;

        for (size_t k = 0; k < span.count; k++, y = y + 1 == ring->rows ? 0 : y + 1) {
            for (size_t i = 0; i < RESAMPLE_SLACK; i++)
                sums[i] += weights[k] * ring->data[y * ring->stride + at + i];
        }
        for (size_t i = 0; i < RESAMPLE_SLACK; i++)
            out[at + i] = byte_from_sum(sums[i], taps->shift);
    }
}

#endif
