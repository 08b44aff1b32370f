/* A child process that has an HDF5 file open. libhdf5 runs only in these: it crashes or loops on
 * some damaged files, and within one process it does only one thing at a time. */
#ifndef FORMAT_HDF5_CHILD_H
#define FORMAT_HDF5_CHILD_H

#include <sys/types.h>

#include "format/hdf5/hdf5_api.h"

/* All zero is none. */
struct hdf5_child {
    pid_t pid;
    int socket;
};

/* What the child's job is given. */
struct hdf5_file {
    hid_t id;
    hid_t access; /* for objects: it follows no link to another file */
};

/* Runs in the child, on a copy of the parent's memory. If it fails, the parent's next
 * hdf5_child_receive fails with its error. */
typedef int hdf5_job(const struct hdf5_file *file, const void *context);

/* `fd` is a regular file, which is HDF5 from its first byte. */
MUST_CHECK int hdf5_child_start(struct hdf5_child *child, int fd, hdf5_job *job,
                                const void *context);
void hdf5_child_stop(struct hdf5_child *child);

/* Messages are whole, and the receiver knows their size. Sending to a child that has failed is no
 * error: the next receive reports it. */
MUST_CHECK int hdf5_child_send(const struct hdf5_child *child, const void *message, size_t size);
MUST_CHECK int hdf5_child_receive(struct hdf5_child *child, void *message, size_t size);

/* The same for the job. */
MUST_CHECK int hdf5_parent_send(const void *message, size_t size);
MUST_CHECK int hdf5_parent_receive(void *message, size_t size);

/* For the job: ends the child if it takes far more processor time, from now on, than `size` bytes
 * of data could need. */
void hdf5_limit_time(uint64_t size);

#endif
