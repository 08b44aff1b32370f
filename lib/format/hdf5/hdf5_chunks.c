#include "format/hdf5/hdf5_chunks.h"

#include <libdeflate.h>
#include <string.h>

#include "base/buffer.h"
#include "base/size.h"

/* Each child holds two chunks. */
#define LARGEST_CHUNK (16 * MIB)

/* A child has one thread, and keeps these until it ends. */
static struct libdeflate_decompressor *decompressor;
static struct buffer stored;
static struct buffer inflated;

uint64_t hdf5_chunk_size(const struct hdf5_dataset *dataset)
{
    uint64_t size = dtype_size(dataset->dtype);

    for (unsigned axis = 0; axis < dataset->shape.rank; axis++) {
        if (!size_mul(size, dataset->chunk[axis], &size))
            return SIZE_LIMIT;
    }
    return size;
}

/* The shuffle filter stores the first bytes of all elements, then the second bytes, and so on. */
static inline void unshuffle(unsigned char *restrict out, const unsigned char *restrict in,
                             size_t count, size_t element_size)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t byte = 0; byte < element_size; byte++)
            out[i * element_size + byte] = in[byte * count + i];
    }
}

/* Returns the chunk's elements, or NULL. */
static const unsigned char *read_chunk(hid_t object, const struct hdf5_dataset *dataset,
                                       const uint64_t *start)
{
    size_t size = hdf5_chunk_size(dataset);
    size_t element_size = dtype_size(dataset->dtype);
    uint64_t stored_size = 0;
    uint32_t skipped_filters;

    if (libhdf5.Dget_chunk_storage_size(object, start, &stored_size) < 0 || stored_size == 0 ||
        stored_size > 2 * LARGEST_CHUNK ||
        buffer_reserve(&stored, size_max(stored_size, size)) < 0 ||
        libhdf5.Dread_chunk(object, H5P_DEFAULT, start, &skipped_filters, stored.data) < 0 ||
        skipped_filters != 0)
        return NULL;
    if (dataset->filters == FILTERS_NONE)
        return stored_size == size ? stored.data : NULL;
    if (!decompressor)
        decompressor = libdeflate_alloc_decompressor();
    if (!decompressor || buffer_reserve(&inflated, size) < 0 ||
        libdeflate_zlib_decompress(decompressor, stored.data, stored_size, inflated.data, size,
                                   NULL) != LIBDEFLATE_SUCCESS)
        return NULL;
    if (dataset->filters == FILTERS_DEFLATE)
        return inflated.data;
    if (element_size == sizeof(float))
        unshuffle(stored.data, inflated.data, size / sizeof(float), sizeof(float));
    else
        unshuffle(stored.data, inflated.data, size / element_size, element_size);
    return stored.data;
}

/* A box as it lies in memory. */
struct view {
    size_t offset;
    size_t strides[MAX_RANK];
};

static struct view view_of(const struct hdf5_dataset *dataset, const struct hdf5_box *whole,
                           const uint64_t *start)
{
    struct view view = {0};
    size_t stride = dtype_size(dataset->dtype);

    for (unsigned axis = dataset->shape.rank; axis-- > 0; stride *= whole->count[axis]) {
        view.strides[axis] = stride;
        view.offset += (start[axis] - whole->start[axis]) * stride;
    }
    return view;
}

/* The arrays start at the first of `rank` axes. */
static void copy_box(unsigned char *to, const size_t *to_strides, const unsigned char *from,
                     const size_t *from_strides, const uint64_t *count, unsigned rank)
{
    if (rank == 1) {
        memcpy(to, from, *count * *to_strides);
        return;
    }
    for (uint64_t i = 0; i < *count; i++, to += *to_strides, from += *from_strides) {
        if (rank == 2)
            memcpy(to, from, count[1] * to_strides[1]);
        else
            copy_box(to, to_strides + 1, from, from_strides + 1, count + 1, rank - 1);
    }
}

static struct hdf5_box overlap_of(const struct hdf5_box *a, const struct hdf5_box *b, unsigned rank)
{
    struct hdf5_box both = {0};

    for (unsigned axis = 0; axis < rank; axis++) {
        both.start[axis] = size_max(a->start[axis], b->start[axis]);
        both.count[axis] =
            size_min(a->start[axis] + a->count[axis], b->start[axis] + b->count[axis]) -
            both.start[axis];
    }
    return both;
}

/* Moves to the next chunk that overlaps `part`, in C order. Returns false after the last. */
static bool next_chunk(struct hdf5_box *chunk, const struct hdf5_box *part, unsigned rank)
{
    for (unsigned axis = rank; axis-- > 0;) {
        chunk->start[axis] += chunk->count[axis];
        if (chunk->start[axis] < part->start[axis] + part->count[axis])
            return true;
        chunk->start[axis] = size_round_down(part->start[axis], chunk->count[axis]);
    }
    return false;
}

bool hdf5_chunks_read(hid_t object, const struct hdf5_dataset *dataset, const struct hdf5_box *part,
                      const struct hdf5_box *slab, unsigned char *memory)
{
    unsigned rank = dataset->shape.rank;
    struct hdf5_box chunk = {0};

    if (!dataset->is_chunked || rank == 0 || dataset->filters == FILTERS_OTHER ||
        hdf5_chunk_size(dataset) > LARGEST_CHUNK)
        return false;
    for (unsigned axis = 0; axis < rank; axis++) {
        chunk.start[axis] = size_round_down(part->start[axis], dataset->chunk[axis]);
        chunk.count[axis] = dataset->chunk[axis];
    }
    do {
        const unsigned char *elements = read_chunk(object, dataset, chunk.start);
        struct hdf5_box both = overlap_of(&chunk, part, rank);
        struct view to = view_of(dataset, slab, both.start);
        struct view from = view_of(dataset, &chunk, both.start);

        if (!elements)
            return false;
        copy_box(memory + to.offset, to.strides, elements + from.offset, from.strides, both.count,
                 rank);
    } while (next_chunk(&chunk, part, rank));
    return true;
}
