/* What track_plot.c collects and plot_svg.c draws. */
#ifndef OP_PLOT_STATE_H
#define OP_PLOT_STATE_H

#include "base/buffer.h"
#include "io/outfile.h"
#include "op/track/track_plot.h"

struct plot {
    struct outfile *file;
    struct staged_files replacement;
    enum up_axis up;
    struct buffer points; /* struct track_row */
    double spacing;       /* frames, at least, between those of a track that thinning keeps */
    double shown;         /* tracks from this one on are left out */

    double tracks;
    struct track_row first;
    struct track_row last;
    struct vector low;
    struct vector high;
    const struct name_list *cameras;
    struct plot_camera *marks;
    size_t mark_count;
    const char *caption; /* of a scene; else NULL */
    struct buffer text;
    bool failed;
};

static inline struct track_row *points_of(const struct plot *plot)
{
    return (void *)plot->points.data;
}

static inline size_t point_count(const struct plot *plot)
{
    return plot->points.size / sizeof(struct track_row);
}

static inline bool ends_track(const struct plot *plot, size_t index)
{
    return index + 1 == point_count(plot) ||
           points_of(plot)[index + 1].track != points_of(plot)[index].track;
}

/* Sets `text`, from points that are in order of track. */
MUST_CHECK int plot_print(struct plot *plot);

#endif
