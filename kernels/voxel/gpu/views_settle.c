#define KERNEL_USES_F64
#define KERNEL_USES_I64
#include "kernels/voxel/gpu/lens_load.h"
#include "kernels/voxel/gpu/views_footprint.h"

/* `problem` is where that record begins. */
FUNCTION double views_face(region cameras, uint problem, uint axis, uint index)
{
    UNFUSED double face = load_double(cameras, problem + VIEWS_ORIGIN + axis) +
                          to_double(index) * load_double(cameras, problem + VIEWS_VOXEL);
    return face;
}

FUNCTION real3 views_point(region cameras, uint problem, quad voxel, uint step)
{
    return real3_of(views_face(cameras, problem, 0U, voxel.x + step),
                    views_face(cameras, problem, 1U, voxel.y + step),
                    views_face(cameras, problem, 2U, voxel.z + step));
}

KERNEL(views_settle, views_ask_arguments)
{
    region cameras = REGION(VIEWS_CAMERA_REGION);
    uint problem = arguments.quorum.views * SIGHT_REALS;

    if (index >= load_word(REGION(VIEWS_DOUBT_REGION), 0U))
        return;

    quad voxel = load_quad(REGION(VIEWS_DOUBT_REGION), 1U + index);
    uint record = voxel.w * SIGHT_REALS;
    lens_box box;

    box.low = views_point(cameras, problem, voxel, 0U);
    box.high = views_point(cameras, problem, voxel, 1U);
    store_area(REGION(VIEWS_DOUBT_REGION), 1U + index,
               views_area_of(lens_load(cameras, record), pose_load(cameras, record),
                             areas_image_of(REGION(VIEWS_SIGHT_REGION), voxel.w), box,
                             load_double(cameras, problem + VIEWS_SLACK)));
}
