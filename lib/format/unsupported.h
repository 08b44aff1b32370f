/* Common formats that are not supported. The reader fails with the format's name and what to do. */
#ifndef FORMAT_UNSUPPORTED_H
#define FORMAT_UNSUPPORTED_H

#include "format/format.h"

extern const struct format format_unsupported;

#endif
