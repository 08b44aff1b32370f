/* Drops the tracks that are shorter than a minimum. Rows wait here, in order, until that is
 * known. */
#ifndef OP_LENGTH_FILTER_H
#define OP_LENGTH_FILTER_H

#include "op/track/track_link.h"
#include "op/track/track_row.h"

/* Set the first three, and leave the rest zero. */
struct length_filter {
    uint64_t min_length;
    uint32_t camera;
    uint64_t *listed; /* counts the tracks so far, of this filter and of others */

    struct buffer waiting;
    size_t released; /* of those, at the front */
    struct buffer counters;
    size_t probed; /* the counter that was last probed for reuse */
};

/* Gives the number of a counter for a new track. It may reuse that of a track which cannot continue
 * in `frame`. */
MUST_CHECK int length_filter_begin(struct length_filter *filter, const struct link_limits *limits,
                                   int64_t frame, size_t *counter);

MUST_CHECK int length_filter_add(struct length_filter *filter, size_t counter,
                                 const struct detection *detection);

/* Appends to `rows` what no longer has to wait, given that all before `frame` has been added.
 * INT64_MAX is the end. */
MUST_CHECK int length_filter_release(struct length_filter *filter, const struct link_limits *limits,
                                     int64_t frame, struct buffer *rows);

/* The frame of the first row that waits, or else `frame`. */
int64_t length_filter_horizon(const struct length_filter *filter, int64_t frame);

void length_filter_free(struct length_filter *filter);

#endif
