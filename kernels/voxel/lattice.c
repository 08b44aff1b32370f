#include "kernels/voxel/lattice.h"

void lattice_bound(enum isa isa, const struct lens_batch *corners, struct lattice_bounds *bounds)
{
#if defined(__x86_64__)
    if (isa_allows(isa, ISA_AVX2)) {
        lattice_bound_avx2(corners, bounds);
        return;
    }
#else
    (void)isa;
#endif
    lattice_bound_all(corners, bounds);
}
