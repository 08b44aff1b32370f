/* libjpeg's view of an input, and what is done about damage and a missing end marker. */
#ifndef FORMAT_LIBJPEG_SOURCE_H
#define FORMAT_LIBJPEG_SOURCE_H

#include "format/libjpeg/libjpeg_errors.h"
#include "stream/input.h"

struct libjpeg_source {
    struct jpeg_source_mgr manager;
    struct input *input;
    size_t exposed; /* bytes of the input's buffer that libjpeg was given */
    bool ran_out;   /* the input has ended, and libjpeg was given an end marker */
    bool warned;
};

/* libjpeg reads from the input's own buffer. Its warnings of damage become errors. */
void libjpeg_source_attach(struct libjpeg_source *source, j_decompress_ptr jpeg,
                           struct input *input);

/* Consumes what libjpeg has read, so that the input can be used until libjpeg asks for more. */
void libjpeg_source_sync(j_decompress_ptr jpeg);

/* After the last scan: moves the input past the end marker. If there is none, whatever follows the
 * image is left in the input. */
MUST_CHECK int libjpeg_source_finish(j_decompress_ptr jpeg);

/* The error for an image that lacks some of its data. Returns -1. */
int libjpeg_fail_cut_off(const struct libjpeg_source *source);

#endif
