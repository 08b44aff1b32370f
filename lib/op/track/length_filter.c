#include "op/track/length_filter.h"

#include <string.h>

/* Probing this many counters for each new track keeps at least a third of them in use. */
enum {
    REUSE_PROBES = 3
};

struct counter {
    uint64_t length;
    uint64_t waiting;
    int64_t last_frame;
    uint64_t label; /* its number in the result, plus 1; or 0 while it has none */
};

struct entry {
    size_t counter;
    struct detection detection;
};

static struct counter *counters_of(const struct length_filter *filter)
{
    return (void *)filter->counters.data;
}

int length_filter_begin(struct length_filter *filter, const struct link_limits *limits,
                        int64_t frame, size_t *counter)
{
    const struct counter fresh = {.last_frame = frame};
    size_t count = filter->counters.size / sizeof fresh;

    for (size_t i = 0; i < REUSE_PROBES && count > 0; i++) {
        *counter = filter->probed = (filter->probed + 1) % count;

        struct counter *old = &counters_of(filter)[*counter];
        if (old->waiting == 0 && !link_gap_allowed(limits, old->last_frame, frame)) {
            *old = fresh;
            return 0;
        }
    }
    *counter = count;
    return buffer_append(&filter->counters, &fresh, sizeof fresh);
}

int length_filter_add(struct length_filter *filter, size_t counter,
                      const struct detection *detection)
{
    const struct entry entry = {counter, *detection};
    struct counter *owner = &counters_of(filter)[counter];

    owner->length++;
    owner->waiting++;
    owner->last_frame = detection->when.frame;
    return buffer_append(&filter->waiting, &entry, sizeof entry);
}

int length_filter_release(struct length_filter *filter, const struct link_limits *limits,
                          int64_t frame, struct buffer *rows)
{
    struct entry *entries = (void *)filter->waiting.data;
    size_t count = filter->waiting.size / sizeof *entries;

    for (; filter->released < count; filter->released++) {
        struct entry *entry = &entries[filter->released];
        struct counter *owner = &counters_of(filter)[entry->counter];
        bool is_long = owner->length >= filter->min_length;

        if (!is_long && frame < INT64_MAX && link_gap_allowed(limits, owner->last_frame, frame))
            break;
        owner->waiting--;
        if (!is_long)
            continue;
        owner->label = owner->label ? owner->label : ++*filter->listed;

        const struct detection *seen = &entry->detection;
        const struct track_row row = {(double)(owner->label - 1), (double)seen->when.frame,
                                      seen->when.time, seen->position, .camera = filter->camera};
        if (buffer_append(rows, &row, sizeof row) < 0)
            return -1;
    }
    if (filter->released > count / 2) {
        filter->waiting.size = (count - filter->released) * sizeof *entries;
        memmove(entries, entries + filter->released, filter->waiting.size);
        filter->released = 0;
    }
    return 0;
}

int64_t length_filter_horizon(const struct length_filter *filter, int64_t frame)
{
    const struct entry *entries = (const void *)filter->waiting.data;

    if (filter->released == filter->waiting.size / sizeof *entries)
        return frame;
    return entries[filter->released].detection.when.frame;
}

void length_filter_free(struct length_filter *filter)
{
    buffer_free(&filter->waiting);
    buffer_free(&filter->counters);
}
