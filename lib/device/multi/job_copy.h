/* A copy of a job with memory of its own. In a race each device works on one, so that the losers
 * can go on after the caller has its result and has reused its memory.
 *
 * A function that fails gives NULL and marks the replica, so a job is copied without checks. */
#ifndef DEVICE_MULTI_JOB_COPY_H
#define DEVICE_MULTI_JOB_COPY_H

#include "base/buffer.h"
#include "kernels/common/span.h"

/* All zero is empty. */
struct replica {
    void *job;
    struct buffer items;
    bool failed;
};

/* Zeroed. */
void *replica_memory(struct replica *replica, size_t size);

/* NULL for NULL. */
void *replica_input(struct replica *replica, const void *data, size_t size);

/* Rows of a plane, of which only `rows` may be read. Returns the copy's row 0. */
void *replica_rows(struct replica *replica, const void *plane, size_t row_size, struct span rows);

/* A copy to be read only. */
struct buffer replica_buffer(struct replica *replica, const struct buffer *buffer);

/* These stand for a result until replica_deliver. The first starts with what `data` holds. For the
 * second, `own` is an empty buffer in the replica's memory. */
void *replica_output(struct replica *replica, void *data, size_t size);
void replica_growing_output(struct replica *replica, struct buffer *own, struct buffer *result);

void replica_deliver(struct replica *replica);
void replica_free(struct replica *replica);

#endif
