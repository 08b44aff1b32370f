#include "format/hdf5/hdf5_list.h"

#include <stdio.h>
#include <string.h>

#include "base/size.h"

enum {
    HDF5_MAX_RANK = 32,

    /* What the functions that describe a dataset return, besides 0 and -1. The error says why. */
    UNSUPPORTED = 1,
};

#define unsupported(...) (error_set(ERROR_DATA, __VA_ARGS__), UNSUPPORTED)

struct walk {
    const struct hdf5_file *file;
    const char *group; /* "" for the root */
    bool failed;       /* the error has been set */
};

static enum dtype float_dtype(hid_t type, size_t size)
{
    static const struct {
        enum dtype dtype;
        size_t bias;
    } floats[] = {{DTYPE_F16, 15}, {DTYPE_BF16, 127}, {DTYPE_F32, 127}, {DTYPE_F64, 1023}};

    for (size_t i = 0; i < COUNT_OF(floats); i++) {
        if (dtype_size(floats[i].dtype) == size && floats[i].bias == libhdf5.Tget_ebias(type))
            return floats[i].dtype;
    }
    return DTYPE_NONE;
}

static enum dtype integer_dtype(size_t size, bool is_signed)
{
    for (enum dtype dtype = DTYPE_U8; dtype <= DTYPE_I64; dtype++) {
        if (dtype_size(dtype) == size && dtype_is_signed(dtype) == is_signed)
            return dtype;
    }
    return DTYPE_NONE;
}

/* h5py stores bool as an enumeration. Keras stores bfloat16 as opaque, with an attribute. */
static enum dtype find_dtype(hid_t object, hid_t type, int class)
{
    size_t size = libhdf5.Tget_size(type);

    if (class == H5T_OPAQUE)
        return size == 2 && libhdf5.Aexists(object, "dtype") > 0 ? DTYPE_BF16 : DTYPE_NONE;
    if (class == H5T_ENUM && size == 1 && libhdf5.Tget_nmembers(type) == 2 &&
        libhdf5.Tget_member_index(type, "FALSE") >= 0 &&
        libhdf5.Tget_member_index(type, "TRUE") >= 0)
        return DTYPE_BOOL;
    if (libhdf5.Tget_precision(type) != 8 * size)
        return DTYPE_NONE;
    if (class == H5T_FLOAT)
        return float_dtype(type, size);
    if (class == H5T_INTEGER || class == H5T_ENUM || class == H5T_BITFIELD)
        return integer_dtype(size, libhdf5.Tget_sign(type) == H5T_SGN_2);
    return DTYPE_NONE;
}

static int describe_type(hid_t object, hid_t type, struct hdf5_dataset *dataset)
{
    static const char *const classes[] = {
        "integer",  "float",     "time", "string",          "bitfield", "opaque",
        "compound", "reference", "enum", "variable-length", "array",    "complex",
    };
    int class = libhdf5.Tget_class(type);

    if (class < 0)
        return hdf5_fail();
    dataset->dtype = find_dtype(object, type, class);
    dataset->is_big_endian =
        dtype_size(dataset->dtype) > 1 && libhdf5.Tget_order(type) == H5T_ORDER_BE;
    if (dataset->dtype != DTYPE_NONE)
        return 0;
    return unsupported("found the type %s of %zu bytes, expected booleans, integers or real floats "
                       "of 16 to 64 bits",
                       class <= H5T_COMPLEX ? classes[class] : "unknown", libhdf5.Tget_size(type));
}

static int describe_space(hid_t object, hid_t space, struct hdf5_dataset *dataset)
{
    uint64_t dims[HDF5_MAX_RANK];
    int rank = libhdf5.Sget_simple_extent_dims(space, dims, NULL);

    (void)object;
    if (rank < 0)
        return hdf5_fail();
    if (libhdf5.Sget_simple_extent_type(space) == H5S_NULL)
        return unsupported("found a dataset without a shape, expected an array");
    for (int axis = 0; axis < rank; axis++) {
        if (shape_append(&dataset->shape, dims[axis]) < 0)
            return UNSUPPORTED;
    }
    return shape_check(&dataset->shape, dataset->dtype);
}

static int describe_filters(hid_t properties, struct hdf5_dataset *dataset)
{
    int count = libhdf5.Pget_nfilters(properties);

    dataset->filters = count == 0 ? FILTERS_NONE : FILTERS_OTHER;
    for (int i = 0, before = 0; i < count; i++) {
        char name[24] = "";
        unsigned flags;
        int id = libhdf5.Pget_filter2(properties, (unsigned)i, &flags, NULL, NULL, sizeof name,
                                      name, NULL);

        if (id < 0)
            return hdf5_fail();
        if (libhdf5.Zfilter_avail(id) <= 0)
            return unsupported(
                "found the filter %d, %s, which needs a plugin: set HDF5_PLUGIN_PATH to its folder",
                id, text_quote(name, strnlen(name, sizeof name)).text);
        if (id == H5Z_FILTER_DEFLATE && count == 1)
            dataset->filters = FILTERS_DEFLATE;
        if (id == H5Z_FILTER_DEFLATE && count == 2 && before == H5Z_FILTER_SHUFFLE)
            dataset->filters = FILTERS_SHUFFLE_DEFLATE;
        before = id;
    }
    return count < 0 ? hdf5_fail() : 0;
}

static int describe_layout(hid_t object, hid_t properties, struct hdf5_dataset *dataset)
{
    int layout = libhdf5.Pget_layout(properties);

    if (layout < 0)
        return hdf5_fail();
    if (layout == H5D_VIRTUAL || libhdf5.Pget_external_count(properties) != 0)
        return unsupported("found a dataset whose data is in other files, which are not read");
    dataset->is_chunked = layout == H5D_CHUNKED;
    if (dataset->is_chunked && libhdf5.Pget_chunk(properties, MAX_RANK, dataset->chunk) < 0)
        return hdf5_fail();
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        dataset->chunk[axis] = size_max(dataset->chunk[axis], 1);
    dataset->offset = layout == H5D_CONTIGUOUS ? libhdf5.Dget_offset(object) : UINT64_MAX;
    return describe_filters(properties, dataset);
}

/* The layout comes first, since the shape of a virtual dataset is found in other files. */
static int describe(hid_t object, struct hdf5_dataset *dataset)
{
    const struct {
        hid_t (*get)(hid_t object);
        int (*describe)(hid_t object, hid_t part, struct hdf5_dataset *dataset);
    } parts[] = {
        {libhdf5.Dget_create_plist, describe_layout},
        {libhdf5.Dget_type, describe_type},
        {libhdf5.Dget_space, describe_space},
    };

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        hid_t part = parts[i].get(object);
        int status = part < 0 ? hdf5_fail() : parts[i].describe(object, part, dataset);

        hdf5_close(part);
        if (status != 0)
            return status;
    }
    if (dataset->offset == UINT64_MAX || libhdf5.Dget_storage_size(object) == 0)
        return 0;
    if (libhdf5.Dget_storage_size(object) !=
        shape_product(&dataset->shape, 0) * dtype_size(dataset->dtype))
        return fail("found damaged HDF5 data: the shape does not match the size of the data");
    dataset->is_plain = !dataset->is_big_endian;
    return 0;
}

/* A negative `object` stands for a link to another file. */
static int send_dataset(hid_t object, const char *group, const char *name)
{
    struct hdf5_listed listed = {.kind = LISTED_DATASET};
    const char *slash = *group && group[strlen(group) - 1] != '/' ? "/" : "";
    int status;

    if (snprintf(listed.dataset.name, HDF5_NAME_SIZE, "%s%s%s", group, slash, name) >=
        HDF5_NAME_SIZE)
        status =
            unsupported("found a name of %d bytes or more, expected a shorter one", HDF5_NAME_SIZE);
    else if (object < 0)
        status = unsupported("found a link to another file, which is not followed");
    else
        status = describe(object, &listed.dataset);
    if (status < 0)
        return fail_within("tensor '%s'", listed.dataset.name);
    if (status == UNSUPPORTED) {
        listed.kind = LISTED_UNSUPPORTED;
        snprintf(listed.cause.text, sizeof listed.cause.text, "%.255s", error_last()->text);
    }
    return hdf5_parent_send(&listed, sizeof listed);
}

static int send_link(const struct walk *walk, hid_t group, const char *name, int link_type)
{
    if (link_type != H5L_TYPE_HARD)
        return link_type == H5L_TYPE_SOFT ? 0 : send_dataset(-1, walk->group, name);

    hid_t object = libhdf5.Oopen(group, name, walk->file->access);
    if (object < 0) {
        hdf5_fail();
        return fail_within("'%s'", name);
    }

    int status =
        libhdf5.Iget_type(object) == H5I_DATASET ? send_dataset(object, walk->group, name) : 0;
    hdf5_close(object);
    return status;
}

static int visit_link(hid_t group, const char *name, const int *link_type, void *context)
{
    struct walk *walk = context;

    hdf5_limit_time(0);
    walk->failed = send_link(walk, group, name, *link_type) < 0;
    return walk->failed ? -1 : 0;
}

static int send_group(const struct hdf5_file *file, hid_t group, const char *name)
{
    struct walk walk = {file, name};

    if (libhdf5.Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, visit_link, &walk) < 0)
        return walk.failed ? -1 : hdf5_fail();
    return 0;
}

static int send_mark(enum hdf5_listed_kind kind)
{
    struct hdf5_listed listed = {.kind = kind};

    return hdf5_parent_send(&listed, sizeof listed);
}

int hdf5_list(const struct hdf5_file *file, const void *context)
{
    const char *wanted = context;
    hid_t object = wanted ? libhdf5.Oopen(file->id, wanted, file->access) : -1;
    int kind = object < 0 ? 0 : libhdf5.Iget_type(object);
    int status;

    if (kind == H5I_DATASET)
        status = send_dataset(object, "", wanted);
    else if (kind == H5I_GROUP)
        status = send_mark(LISTED_GROUP) < 0 ? -1 : send_group(file, object, wanted);
    else
        status = send_group(file, file->id, "");
    return status < 0 ? -1 : send_mark(LISTED_END);
}
