/* A GPU may mistreat NaN, infinities and subnormal floats, so pixels are handled as their bits. */
#include "kernels/motion/gpu/motion_compare.h"

#include "kernels/voxel/gpu/marks.h"

#define MOTION_SIGN 0x80000000U
#define MOTION_INFINITE 0x7f800000U
#define MOTION_NAN 0x7fc00000U
#define MOTION_LEAST_NORMAL 0x00800000U

/* Beside a float of 2^-100 or more, a subnormal one is lost in the rounding. Smaller ones are
 * scaled by 2^64, which takes the least subnormal to 2^-85. */
#define MOTION_TINY (27U << 23U)
#define MOTION_LIFT (64U << 23U)
#define MOTION_LIFTED_UNIT (42U << 23U)
#define MOTION_LIFTED_UNIT_INVERSE (212U << 23U)

/* As in kernels/motion/motion.h. */
#define MOTION_GAIN_SHIFT 12U
#define MOTION_LEAST_CORRECTED_BITS (37U << 23U)
#define MOTION_MOST_CORRECTED_BITS (227U << 23U)

FUNCTION float motion_lift(uint pixel)
{
    uint size = pixel & ~MOTION_SIGN;
    uint lifted = size < MOTION_LEAST_NORMAL
                      ? float_bits(to_float(size) * float_from_bits(MOTION_LIFTED_UNIT))
                      : size + MOTION_LIFT;

    return float_from_bits(lifted | (pixel & MOTION_SIGN));
}

/* Its bits rise with its size, and a NaN's are the greatest. */
FUNCTION uint motion_float_distance(uint a, uint b)
{
    uint larger = uint_max(a & ~MOTION_SIGN, b & ~MOTION_SIGN);

    if (larger >= MOTION_INFINITE)
        return larger > MOTION_INFINITE || a == b ? MOTION_NAN : MOTION_INFINITE;
    if (larger >= MOTION_TINY)
        return float_bits(float_from_bits(a) - float_from_bits(b)) & ~MOTION_SIGN;

    float lifted = float_abs(motion_lift(a) - motion_lift(b));
    if (float_bits(lifted) >= MOTION_LEAST_NORMAL + MOTION_LIFT)
        return float_bits(lifted) - MOTION_LIFT;
    return to_uint(lifted * float_from_bits(MOTION_LIFTED_UNIT_INVERSE));
}

FUNCTION uint motion_distance(uint bits, uint a, uint b)
{
    return bits == 32U ? motion_float_distance(a, b) : uint_max(a, b) - uint_min(a, b);
}

FUNCTION int motion_float_order(uint pixel)
{
    return pixel >= MOTION_SIGN ? -to_int(pixel - MOTION_SIGN) : to_int(pixel);
}

FUNCTION bool motion_is_less(uint bits, uint a, uint b)
{
    if (bits < 32U)
        return a < b;
    return uint_max(a & ~MOTION_SIGN, b & ~MOTION_SIGN) <= MOTION_INFINITE &&
           motion_float_order(a) < motion_float_order(b);
}

FUNCTION uint motion_lesser(uint bits, uint a, uint b)
{
    return motion_is_less(bits, a, b) ? a : b;
}

FUNCTION uint motion_greater(uint bits, uint a, uint b)
{
    return motion_is_less(bits, b, a) ? a : b;
}

/* Among NaN the result depends on the order of these steps, which is the processor's. */
FUNCTION uint motion_median(uint bits, uint a, uint b, uint c, uint d, uint e)
{
    uint low = motion_greater(bits, motion_lesser(bits, a, b), motion_lesser(bits, c, d));
    uint high = motion_lesser(bits, motion_greater(bits, a, b), motion_greater(bits, c, d));

    return motion_greater(bits, motion_lesser(bits, low, high),
                          motion_lesser(bits, motion_greater(bits, low, high), e));
}

FUNCTION uint motion_correct(uint bits, float gain, float offset, uint pixel)
{
    uint size = pixel & ~MOTION_SIGN;

    if (gain == 0.0F)
        return pixel;
    if (bits < 32U) {
        uint one = 1U << MOTION_GAIN_SHIFT;
        uint product = (pixel * to_uint(gain * to_float(one)) + one / 2U) >> MOTION_GAIN_SHIFT;

        return to_uint(int_clamp(to_int(product) + to_int(offset), 0, to_int((1U << bits) - 1U)));
    }
    if (size < MOTION_LEAST_CORRECTED_BITS || size > MOTION_MOST_CORRECTED_BITS)
        return pixel;

    UNFUSED float scaled = float_from_bits(pixel) * gain;
    UNFUSED float sum = scaled + offset;
    return float_bits(sum);
}

FUNCTION uint motion_lesser_or_nan(uint a, uint b)
{
    return uint_max(a, b) == MOTION_NAN ? MOTION_NAN : uint_min(a, b);
}

FUNCTION uint motion_centered(motion_compare_arguments job, uint now, uint a, uint b, uint c,
                              uint d, uint e)
{
    uint corrected = motion_correct(job.bits, job.gains[0], job.offsets[0], a);
    uint median = motion_median(job.bits, corrected,
                                motion_correct(job.bits, job.gains[1], job.offsets[1], b),
                                motion_correct(job.bits, job.gains[2], job.offsets[2], c),
                                motion_correct(job.bits, job.gains[3], job.offsets[3], d),
                                motion_correct(job.bits, job.gains[4], job.offsets[4], e));

    return motion_lesser_or_nan(motion_distance(job.bits, now, corrected),
                                motion_distance(job.bits, now, median));
}

FUNCTION uint motion_of_pixel(motion_compare_arguments job, uint now, uint a, uint b, uint c,
                              uint d, uint e)
{
    bool is_background = job.others == 5U && job.is_centered == 0U;
    uint motion =
        motion_distance(job.bits, now, is_background ? motion_median(job.bits, a, b, c, d, e) : a);

    if (job.others == 2U)
        motion = motion_lesser_or_nan(motion, motion_distance(job.bits, now, b));
    if (job.is_centered != 0U && motion > job.threshold && motion < MOTION_INFINITE)
        motion = motion_lesser_or_nan(motion, motion_centered(job, now, a, b, c, d, e));
    return motion > job.threshold && motion < MOTION_INFINITE ? motion : 0U;
}

FUNCTION uint motion_threshold_at(motion_compare_arguments job, region result, uint pixel)
{
    uint place = job.first_pixel + pixel;
    uint at = place / job.width / job.repeat * job.width + place % job.width;
    uint per_word = 32U / job.bits;

    return load_word(result, job.first_word + at / per_word) >> at % per_word * job.bits &
           0xffffffffU >> (32U - job.bits);
}

/* Motion is rare, so the mask and the thresholds are read only where there is some. */
FUNCTION uint motion_of_word(motion_compare_arguments job, region mask, region result, uint word,
                             uint now, uint a, uint b, uint c, uint d, uint e)
{
    uint ones = 0xffffffffU >> (32U - job.bits);
    uint pixel = word * (32U / job.bits);
    uint kept = 0U;

    for (uint at = 0U; at < 32U && pixel < job.pixels; at += job.bits) {
        uint motion = motion_of_pixel(job, now >> at & ones, a >> at & ones, b >> at & ones,
                                      c >> at & ones, d >> at & ones, e >> at & ones);

        if (motion != 0U && (job.has_mask == 0U || load_u8(mask, pixel) != 0U) &&
            (job.width == 0U || motion > motion_threshold_at(job, result, pixel)))
            kept |= motion << at;
        pixel++;
    }
    return kept;
}

KERNEL(motion_compare, motion_compare_arguments)
{
    quad now = load_quad(REGION(0), index);
    quad a = load_quad(REGION(1), index);
    quad b = a;
    quad c = a;
    quad d = a;
    quad e = a;

    if (arguments.others > 1U)
        b = load_quad(REGION(2), index);
    if (arguments.others > 2U) {
        c = load_quad(REGION(3), index);
        d = load_quad(REGION(4), index);
        e = load_quad(REGION(5), index);
    }
    now.x =
        motion_of_word(arguments, REGION(6), REGION(7), 4U * index, now.x, a.x, b.x, c.x, d.x, e.x);
    now.y = motion_of_word(arguments, REGION(6), REGION(7), 4U * index + 1U, now.y, a.y, b.y, c.y,
                           d.y, e.y);
    now.z = motion_of_word(arguments, REGION(6), REGION(7), 4U * index + 2U, now.z, a.z, b.z, c.z,
                           d.z, e.z);
    now.w = motion_of_word(arguments, REGION(6), REGION(7), 4U * index + 3U, now.w, a.w, b.w, c.w,
                           d.w, e.w);
    if ((now.x | now.y | now.z | now.w) == 0U)
        return;
    marks_set(REGION(7), index);
    store_quad(REGION(7), arguments.first_block + index, now);
}
