#include "format/image/background.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/size.h"

static bool read_name(const char *text, uint32_t *color)
{
    static const struct {
        const char *name;
        uint32_t color;
    } names[] = {
        {"white", 0xffffff},  {"black", 0x000000},  {"gray", 0x808080},    {"grey", 0x808080},
        {"silver", 0xc0c0c0}, {"red", 0xff0000},    {"green", 0x008000},   {"lime", 0x00ff00},
        {"blue", 0x0000ff},   {"yellow", 0xffff00}, {"magenta", 0xff00ff}, {"fuchsia", 0xff00ff},
        {"cyan", 0x00ffff},   {"aqua", 0x00ffff},   {"maroon", 0x800000},  {"olive", 0x808000},
        {"navy", 0x000080},   {"purple", 0x800080}, {"teal", 0x008080},    {"orange", 0xffa500},
        {"pink", 0xffc0cb},   {"brown", 0xa52a2a},
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i].name) == 0) {
            *color = names[i].color;
            return true;
        }
    }
    return false;
}

/* Three digits need their #, as 128 could be meant for a grey. */
static bool read_hexadecimal(const char *text, uint32_t *color)
{
    bool has_sign = *text == '#';
    const char *digits = text + (has_sign ? 1 : strncasecmp(text, "0x", 2) == 0 ? 2 : 0);
    size_t count = strspn(digits, "0123456789abcdefABCDEF");

    if (digits[count] != '\0' || (count != 6 && !(count == 3 && has_sign)))
        return false;
    *color = (uint32_t)strtoul(digits, NULL, 16);
    if (count == 3)
        *color = 0x11 * ((*color & 0xf00) << 8 | (*color & 0xf0) << 4 | (*color & 0xf));
    return true;
}

static bool read_decimals(const char *text, uint32_t *color)
{
    *color = 0;
    for (size_t i = 0; i < 3; i++) {
        text += strspn(text, " ");

        size_t count = strspn(text, "0123456789");
        unsigned long value = strtoul(text, NULL, 10);
        if (count == 0 || value > UINT8_MAX || text[count] != (i < 2 ? ',' : '\0'))
            return false;
        *color = *color << 8 | (uint32_t)value;
        text += count + 1;
    }
    return true;
}

int background_parse(const char *text, struct background *background)
{
    uint32_t color;

    if (!read_name(text, &color) && !read_hexadecimal(text, &color) && !read_decimals(text, &color))
        return fail_usage("found '%s', expected a colour such as black, '#ff8000' or 255,128,0",
                          text);
    *background =
        (struct background){true, {(uint8_t)(color >> 16), (uint8_t)(color >> 8), (uint8_t)color}};
    return 0;
}

bool background_is_gray(const struct background *background)
{
    return background->rgb[0] == background->rgb[1] && background->rgb[1] == background->rgb[2];
}

bool background_is_black_or_white(const struct background *background)
{
    return background_is_gray(background) &&
           (background->rgb[0] == 0 || background->rgb[0] == UINT8_MAX);
}
