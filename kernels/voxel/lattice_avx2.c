#include "kernels/voxel/lattice.h"

void lattice_bound_avx2(const struct lens_batch *corners, struct lattice_bounds *bounds)
{
    lattice_bound_all(corners, bounds);
}
