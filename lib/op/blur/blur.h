/* Smooths grids and images with a Gaussian: see vblur(1). */
#ifndef OP_BLUR_H
#define OP_BLUR_H

#include "device/engine.h"
#include "stream/sink.h"

struct blur;

/* Borrows the engine. A sigma that is too large is a usage error. */
MUST_CHECK struct blur *blur_new(struct engine *engine, double sigma);
void blur_free(struct blur *blur);

/* Does the current record. */
MUST_CHECK int blur_record(struct blur *blur, struct source *in, struct sink *out);

/* How many planes of a dense record make a job, for a backend that prefers `job_size` bytes. */
size_t blur_job_planes(size_t plane_size, size_t job_size);

#endif
