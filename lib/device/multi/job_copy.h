/* A copy of a job with memory of its own. In a race each device works on one, so that the slower
 * ones can finish after the caller has its result and has reused its memory.
 *
 * A function that fails returns NULL and sets `failed`, so a job is copied without checks. */
#ifndef DEVICE_MULTI_JOB_COPY_H
#define DEVICE_MULTI_JOB_COPY_H

#include "base/buffer.h"
#include "kernels/common/span.h"
#include "stream/runs.h"

/* All zero is empty. */
struct job_copy {
    void *job;
    struct buffer items;
    bool failed;
};

/* Zeroed. */
void *job_copy_alloc(struct job_copy *copy, size_t size);

/* NULL for NULL. */
void *job_copy_input(struct job_copy *copy, const void *data, size_t size);

/* Rows of a plane, of which only `rows` may be read. Returns the copy's row 0. */
void *job_copy_rows(struct job_copy *copy, const void *plane, size_t row_size, struct span rows);

/* A copy to be read only. */
struct buffer job_copy_buffer(struct job_copy *copy, const struct buffer *buffer);

/* These stand for a result until job_copy_deliver. The first starts with what `data` holds. For the
 * second, `own` is an empty buffer in the copy's memory. */
void *job_copy_output(struct job_copy *copy, void *data, size_t size);
void job_copy_growing_output(struct job_copy *copy, struct buffer *own, struct buffer *result);

/* Empty runs that stand for `result` in the same way. */
struct runs *job_copy_runs(struct job_copy *copy, struct runs *result);

void job_copy_deliver(struct job_copy *copy);
void job_copy_free(struct job_copy *copy);

#endif
