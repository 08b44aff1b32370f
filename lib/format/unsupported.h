/* Files that people bring and that are not read. Their reader fails with a name and a remedy. */
#ifndef FORMAT_UNSUPPORTED_H
#define FORMAT_UNSUPPORTED_H

#include "format/format.h"

extern const struct format format_foreign;

#endif
