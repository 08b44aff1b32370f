/* The colour that shows through where alpha is dropped. */
#ifndef FORMAT_BACKGROUND_H
#define FORMAT_BACKGROUND_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* All zero is the default, white. */
struct background {
    bool given;
    uint8_t rgb[3]; /* in sRGB */
};

/* Reads a basic colour name of CSS, #RGB, #RRGGBB, RRGGBB or R,G,B. Failure is a usage error. */
MUST_CHECK int background_parse(const char *text, struct background *background);

bool background_is_gray(const struct background *background);

/* These two have the same values under every profile. */
bool background_is_black_or_white(const struct background *background);

#endif
