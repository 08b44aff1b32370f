#include "kernels/motion/motion.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* The loops for one type, written so that a compiler can vectorise them for any processor. */
#define DEFINE_LOOPS(name, type, wide, weighted_sum)                                              \
    static void differ_##name(type out[restrict], const type now[], const type first[],           \
                              const type second[], size_t count, type threshold)                  \
    {                                                                                             \
        for (size_t i = 0; i < count; i++) {                                                      \
            type a = (type)(GREATER(now[i], first[i]) - LESSER(first[i], now[i]));                \
            type b = (type)(GREATER(now[i], second[i]) - LESSER(second[i], now[i]));              \
            bool moves = (a > threshold) & (b > threshold) & (LESSER(a, b) <= name##_MOST);       \
                                                                                                  \
            out[i] = moves ? LESSER(a, b) : 0;                                                    \
        }                                                                                         \
    }                                                                                             \
                                                                                                  \
    static void median_##name(type out[restrict], const void *const *five, size_t first,          \
                              size_t count)                                                       \
    {                                                                                             \
        const type(*a) = five[0], (*b) = five[1], (*c) = five[2], (*d) = five[3], (*e) = five[4]; \
                                                                                                  \
        for (size_t done = 0, i = first; done < count; done++, i++) {                             \
            type low = GREATER(LESSER(a[i], b[i]), LESSER(c[i], d[i]));                           \
            type high = LESSER(GREATER(a[i], b[i]), GREATER(c[i], d[i]));                         \
                                                                                                  \
            out[done] = GREATER(LESSER(low, high), LESSER(GREATER(low, high), e[i]));             \
        }                                                                                         \
    }                                                                                             \
                                                                                                  \
    static double peak_##name(const type values[], size_t count)                                  \
    {                                                                                             \
        type peak = 0;                                                                            \
                                                                                                  \
        for (size_t i = 0; i < count; i++)                                                        \
            peak = GREATER(values[i], peak);                                                      \
        return peak;                                                                              \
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

static float load(enum dtype dtype, const void *image, size_t index)
{
    if (dtype == DTYPE_F32)
        return ((const float *)image)[index];
    return dtype == DTYPE_U8 ? (float)((const uint8_t *)image)[index]
                             : (float)((const uint16_t *)image)[index];
}

static void store(enum dtype dtype, void *image, size_t index, float value)
{
    if (dtype == DTYPE_F32)
        ((float *)image)[index] = value;
    else if (dtype == DTYPE_U8)
        ((uint8_t *)image)[index] = (uint8_t)value;
    else
        ((uint16_t *)image)[index] = (uint16_t)value;
}

static void take_median(const struct motion_job *job, size_t first, size_t count, void *out)
{
    if (job->dtype == DTYPE_U8)
        median_u8(out, job->others, first, count);
    else if (job->dtype == DTYPE_U16)
        median_u16(out, job->others, first, count);
    else
        median_f32(out, job->others, first, count);
}

static bool is_still(const unsigned char *block)
{
    uint64_t words[MOTION_BLOCK / sizeof(uint64_t)];

    memcpy(words, block, sizeof words);
    return (words[0] | words[1]) == 0;
}

/* Keeps the blocks with motion among `size` dense bytes, which follow the blocks kept so far and
 * begin with block `index`. */
static void keep_moving(struct motion_blocks *kept, size_t index, size_t size)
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

static float reference_pixel(const struct motion_job *job, size_t at)
{
    float now = load(job->dtype, job->now, at);
    float motion = fabsf(now - load(job->dtype, job->others[0], at));

    if (job->mode == MOTION_THREE) {
        float second = fabsf(now - load(job->dtype, job->others[1], at));

        motion = second < motion || isnan(second) ? second : motion;
    } else if (job->mode == MOTION_BACKGROUND) {
        union {
            uint8_t u8;
            uint16_t u16;
            float f32;
        } median;

        take_median(job, at, 1, &median);
        motion = fabsf(now - load(job->dtype, &median, 0));
    }
    return isfinite(motion) && motion > job->threshold && (!job->mask || job->mask[at]) ? motion
                                                                                        : 0;
}

void motion_reference(const struct motion_job *job, size_t first, size_t count,
                      struct motion_blocks *kept)
{
    for (size_t i = 0; i < count; i++)
        store(job->dtype, kept->values, i, reference_pixel(job, first + i));
    kept->count = 0;
    keep_moving(kept, 0, count * dtype_size(job->dtype));
}

/* The greatest value of the type that is not above the threshold, so that both select the same
 * differences. */
static float threshold_of(const struct motion_job *job)
{
    if (job->dtype != DTYPE_F32)
        return (float)floor(LESSER(job->threshold, job->dtype == DTYPE_U8 ? u8_MOST : u16_MOST));

    float nearest = (float)LESSER(job->threshold, FLT_MAX);
    return nearest > job->threshold ? nextafterf(nearest, 0) : nearest;
}

/* The `count` pixels that follow the first `done` bytes. */
static void scan_rest(enum dtype dtype, const struct motion_span *span, size_t done, size_t count,
                      struct motion_blocks *kept)
{
    void *out = kept->values + kept->count * MOTION_BLOCK;
    const void *now = span->now + done;
    const void *first = span->first + done;
    const void *second = span->second ? span->second + done : first;

    if (dtype == DTYPE_U8)
        differ_u8(out, now, first, second, count, (uint8_t)span->threshold);
    else if (dtype == DTYPE_U16)
        differ_u16(out, now, first, second, count, (uint16_t)span->threshold);
    else
        differ_f32(out, now, first, second, count, span->threshold);
    keep_moving(kept, done / MOTION_BLOCK, span->size - done);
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
    _Alignas(64) unsigned char background[MOTION_CHUNK];
    size_t size = dtype_size(job->dtype);
    size_t done = 0;
    struct motion_span span = {
        .now = (const unsigned char *)job->now + first * size,
        .first = (const unsigned char *)job->others[0] + first * size,
        .size = count * size,
        .threshold = threshold_of(job),
    };

    if (job->mode == MOTION_THREE) {
        span.second = (const unsigned char *)job->others[1] + first * size;
    } else if (job->mode == MOTION_BACKGROUND) {
        take_median(job, first, count, background);
        span.first = background;
    }
    kept->count = 0;
#if defined(__x86_64__)
    if (isa_allows(isa, ISA_AVX2))
        done = motion_scan_avx2(job->dtype, &span, kept);
#else
    (void)isa;
#endif
    if (done < span.size)
        scan_rest(job->dtype, &span, done, count - done / size, kept);
    if (job->mask)
        apply_mask(kept, job->mask + first, count, size);
}

double motion_peak(const struct motion_blocks *kept, enum dtype dtype)
{
    const void *values = kept->values;
    size_t count = kept->count * MOTION_BLOCK / dtype_size(dtype);

    if (dtype == DTYPE_U8)
        return peak_u8(values, count);
    return dtype == DTYPE_U16 ? peak_u16(values, count) : peak_f32(values, count);
}

void motion_luma(enum dtype dtype, void *luma, const void *pixels, size_t count, unsigned channels,
                 bool is_bgr)
{
    /* The whole ones add up to 2^16. */
    const uint32_t whole[] = {is_bgr ? 7471 : 19595, 38470, is_bgr ? 19595 : 7471};
    const float real[] = {is_bgr ? 0.114F : 0.299F, 0.587F, is_bgr ? 0.299F : 0.114F};

    if (channels == 2) {
        for (size_t i = 0; i < count; i++)
            store(dtype, luma, i, load(dtype, pixels, 2 * i));
    } else if (dtype == DTYPE_U8) {
        luma_u8(luma, pixels, count, channels, whole);
    } else if (dtype == DTYPE_U16) {
        luma_u16(luma, pixels, count, channels, whole);
    } else {
        luma_f32(luma, pixels, count, channels, real);
    }
}
