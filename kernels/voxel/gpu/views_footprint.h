/* The pixels of a voxel, in the type of real1.h. For the processor, and for kernels that define
 * KERNEL_USES_I64. */
#ifndef KERNELS_VOXEL_GPU_VIEWS_FOOTPRINT_H
#define KERNELS_VOXEL_GPU_VIEWS_FOOTPRINT_H

#include "kernels/common/gpu/lens_enclose.h"
#include "kernels/voxel/gpu/areas_sum.h"
#include "kernels/voxel/gpu/views.h"

/* The bounds of the pixels of a box's corners. */
STRUCT(views_footprint)
{
    interval x;
    interval y;
    bool is_valid;      /* all corners have a pixel */
    float radial_error; /* in f32, the greatest of lens_radial_error */
};

FUNCTION views_footprint views_footprint_of(TYPE(lens) lens, TYPE(pose) pose, lens_box box)
{
    views_footprint found;

    found.x = interval_empty();
    found.y = interval_empty();
    found.is_valid = true;
    found.radial_error = 0.0F;
    for (uint corner = 0U; corner < 8U && found.is_valid; corner++) {
        real3 at = pose_apply(pose, lens_box_corner(box, corner));
        lens_point pixel = lens_project_point(lens, at);

        found.x = interval_with(found.x, pixel.at.x);
        found.y = interval_with(found.y, pixel.at.y);
        found.is_valid = pixel.valid;
#ifdef REAL_IS_F32
        if (lens.distorts)
            found.radial_error =
                real_max(found.radial_error,
                         lens_radial_error(lens, real2_squared_length(lens_perspective(at))));
#endif
    }
    return found;
}

/* Whether the centre of a footprint is before (-1), in (0) or after (1) so many pixels. */
FUNCTION int views_side_of(real1 low, real1 high, uint pixels)
{
    real1 twice = low + high;

    return twice >= -1.0F ? (twice < 2.0F * to_real(pixels) - 1.0F ? 0 : 1) : -1;
}

FUNCTION uint views_clamp(real1 at, uint pixels)
{
    return to_uint(real_min(real_max(at, 0.0F), to_real(pixels)));
}

/* The pixels that a rectangle touches once it has grown by the slack. There may be none. */
FUNCTION areas_box views_touched(areas_image image, interval x, interval y, real1 slack)
{
    return areas_box_of(views_clamp(x.low - slack + 0.5F, image.width),
                        views_clamp(y.low - slack + 0.5F, image.height),
                        views_clamp(x.high + slack + 1.5F, image.width),
                        views_clamp(y.high + slack + 1.5F, image.height));
}

FUNCTION areas_box views_out_of_view(void)
{
    return areas_box_of(VIEWS_OUT_OF_VIEW, 0U, 0U, 0U);
}

/* The area of a voxel, without regard to rounding errors. */
FUNCTION areas_box views_area_of(TYPE(lens) lens, TYPE(pose) pose, areas_image image, lens_box box,
                                 real1 slack)
{
    views_footprint found = views_footprint_of(lens, pose, box);

    if (!found.is_valid || views_side_of(found.x.low, found.x.high, image.width) != 0 ||
        views_side_of(found.y.low, found.y.high, image.height) != 0)
        return views_out_of_view();
    return views_touched(image, found.x, found.y, slack);
}

#endif
