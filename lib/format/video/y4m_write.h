/* The writer of YUV4MPEG2. */
#ifndef FORMAT_Y4M_WRITE_H
#define FORMAT_Y4M_WRITE_H

#include "format/format.h"

MUST_CHECK struct sink *y4m_writer(const struct format *format, struct output *output,
                                   const struct write_options *options);

#endif
