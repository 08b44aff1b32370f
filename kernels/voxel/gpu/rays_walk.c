#define KERNEL_USES_F64
#define KERNEL_USES_I64
#include "kernels/voxel/gpu/sparse_visit.h"
#include "kernels/voxel/gpu/walk_axis.h"

STRUCT(rays_walker)
{
    rays_clock x;
    rays_clock y;
    rays_clock z;

    /* A voxel gets units / (near + fade * the tick in which it is entered). */
    double units;
    double near;
    double fade;
};

FUNCTION rays_walker rays_enter(rays_walk_arguments arguments, region sights, region rays, uint ray)
{
    uint record = load_word(rays, ray + 7U) * SIGHT_DOUBLES;
    real3 origin = load_real3(sights, record + RAYS_ORIGIN);
    double attenuation = load_double(sights, record + RAYS_ATTENUATION);
    real3 way = load_real3(rays, ray / 2U);
    rays_line x = rays_line_of(origin.x, way.x, arguments.sides[0]);
    rays_line y = rays_line_of(origin.y, way.y, arguments.sides[1]);
    rays_line z = rays_line_of(origin.z, way.z, arguments.sides[2]);
    double entry = rays_passage_of(x, y, z).entry;
    double pace = real_power_of_two(to_int(arguments.voxel_bits)) *
                  real_max(double_abs(way.x), real_max(double_abs(way.y), double_abs(way.z)));
    rays_walker walker;

    walker.x = rays_clock_of(x, entry, pace, arguments.tile.low[0]);
    walker.y = rays_clock_of(y, entry, pace, arguments.tile.low[1]);
    walker.z = rays_clock_of(z, entry, pace, arguments.tile.low[2]);
    walker.units =
        to_double(load_float(rays, ray + 6U)) * real_power_of_two(-arguments.sums.unit_exponent);
    walker.near = 1.0 + attenuation * entry;
    walker.fade = attenuation * real_divide(real_power_of_two(RAYS_TICK_BITS), pace);
    return walker;
}

/* Adds the leading two words of a share, and what they carry. */
FUNCTION void rays_add(region sums, uint words, uint voxel, double units)
{
    int exponent = to_int(double_high(units) >> 20U) - 1023;
    int skipped = exponent > 31 ? (exponent - 31) / 32 : 0;
    wide rest = to_wide(units * real_power_of_two(-32 * skipped) + 0.5);
    uint word = voxel * words + to_uint(skipped);
    uint last = voxel * words + words - 1U;

    for (; word < last && rest != to_wide(0); word++) {
        uint part = to_uint(rest);
        bool carries = part != 0U && atomic_add(sums, word, part) > ~part;

        rest = (rest >> 32) + to_wide(carries ? 1 : 0);
    }
    /* No answer is needed here, so the thread need not wait for one. */
    if (rest != to_wide(0))
        atomic_add(sums, last, to_uint(rest));
}

FUNCTION double rays_share(rays_walker walker, wide now)
{
    if (walker.fade == 0.0)
        return walker.units;

    double divisor = walker.near + walker.fade * to_double(now >> RAYS_TICK_BITS);
    return double_is_nan(divisor) ? DOUBLE(0.0) : real_divide(walker.units, divisor);
}

KERNEL(rays_walk, rays_walk_arguments)
{
    uint ray = index % arguments.rays * RAYS_WORDS;
    uint leg = index / arguments.rays;
    sparse_tile tile = arguments.tile;

    if (load_word(REGION(RAYS_RAY_REGION), ray + 6U) == 0U)
        return;

    rays_walker at = rays_enter(arguments, REGION(RAYS_VIEW_REGION), REGION(RAYS_RAY_REGION), ray);
    wide now = rays_later(rays_time_in(at.x, tile.sides[0]), rays_time_in(at.y, tile.sides[1]));
    wide end = rays_earlier(rays_time_out(at.x, tile.sides[0]), rays_time_out(at.y, tile.sides[1]));
    now = rays_later(now, rays_time_in(at.z, tile.sides[2])) | RAYS_TICK_END;
    now += to_wide(leg) << arguments.leg_bits;
    end = rays_earlier(end, rays_time_out(at.z, tile.sides[2]));
    if (now >= end)
        return;
    end = rays_earlier(end, now + (to_wide(1) << arguments.leg_bits) + to_wide(1));
    at.x = rays_leap_to(at.x, now);
    at.y = rays_leap_to(at.y, now);
    at.z = rays_leap_to(at.z, now);

    /* A voxel belongs to the leg that enters it. */
    for (bool entered = leg == 0U; now < end; entered = true) {
        wide offset =
            sparse_offset(tile, to_uint(at.x.voxel), to_uint(at.y.voxel), to_uint(at.z.voxel));

        if (entered && tile.pass == SPARSE_VALUES)
            rays_add(REGION(SPARSE_VALUE_REGION), arguments.sums.words,
                     sparse_rank(tile, REGION(SPARSE_STRETCH_REGION), REGION(SPARSE_VOXEL_REGION),
                                 offset),
                     rays_share(at, now));
        else if (entered)
            sparse_mark(tile, REGION(SPARSE_STRETCH_REGION), REGION(SPARSE_VOXEL_REGION),
                        REGION(SPARSE_LEAF_REGION), offset);
        now = rays_earlier(rays_earlier(at.x.next, at.y.next), at.z.next) | RAYS_TICK_END;
        at.x = rays_step_to(at.x, now);
        at.y = rays_step_to(at.y, now);
        at.z = rays_step_to(at.z, now);
    }
}
