#include "kernels/voxel/gpu/areas.h"

#define AREAS_ROW_QUADS (AREAS_SIDE / 4U)

FUNCTION void areas_sum_along(region tables, uint row)
{
    uint before = 0U;

    for (uint i = 0U; i < AREAS_ROW_QUADS; i++) {
        quad sums = load_quad(tables, row * AREAS_ROW_QUADS + i);

        sums.x += before;
        sums.y += sums.x;
        sums.z += sums.y;
        sums.w += sums.z;
        before = sums.w;
        if (before != 0U)
            store_quad(tables, row * AREAS_ROW_QUADS + i, sums);
    }
}

FUNCTION void areas_sum_down(region tables, uint top)
{
    quad sums = load_quad(tables, top);

    for (uint row = 1U; row < AREAS_SIDE; row++) {
        quad more = load_quad(tables, top + row * AREAS_ROW_QUADS);

        sums.x += more.x;
        sums.y += more.y;
        sums.z += more.z;
        sums.w += more.w;
        if (sums.w != more.w)
            store_quad(tables, top + row * AREAS_ROW_QUADS, sums);
    }
}

KERNEL(areas_integrate, areas_integrate_arguments)
{
    if (arguments.down == 0U)
        areas_sum_along(REGION(0), index);
    else
        areas_sum_down(REGION(0), index / AREAS_ROW_QUADS * (AREAS_TABLE_WORDS / 4U) +
                                      index % AREAS_ROW_QUADS);
}
