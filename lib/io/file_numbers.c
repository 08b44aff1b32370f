#include "io/file_numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/quantile.h"

#define DIGITS "0123456789"

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* The number that starts there, or -1. Below 2^62 there is room for rounding. */
static int64_t number_at(const char *name, size_t start)
{
    if (strlen(name) <= start || !strchr(DIGITS, name[start]))
        return -1;

    int64_t number = strtoll(name + start, NULL, 10);
    return number < INT64_MAX / 2 ? number : -1;
}

/* Up to the number in which two names first differ. */
static size_t prefix_of(const char *a, const char *b)
{
    size_t length = 0;

    while (a[length] && a[length] == b[length])
        length++;
    while (length > 0 && strchr(DIGITS, a[length - 1]))
        length--;
    return length;
}

int file_numbers_find(struct file_numbers *numbers, char *const *paths, size_t count)
{
    *numbers = (struct file_numbers){count, .least_step = INT64_MAX};
    if (count < 2)
        return 0;

    const char *first = name_of(paths[0]);
    float *steps = allocate(count - 1, sizeof *steps);
    if (!steps)
        return -1;
    numbers->prefix = prefix_of(first, name_of(paths[count - 1]));
    numbers->first = numbers->last = number_at(first, numbers->prefix);
    numbers->is_numbered = numbers->first >= 0;
    for (size_t i = 1; i < count && numbers->is_numbered; i++) {
        const char *name = name_of(paths[i]);
        int64_t step = number_at(name, numbers->prefix) - numbers->last;

        numbers->is_numbered = step > 0 && strncmp(name, first, numbers->prefix) == 0;
        numbers->last += step;
        numbers->least_step = step < numbers->least_step ? step : numbers->least_step;
        steps[i - 1] = (float)step;
    }
    if (numbers->is_numbered)
        numbers->usual_step = (int64_t)quantile(steps, count - 1, 0.5);
    free(steps);
    return 0;
}

void file_numbers_agree(struct file_numbers *cameras, size_t count)
{
    int64_t lowest = INT64_MAX;
    int64_t latest_start = 0;
    int64_t earliest_end = INT64_MAX;
    int64_t usual_step = INT64_MAX;
    int64_t least_step = INT64_MAX;
    bool are_numbered = true;

    for (const struct file_numbers *camera = cameras; camera < cameras + count; camera++) {
        are_numbered &= camera->is_numbered || camera->count < 2;
        if (!camera->is_numbered)
            continue;
        lowest = camera->first < lowest ? camera->first : lowest;
        latest_start = camera->first > latest_start ? camera->first : latest_start;
        earliest_end = camera->last < earliest_end ? camera->last : earliest_end;
        usual_step = camera->usual_step < usual_step ? camera->usual_step : usual_step;
        least_step = camera->least_step < least_step ? camera->least_step : least_step;
    }
    if (are_numbered && latest_start > earliest_end)
        warning("one camera's images end at number %" PRId64 " and another's begin at %" PRId64
                ", so each camera's first image is taken for frame 0",
                earliest_end, latest_start);
    for (struct file_numbers *camera = cameras; camera < cameras + count; camera++) {
        camera->is_numbered &= are_numbered;
        camera->origin = latest_start > earliest_end ? camera->first : lowest;
        /* Timestamps vary a little about their usual step. A far smaller one is the true step. */
        camera->step = least_step > usual_step / 2 ? usual_step : least_step;
    }
}

int file_numbers_apply(const struct file_numbers *numbers, int64_t least, struct tags *tags)
{
    const char *source = tags_text(tags, "source");

    if (!numbers->is_numbered || !source)
        return 0;

    int64_t number = number_at(name_of(source), numbers->prefix);
    int64_t frame = (number - numbers->origin + numbers->step / 2) / numbers->step;
    return tags_set_integer(tags, "frame", frame > least ? frame : least);
}
