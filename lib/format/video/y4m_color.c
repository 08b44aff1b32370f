#include "format/video/y4m_color.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/image/cicp.h"

#define CICP "XCICP="
#define MASTERING_DISPLAY "XMDCV="
#define CONTENT_LIGHT "XCLL="

enum {
    UNSPECIFIED = 2,
    MASTERING_FIELDS = 10,
};

/* A number as a fixed count of hexadecimal digits, in the units of SMPTE ST 2086. */
struct field {
    int digits;
    double units; /* in 1 */
};

static const struct field chromaticity = {4, 50000};
static const struct field luminance = {8, 10000};
static const struct field light_level = {4, 1};

static struct field mastering_field(size_t index)
{
    return index < MASTERING_FIELDS - 2 ? chromaticity : luminance;
}

static bool skip_prefix(const char **text, const char *prefix)
{
    bool found = strncmp(*text, prefix, strlen(prefix)) == 0;

    *text += found ? strlen(prefix) : 0;
    return found;
}

static bool scan_field(const char **text, struct field field, double *value)
{
    char digits[16];

    if (strspn(*text, "0123456789abcdef") < (size_t)field.digits)
        return false;
    snprintf(digits, sizeof digits, "%.*s", field.digits, *text);
    *value = (double)strtoul(digits, NULL, 16) / field.units;
    *text += field.digits;
    return true;
}

static void print_field(struct phrase *phrase, struct field field, double value)
{
    size_t length = strlen(phrase->text);
    double most = ldexp(1, 4 * field.digits) - 1;

    snprintf(phrase->text + length, sizeof phrase->text - length, "%0*x", field.digits,
             (unsigned)fmin(fmax(round(value * field.units), 0), most));
}

static int parse_cicp(const char *text, struct tags *tags)
{
    uint64_t codes[2];

    if (!text_scan_u64(&text, &codes[0]) || *text != ':' || !text_to_u64(text + 1, &codes[1]))
        return 0;
    return cicp_set_tags((struct cicp){(unsigned)size_min(codes[0], UINT8_MAX),
                                       (unsigned)size_min(codes[1], UINT8_MAX)},
                         tags);
}

static int parse_mastering_display(const char *text, struct tags *tags)
{
    double values[MASTERING_FIELDS];

    for (size_t i = 0; i < MASTERING_FIELDS; i++) {
        if (!scan_field(&text, mastering_field(i), &values[i]))
            return 0;
    }
    return tags_set(tags, "mastering-display", TAG_REALS, values, sizeof values);
}

static int parse_content_light(const char *text, struct tags *tags)
{
    double peak;
    double average;

    if (!scan_field(&text, light_level, &peak) || !scan_field(&text, light_level, &average))
        return 0;

    const int64_t levels[] = {(int64_t)peak, (int64_t)average};
    return tags_set(tags, "content-light", TAG_INTEGERS, levels, sizeof levels);
}

int y4m_parse_color(const char *parameter, struct tags *tags)
{
    if (skip_prefix(&parameter, CICP))
        return parse_cicp(parameter, tags);
    if (skip_prefix(&parameter, MASTERING_DISPLAY))
        return parse_mastering_display(parameter, tags);
    return skip_prefix(&parameter, CONTENT_LIGHT) ? parse_content_light(parameter, tags) : 0;
}

struct phrase y4m_print_cicp(const struct tags *tags)
{
    struct cicp cicp = cicp_of_tags(tags, (struct cicp){UNSPECIFIED, UNSPECIFIED});
    struct phrase phrase = {""};

    if (cicp.primaries != UNSPECIFIED || cicp.transfer != UNSPECIFIED)
        snprintf(phrase.text, sizeof phrase.text, CICP "%u:%u", cicp.primaries, cicp.transfer);
    return phrase;
}

struct phrase y4m_print_mastering_display(const struct tags *tags)
{
    struct phrase phrase = {MASTERING_DISPLAY};
    double values[MASTERING_FIELDS];

    if (!tags_reals(tags, "mastering-display", values, MASTERING_FIELDS))
        return (struct phrase){""};
    for (size_t i = 0; i < MASTERING_FIELDS; i++)
        print_field(&phrase, mastering_field(i), values[i]);
    return phrase;
}

struct phrase y4m_print_content_light(const struct tags *tags)
{
    struct phrase phrase = {CONTENT_LIGHT};
    int64_t levels[2];

    if (!tags_integers(tags, "content-light", levels, COUNT_OF(levels)))
        return (struct phrase){""};
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        print_field(&phrase, light_level, (double)levels[i]);
    return phrase;
}
