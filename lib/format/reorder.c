/* The tensor is permuted one box at a time. If a box that is contiguous in the result also has long
 * contiguous segments in the source, boxes are returned in order. Otherwise a box is chosen that
 * has long segments in both layouts, and is written to its offsets in a spill file, which is
 * returned at the end. */
#include "format/reorder.h"

#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "kernels/array/permute.h"

#define TILE_SIZE (16 * MIB)

/* Shorter reads cost more in system calls than a pass through a spill does. */
#define SHORTEST_READ (2 * KIB)

/* Two segments of this many elements span at most TILE_SIZE. */
enum {
    SEGMENT_LENGTH = 1024
};

/* A box within a C-order array. */
struct box {
    const struct shape *shape;
    uint64_t corner[MAX_RANK];
    uint64_t lengths[MAX_RANK];
};

/* The first of the axes over which a box is contiguous. */
static unsigned segment_axis(const struct box *box)
{
    unsigned axis = box->shape->rank - 1;

    while (axis > 0 && box->lengths[axis] == box->shape->dims[axis])
        axis--;
    return axis;
}

static uint64_t segment_length(const struct box *box)
{
    unsigned axis = segment_axis(box);

    return box->lengths[axis] * shape_product(box->shape, axis + 1);
}

/* Where segment number `index` of a box begins, in elements. */
static uint64_t segment_offset(const struct box *box, uint64_t index)
{
    unsigned inner = segment_axis(box);
    uint64_t offset = box->corner[inner] * shape_product(box->shape, inner + 1);

    for (unsigned axis = inner; axis-- > 0; index /= box->lengths[axis])
        offset +=
            (box->corner[axis] + index % box->lengths[axis]) * shape_product(box->shape, axis + 1);
    return offset;
}

static uint64_t volume(const struct box *box)
{
    uint64_t count = 1;

    for (unsigned axis = 0; axis < box->shape->rank; axis++)
        count *= box->lengths[axis];
    return count;
}

/* Lengthens a box from its last axis on, until its segments have up to `target` elements. */
static void lengthen(struct box *box, uint64_t target)
{
    for (unsigned axis = box->shape->rank; axis-- > 0; target /= box->shape->dims[axis])
        box->lengths[axis] =
            size_clamp(target, size_max(box->lengths[axis], 1), box->shape->dims[axis]);
}

static struct box source_box(const struct reorder *reorder, const struct box *result)
{
    struct box box = {.shape = &reorder->from};

    for (unsigned axis = 0; axis < reorder->to.rank; axis++) {
        box.corner[reorder->axes[axis]] = result->corner[axis];
        box.lengths[reorder->axes[axis]] = result->lengths[axis];
    }
    return box;
}

static void choose_tile(struct reorder *reorder)
{
    uint64_t budget = TILE_SIZE / reorder->element_size;
    struct box to = {.shape = &reorder->to};

    lengthen(&to, budget);
    struct box from = source_box(reorder, &to);
    reorder->in_order = volume(&to) == shape_product(&reorder->to, 0) ||
                        segment_length(&from) * reorder->element_size >= SHORTEST_READ;
    if (!reorder->in_order) {
        from = (struct box){.shape = &reorder->from};
        lengthen(&from, SEGMENT_LENGTH);
        for (unsigned axis = 0; axis < reorder->to.rank; axis++)
            to.lengths[axis] = from.lengths[reorder->axes[axis]];
        lengthen(&to, budget / volume(&from));
    }
    memcpy(reorder->tile, to.lengths, sizeof reorder->tile);
}

void reorder_start(struct reorder *reorder, enum dtype dtype, const struct shape *shape,
                   const unsigned *axes)
{
    reorder->element_size = dtype_size(dtype);
    reorder->from = *shape;
    reorder->to = shape_permuted(shape, axes);
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        reorder->axes[axis] = axes[axis];
        reorder->corner[axis] = 0;
    }
    reorder->done = shape_product(shape, 0) == 0;
    if (!reorder->done)
        choose_tile(reorder);
}

static void step_corner(struct reorder *reorder)
{
    for (unsigned axis = reorder->to.rank; axis-- > 0;) {
        reorder->corner[axis] += reorder->tile[axis];
        if (reorder->corner[axis] < reorder->to.dims[axis])
            return;
        reorder->corner[axis] = 0;
    }
    reorder->done = true;
}

/* Leaves the next tile in `permuted`, and says where in the result it belongs. */
static int permute_tile(struct reorder *reorder, struct box *to)
{
    size_t element_size = reorder->element_size;

    *to = (struct box){.shape = &reorder->to};
    for (unsigned axis = 0; axis < reorder->to.rank; axis++) {
        to->corner[axis] = reorder->corner[axis];
        to->lengths[axis] = size_min(reorder->tile[axis], to->shape->dims[axis] - to->corner[axis]);
    }
    step_corner(reorder);

    struct box from = source_box(reorder, to);
    size_t segment = segment_length(&from) * element_size;
    if (buffer_prepare(&reorder->gathered, volume(to), element_size) < 0 ||
        buffer_prepare(&reorder->permuted, volume(to), element_size) < 0)
        return -1;
    for (size_t i = 0; i * segment < reorder->gathered.size; i++) {
        if (stored_payload_read(&reorder->stored, segment_offset(&from, i) * element_size, segment,
                                reorder->gathered.data + i * segment) < 0)
            return -1;
    }
    permute(reorder->permuted.data, reorder->gathered.data, element_size, reorder->from.rank,
            from.lengths, reorder->axes);
    return 0;
}

static int scatter_tiles(struct reorder *reorder, int fd)
{
    for (struct box to; !reorder->done;) {
        if (permute_tile(reorder, &to) < 0)
            return -1;

        size_t segment = segment_length(&to) * reorder->element_size;
        for (size_t i = 0; i * segment < reorder->permuted.size; i++) {
            if (io_write_at(fd, reorder->permuted.data + i * segment, segment,
                            segment_offset(&to, i) * reorder->element_size) < 0)
                return fail_at("%s", io_spill_directory());
        }
    }
    return 0;
}

static int piece_through_spill(struct reorder *reorder, struct piece *piece)
{
    int fd = io_spill_file();

    if (fd < 0)
        return -1;
    input_close(reorder->result);
    reorder->result = NULL;
    if (scatter_tiles(reorder, fd) == 0)
        reorder->result = input_range(fd, 0, reorder->stored.size, io_spill_directory());
    close(fd);
    *piece = piece_of_input(reorder->result, reorder->stored.size);
    return reorder->result ? 0 : -1;
}

int reorder_piece(struct reorder *reorder, struct piece *piece)
{
    struct box to;

    *piece = (struct piece){0};
    if (reorder->done)
        return 0;
    if (!reorder->in_order)
        return piece_through_spill(reorder, piece);
    if (permute_tile(reorder, &to) < 0)
        return -1;
    *piece = piece_of_memory(reorder->permuted.data, reorder->permuted.size);
    return 0;
}

void reorder_free(struct reorder *reorder)
{
    stored_payload_free(&reorder->stored);
    buffer_free(&reorder->gathered);
    buffer_free(&reorder->permuted);
    input_close(reorder->result);
    reorder->result = NULL;
}
