/* What this machine can compute on, for people or as JSON Lines. */
#ifndef CMD_TINFO_DEVICES_H
#define CMD_TINFO_DEVICES_H

#include "base/buffer.h"
#include "device/engine.h"
#include "stream/shape.h"

/* Appends lines: for every device, or if the options name some, for those. Variables hide none. */
MUST_CHECK int devices_describe(struct engine_options options, struct pool *pool, bool json,
                                struct buffer *text);

/* Appends the line of --explain for [M,K] by [K,N], or a JSON object. It looks for devices and
 * opens them just as the product would, but multiplies nothing. */
MUST_CHECK int forecast_product(struct engine *engine, const struct shape *sizes, enum dtype dtype,
                                bool json, struct buffer *text);

#endif
