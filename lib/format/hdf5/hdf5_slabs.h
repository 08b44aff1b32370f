/* The elements of HDF5 datasets that are chunked or otherwise not plain. They are read a slab of
 * rows at a time, into memory that is shared with child processes, each of which decompresses some
 * of the slab's chunks. */
#ifndef FORMAT_HDF5_SLABS_H
#define FORMAT_HDF5_SLABS_H

#include "format/hdf5/hdf5_list.h"
#include "stream/input.h"

struct hdf5_slabs;

/* Borrows a file that is HDF5 from its first byte. */
MUST_CHECK struct hdf5_slabs *hdf5_slabs_new(const struct input *file, unsigned threads);
void hdf5_slabs_free(struct hdf5_slabs *slabs);

/* A dataset's elements, little-endian. Close the input before the next call. */
MUST_CHECK struct input *hdf5_slabs_open(struct hdf5_slabs *slabs,
                                         const struct hdf5_dataset *dataset);

#endif
