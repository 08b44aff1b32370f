/* Turns the coefficients of a JPEG into a scaled image, a row of MCUs at a time, so that the pixels
 * of the full size never leave the cache. */
#ifndef FORMAT_JPEG_SCALER_H
#define FORMAT_JPEG_SCALER_H

#include "format/jpeg/frame.h"
#include "kernels/scale/resample.h"

struct jpeg_scaler;

/* Borrows the frame. The problem gives the filter and the axes, for the image as it is stored. With
 * `down_first` the two passes are in the other order, as if the image had been transposed. */
MUST_CHECK struct jpeg_scaler *jpeg_scaler_new(const struct jpeg_frame *frame,
                                               const struct resample_problem *problem,
                                               bool down_first, enum isa isa);
void jpeg_scaler_free(struct jpeg_scaler *scaler);

/* Takes the next row of MCUs. */
void jpeg_scaler_push(struct jpeg_scaler *scaler, const struct dct_group *groups);

/* After the last row: gives the pixels, grey or packed RGB. */
MUST_CHECK int jpeg_scaler_finish(struct jpeg_scaler *scaler, uint8_t *pixels);

#endif
