/* The segments between the scans of a JPEG. */
#ifndef FORMAT_JPEG_SEGMENTS_H
#define FORMAT_JPEG_SEGMENTS_H

#include "format/jpeg/bits.h"
#include "format/jpeg/frame.h"

/* Reads from the end of a scan to the data of the next, and updates the frame. False if there is no
 * next scan, or anything but Huffman tables and restart intervals comes before it. */
bool jpeg_next_scan(struct jpeg_stream *stream, struct jpeg_frame *frame);

#endif
