/* Collects what a plot shows, in bounded memory. */
#include "op/track/plot_state.h"

#include <stdlib.h>

enum {
    MOST_POINTS = 1 << 17,         /* more would not show, and would stall a browser */
    MOST_TRACKS = MOST_POINTS / 8, /* their ends, which thinning keeps, must leave room */
};

struct plot *plot_open(const char *path, enum up_axis up)
{
    struct plot *plot = allocate(1, sizeof *plot);

    if (!plot)
        return NULL;
    *plot = (struct plot){.file = outfile_open(path), .up = up, .spacing = 1, .shown = INFINITY};
    if (!plot->file) {
        free(plot);
        return NULL;
    }
    return plot;
}

void plot_free(struct plot *plot)
{
    if (!plot)
        return;
    outfile_free(plot->file);
    staged_files_free(&plot->replacement);
    buffer_free(&plot->points);
    buffer_free(&plot->text);
    free(plot->marks);
    free(plot);
}

static int by_track(const void *left, const void *right)
{
    const struct track_row *a = left;
    const struct track_row *b = right;
    double order = a->track != b->track ? a->track - b->track : a->frame - b->frame;

    return (order > 0) - (order < 0);
}

/* Of points in order of track, keeps each track's ends and one for each interval of frames. */
static void thin(struct plot *plot)
{
    struct track_row *points = points_of(plot);
    size_t kept = 0;

    for (size_t i = 0; i < point_count(plot) && points[i].track < plot->shown; i++) {
        if (kept == 0 || points[kept - 1].track != points[i].track || ends_track(plot, i) ||
            floor(points[i].frame / plot->spacing) > floor(points[kept - 1].frame / plot->spacing))
            points[kept++] = points[i];
    }
    plot->points.size = kept * sizeof *points;
}

static void sort_and_thin(struct plot *plot, size_t most)
{
    if (point_count(plot) > 0)
        qsort(points_of(plot), point_count(plot), sizeof(struct track_row), by_track);
    if (plot->tracks > MOST_TRACKS)
        plot->shown = MOST_TRACKS;
    for (thin(plot); point_count(plot) > most; thin(plot))
        plot->spacing *= 2;
}

static void include_point(struct plot *plot, struct vector point)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        plot->low.at[axis] = fmin(plot->low.at[axis], point.at[axis]);
        plot->high.at[axis] = fmax(plot->high.at[axis], point.at[axis]);
    }
}

int plot_add(struct plot *plot, const struct track_row *row)
{
    if (plot->tracks == 0 && plot->mark_count == 0)
        plot->low = plot->high = row->position;
    if (plot->tracks == 0 || row->frame < plot->first.frame)
        plot->first = *row;
    if (plot->tracks == 0 || row->frame > plot->last.frame)
        plot->last = *row;
    plot->tracks = fmax(plot->tracks, row->track + 1);
    if (row->track >= plot->shown)
        return 0;
    include_point(plot, row->position);
    if (point_count(plot) == MOST_POINTS)
        sort_and_thin(plot, MOST_POINTS / 2);
    return buffer_append(&plot->points, row, sizeof *row);
}

int plot_add_camera(struct plot *plot, const struct plot_camera *camera)
{
    struct plot_camera *marks = reallocarray(plot->marks, plot->mark_count + 1, sizeof *marks);

    if (!marks)
        return fail_memory();
    if (plot->tracks == 0 && plot->mark_count == 0)
        plot->low = plot->high = camera->position;
    include_point(plot, camera->position);
    plot->marks = marks;
    marks[plot->mark_count++] = *camera;
    return 0;
}

int plot_draw(struct plot *plot, const struct name_list *cameras)
{
    plot->cameras = cameras;
    sort_and_thin(plot, MOST_POINTS);
    if (plot_print(plot) < 0 ||
        output_write(outfile_output(plot->file), plot->text.data, plot->text.size) < 0)
        return -1;
    return outfile_commit_or_stage(plot->file, &plot->replacement);
}

int plot_draw_scene(struct plot *plot, enum up_axis up, const char *caption)
{
    plot->up = up;
    plot->caption = caption;
    return plot_draw(plot, NULL);
}

int plot_commit(struct plot *plot)
{
    return staged_files_rename(&plot->replacement);
}
