#include "op/rays/gpu_rays.h"

_Static_assert(sizeof(rays_ray) == RAYS_QUADS * sizeof(quad), "kernels read a ray as quads");

enum {
    LEAD_BITS = 60 /* with a time added, it still fits a wide */
};

/* The leading 32 bits. An attenuation that overflows gives NaN, which counts as 0. */
static rays_share share_of(double value, int unit_exponent)
{
    int exponent;

    if (!(value > 0 && isfinite(value)))
        return (rays_share){0};

    double fraction = frexp(value, &exponent);
    return (rays_share){(uint)(fraction * 0x1p32), exponent - 32 - unit_exponent};
}

/* Divides the terms of walk_share by `fade`, and scales them to integers. */
static void set_fading(const struct walk *walk, int unit_exponent, rays_ray *ray)
{
    double lead = walk->fade > 0 ? walk->near / walk->fade * (1 << WALK_TICK_BITS) : INFINITY;

    ray->shift = RAYS_NO_FADING;
    if (!(lead < ldexp(1, 2 * LEAD_BITS)))
        return;

    int shift = lead < ldexp(1, LEAD_BITS) ? 0 : ilogb(lead) + 1 - LEAD_BITS;
    int64_t whole = (int64_t)(ldexp(lead, -shift) + 0.5);

    ray->shift = (uint)shift;
    ray->numerator =
        share_of(walk->ray->value / walk->fade, unit_exponent + shift - WALK_TICK_BITS);
    memcpy(ray->lead, &whole, sizeof whole);
}

static rays_ray ray_of(const struct walk *walk, int unit_exponent)
{
    rays_ray ray = {
        .first = share_of(walk_share(walk->ray->value, walk->near, walk->fade, 0), unit_exponent)};

    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t times[] = {walk->first[axis], walk->period[axis]};

        memcpy(&ray.times[4 * axis], times, sizeof times);
        ray.voxel[axis] = (int)walk->start[axis];
        ray.falls |= walk->sign[axis] < 0 ? 1U << axis : 0;
    }
    set_fading(walk, unit_exponent, &ray);
    return ray;
}

size_t gpu_rays_generate(const struct ray_source *source, size_t first, int unit_exponent,
                         rays_ray *rays)
{
    struct ray batch[WALK_BATCH];
    struct walk walks[WALK_BATCH];
    size_t count =
        walk_start(&source->source, batch, host_rays_generate(source, first, batch), walks);

    for (size_t i = 0; i < count; i++)
        rays[i] = ray_of(&walks[i], unit_exponent);
    return count;
}
