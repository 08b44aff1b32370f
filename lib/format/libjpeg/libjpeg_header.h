/* What libjpeg has found in the header of a JPEG. */
#ifndef FORMAT_LIBJPEG_HEADER_H
#define FORMAT_LIBJPEG_HEADER_H

#include "format/image/bitmap.h"
#include "format/jpeg/frame.h"
#include "format/libjpeg/libjpeg_errors.h"

/* Reads up to the data of the first scan. The others come after this, and before decoding. */
void libjpeg_read_header(j_decompress_ptr jpeg);

uint32_t libjpeg_orientation(j_decompress_ptr jpeg);

/* Gives a prepared bitmap its attachments and the tag `icc`. */
MUST_CHECK int libjpeg_annotate(j_decompress_ptr jpeg, struct bitmap *bitmap);

/* False if the image is of a kind that a struct jpeg_frame does not describe. */
bool libjpeg_describe_frame(j_decompress_ptr jpeg, struct jpeg_frame *frame);

#endif
