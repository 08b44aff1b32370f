/* Fast resampling, with the bits of resample_reference.
 *
 * The plane is taken in bands of rows, and each band in tiles that fit the level 1 cache. A tile is
 * transposed, so that filtering across is the same work in every lane of a vector, whatever the
 * ratio and the channels. The results are transposed back into a ring of lines, from which each
 * output row is filtered down as soon as its last line is there. */
#ifndef KERNELS_SCALE_RESAMPLE_TILED_H
#define KERNELS_SCALE_RESAMPLE_TILED_H

#include "base/cpu.h"
#include "kernels/scale/resample.h"

MUST_CHECK int resample_tiled(enum isa isa, const struct resampler *resampler,
                              const struct resample_job *job);

/* The same for a plane of u8 in one channel that is never whole in memory, by any filter but
 * FILTER_NEAREST. The result is complete when all rows have been pushed. Borrows both pointers. */
struct resample_stream;
MUST_CHECK struct resample_stream *
resample_stream_new(enum isa isa, const struct resampler *resampler, void *out);

/* Takes the next RESAMPLE_BAND rows, which are `stride` bytes apart. RESAMPLE_SLACK bytes after
 * each, and rows past the plane's last, are read but have no effect. */
void resample_stream_push(struct resample_stream *stream, const void *rows, size_t stride);
void resample_stream_free(struct resample_stream *stream);

/* Row y of a plane of u8 is at `data + y % rows * stride`. */
struct resample_ring {
    const uint8_t *data;
    size_t rows; /* even */
    size_t stride;
    size_t samples; /* in a row, after which RESAMPLE_SLACK bytes may be read */
};

/* Only the pass down, for one output row, after which RESAMPLE_SLACK bytes may be written. */
void resample_ring_down(enum isa isa, uint8_t *out, const struct resample_ring *ring,
                        const struct taps *taps, size_t output);

/* The rest is between those functions and their kernels, which have no edge cases: they work in
 * whole blocks of samples, and may run into the slack behind any array. */
enum {
    RESAMPLE_BAND = 16,
    RESAMPLE_BLOCK = 32,
    RESAMPLE_SLACK = 64 /* samples */
};

struct resample_tile {
    const struct taps *taps;
    unsigned channels;
    struct span inputs; /* in pixels, from an even one */
    struct span outputs;
    const void *rows[RESAMPLE_BAND]; /* each at the first input */

    /* The results, as i16 or f32, from an even row on. How two rows share their two lines is up to
     * the kernels. */
    char *lines;
    size_t line_size;

    /* Scratch: RESAMPLE_BAND such elements for each sample of the inputs and of the outputs. */
    void *transposed;
    void *sums;

    /* Input that will be wanted soon. Fetching it between the sums hides the wait for memory. */
    const char *ahead;
    size_t ahead_size;
};

struct resample_lines {
    const struct taps *taps;
    const char *ring;
    const size_t *offsets; /* in the ring, of the line that each weight is for */
    size_t output;
    size_t samples;
    uint16_t largest; /* to which u16 is clipped */
};

struct resample_passes {
    void (*across)(const struct resample_tile *tile);
    void (*down)(void *out, const struct resample_lines *lines);
};

/* Multiplies `count` pixels by their alpha, for the passes over bytes or reals, or undoes that.
 * These keep to the count. */
typedef void resample_step(const struct resample_problem *problem, void *restrict out,
                           const void *restrict in, size_t count);

struct resample_kernels {
    struct resample_passes bytes;
    struct resample_passes reals;
    struct resample_passes words; /* those of reals, from u16 and to u16 */
    resample_step *load;
    resample_step *store;

    /* A row of bytes in 1 or 2 channels, each pixel the mean of 2x2 in two rows of the input. */
    void (*halve)(const struct resample_problem *problem, uint8_t *restrict out, const uint8_t *in);
    void (*ring_down)(uint8_t *out, const struct resample_ring *ring, const struct taps *taps,
                      size_t output);
};

void resample_nearest(const struct resampler *resampler, const struct resample_job *job);

extern const struct resample_kernels resample_portable;
extern const struct resample_kernels resample_avx2;
extern const struct resample_kernels resample_avx512;
extern const struct resample_kernels resample_neon;

#endif
