/* What the still and the animated WebP writers share. */
#ifndef FORMAT_WEBP_H
#define FORMAT_WEBP_H

#include "format/vips/vips_write.h"

extern const struct vips_saver webp_saver;

/* The `sequence_writer` of the format. */
extern const struct writer_ops webp_animation_writer;

#endif
