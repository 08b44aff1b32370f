#include "format/grid/grid_file.h"

#include <inttypes.h>

#include "kernels/array/convert.h"

/* Voxels: a cube of 1625, and 16 GiB as f32. */
#define MOST_FROM_SPARSE ((uint64_t)1 << 32)

/* Elements that are converted at a time. */
#define CONVERT_STEP (16 * KIB)

int grid_file_require_storable(const struct record *record, const char *format,
                               struct voxel_grid *grid)
{
    if (grid_from_record(record, grid) < 0)
        return -1;

    uint64_t voxels = shape_product(&record->shape, record->open ? 1 : 0);
    if (record->sparse && voxels > MOST_FROM_SPARSE)
        return fail("found a sparse grid of %" PRIu64 "x%" PRIu64 "x%" PRIu64
                    ", which %s would store as %.0f GB: use ply or tsr, or cut it with tslice",
                    grid->counts[0], grid->counts[1], grid->counts[2], format,
                    (double)voxels * (double)dtype_size(record->dtype) / 1e9);
    return 0;
}

int grid_file_write(struct output *output, enum dtype to, const struct piece *piece,
                    enum dtype from)
{
    size_t count = piece->size / dtype_size(from);
    float values[CONVERT_STEP];

    if (to == from)
        return output_piece(output, piece);
    for (size_t done = 0, step; done < count; done += step) {
        step = size_min(count - done, CONVERT_STEP);
        convert(ISA_PORTABLE, to, values, from, (const char *)piece->data + done * dtype_size(from),
                step);
        if (output_write(output, values, step * dtype_size(to)) < 0)
            return -1;
    }
    return 0;
}
