/* Links tables of detections into a table of trajectories: see vtrack(1). */
#ifndef OP_TRACK_H
#define OP_TRACK_H

#include "op/track/track_group.h"
#include "op/track/track_plot.h"
#include "stream/sink.h"

struct track_options {
    struct track_settings settings;
    const char *plot; /* a path, or NULL */
    enum up_axis up;
};

struct tracker;

/* Also prepares `reading` for tables of detections. */
MUST_CHECK struct tracker *tracker_new(const struct track_options *options,
                                       struct read_options *reading);
void tracker_free(struct tracker *tracker);

/* Takes the rows of the current record. All records make one table, written as it becomes known. */
MUST_CHECK int tracker_read(struct tracker *tracker, struct source *in, struct sink *out);

/* Writes the rest of the table, and the plot. */
MUST_CHECK int tracker_finish(struct tracker *tracker, struct sink *out);

/* Puts the plot in its place, once the table is in its own. */
MUST_CHECK int tracker_commit(struct tracker *tracker);

#endif
