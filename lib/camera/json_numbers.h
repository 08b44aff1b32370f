/* Numbers from the members of a JSON object, for calibration readers. */
#ifndef CAMERA_JSON_NUMBERS_H
#define CAMERA_JSON_NUMBERS_H

#include <jansson.h>

#include "base/error.h"

/* A member may be one number, a list, or a list of rows. Errors name the key. */

/* Reads exactly `count` numbers. */
MUST_CHECK int json_numbers(const json_t *object, const char *key, double *values, size_t count);

/* Reads up to `most`. A member that is absent or null has none. */
MUST_CHECK int json_some_numbers(const json_t *object, const char *key, double *values, size_t most,
                                 size_t *count);

#endif
