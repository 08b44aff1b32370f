/* Pixeltovoxelprojector's grid: i32 N, f32 voxel size, then N^3 f32 as [X,Y,Z]. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/grid/grid_file.h"

/* The format has no signature, so a header must be plausible. Such an N has two zero bytes, which
 * keeps all text out. */
#define LONGEST_SIDE 16384
#define LEAST_VOXEL 1e-15
#define LARGEST_VOXEL 1e24

struct header {
    int32_t side;
    float voxel;
};

static bool is_plausible(uint64_t side, double voxel)
{
    return side >= 1 && side <= LONGEST_SIDE && voxel >= LEAST_VOXEL && voxel <= LARGEST_VOXEL;
}

static enum sniff sniff(const unsigned char *head, size_t size)
{
    struct header header = {0};

    memcpy(&header, head, size_min(size, sizeof header));
    if (size >= sizeof header)
        return is_plausible((uint64_t)header.side, header.voxel) ? SNIFF_YES : SNIFF_NO;
    return header.side >= 0 && header.side <= LONGEST_SIDE ? SNIFF_MORE : SNIFF_NO;
}

/* The decimal number that the float stands for: 0.02, not 0.019999999553. */
static double widened(float value)
{
    char text[32];

    snprintf(text, sizeof text, "%g", value);
    return strtof(text, NULL) == value ? strtod(text, NULL) : value;
}

static int next(struct source *source, enum item *item)
{
    struct header header;

    *item = source->records == 0 ? ITEM_RECORD : ITEM_END;
    if (*item == ITEM_END)
        return 0;
    if (input_read(source->input, &header, sizeof header) < 0)
        return -1;

    uint64_t side = (uint64_t)header.side;
    if (!is_plausible(side, header.voxel))
        return fail("found %" PRId32 " voxels of %g, expected a voxelbin grid", header.side,
                    header.voxel);

    double voxel = widened(header.voxel);
    double low = -voxel * (double)side / 2;
    uint64_t size = side * side * side * sizeof(float);
    if (source->input->is_file && input_available(source->input) != size)
        return fail("found %" PRIu64
                    " bytes after what looks like the header of a voxelbin grid of "
                    "%" PRIu64 " cubed, expected %" PRIu64 "; --raw reads bare elements",
                    input_available(source->input), side, size);
    source->record.dtype = DTYPE_F32;
    return grid_to_record(&(struct voxel_grid){{side, side, side}, {{low, low, low}}, voxel},
                          &source->record);
}

static int next_piece(struct source *source, struct piece *piece)
{
    bool at_end = true;

    if (source_input_piece(source, piece) < 0 ||
        (piece->size == 0 && input_at_end(source->input, &at_end) < 0))
        return -1;
    return at_end ? 0
                  : fail("found more bytes after a voxelbin grid, expected the end of the file");
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, NULL};

    (void)options;
    return source_new(&ops, sizeof(struct source), input, NULL);
}

static int require_cube(const struct record *record)
{
    const uint64_t *dims = record->shape.dims;

    if (dims[1] != dims[2] || (!record->open && dims[0] != dims[1]))
        return fail("found %s, but voxelbin holds a cube: use vvoxel --grid N, or nrrd",
                    record_phrase(record).text);
    return 0;
}

static int begin(struct sink *sink)
{
    struct output *output = sink->output;
    struct voxel_grid grid;

    if (output->size > 0)
        return fail(
            "found a second grid, but voxelbin holds one: use vvoxel --accumulate or tfold, "
            "or put %%d in the name");
    if (grid_file_require_storable(&sink->record, "voxelbin", &grid) < 0 ||
        require_cube(&sink->record) < 0)
        return -1;
    if (!is_plausible(grid.counts[1], grid.voxel))
        return fail("found %" PRIu64
                    " voxels of %g to a side, but voxelbin holds 1 to %d of %g to %g",
                    grid.counts[1], grid.voxel, LONGEST_SIDE, LEAST_VOXEL, LARGEST_VOXEL);
    return output_write(output, &(struct header){(int32_t)grid.counts[1], (float)grid.voxel},
                        sizeof(struct header));
}

static int put(struct sink *sink, const struct piece *piece)
{
    return grid_file_write(sink->output, DTYPE_F32, piece, sink->record.dtype);
}

static int end(struct sink *sink)
{
    return require_cube(&sink->record);
}

static int finish(struct sink *sink)
{
    if (sink->output->size == 0)
        return fail("found no grid to write, but voxelbin must hold one");
    return 0;
}

static const struct writer_ops writer_ops = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .size = sizeof(struct sink),
};

const struct format format_voxelbin = {
    .name = "voxelbin",
    .extensions = {"bin"},
    .sniff = sniff,
    .reader = new_reader,
    .writer = &writer_ops,
};
