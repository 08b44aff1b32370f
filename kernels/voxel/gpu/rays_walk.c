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

    /* As in rays_ray. */
    rays_share first;
    rays_share numerator;
    wide lead;
    uint shift;
};

FUNCTION walk_axis rays_axis_of(quad times, uint voxel, uint low, uint falls)
{
    walk_axis axis;

    axis.voxel = to_int(voxel) - to_int(low);
    axis.stride = falls != 0U ? -1 : 1;
    axis.next = wide_from_bits(times.x, times.y);
    axis.period = wide_from_bits(times.z, times.w);
    return axis;
}

FUNCTION rays_share rays_share_of(uint mantissa, int exponent)
{
    rays_share share;

    share.mantissa = mantissa;
    share.exponent = exponent;
    return share;
}

/* `ray` is the first quad of a rays_ray. */
FUNCTION rays_walker rays_enter(sparse_tile tile, region rays, uint ray)
{
    quad start = load_quad(rays, ray + 3U);
    quad shares = load_quad(rays, ray + 4U);
    quad fading = load_quad(rays, ray + 5U);
    rays_walker walker;

    walker.x = rays_axis_of(load_quad(rays, ray), start.x, tile.low[0], start.w & 1U);
    walker.y = rays_axis_of(load_quad(rays, ray + 1U), start.y, tile.low[1], start.w & 2U);
    walker.z = rays_axis_of(load_quad(rays, ray + 2U), start.z, tile.low[2], start.w & 4U);
    walker.first = rays_share_of(shares.x, to_int(shares.y));
    walker.numerator = rays_share_of(shares.z, to_int(shares.w));
    walker.lead = wide_from_bits(fading.x, fading.y);
    walker.shift = fading.z;
    return walker;
}

/* Adds a share, rounded to whole units, and what it carries. */
FUNCTION void rays_add(region sums, uint words, uint voxel, rays_share share)
{
    int skipped = share.exponent > 0 ? share.exponent / 32 : 0;
    wide rest = to_wide(share.mantissa);

    if (share.exponent >= 0)
        rest <<= share.exponent % 32;
    else
        rest = ((rest >> int_clamp(-share.exponent - 1, 0, 32)) + to_wide(1)) >> 1;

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

/* A quotient of floats would be off by more than the tolerance. This one has 29 bits or more. */
FUNCTION rays_share rays_share_at(rays_walker walker, wide now)
{
    if (walker.shift == RAYS_NO_FADING || now == WALK_TICK_END)
        return walker.first;

    wide divisor = walker.lead + ((now - WALK_TICK_END) >> walker.shift);
    int excess = wide_highest_bit(divisor) - 31;

    divisor = excess > 0 ? divisor >> excess : divisor << -excess;
    return rays_share_of(to_uint((to_wide(walker.numerator.mantissa) << 30) / divisor),
                         walker.numerator.exponent - 30 - excess);
}

KERNEL(rays_walk, rays_walk_arguments)
{
    uint leg = index / arguments.rays;
    sparse_tile tile = arguments.tile;
    rays_walker at = rays_enter(tile, REGION(RAYS_RAY_REGION), index % arguments.rays * RAYS_QUADS);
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
                     rays_share_at(at, now));
        else if (entered)
            sparse_mark(tile, REGION(SPARSE_SEGMENT_REGION), REGION(SPARSE_VOXEL_REGION),
                        REGION(SPARSE_LEAF_REGION), offset);
        now = walk_next_tick(at.x, at.y, at.z);
        at.x = walk_step(at.x, now);
        at.y = walk_step(at.y, now);
        at.z = walk_step(at.z, now);
    }
}
