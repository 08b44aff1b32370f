#include "kernels/common/lens_loops.h"

void lens_project_pinhole_avx2(const struct lens *lens, const struct pose *pose,
                               struct lens_batch *batch, size_t count)
{
    project_pinhole(lens, pose, batch, count);
}
