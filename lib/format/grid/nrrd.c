/* NRRD, for viewers of volumes. Some of them ignore the directions of the axes, so x is made the
 * fastest, as they assume. The grids wait in a spill until their number is known. */
#include <inttypes.h>

#include "format/grid/grid_file.h"
#include "format/record_stack.h"
#include "format/reorder.h"
#include "stream/spill.h"

struct writer {
    struct sink sink;
    struct record_stack stack;
    struct spill spill;
    struct buffer header;
    struct reorder reorder;
};

static enum dtype stored_type(enum dtype dtype)
{
    if (dtype == DTYPE_F16 || dtype == DTYPE_BF16)
        return DTYPE_F32;
    return dtype == DTYPE_BOOL ? DTYPE_U8 : dtype;
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct voxel_grid grid;

    if (grid_file_require_storable(&sink->record, "nrrd", &grid) < 0 ||
        record_stack_begin(&writer->stack, &sink->record) < 0)
        return -1;
    if (writer->stack.records > 0)
        return record_require_aligned(&sink->record, &writer->stack.first);
    return spill_open(&writer->spill);
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;
    enum dtype dtype = sink->record.dtype;

    return grid_file_write(&writer->spill.output, stored_type(dtype), piece, dtype);
}

static int end(struct sink *sink)
{
    if (sink->written == 0)
        return fail("found %s, but nrrd has no empty axes", record_phrase(&sink->record).text);
    return record_stack_end(&((struct writer *)sink)->stack, &sink->record);
}

static int print_header(struct buffer *text, const struct voxel_grid *grid, enum dtype dtype,
                        uint64_t grids)
{
    static const char *const types[DTYPE_COUNT] = {
        [DTYPE_U8] = "uint8",   [DTYPE_I8] = "int8",    [DTYPE_U16] = "uint16",
        [DTYPE_I16] = "int16",  [DTYPE_U32] = "uint32", [DTYPE_I32] = "int32",
        [DTYPE_U64] = "uint64", [DTYPE_I64] = "int64",  [DTYPE_F32] = "float",
        [DTYPE_F64] = "double",
    };
    const double side = grid->voxel;
    const bool several = grids > 1;

    if (buffer_print(text,
                     "NRRD0004\ntype: %s\ndimension: %d\nspace dimension: 3\n"
                     "sizes: %" PRIu64 " %" PRIu64 " %" PRIu64,
                     types[dtype], 3 + several, grid->counts[0], grid->counts[1],
                     grid->counts[2]) < 0 ||
        (several && buffer_print(text, " %" PRIu64, grids) < 0))
        return -1;
    return buffer_print(text,
                        "\nspace directions: (%.15g,0,0) (0,%.15g,0) (0,0,%.15g)%s\n"
                        "centerings: cell cell cell%s\nkinds: domain domain domain%s\n"
                        "endian: little\nencoding: raw\nspace origin: (%.15g,%.15g,%.15g)\n\n",
                        side, side, side, several ? " none" : "", several ? " none" : "",
                        several ? " list" : "", grid_coordinate(grid, 0, 0.5),
                        grid_coordinate(grid, 1, 0.5), grid_coordinate(grid, 2, 0.5));
}

/* Writes the next grid of `spilled`. */
static int write_reversed(struct writer *writer, struct input *spilled, enum dtype dtype)
{
    static const unsigned reversed[] = {2, 1, 0};
    const struct shape *shape = &writer->stack.first.shape;
    struct piece piece = piece_of_input(spilled, shape_product(shape, 0) * dtype_size(dtype));

    if (stored_payload_take_piece(&writer->reorder.stored, &piece) < 0)
        return -1;
    reorder_start(&writer->reorder, dtype, shape, reversed);
    do {
        if (reorder_piece(&writer->reorder, &piece) < 0 ||
            output_piece(writer->sink.output, &piece) < 0)
            return -1;
    } while (piece.size > 0);
    return 0;
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    enum dtype dtype = stored_type(writer->stack.first.dtype);
    struct voxel_grid grid;

    if (writer->stack.records == 0)
        return fail("found no grid to write, but nrrd must hold one");
    if (grid_from_record(&writer->stack.first, &grid) < 0 ||
        print_header(&writer->header, &grid, dtype, writer->stack.records) < 0 ||
        output_write(sink->output, writer->header.data, writer->header.size) < 0)
        return -1;

    struct input *spilled = spill_read_all(&writer->spill);
    int status = spilled ? 0 : -1;
    for (uint64_t i = 0; status == 0 && i < writer->stack.records; i++)
        status = write_reversed(writer, spilled, dtype);
    input_close(spilled);
    return status;
}

static void release(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    record_stack_free(&writer->stack);
    spill_free(&writer->spill);
    buffer_free(&writer->header);
    reorder_free(&writer->reorder);
}

static const struct writer_ops writer_ops = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release,
    .size = sizeof(struct writer),
};

const struct format format_nrrd = {.name = "nrrd", .writer = &writer_ops};
