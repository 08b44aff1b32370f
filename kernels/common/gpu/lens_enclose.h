/* lens_enclose of kernels/common/lens.h: pixels that enclose every point of a box that a lens
 * places, even where the box straddles the camera's plane or the edge of its reach. */
#ifndef KERNELS_COMMON_GPU_LENS_ENCLOSE_H
#define KERNELS_COMMON_GPU_LENS_ENCLOSE_H

#include "kernels/common/gpu/interval.h"
#include "kernels/common/gpu/lens_project.h"
#include "kernels/voxel/gpu/views_box.h"

/* In pixels: far more than rounding can move one, and far less than would slow the search. */
#define VIEWS_MARGIN 0.01

/* Normalised places, or pixels. The last two are certain if they are true. */
STRUCT(views_enclosure)
{
    range x;
    range y;
    bool places_none;
    bool places_all;
};

/* Across the camera's plane the corners bound nothing: places run off to infinity. */
FUNCTION range views_across_plane(range side, range depth)
{
    return range_of(side.low > 0.0 ? real_divide(side.low, depth.high) : -REAL_HUGE,
                    side.high < 0.0 ? real_divide(side.high, depth.high) : REAL_HUGE);
}

/* Of the part of the box that is in front of the camera. */
FUNCTION views_enclosure views_enclose_places(views_pose pose, views_box box)
{
    range right = range_none();
    range down = right;
    range depth = right;
    views_enclosure places;

    places.x = right;
    places.y = right;
    for (uint corner = 0U; corner < 8U; corner++) {
        real3 at = views_corner(pose, box, corner);
        double nearness = real_divide(1.0, at.z);

        right = range_with(right, at.x);
        down = range_with(down, at.y);
        depth = range_with(depth, at.z);
        places.x = range_with(places.x, at.x * nearness);
        places.y = range_with(places.y, at.y * nearness);
    }
    if (depth.low <= 0.0) {
        places.x = views_across_plane(right, depth);
        places.y = views_across_plane(down, depth);
    }
    places.places_none = depth.high <= 0.0;
    places.places_all = depth.low > 1e-6 * depth.high;
    return places;
}

/* In polar form the radial part needs only its two ends, as it rises throughout. */
FUNCTION views_enclosure views_bend_places(optics lens, views_enclosure places)
{
    real2 p = lens.tangential;
    range x2 = range_squared(places.x);
    range y2 = range_squared(places.y);
    range r2 = range_plus(x2, y2);
    range xy = range_times(places.x, places.y);
    range radius = range_of(optics_bent_radius(lens, real_min(real_root(r2.low), lens.reach)),
                            optics_bent_radius(lens, real_min(real_root(r2.high), lens.reach)));
    range shift_x = range_plus(range_scaled(xy, 2.0 * p.x),
                               range_scaled(range_plus(r2, range_scaled(x2, 2.0)), p.y));
    range shift_y = range_plus(range_scaled(xy, 2.0 * p.y),
                               range_scaled(range_plus(r2, range_scaled(y2, 2.0)), p.x));

    places.x = range_plus(range_times(radius, range_cosine(places.x, y2)), shift_x);
    places.y = range_plus(range_times(radius, range_cosine(places.y, x2)), shift_y);
    return places;
}

FUNCTION range views_about(double center)
{
    return range_of(center - VIEWS_MARGIN, center + VIEWS_MARGIN);
}

FUNCTION views_enclosure views_enclose(optics lens, views_pose pose, views_box box)
{
    double reach = lens.reach * DOUBLE(1.000000001);
    views_enclosure found = views_enclose_places(pose, box);
    range r2 = range_plus(range_squared(found.x), range_squared(found.y));

    found.places_none = found.places_none || r2.low > reach * reach;
    found.places_all = found.places_all && r2.high < reach * reach * DOUBLE(0.999999);
    if (found.places_none)
        return found;
    found.x = range_of(real_max(found.x.low, -reach), real_min(found.x.high, reach));
    found.y = range_of(real_max(found.y.low, -reach), real_min(found.y.high, reach));
    if (lens.model != SIGHT_PLAIN)
        found = views_bend_places(lens, found);
    found.x = range_plus(range_scaled(found.x, lens.focal.x), range_scaled(found.y, lens.skew));
    found.x = range_plus(found.x, views_about(lens.center.x));
    found.y = range_plus(range_scaled(found.y, lens.focal.y), views_about(lens.center.y));
    return found;
}

#endif
