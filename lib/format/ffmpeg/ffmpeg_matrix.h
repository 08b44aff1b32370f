/* The matrices of ITU-T H.273, of which tsr(5) has three. */
#ifndef FORMAT_FFMPEG_MATRIX_H
#define FORMAT_FFMPEG_MATRIX_H

#include "format/ffmpeg/ffmpeg_api.h"
#include "stream/image.h"

/* The tag for pixels of this matrix once matrix_convert has had them. MATRIX_UNTAGGED for one that
 * is not stated, or that is not linear. */
enum color_matrix matrix_tag(enum AVColorSpace matrix, enum AVColorPrimaries primaries);

bool matrix_needs_conversion(enum AVColorSpace matrix);

/* Converts planar YUV of a matrix that needs it to BT.709, in place. Leaves any other alone. */
void matrix_convert(AVFrame *frame, enum AVColorSpace matrix, bool is_full_range);

#endif
