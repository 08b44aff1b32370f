/* Inflating by ISA-L, which is loaded on first use. It is in the build if HAVE_ISAL is defined. */
#ifndef FORMAT_ISAL_INFLATE_H
#define FORMAT_ISAL_INFLATE_H

#include "format/zip/inflater.h"

/* NULL if the library is not installed. */
const struct inflate_method *isal_inflate_method(void);

#endif
