/* PLY, for viewers of point clouds: a vertex at the centre of each voxel that is not zero. The
 * vertices wait in a spill until their number and the range of their values are known. */
#include <inttypes.h>
#include <string.h>

#include "format/grid/grid_file.h"
#include "kernels/array/convert.h"
#include "kernels/color/colormap.h"
#include "stream/spill.h"

/* Within this many voxels of (0,0,0), a float places one to a thousandth of its side. */
#define FLOAT_RANGE 16384.0

enum {
    BATCH = 1024
};

struct vertex {
    struct vector position;
    float value;
    int32_t frame;
};

struct writer {
    struct sink sink;
    struct spill spill;

    struct voxel_grid grid;
    int32_t frame;
    uint64_t grids;
    struct limits limits;
    bool needs_doubles;

    struct vertex vertices[BATCH];
    float values[BATCH];
    uint8_t colors[BATCH][4];
};

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    int64_t frame = (int64_t)writer->grids++;

    tags_integers(&sink->record.tags, "frame", &frame, 1);
    if (frame < INT32_MIN || frame > INT32_MAX)
        return fail("found frame %" PRId64 ", but ply holds numbers of 32 bits", frame);
    writer->frame = (int32_t)frame;
    if (grid_from_record(&sink->record, &writer->grid) < 0)
        return -1;
    return spill_open(&writer->spill);
}

static struct vector center_of(const struct voxel_grid *grid, uint64_t offset)
{
    uint64_t line = offset / grid->counts[2];
    const uint64_t index[] = {line / grid->counts[1], line % grid->counts[1],
                              offset % grid->counts[2]};
    struct vector center;

    for (unsigned axis = 0; axis < 3; axis++)
        center.at[axis] = grid_coordinate(grid, axis, (double)index[axis] + 0.5);
    return center;
}

static int add_run(struct writer *writer, struct run run, const unsigned char *data)
{
    enum dtype dtype = writer->sink.record.dtype;

    for (size_t done = 0, step; done < run.length; done += step) {
        size_t count = 0;

        step = size_min(run.length - done, BATCH);
        convert(ISA_PORTABLE, DTYPE_F32, writer->values, dtype, data + done * dtype_size(dtype),
                step);
        for (size_t i = 0; i < step; i++) {
            if (writer->values[i] == 0)
                continue;
            writer->vertices[count] = (struct vertex){
                center_of(&writer->grid, run.offset + done + i), writer->values[i], writer->frame};
            writer->values[count++] = writer->values[i];
        }
        limits_widen(ISA_PORTABLE, &writer->limits, DTYPE_F32, writer->values, count);

        size_t size = count * sizeof(struct vertex);
        if (output_write(&writer->spill.output, writer->vertices, size) < 0)
            return -1;
    }
    return 0;
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;
    size_t size = dtype_size(sink->record.dtype);
    uint64_t first = (sink->written - piece->size) / size;
    const unsigned char *data = piece->data;

    if (piece->kind != PIECE_RUNS)
        return add_run(writer, (struct run){first, piece->size / size}, data);
    for (size_t i = 0; i < piece->run_count; data += piece->runs[i++].length * size) {
        if (add_run(writer, (struct run){first + piece->runs[i].offset, piece->runs[i].length},
                    data) < 0)
            return -1;
    }
    return 0;
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    const struct voxel_grid *grid = &writer->grid;

    for (unsigned axis = 0; axis < 3; axis++) {
        double high = grid_coordinate(grid, axis, (double)sink->record.shape.dims[axis]);

        writer->needs_doubles |=
            fmax(fabs(grid->origin.at[axis]), fabs(high)) > FLOAT_RANGE * grid->voxel;
    }
    return 0;
}

static int write_header(const struct writer *writer, uint64_t count)
{
    const char *real = writer->needs_doubles ? "double" : "float";
    struct buffer text = {0};
    bool ok = buffer_print(&text,
                           "ply\nformat binary_little_endian 1.0\nelement vertex %" PRIu64 "\n"
                           "property %s x\nproperty %s y\nproperty %s z\n"
                           "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                           "property float value\n%send_header\n",
                           count, real, real, real,
                           writer->grids > 1 ? "property int frame\n" : "") == 0 &&
              output_write(writer->sink.output, text.data, text.size) == 0;

    buffer_free(&text);
    return ok ? 0 : -1;
}

static unsigned char *pack(unsigned char *at, const void *field, size_t size)
{
    return (unsigned char *)memcpy(at, field, size) + size;
}

static int write_batch(struct writer *writer, struct input *spilled, size_t count)
{
    if (input_read(spilled, writer->vertices, count * sizeof(struct vertex)) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        writer->values[i] = writer->vertices[i].value;
    colormap_paint(ISA_PORTABLE, COLORMAP_VIRIDIS, writer->limits, writer->colors[0], DTYPE_F32,
                   writer->values, count);
    for (size_t i = 0; i < count; i++) {
        const struct vertex *vertex = &writer->vertices[i];
        const double *wide = vertex->position.at;
        const float narrow[] = {(float)wide[0], (float)wide[1], (float)wide[2]};
        unsigned char packed[sizeof *vertex + 3];
        unsigned char *at = writer->needs_doubles ? pack(packed, wide, sizeof vertex->position)
                                                  : pack(packed, narrow, sizeof narrow);

        at = pack(pack(at, writer->colors[i], 3), &vertex->value, sizeof vertex->value);
        if (writer->grids > 1)
            at = pack(at, &vertex->frame, sizeof vertex->frame);
        if (output_write(writer->sink.output, packed, (size_t)(at - packed)) < 0)
            return -1;
    }
    return 0;
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (writer->grids == 0)
        return write_header(writer, 0);

    uint64_t count = writer->spill.output.size / sizeof(struct vertex);
    struct input *spilled = spill_read_all(&writer->spill);
    int status = spilled ? write_header(writer, count) : -1;
    for (uint64_t done = 0; status == 0 && done < count; done += BATCH)
        status = write_batch(writer, spilled, size_min(count - done, BATCH));
    input_close(spilled);
    return status;
}

static void release(struct sink *sink)
{
    spill_free(&((struct writer *)sink)->spill);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;

    (void)format;
    (void)options;
    writer->limits = (struct limits){INFINITY, -INFINITY};
    return 0;
}

static const struct writer_ops writer_ops = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release,
    .sink.takes_runs = true,
    .size = sizeof(struct writer),
    .open = open_writer,
};

const struct format format_ply = {.name = "ply", .writer = &writer_ops};
