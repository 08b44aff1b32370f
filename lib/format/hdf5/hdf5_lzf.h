/* The filter of h5py's compression="lzf", for reading. h5py has it built in, and libhdf5 has not.
 */
#ifndef FORMAT_HDF5_LZF_H
#define FORMAT_HDF5_LZF_H

#include "format/hdf5/hdf5_api.h"

extern const struct h5_filter_class hdf5_lzf;

#endif
