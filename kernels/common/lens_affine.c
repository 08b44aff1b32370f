#include "kernels/common/lens_affine_loop.h"

void lens_linearize(enum isa isa, const struct lens *lens, const struct pose *pose,
                    struct lens_affines *maps, size_t count)
{
    if (lens->extended) {
        for (size_t i = 0; i < count; i++)
            maps->error[0][i] = maps->error[1][i] = NAN;
        return;
    }
#if defined(__x86_64__)
    if (isa_allows(isa, ISA_AVX2) && !lens->fisheye) {
        lens_linearize_pinhole_avx2(lens, pose, maps, count);
        return;
    }
#else
    (void)isa;
#endif
    if (lens->fisheye)
        linearize_cubes(lens_as(*lens, LENS_FISHEYE), *pose, maps, count);
    else
        linearize_pinhole(lens, pose, maps, count);
}
