#include "format/hdf5/hdf5_slabs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "format/hdf5/hdf5_chunks.h"
#include "kernels/array/convert.h"

/* A slab has whole chunks unless it would pass the limit. */
#define USUAL_SLAB_SIZE (4 * MIB)
#define SLAB_LIMIT (64 * MIB)

enum {
    USUAL_SLAB_CHUNKS = 2048, /* libhdf5 takes several KiB for each chunk of a read */
    MOST_CHILDREN = 8,
    CACHE_SLOTS = 521, /* libhdf5's default */
};

/* Asks a child for its part of a slab. */
struct request {
    struct hdf5_dataset dataset;
    struct hdf5_box slab;
    struct hdf5_box part;
};

struct hdf5_slabs {
    struct virtual_file elements;
    const struct input *file;
    unsigned char *memory; /* SLAB_LIMIT bytes, shared */
    struct hdf5_child children[MOST_CHILDREN];
    unsigned most_children;
    unsigned child_count;

    /* A slab is some rows along `axis`, at one index of each axis before that. */
    struct request request;
    unsigned axis;
    uint64_t row_size;
    uint64_t fewest_rows;
    uint64_t usual_rows;
    uint64_t slab_start; /* in bytes, of the one that is in memory */
    uint64_t slab_end;
};

static uint64_t dataset_size(const struct hdf5_dataset *dataset)
{
    return shape_product(&dataset->shape, 0) * dtype_size(dataset->dtype);
}

/* The type is the file's, so libhdf5 converts nothing. */
static int read_part(hid_t object, const struct request *request, void *memory)
{
    const struct hdf5_box *part = &request->part;
    unsigned rank = request->dataset.shape.rank;
    uint64_t in_slab[MAX_RANK];

    if (hdf5_chunks_read(object, &request->dataset, part, &request->slab, memory))
        return 0;
    for (unsigned axis = 0; axis < rank; axis++)
        in_slab[axis] = part->start[axis] - request->slab.start[axis];

    hid_t type = libhdf5.Dget_type(object);
    hid_t from = libhdf5.Dget_space(object);
    hid_t to = libhdf5.Screate_simple((int)rank, request->slab.count, NULL);
    bool is_selected =
        rank == 0 ||
        (libhdf5.Sselect_hyperslab(from, H5S_SELECT_SET, part->start, NULL, part->count, NULL) >=
             0 &&
         libhdf5.Sselect_hyperslab(to, H5S_SELECT_SET, in_slab, NULL, part->count, NULL) >= 0);
    int status = is_selected && libhdf5.Dread(object, type, to, from, H5P_DEFAULT, memory) >= 0
                     ? 0
                     : hdf5_fail();

    hdf5_close(to);
    hdf5_close(from);
    hdf5_close(type);
    return status;
}

/* The cache holds one chunk, for those that are larger than a slab. */
static hid_t open_dataset(const struct hdf5_file *file, const struct hdf5_dataset *dataset)
{
    if (libhdf5.Pset_chunk_cache(file->access, CACHE_SLOTS, hdf5_chunk_size(dataset), 1) < 0)
        return -1;
    return libhdf5.Dopen2(file->id, dataset->name, file->access);
}

/* The children's job. The context is the slabs. */
static int serve(const struct hdf5_file *file, const void *context)
{
    const struct hdf5_slabs *slabs = context;
    struct request request;
    char name[HDF5_NAME_SIZE] = "";
    hid_t object = -1;

    while (hdf5_parent_receive(&request, sizeof request) == 0) {
        hdf5_limit_time(dataset_size(&request.dataset));
        if (strcmp(name, request.dataset.name) != 0) {
            memcpy(name, request.dataset.name, sizeof name);
            hdf5_close(object);
            object = open_dataset(file, &request.dataset);
        }
        if (object < 0)
            return hdf5_fail();
        if (read_part(object, &request, slabs->memory) < 0 || hdf5_parent_send("", 1) < 0)
            return -1;
    }
    return 0;
}

static uint64_t chunks_along(const struct request *request, unsigned axis)
{
    return size_div_up(request->slab.count[axis], request->dataset.chunk[axis]);
}

/* The slab is divided along the axis on which it has the most chunks. */
static int read_slab(struct hdf5_slabs *slabs)
{
    struct request *request = &slabs->request;
    const struct hdf5_box *slab = &request->slab;
    unsigned axis = 0;

    for (unsigned other = 1; other < request->dataset.shape.rank; other++)
        axis = chunks_along(request, other) > chunks_along(request, axis) ? other : axis;

    uint64_t share =
        size_div_up(chunks_along(request, axis), slabs->child_count) * request->dataset.chunk[axis];
    unsigned parts = (unsigned)size_div_up(slab->count[axis], share);
    for (unsigned i = 0; i < parts; i++) {
        request->part = *slab;
        request->part.start[axis] += i * share;
        request->part.count[axis] = size_min(share, slab->count[axis] - i * share);
        if (hdf5_child_send(&slabs->children[i], request, sizeof *request) < 0)
            return -1;
    }
    for (unsigned i = 0; i < parts; i++) {
        char done;

        if (hdf5_child_receive(&slabs->children[i], &done, 1) < 0)
            return -1;
    }
    return input_check_unchanged(slabs->file);
}

/* After a skip the slab is as small as it can be, since another skip may follow. A scalar is taken
 * for one row. */
static void place_slab(struct hdf5_slabs *slabs, uint64_t offset)
{
    const struct shape *shape = &slabs->request.dataset.shape;
    struct hdf5_box *slab = &slabs->request.slab;
    uint64_t length = shape->rank > 0 ? shape->dims[slabs->axis] : 1;
    uint64_t row = offset / slabs->row_size;
    uint64_t first = size_round_down(row % length, slabs->fewest_rows);
    uint64_t count = size_min(length - first,
                              offset == slabs->slab_end ? slabs->usual_rows : slabs->fewest_rows);

    slabs->slab_start = (row - row % length + first) * slabs->row_size;
    slabs->slab_end = slabs->slab_start + count * slabs->row_size;
    *slab = (struct hdf5_box){0};
    memcpy(slab->count, shape->dims, sizeof slab->count);
    slab->start[slabs->axis] = first;
    slab->count[slabs->axis] = count;
    row /= length;
    for (unsigned axis = slabs->axis; axis-- > 0; row /= shape->dims[axis]) {
        slab->start[axis] = row % shape->dims[axis];
        slab->count[axis] = 1;
    }
}

static int load_slab(struct hdf5_slabs *slabs, uint64_t offset)
{
    const struct hdf5_dataset *dataset = &slabs->request.dataset;
    size_t element_size = dtype_size(dataset->dtype);

    place_slab(slabs, offset);
    if (read_slab(slabs) < 0)
        return fail_within("tensor '%s'", dataset->name);
    if (dataset->is_big_endian)
        swap_bytes(slabs->memory, (slabs->slab_end - slabs->slab_start) / element_size,
                   element_size);
    return 0;
}

static int read_elements(struct virtual_file *file, void *data, size_t size, uint64_t offset)
{
    struct hdf5_slabs *slabs = (struct hdf5_slabs *)file;

    for (size_t done = 0, step; done < size; done += step, offset += step) {
        if (offset >= slabs->slab_end && load_slab(slabs, offset) < 0)
            return -1;
        step = size_min(size - done, slabs->slab_end - offset);
        memcpy((unsigned char *)data + done, slabs->memory + (offset - slabs->slab_start), step);
    }
    return 0;
}

/* The slabs outlive the input of each dataset. */
static void keep(struct virtual_file *file)
{
    (void)file;
}

struct hdf5_slabs *hdf5_slabs_new(const struct input *file, unsigned threads)
{
    struct hdf5_slabs *slabs = allocate(1, sizeof *slabs);

    if (!slabs)
        return NULL;
    slabs->elements = (struct virtual_file){read_elements, keep, .is_sequential = true};
    slabs->file = file;
    slabs->most_children = (unsigned)size_clamp(threads, 1, MOST_CHILDREN);
    slabs->memory = mmap(NULL, SLAB_LIMIT, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (slabs->memory != MAP_FAILED)
        return slabs;
    free(slabs);
    error_set_memory();
    return NULL;
}

void hdf5_slabs_free(struct hdf5_slabs *slabs)
{
    if (!slabs)
        return;
    for (unsigned i = 0; i < slabs->child_count; i++)
        hdf5_child_stop(&slabs->children[i]);
    munmap(slabs->memory, SLAB_LIMIT);
    free(slabs);
}

static void plan_slabs(struct hdf5_slabs *slabs)
{
    const struct hdf5_dataset *dataset = &slabs->request.dataset;
    uint64_t size = USUAL_SLAB_SIZE;

    if (dataset->is_chunked && hdf5_chunk_size(dataset) < size)
        size = size_min(size, USUAL_SLAB_CHUNKS * hdf5_chunk_size(dataset));
    for (slabs->axis = 0;; slabs->axis++) {
        slabs->row_size =
            shape_product(&dataset->shape, slabs->axis + 1) * dtype_size(dataset->dtype);
        if (slabs->row_size <= SLAB_LIMIT)
            break;
    }

    /* Each child should have a chunk, even if these are large. */
    if (hdf5_chunk_size(dataset) < SLAB_LIMIT)
        size = size_max(size, slabs->child_count * hdf5_chunk_size(dataset));

    uint64_t most_rows = SLAB_LIMIT / slabs->row_size;
    uint64_t rows = size_clamp(size / slabs->row_size, 1, most_rows);
    slabs->fewest_rows = size_clamp(dataset->chunk[slabs->axis], 1, most_rows);
    slabs->usual_rows = size_max(size_round_down(rows, slabs->fewest_rows), slabs->fewest_rows);
    slabs->slab_start = slabs->slab_end = 0;
}

struct input *hdf5_slabs_open(struct hdf5_slabs *slabs, const struct hdf5_dataset *dataset)
{
    uint64_t size = dataset_size(dataset);
    uint64_t children = size_min(size_div_up(size, USUAL_SLAB_SIZE), slabs->most_children);

    for (; slabs->child_count < children; slabs->child_count++) {
        if (hdf5_child_start(&slabs->children[slabs->child_count], slabs->file->fd, serve, slabs) <
            0)
            return NULL;
    }
    slabs->request.dataset = *dataset;
    if (size > 0)
        plan_slabs(slabs);
    return input_virtual(&slabs->elements, size, slabs->file->name);
}
