#define KERNEL_USES_F64
#define KERNEL_USES_I64
#include "kernels/voxel/gpu/rays.h"
#include "kernels/voxel/gpu/sparse_visit.h"
#include "kernels/voxel/gpu/walk_axis.h"

/* Voxels count from the tile's low corner. */
STRUCT(rays_walker)
{
    walk_axis x;
    walk_axis y;
    walk_axis z;

    /* For walk_share. */
    double units;
    double near;
    double fade;
};

FUNCTION rays_walker rays_enter(rays_walk_arguments arguments, region sights, region rays, uint ray)
{
    uint record = load_word(rays, ray + 7U) * SIGHT_DOUBLES;
    real3 origin = load_real3(sights, record + RAYS_ORIGIN);
    double attenuation = load_double(sights, record + RAYS_ATTENUATION);
    real3 direction = load_real3(rays, ray / 2U);
    walk_slab x = walk_slab_of(origin.x, direction.x, arguments.sides[0]);
    walk_slab y = walk_slab_of(origin.y, direction.y, arguments.sides[1]);
    walk_slab z = walk_slab_of(origin.z, direction.z, arguments.sides[2]);
    double entry = walk_range_of(x, y, z).entry;
    double time_scale = walk_time_scale(real_power_of_two(to_int(arguments.voxel_bits)), direction);
    rays_walker walker;

    walker.x = walk_axis_of(x, entry, time_scale);
    walker.y = walk_axis_of(y, entry, time_scale);
    walker.z = walk_axis_of(z, entry, time_scale);
    walker.x.voxel -= to_int(arguments.tile.low[0]);
    walker.y.voxel -= to_int(arguments.tile.low[1]);
    walker.z.voxel -= to_int(arguments.tile.low[2]);
    walker.units =
        to_double(load_float(rays, ray + 6U)) * real_power_of_two(-arguments.sums.unit_exponent);
    walker.near = walk_near(attenuation, entry);
    walker.fade = walk_fade(attenuation, time_scale);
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
    /* The old value is not used, so the thread need not wait for it. */
    if (rest != to_wide(0))
        atomic_add(sums, last, to_uint(rest));
}

FUNCTION double rays_share(rays_walker walker, wide now)
{
    if (walker.fade == 0.0)
        return walker.units;

    double share = walk_share(walker.units, walker.near, walker.fade, now);
    return double_is_nan(share) ? DOUBLE(0.0) : share;
}

KERNEL(rays_walk, rays_walk_arguments)
{
    uint ray = index % arguments.rays * RAYS_WORDS;
    uint leg = index / arguments.rays;
    sparse_tile tile = arguments.tile;

    if (load_word(REGION(RAYS_RAY_REGION), ray + 6U) == 0U)
        return;

    rays_walker at = rays_enter(arguments, REGION(RAYS_VIEW_REGION), REGION(RAYS_RAY_REGION), ray);
    wide now = wide_max(walk_time_in(at.x, tile.sides[0]), walk_time_in(at.y, tile.sides[1]));
    wide end = wide_min(walk_time_out(at.x, tile.sides[0]), walk_time_out(at.y, tile.sides[1]));
    now = wide_max(now, walk_time_in(at.z, tile.sides[2])) | WALK_TICK_END;
    now += to_wide(leg) << arguments.leg_bits;
    end = wide_min(end, walk_time_out(at.z, tile.sides[2]));
    if (now >= end)
        return;
    end = wide_min(end, now + (to_wide(1) << arguments.leg_bits) + to_wide(1));
    at.x = walk_advance(at.x, now);
    at.y = walk_advance(at.y, now);
    at.z = walk_advance(at.z, now);

    /* A voxel belongs to the leg that enters it. */
    for (bool entered = leg == 0U; now < end; entered = true) {
        wide offset =
            sparse_offset(tile, to_uint(at.x.voxel), to_uint(at.y.voxel), to_uint(at.z.voxel));

        if (entered && tile.pass == SPARSE_VALUES)
            rays_add(REGION(SPARSE_VALUE_REGION), arguments.sums.words,
                     sparse_rank(tile, REGION(SPARSE_SEGMENT_REGION), REGION(SPARSE_VOXEL_REGION),
                                 offset),
                     rays_share(at, now));
        else if (entered)
            sparse_mark(tile, REGION(SPARSE_SEGMENT_REGION), REGION(SPARSE_VOXEL_REGION),
                        REGION(SPARSE_LEAF_REGION), offset);
        now = walk_next_tick(at.x, at.y, at.z);
        at.x = walk_step(at.x, now);
        at.y = walk_step(at.y, now);
        at.z = walk_step(at.z, now);
    }
}
