#include "kernels/common/lens_affine_loop.h"

void lens_linearize_pinhole_avx2(const struct lens *lens, const struct pose *pose,
                                 struct lens_affines *maps, size_t count)
{
    linearize_pinhole(lens, pose, maps, count);
}
