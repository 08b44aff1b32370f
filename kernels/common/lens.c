#include "kernels/common/lens.h"

#include "base/extremes.h"

#define WIDEST_ANGLE 1.52 /* radians */

/* Far more than rounding can move a pixel, and far less than would slow a search. */
#define ENCLOSURE_MARGIN 0.01

enum {
    REACH_STEPS = 2048,
    MOST_STEPS = 60,
    REFINEMENTS = 12
};

/* The factor by which the lens moves a place outwards. */
static double radial_scale(const struct lens *lens, double r2)
{
    const double *k = lens->radial;

    if (!lens->fisheye)
        return lens_pinhole_scale(lens, r2);

    double radius = sqrt(r2);
    double angle = atan(radius);
    double a2 = angle * angle;
    double bent = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
    return radius > 1e-8 ? bent / radius : 1;
}

/* This rises from 0 to the lens's reach. */
static double bent_radius(const struct lens *lens, double radius)
{
    return radius * radial_scale(lens, radius * radius);
}

double lens_find_reach(const struct lens *lens)
{
    if (!lens_bends(lens))
        return tan(WIDEST_ANGLE * (REACH_STEPS - 1) / REACH_STEPS);

    double safe = 0; /* two steps back: the turn may lie on either side of the last step */
    double last = 0;
    double last_bent = 0;

    for (unsigned step = 1; step <= REACH_STEPS; step++) {
        double radius = tan(WIDEST_ANGLE * step / REACH_STEPS);
        double bent = bent_radius(lens, radius);

        if (!(bent > last_bent) || !isfinite(bent))
            return safe;
        safe = last;
        last = radius;
        last_bent = bent;
    }
    return safe;
}

void lens_project(enum isa isa, const struct lens *lens, const struct pose *pose,
                  struct lens_batch *batch, size_t count)
{
    size_t done = 0;

#if defined(__x86_64__)
    if (isa_allows(isa, ISA_AVX2) && !lens->fisheye)
        done = lens_project_avx2(lens, pose, batch, count);
#else
    (void)isa;
#endif
    for (size_t i = done; i < count; i++) {
        const double at[] = {batch->world[0][i], batch->world[1][i], batch->world[2][i]};
        double depth = pose_axis(pose, 2, at[0], at[1], at[2]);
        double inverse = 1 / depth;
        double x = pose_axis(pose, 0, at[0], at[1], at[2]) * inverse;
        double y = pose_axis(pose, 1, at[0], at[1], at[2]) * inverse;
        double r2 = x * x + y * y;

        if (depth > 0 && r2 <= lens->reach * lens->reach)
            lens_to_pixel(lens, x, y, radial_scale(lens, r2), &batch->pixel[0][i],
                          &batch->pixel[1][i]);
        else
            batch->pixel[0][i] = batch->pixel[1][i] = NAN;
    }
}

/* Undoes the radial part alone: by secants, or by halving where those would leave the bracket. */
static void unbend(const struct lens *lens, const double bent[2], double place[2])
{
    double wanted = hypot(bent[0], bent[1]);
    double bracket[] = {0, lens->reach};
    double radius = fmin(wanted, lens->reach);
    double last = 0;
    double last_excess = -wanted;

    for (unsigned i = 0; i < MOST_STEPS; i++) {
        double excess = bent_radius(lens, radius) - wanted;
        double next = radius - excess * (radius - last) / (excess - last_excess);

        bracket[excess > 0] = radius;
        if (fabs(excess) <= 1e-12 * wanted || bracket[0] >= bracket[1])
            break;
        last = radius;
        last_excess = excess;
        radius = next > bracket[0] && next < bracket[1] ? next : (bracket[0] + bracket[1]) / 2;
    }
    for (unsigned axis = 0; axis < 2; axis++)
        place[axis] = wanted > 0 ? bent[axis] * radius / wanted : 0;
}

/* The tangential part is small, so aiming off by the last miss converges. */
bool lens_unproject(const struct lens *lens, const double pixel[2], double place[2])
{
    double miss[] = {pixel[0] - lens->center[0], pixel[1] - lens->center[1]};
    double aim[] = {0, 0};

    for (unsigned i = 0; i < REFINEMENTS; i++) {
        double got[2];

        aim[1] += miss[1] / lens->focal[1];
        aim[0] += (miss[0] - lens->skew * miss[1] / lens->focal[1]) / lens->focal[0];
        unbend(lens, aim, place);
        lens_to_pixel(lens, place[0], place[1],
                      radial_scale(lens, place[0] * place[0] + place[1] * place[1]), &got[0],
                      &got[1]);
        miss[0] = pixel[0] - got[0];
        miss[1] = pixel[1] - got[1];
        if (fabs(miss[0]) + fabs(miss[1]) < 1e-4)
            return true;
    }
    return false;
}

/* Enclosures are worked out on intervals, which hold every value that their operands can give. */
struct interval {
    double low;
    double high;
};

static struct interval plus(struct interval a, struct interval b)
{
    return (struct interval){a.low + b.low, a.high + b.high};
}

static struct interval scaled(struct interval a, double factor)
{
    return (struct interval){lesser(a.low * factor, a.high * factor),
                             greater(a.low * factor, a.high * factor)};
}

static struct interval times(struct interval a, struct interval b)
{
    struct interval first = scaled(a, b.low);
    struct interval second = scaled(a, b.high);

    return (struct interval){lesser(first.low, second.low), greater(first.high, second.high)};
}

static struct interval squared(struct interval a)
{
    double nearest = greater(0, greater(a.low, -a.high));

    return (struct interval){nearest * nearest, greater(a.low * a.low, a.high * a.high)};
}

/* Of x / hypot(x, y). It rises with x, and shrinks towards 0 as y grows. */
static struct interval cosine(struct interval x, struct interval y2)
{
    double low = sqrt(x.low * x.low + (x.low < 0 ? y2.low : y2.high));
    double high = sqrt(x.high * x.high + (x.high > 0 ? y2.low : y2.high));

    return (struct interval){low > 0 ? x.low / low : -1, high > 0 ? x.high / high : 1};
}

/* The normalised places of the part of a box that is in front of the camera. Returns its depths. */
static struct interval enclose_places(const struct pose *pose, const double low[3],
                                      const double high[3], struct interval place[2])
{
    struct interval side[2] = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    struct interval depth = side[0];

    place[0] = place[1] = depth;
    for (unsigned corner = 0; corner < 8; corner++) {
        const double at[] = {corner & 1 ? high[0] : low[0], corner & 2 ? high[1] : low[1],
                             corner & 4 ? high[2] : low[2]};
        double z = pose_axis(pose, 2, at[0], at[1], at[2]);
        double inverse = 1 / z;

        depth = (struct interval){lesser(depth.low, z), greater(depth.high, z)};
        for (unsigned axis = 0; axis < 2; axis++) {
            double value = pose_axis(pose, axis, at[0], at[1], at[2]);

            side[axis].low = lesser(side[axis].low, value);
            side[axis].high = greater(side[axis].high, value);
            place[axis].low = lesser(place[axis].low, value * inverse);
            place[axis].high = greater(place[axis].high, value * inverse);
        }
    }
    /* Across the camera's plane the corners bound nothing: places run off to infinity. */
    for (unsigned axis = 0; axis < 2 && depth.low <= 0; axis++) {
        place[axis].low = side[axis].low > 0 ? side[axis].low / depth.high : -INFINITY;
        place[axis].high = side[axis].high < 0 ? side[axis].high / depth.high : INFINITY;
    }
    return depth;
}

bool lens_bends(const struct lens *lens)
{
    bool any = lens->fisheye || lens->tangential[0] != 0 || lens->tangential[1] != 0;

    for (unsigned i = 0; i < 6; i++)
        any |= lens->radial[i] != 0;
    return any;
}

/* In polar form the radial part needs only its two ends, as it rises throughout. */
static void bend_places(const struct lens *lens, struct interval place[2])
{
    const struct interval square[] = {squared(place[0]), squared(place[1])};
    struct interval r2 = plus(square[0], square[1]);
    struct interval product = times(place[0], place[1]);
    struct interval radius = {bent_radius(lens, lesser(sqrt(r2.low), lens->reach)),
                              bent_radius(lens, lesser(sqrt(r2.high), lens->reach))};

    for (unsigned axis = 0; axis < 2; axis++) {
        struct interval shift =
            plus(scaled(product, 2 * lens->tangential[axis]),
                 scaled(plus(r2, scaled(square[axis], 2)), lens->tangential[1 - axis]));

        place[axis] = plus(times(radius, cosine(place[axis], square[1 - axis])), shift);
    }
}

enum placing lens_enclose(const struct lens *lens, const struct pose *pose, const double low[3],
                          const double high[3], struct rectangle *pixels)
{
    double reach = lens->reach * (1 + 1e-9);
    struct interval place[2];
    struct interval depth = enclose_places(pose, low, high, place);
    struct interval r2 = plus(squared(place[0]), squared(place[1]));

    if (depth.high <= 0 || r2.low > reach * reach)
        return PLACES_NONE;
    for (unsigned axis = 0; axis < 2; axis++) {
        place[axis].low = greater(place[axis].low, -reach);
        place[axis].high = lesser(place[axis].high, reach);
    }
    if (lens_bends(lens))
        bend_places(lens, place);

    const struct interval pixel[] = {
        plus(scaled(place[0], lens->focal[0]), scaled(place[1], lens->skew)),
        scaled(place[1], lens->focal[1]),
    };
    for (unsigned axis = 0; axis < 2; axis++) {
        pixels->low[axis] = pixel[axis].low + lens->center[axis] - ENCLOSURE_MARGIN;
        pixels->high[axis] = pixel[axis].high + lens->center[axis] + ENCLOSURE_MARGIN;
    }
    return depth.low > 1e-6 * depth.high && r2.high < reach * reach * (1 - 1e-6) ? PLACES_ALL
                                                                                 : PLACES_SOME;
}
