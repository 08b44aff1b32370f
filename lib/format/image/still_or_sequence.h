/* The writer of a format that holds a still or an animation, and codes them differently. */
#ifndef FORMAT_STILL_OR_SEQUENCE_H
#define FORMAT_STILL_OR_SEQUENCE_H

#include "format/format.h"

/* One record goes to the format's codec, and several go to its `sequence_writer`. */
extern const struct writer_ops still_or_sequence_writer;

#endif
