#include "kernels/motion/motion.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "kernels/common/vector.h"

enum {
    STEP = 2048 /* bytes of each image at a time, so that all stay in the level 1 cache */
};

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* The loops for one type, written so that a compiler can vectorise them for any processor. */
#define DEFINE_LOOPS(name, type, wide, weighted_sum)                                              \
    KERNEL_INLINE void differ_##name(type out[restrict], const type now[], const type first[],    \
                                     const type second[], const type limits[], size_t count)      \
    {                                                                                             \
        KERNEL_ROLLED                                                                             \
        for (size_t i = 0; i < count; i++) {                                                      \
            type a = (type)(GREATER(now[i], first[i]) - LESSER(first[i], now[i]));                \
            type b = (type)(GREATER(now[i], second[i]) - LESSER(second[i], now[i]));              \
            bool moves = (a > limits[i]) & (b > limits[i]) & (LESSER(a, b) <= name##_MOST);       \
                                                                                                  \
            out[i] = moves ? LESSER(a, b) : 0;                                                    \
        }                                                                                         \
    }                                                                                             \
                                                                                                  \
    KERNEL_INLINE void median_##name(type out[restrict], const void *const *five, size_t first,   \
                                     size_t count)                                                \
    {                                                                                             \
        const type(*a) = five[0], (*b) = five[1], (*c) = five[2], (*d) = five[3], (*e) = five[4]; \
                                                                                                  \
        KERNEL_ROLLED                                                                             \
        for (size_t done = 0, i = first; done < count; done++, i++) {                             \
            type low = GREATER(LESSER(a[i], b[i]), LESSER(c[i], d[i]));                           \
            type high = LESSER(GREATER(a[i], b[i]), GREATER(c[i], d[i]));                         \
                                                                                                  \
            out[done] = GREATER(LESSER(low, high), LESSER(GREATER(low, high), e[i]));             \
        }                                                                                         \
    }                                                                                             \
                                                                                                  \
    KERNEL_INLINE void lessen_##name(type out[restrict], const type other[], size_t count)        \
    {                                                                                             \
        KERNEL_ROLLED                                                                             \
        for (size_t i = 0; i < count; i++)                                                        \
            out[i] = LESSER(out[i], other[i]);                                                    \
    }                                                                                             \
                                                                                                  \
    static void fill_##name(type out[], float value, size_t count)                                \
    {                                                                                             \
        for (size_t i = 0; i < count; i++)                                                        \
            out[i] = (type)value;                                                                 \
    }                                                                                             \
                                                                                                  \
    static void luma_##name(type out[restrict], const type in[], size_t count, unsigned channels, \
                            const wide weights[3])                                                \
    {                                                                                             \
        for (size_t i = 0; i < count; i++, in += channels)                                        \
            out[i] =                                                                              \
                (type)weighted_sum(in[0] * weights[0] + in[1] * weights[1] + in[2] * weights[2]); \
    }

#define u8_MOST UINT8_MAX
#define u16_MOST UINT16_MAX
#define f32_MOST FLT_MAX
#define ROUND_16_BITS(sum) (((sum) + 0x8000) >> 16)
#define AS_IT_IS(sum) (sum)

DEFINE_LOOPS(u8, uint8_t, uint32_t, ROUND_16_BITS)
DEFINE_LOOPS(u16, uint16_t, uint32_t, ROUND_16_BITS)
DEFINE_LOOPS(f32, float, float, AS_IT_IS)

/* Calls the loop for a type. */
#define FOR_TYPE(dtype, loop, ...)                    \
    ((dtype) == DTYPE_U8    ? loop##_u8(__VA_ARGS__)  \
     : (dtype) == DTYPE_U16 ? loop##_u16(__VA_ARGS__) \
                            : loop##_f32(__VA_ARGS__))

/* In lanes of 16 bits, which give the same result as wider ones. */
KERNEL_INLINE void correct_u8(uint8_t out[restrict], const uint8_t in[],
                              struct motion_exposure exposure, size_t count)
{
    const uint16_t gain = (uint16_t)(exposure.gain * (1 << MOTION_GAIN_BITS));
    const int16_t offset = (int16_t)exposure.offset;
    const unsigned spare_bits = MOTION_GAIN_BITS - 8;

    KERNEL_ROLLED
    for (size_t i = 0; i < count; i++) {
        uint16_t product = (uint16_t)((uint32_t)(uint16_t)(in[i] << 8) * gain >> 16);
        uint16_t rounded = (uint16_t)((uint16_t)(product + (1U << spare_bits) / 2) >> spare_bits);
        int16_t sum = (int16_t)(rounded + offset);

        out[i] = (uint8_t)LESSER(GREATER(sum, 0), UINT8_MAX);
    }
}

KERNEL_INLINE void correct_u16(uint16_t out[restrict], const uint16_t in[],
                               struct motion_exposure exposure, size_t count)
{
    const int32_t gain = (int32_t)(exposure.gain * (1 << MOTION_GAIN_BITS));
    const int32_t offset = (int32_t)exposure.offset;

    KERNEL_ROLLED
    for (size_t i = 0; i < count; i++) {
        int32_t sum = ((in[i] * gain + (1 << MOTION_GAIN_BITS) / 2) >> MOTION_GAIN_BITS) + offset;

        out[i] = (uint16_t)LESSER(GREATER(sum, 0), UINT16_MAX);
    }
}

KERNEL_INLINE void correct_f32(float out[restrict], const float in[],
                               struct motion_exposure exposure, size_t count)
{
    KERNEL_ROLLED
    for (size_t i = 0; i < count; i++) {
        float size = fabsf(in[i]);
        float corrected = in[i] * exposure.gain + exposure.offset;

        out[i] =
            size >= MOTION_LEAST_CORRECTED && size <= MOTION_MOST_CORRECTED ? corrected : in[i];
    }
}

KERNEL_INLINE size_t pixel_size(enum dtype dtype)
{
    return dtype == DTYPE_U8    ? sizeof(uint8_t)
           : dtype == DTYPE_U16 ? sizeof(uint16_t)
                                : sizeof(float);
}

KERNEL_INLINE const void *pixels_at(enum dtype dtype, const void *image, size_t first)
{
    return (const unsigned char *)image + first * pixel_size(dtype);
}

/* Part of one of the others: where it lies or, if it needs a correction, in `scratch`. */
KERNEL_INLINE const void *corrected(enum dtype dtype, const struct motion_job *job, size_t other,
                                    size_t first, size_t count, void *scratch)
{
    const void *pixels = pixels_at(dtype, job->others[other], first);

    if (!motion_is_corrected(job, other))
        return pixels;
    FOR_TYPE(dtype, correct, scratch, pixels, job->exposures[other], count);
    return scratch;
}

float motion_threshold(enum dtype dtype, double threshold)
{
    if (dtype != DTYPE_F32)
        return (float)(uint32_t)LESSER(threshold, dtype == DTYPE_U8 ? u8_MOST : u16_MOST);

    float nearest = (float)LESSER(fabs(threshold), FLT_MAX);
    return nearest > threshold ? nextafterf(nearest, 0) : nearest;
}

void motion_fill(enum dtype dtype, void *pixels, float value, size_t count)
{
    FOR_TYPE(dtype, fill, pixels, value, count);
}

static void spread_thresholds(const struct motion_job *job, size_t first, size_t count,
                              unsigned char *out)
{
    const struct motion_thresholds *map = &job->thresholds;
    size_t size = dtype_size(job->dtype);

    if (!map->rows) {
        motion_fill(job->dtype, out, motion_threshold(job->dtype, job->threshold), count);
        return;
    }
    for (size_t done = 0, length; done < count; done += length) {
        size_t row = (map->first + first + done) / map->width;
        size_t column = (map->first + first + done) % map->width;

        length = size_min(count - done, map->width - column);
        memcpy(out + done * size,
               pixels_at(job->dtype, map->rows, row / map->repeat * map->width + column),
               length * size);
    }
}

/* Does at most STEP bytes. */
KERNEL_INLINE void dense_step(enum dtype dtype, const struct motion_job *job, size_t first,
                              size_t count, const void *thresholds, void *out)
{
    _Alignas(64) unsigned char scratch[MOTION_MEDIAN_OF + 1][STEP];
    void *spare = scratch[MOTION_MEDIAN_OF];
    const void *now = pixels_at(dtype, job->now, first);
    const void *others[MOTION_MEDIAN_OF];
    unsigned used = motion_other_frames(job->mode);

    for (size_t i = 0; i < used; i++)
        others[i] = corrected(dtype, job, i, first, count, scratch[i]);
    if (used < MOTION_MEDIAN_OF) {
        FOR_TYPE(dtype, differ, out, now, others[0], others[used - 1], thresholds, count);
        return;
    }
    FOR_TYPE(dtype, median, spare, others, 0, count);
    FOR_TYPE(dtype, differ, out, now, spare, job->mode == MOTION_CENTERED ? others[0] : spare,
             thresholds, count);
    if (job->mode != MOTION_CENTERED || (dtype != DTYPE_F32 && !motion_is_corrected(job, 0)))
        return;

    const void *as_it_is = pixels_at(dtype, job->others[0], first);
    FOR_TYPE(dtype, differ, spare, now, as_it_is, as_it_is, thresholds, count);
    FOR_TYPE(dtype, lessen, out, spare, count);
}

void motion_dense(const struct motion_job *job, size_t first, size_t count, void *out)
{
    _Alignas(64) unsigned char thresholds[STEP];
    size_t size = dtype_size(job->dtype);

    for (size_t done = 0, length; done < count; done += length) {
        length = size_min(count - done, STEP / size);
        spread_thresholds(job, first + done, length, thresholds);
        dense_step(job->dtype, job, first + done, length, thresholds,
                   (unsigned char *)out + done * size);
    }
}

static bool is_still(const unsigned char *block)
{
    uint64_t words[MOTION_BLOCK / sizeof(uint64_t)];

    memcpy(words, block, sizeof words);
    return (words[0] | words[1]) == 0;
}

void motion_keep_moving(struct motion_blocks *kept, size_t index, size_t size)
{
    unsigned char *dense = kept->values + kept->count * MOTION_BLOCK;

    memset(dense + size, 0, -size % MOTION_BLOCK);
    for (size_t at = 0; at < size; at += MOTION_BLOCK, index++) {
        if (is_still(dense + at))
            continue;
        memmove(kept->values + kept->count * MOTION_BLOCK, dense + at, MOTION_BLOCK);
        kept->index[kept->count++] = (uint16_t)index;
    }
}

/* The `count` pixels that follow the first `done` bytes. */
static void scan_rest(enum dtype dtype, const struct motion_span *span, size_t done, size_t count,
                      struct motion_blocks *kept)
{
    void *out = kept->values + kept->count * MOTION_BLOCK;
    const void *now = span->now + done;
    const void *first = span->first + done;
    const void *second = span->second ? span->second + done : first;
    const void *thresholds = span->thresholds + done;

    FOR_TYPE(dtype, differ, out, now, first, second, thresholds, count);
    motion_keep_moving(kept, done / MOTION_BLOCK, span->size - done);
}

/* Replaces the blocks that differ from others[0] by what all the others leave of them. */
KERNEL_INLINE void compare_with_all(enum dtype dtype, const struct motion_job *job, size_t first,
                                    const struct motion_span *span, struct motion_blocks *kept)
{
    const size_t size = pixel_size(dtype);
    const size_t candidates = kept->count;

    for (size_t i = 0; i < candidates; i++) {
        for (size_t other = 1; other < MOTION_MEDIAN_OF; other++)
            __builtin_prefetch(pixels_at(dtype, job->others[other],
                                         first + kept->index[i] * (MOTION_BLOCK / size)));
    }
    kept->count = 0;
    for (size_t i = 0; i < candidates; i++) {
        size_t at = (size_t)kept->index[i] * MOTION_BLOCK;
        unsigned char *block = kept->values + kept->count * MOTION_BLOCK;

        if (at + MOTION_BLOCK <= span->size) {
            dense_step(dtype, job, first + at / size, MOTION_BLOCK / size, span->thresholds + at,
                       block);
        } else {
            memset(block, 0, MOTION_BLOCK);
            motion_dense(job, first + at / size, (span->size - at) / size, block);
        }
        kept->index[kept->count] = kept->index[i];
        kept->count += !is_still(block);
    }
}

/* Either form of others[0] serves to find the blocks that may move. Correcting all of it is worth
 * the time only if that leaves far fewer, which one pixel is enough to judge. */
static bool is_worth_correcting(const struct motion_job *job, size_t first)
{
    const struct motion_exposure exposure = job->exposures[0];
    float pixel = motion_pixel(job->dtype, job->others[0], first);

    return motion_is_corrected(job, 0) &&
           fabsf(pixel * (exposure.gain - 1) + exposure.offset) > job->threshold;
}

/* Motion is rare, so the mask is read only where there is some. */
static void apply_mask(struct motion_blocks *kept, const uint8_t *mask, size_t count, size_t size)
{
    size_t candidates = kept->count;

    kept->count = 0;
    for (size_t i = 0; i < candidates; i++) {
        unsigned char *block = kept->values + i * MOTION_BLOCK;
        size_t pixel = (size_t)kept->index[i] * MOTION_BLOCK / size;

        for (size_t at = 0; at < MOTION_BLOCK && pixel < count; at += size, pixel++) {
            if (!mask[pixel])
                memset(block + at, 0, size);
        }
        if (is_still(block))
            continue;
        memmove(kept->values + kept->count * MOTION_BLOCK, block, MOTION_BLOCK);
        kept->index[kept->count++] = kept->index[i];
    }
}

void motion_scan(enum isa isa, const struct motion_job *job, size_t first, size_t count,
                 struct motion_blocks *kept)
{
    _Alignas(64) unsigned char scratch[MOTION_CHUNK];
    _Alignas(64) unsigned char thresholds[MOTION_CHUNK];
    size_t size = dtype_size(job->dtype);
    size_t done = 0;
    struct motion_span span = {
        .now = pixels_at(job->dtype, job->now, first),
        .first = pixels_at(job->dtype, job->others[0], first),
        .thresholds = thresholds,
        .size = count * size,
    };

    spread_thresholds(job, first, count, thresholds);
    if (job->mode == MOTION_THREE) {
        span.second = pixels_at(job->dtype, job->others[1], first);
    } else if (job->mode == MOTION_BACKGROUND) {
        FOR_TYPE(job->dtype, median, (void *)scratch, job->others, first, count);
        span.first = scratch;
    } else if (is_worth_correcting(job, first)) {
        span.first = corrected(job->dtype, job, 0, first, count, scratch);
    }
    kept->count = 0;
#if defined(__x86_64__)
    if (isa_allows(isa, ISA_AVX2))
        done = motion_scan_avx2(job->dtype, &span, kept);
#elif defined(__aarch64__)
    if (isa_allows(isa, ISA_NEON))
        done = motion_scan_neon(job->dtype, &span, kept);
#else
    (void)isa;
#endif
    if (done < span.size)
        scan_rest(job->dtype, &span, done, count - done / size, kept);
    if (job->mode == MOTION_CENTERED && job->dtype == DTYPE_U8)
        compare_with_all(DTYPE_U8, job, first, &span, kept);
    else if (job->mode == MOTION_CENTERED)
        compare_with_all(job->dtype, job, first, &span, kept);
    if (job->mask)
        apply_mask(kept, job->mask + first, count, size);
}

void motion_luma(enum dtype dtype, void *luma, const void *pixels, size_t count, unsigned channels,
                 bool is_bgr)
{
    /* The whole ones add up to 2^16. */
    const uint32_t whole[] = {is_bgr ? 7471 : 19595, 38470, is_bgr ? 19595 : 7471};
    const float real[] = {is_bgr ? 0.114F : 0.299F, 0.587F, is_bgr ? 0.299F : 0.114F};

    if (channels == 2) {
        for (size_t i = 0; i < count; i++)
            motion_set_pixel(dtype, luma, i, motion_pixel(dtype, pixels, 2 * i));
    } else if (dtype == DTYPE_U8) {
        luma_u8(luma, pixels, count, channels, whole);
    } else if (dtype == DTYPE_U16) {
        luma_u16(luma, pixels, count, channels, whole);
    } else {
        luma_f32(luma, pixels, count, channels, real);
    }
}
