#include "camera/timing.h"

#include <string.h>

#include "base/size.h"

/* In seconds. Times are tagged in nanoseconds, which then stay within 2^62. */
#define LARGEST_OFFSET 4e9
#define LONGEST_READOUT 1.0

/* Slow motion and time lapse are stored at another rate than they were taken at. */
#define LARGEST_SPEED_RATIO 1e4

#define LOWEST_FRAME_RATE 1e-3
#define HIGHEST_FRAME_RATE 1e6

bool camera_has_clock(const struct camera *camera)
{
    const struct camera_timing *timing = &camera->timing;

    return timing->offset != 0 || timing->drift != 0 || timing->frame_rate != 0 ||
           timing->readout[0] != 0 || timing->readout[1] != 0;
}

int timing_check(const struct camera_timing *timing)
{
    const double *readout = timing->readout;
    double second = 1 + timing->drift;

    if (!(fabs(timing->offset) <= LARGEST_OFFSET))
        return fail("found a clock with the offset %g, expected seconds, within %g", timing->offset,
                    LARGEST_OFFSET);
    if (!(second >= 1 / LARGEST_SPEED_RATIO && second <= LARGEST_SPEED_RATIO))
        return fail("found a clock with the drift %g, expected 1 + drift from %g to %g",
                    timing->drift, 1 / LARGEST_SPEED_RATIO, LARGEST_SPEED_RATIO);
    if (timing->frame_rate != 0 &&
        !(timing->frame_rate >= LOWEST_FRAME_RATE && timing->frame_rate <= HIGHEST_FRAME_RATE))
        return fail("found a clock with the frame rate %g, expected frames a second, from %g to %g",
                    timing->frame_rate, LOWEST_FRAME_RATE, HIGHEST_FRAME_RATE);
    if (!(fabs(readout[0] + readout[1]) <= LONGEST_READOUT) || (readout[0] != 0 && readout[1] != 0))
        return fail("found a clock with the readout [%g, %g], expected seconds along one axis, "
                    "within %g, and 0 along the other",
                    readout[0], readout[1], LONGEST_READOUT);
    return 0;
}

/* To pass over a misspelt key would shift every result. */
static int check_keys(struct fields *clock)
{
    static const char *const known[] = {"offset", "drift", "frame_rate", "readout"};
    json_t *table = (json_t *)clock->entry; /* Jansson's iterators change nothing */
    const char *key;
    json_t *value;

    if (!json_is_object(table))
        return fail("found a \"clock\" that is not a table, expected keys such as \"offset\"");
    json_object_foreach (table, key, value) {
        size_t index = 0;

        while (index < COUNT_OF(known) && strcmp(key, known[index]) != 0)
            index++;
        if (index == COUNT_OF(known))
            return fail("found %s in \"clock\", expected \"offset\", \"drift\", \"frame_rate\" or "
                        "\"readout\"",
                        text_quote(key, strlen(key)).text);
    }
    return 0;
}

int timing_read(struct fields *fields, struct camera_timing *timing)
{
    struct fields clock = {fields->document, json_object_get(fields->entry, "clock")};

    if (!fields_has(fields, "clock"))
        return 0;
    if (check_keys(&clock) == 0 && fields_number(&clock, "offset", &timing->offset) == 0 &&
        fields_number(&clock, "drift", &timing->drift) == 0 &&
        fields_number(&clock, "frame_rate", &timing->frame_rate) == 0 &&
        (!json_object_get(clock.entry, "readout") ||
         fields_numbers(&clock, "readout", timing->readout, COUNT_OF(timing->readout)) == 0))
        return 0;
    fields->last = clock.last ? clock.last : json_is_boolean(clock.entry) ? NULL : clock.entry;
    return -1;
}

json_t *timing_describe(const struct camera_timing *timing)
{
    return json_pack("{sf sf sf s[ff]}", "offset", timing->offset, "drift", timing->drift,
                     "frame_rate", timing->frame_rate, "readout", timing->readout[0],
                     timing->readout[1]);
}
