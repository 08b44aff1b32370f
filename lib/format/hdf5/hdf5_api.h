/* libhdf5, loaded on first use. This part of its ABI is the same from 1.10.3 to 2.0, whereas its
 * soname changes with each of them, so these declarations stand in for its headers. */
#ifndef FORMAT_HDF5_API_H
#define FORMAT_HDF5_API_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef int64_t hid_t;

enum {
    H5P_DEFAULT = 0,
    H5E_DEFAULT = 0,
    H5E_WALK_UPWARD = 0,
    H5F_ACC_RDONLY = 0,
    H5_INDEX_NAME = 0,
    H5_ITER_INC = 0,
    H5L_TYPE_HARD = 0,
    H5L_TYPE_SOFT = 1,
    H5I_GROUP = 2,
    H5I_DATASET = 5,
    H5S_ALL = 0,
    H5S_SELECT_SET = 0,
    H5S_NULL = 2,
    H5D_CONTIGUOUS = 1,
    H5D_CHUNKED = 2,
    H5D_VIRTUAL = 3,
    H5T_ORDER_BE = 1,
    H5T_SGN_2 = 1,
    H5Z_FILTER_DEFLATE = 1,
    H5Z_FILTER_SHUFFLE = 2,
    H5Z_FLAG_REVERSE = 0x100,
};

enum {
    H5T_INTEGER,
    H5T_FLOAT,
    H5T_TIME,
    H5T_STRING,
    H5T_BITFIELD,
    H5T_OPAQUE,
    H5T_COMPOUND,
    H5T_REFERENCE,
    H5T_ENUM,
    H5T_VLEN,
    H5T_ARRAY,
    H5T_COMPLEX,
};

struct h5_error {
    hid_t class_id;
    hid_t major;
    hid_t minor;
    unsigned line;
    const char *function;
    const char *file;
    const char *description;
};

struct h5_filter_class {
    int version;
    int id;
    unsigned encodes;
    unsigned decodes;
    const char *name;
    void *can_apply;
    void *set_local;
    size_t (*filter)(unsigned flags, size_t parameter_count, const unsigned *parameters,
                     size_t size, size_t *capacity, void **data);
};

/* The rest of a link's description depends on the version. */
typedef int h5_link_visitor(hid_t group, const char *name, const int *link_type, void *context);
typedef int h5_error_visitor(unsigned depth, const struct h5_error *error, void *context);
typedef int h5_external_link_handler(const char *parent_file, const char *parent_group,
                                     const char *file, const char *object, const unsigned *flags,
                                     hid_t file_access, void *context);

/* Each is the function or variable of that name after "H5". */
struct hdf5_api {
    int (*open)(void);
    void *(*allocate_memory)(size_t size, bool clear);
    int (*free_memory)(void *memory);
    int (*Eset_auto2)(hid_t stack, void *handler, void *context);
    int (*Ewalk2)(hid_t stack, int direction, h5_error_visitor *visitor, void *context);
    int (*Zregister)(const struct h5_filter_class *filter);
    int (*Zfilter_avail)(int id);

    const hid_t *P_CLS_FILE_ACCESS_ID_g;
    const hid_t *P_CLS_DATASET_ACCESS_ID_g;
    hid_t (*Pcreate)(hid_t class_id);
    int (*Pset_fapl_stdio)(hid_t list);
    int (*Pset_elink_cb)(hid_t list, h5_external_link_handler *handler, void *context);
    int (*Pset_chunk_cache)(hid_t list, size_t slots, size_t size, double preemption);
    int (*Pget_layout)(hid_t list);
    int (*Pget_chunk)(hid_t list, int rank, uint64_t *dims);
    int (*Pget_external_count)(hid_t list);
    int (*Pget_nfilters)(hid_t list);
    int (*Pget_filter2)(hid_t list, unsigned index, unsigned *flags, size_t *parameter_count,
                        unsigned *parameters, size_t name_size, char *name, unsigned *abilities);

    hid_t (*Fopen)(const char *path, unsigned flags, hid_t access);
    hid_t (*Oopen)(hid_t place, const char *name, hid_t access);
    int (*Lvisit)(hid_t group, int index, int order, h5_link_visitor *visitor, void *context);
    int (*Iget_type)(hid_t id);
    int (*Idec_ref)(hid_t id);
    int (*Aexists)(hid_t object, const char *name);

    hid_t (*Dopen2)(hid_t place, const char *name, hid_t access);
    hid_t (*Dget_space)(hid_t dataset);
    hid_t (*Dget_type)(hid_t dataset);
    hid_t (*Dget_create_plist)(hid_t dataset);
    uint64_t (*Dget_offset)(hid_t dataset);
    uint64_t (*Dget_storage_size)(hid_t dataset);
    int (*Dget_chunk_storage_size)(hid_t dataset, const uint64_t *start, uint64_t *size);
    int (*Dread_chunk)(hid_t dataset, hid_t transfer, const uint64_t *start,
                       uint32_t *skipped_filters, void *data);
    int (*Dread)(hid_t dataset, hid_t type, hid_t memory_space, hid_t file_space, hid_t transfer,
                 void *data);

    hid_t (*Screate_simple)(int rank, const uint64_t *dims, const uint64_t *max_dims);
    int (*Sget_simple_extent_type)(hid_t space);
    int (*Sget_simple_extent_dims)(hid_t space, uint64_t *dims, uint64_t *max_dims);
    int (*Sselect_hyperslab)(hid_t space, int operation, const uint64_t *start,
                             const uint64_t *stride, const uint64_t *count, const uint64_t *block);

    int (*Tget_class)(hid_t type);
    size_t (*Tget_size)(hid_t type);
    size_t (*Tget_precision)(hid_t type);
    size_t (*Tget_ebias)(hid_t type);
    int (*Tget_order)(hid_t type);
    int (*Tget_sign)(hid_t type);
    int (*Tget_nmembers)(hid_t type);
    int (*Tget_member_index)(hid_t type, const char *name);
};

extern struct hdf5_api libhdf5;

/* Any thread may call it. It calls none of the functions: see hdf5_child.h. */
MUST_CHECK int hdf5_load(void);

/* Sets the error from the last call that has failed, and returns -1. */
int hdf5_fail(void);

/* Closes an identifier of any kind, unless it is negative. This clears the library's error. */
void hdf5_close(hid_t id);

#endif
