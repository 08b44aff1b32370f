/* The writer of YUV4MPEG2. */
#ifndef FORMAT_Y4M_WRITE_H
#define FORMAT_Y4M_WRITE_H

#include "format/format.h"

extern const struct writer_ops y4m_writer;

#endif
