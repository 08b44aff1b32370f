#include "format/image/background.h"

#include <stdlib.h>
#include <string.h>

int background_parse(const char *text, struct background *background)
{
    const char *digits = text + (*text == '#');

    if (strlen(digits) != 6 || strspn(digits, "0123456789abcdefABCDEF") != 6)
        return fail_usage("found '%s', expected a colour such as '#ff8000'", text);

    unsigned long value = strtoul(digits, NULL, 16);
    *background =
        (struct background){true, {(uint8_t)(value >> 16), (uint8_t)(value >> 8), (uint8_t)value}};
    return 0;
}
