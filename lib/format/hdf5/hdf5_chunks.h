/* Reads the usual kinds of chunk, in a child process, about three times as fast as libhdf5 does:
 * with libdeflate instead of zlib, and by copying whole runs of elements. */
#ifndef FORMAT_HDF5_CHUNKS_H
#define FORMAT_HDF5_CHUNKS_H

#include "format/hdf5/hdf5_list.h"

/* Some indices along each axis. */
struct hdf5_box {
    uint64_t start[MAX_RANK];
    uint64_t count[MAX_RANK];
};

/* SIZE_LIMIT if it would be more. */
uint64_t hdf5_chunk_size(const struct hdf5_dataset *dataset);

/* Reads `part` into its place in `memory`, which holds `slab`. Returns false, and reports nothing,
 * for whatever libhdf5 must deal with: other filters, huge or unwritten chunks, and damage. */
bool hdf5_chunks_read(hid_t object, const struct hdf5_dataset *dataset, const struct hdf5_box *part,
                      const struct hdf5_box *slab, unsigned char *memory);

#endif
