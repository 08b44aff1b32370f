/* Lists the datasets of an HDF5 file, in a child process. */
#ifndef FORMAT_HDF5_LIST_H
#define FORMAT_HDF5_LIST_H

#include "format/hdf5/hdf5_child.h"
#include "stream/shape.h"

enum {
    HDF5_NAME_SIZE = 1024
};

struct hdf5_dataset {
    char name[HDF5_NAME_SIZE]; /* its path, without the first slash */
    enum dtype dtype;
    bool is_big_endian;
    struct shape shape;
    uint64_t chunk[MAX_RANK]; /* its lengths: all 1 if it has no chunks */
    bool is_chunked;
    enum hdf5_filters {
        FILTERS_NONE,
        FILTERS_DEFLATE,
        FILTERS_SHUFFLE_DEFLATE,
        FILTERS_OTHER,
    } filters;
    bool is_plain; /* its elements lie in the file as they do in memory, from `offset` on */
    uint64_t offset;
};

struct hdf5_listed {
    enum hdf5_listed_kind {
        LISTED_END,
        LISTED_GROUP, /* the wanted name is a group, whose datasets follow */
        LISTED_DATASET,
        LISTED_UNSUPPORTED, /* only the dataset's name is set, and `cause` */
    } kind;
    struct hdf5_dataset dataset;
    struct phrase cause;
};

/* Sends a struct hdf5_listed for each, in the order of their names, and then the end. The context
 * is the wanted name, or NULL. If the file has no such object, all are listed. */
hdf5_job hdf5_list;

#endif
