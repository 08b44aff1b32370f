#include "op/array/slice_times.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "format/video/clip.h"

/* In nanoseconds, this is within 2^62. */
#define MAX_SECONDS 4e9

/* Reads [[H:]M:]S as nanoseconds. */
static bool scan_clock(const char *text, int64_t *time)
{
    static const char *const separators[] = {"", ":", "::"};
    double parts[COUNT_OF(separators)];
    double seconds = 0;
    size_t colons = 0;

    while (colons < COUNT_OF(separators) && !text_to_doubles(text, separators[colons], parts))
        colons++;
    if (colons == COUNT_OF(separators))
        return false;
    for (size_t i = 0; i <= colons; i++) {
        if (parts[i] < 0 || (i > 0 && parts[i] >= 60) ||
            (i < colons && parts[i] != floor(parts[i])))
            return false;
        seconds = 60 * seconds + parts[i];
    }
    if (seconds > MAX_SECONDS)
        return false;
    *time = llround(seconds * NANOSECONDS);
    return true;
}

static bool scan_range(const char *text, struct time_range *range)
{
    const char *dash = strchr(text, '-');
    const char *middle = dash ? dash : strchr(text, ':');
    struct phrase start;

    if (!middle || strlen(text) >= sizeof start.text || (!dash && strchr(middle + 1, ':')))
        return false;
    snprintf(start.text, sizeof start.text, "%.*s", (int)(middle - text), text);
    range->start = INT64_MIN;
    range->end = INT64_MAX;
    return (!*start.text || scan_clock(start.text, &range->start)) &&
           (!middle[1] || scan_clock(middle + 1, &range->end));
}

int time_range_parse(const char *text, struct time_range *range)
{
    if (!scan_range(text, range))
        return fail_usage(
            "found '%s', expected seconds as in 90:120, or clock times with a dash as "
            "in 1:30-2:00",
            text);
    if (range->end < range->start)
        return fail_usage("found '%s', which ends before it starts; clock times need a dash, as in "
                          "1:30-2:00",
                          text);
    return 0;
}

int time_range_parse_period(const char *text, struct time_range *range)
{
    if (!scan_clock(text, &range->period) || range->period == 0)
        return fail_usage("found '%s', expected a positive number of seconds", text);
    return 0;
}
