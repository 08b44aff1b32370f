/* What the selector would choose for a product, without doing it. */
#ifndef CMD_TINFO_FORECAST_H
#define CMD_TINFO_FORECAST_H

#include "base/buffer.h"
#include "device/engine.h"
#include "stream/shape.h"

/* Reads MxKxN. Failure is a usage error. */
MUST_CHECK int forecast_parse_sizes(const char *text, struct shape *sizes);

/* Appends the line of --explain for [M,K] by [K,N], or a JSON object. It looks for devices and
 * opens them just as the product would. */
MUST_CHECK int forecast_product(struct engine *engine, const struct shape *sizes, enum dtype dtype,
                                bool json, struct buffer *text);

#endif
