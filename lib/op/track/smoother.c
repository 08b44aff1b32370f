#include "op/track/smoother.h"

#include <stdlib.h>

#include "op/track/local_fit.h"

/* In frames. */
enum {
    LONGEST_FILL = 15,

    /* A row depends on none that is farther away: a filled one on the fits at its gap's ends. */
    REACH = LONGEST_FILL + LOCAL_FIT_REACH,

    /* Released at a time. Each release sorts the rows, and fits again those at the ends of gaps. */
    BATCH = 16,
};

static int order_of(double first, double second)
{
    double order = first != 0 ? first : second;

    return (order > 0) - (order < 0);
}

static int by_track(const void *left, const void *right)
{
    const struct track_row *a = left;
    const struct track_row *b = right;

    return order_of(a->track - b->track, a->frame - b->frame);
}

static int by_frame(const void *left, const void *right)
{
    const struct track_row *a = left;
    const struct track_row *b = right;

    return order_of(a->frame - b->frame, a->track - b->track);
}

static double seconds_of(const struct track_row *row)
{
    return isnan(row->time) ? row->frame : row->time;
}

/* On the cubic that has the positions and the velocities of the gap's two ends. */
static struct track_row interpolate(const struct track_row *a, const struct track_row *b,
                                    double frame)
{
    double s = (frame - a->frame) / (b->frame - a->frame);
    double span = seconds_of(b) - seconds_of(a);
    struct track_row row = {a->track, frame, a->time + s * (b->time - a->time), .camera = a->camera,
                            .filled = true};

    for (unsigned axis = 0; axis < 3; axis++) {
        double chord = (b->position.at[axis] - a->position.at[axis]) / span;
        double first = a->velocity.at[axis];
        double last = b->velocity.at[axis];
        double square = 3 * chord - 2 * first - last;
        double cube = first + last - 2 * chord;

        row.position.at[axis] = a->position.at[axis] + span * s * (first + s * (square + s * cube));
        row.velocity.at[axis] = first + s * (2 * square + 3 * s * cube);
    }
    return row;
}

/* Frames from `first` up to but without `end`. */
struct frame_range {
    double first;
    double end;
};

/* The frames of the range that are to be filled in between two consecutive rows of a track. */
static struct frame_range gap_between(const struct track_row *rows, struct frame_range range)
{
    if (rows[1].frame - rows[0].frame - 1 > LONGEST_FILL)
        return (struct frame_range){0, 0};
    return (struct frame_range){fmax(rows[0].frame + 1, range.first),
                                fmin(rows[1].frame, range.end)};
}

static struct track_row smoothed(const struct fit_series *series, const struct track_row *rows,
                                 size_t index)
{
    struct track_row row = rows[index];

    local_fit(series, index, &row.position, &row.velocity);
    return row;
}

static int release_gap(const struct fit_series *series, const struct track_row *rows, size_t index,
                       struct frame_range gap, struct buffer *out)
{
    struct track_row before = smoothed(series, rows, index);
    struct track_row after = smoothed(series, rows, index + 1);

    for (int64_t frame = (int64_t)gap.first; frame < (int64_t)gap.end; frame++) {
        struct track_row row = interpolate(&before, &after, (double)frame);

        if (buffer_append(out, &row, sizeof row) < 0)
            return -1;
    }
    return 0;
}

static int release_track(struct smoother *smoother, const struct track_row *rows, size_t count,
                         struct frame_range range, struct buffer *out)
{
    if (buffer_prepare(&smoother->samples, count, sizeof(struct fit_sample)) < 0)
        return -1;

    struct fit_series series = {(void *)smoother->samples.data, count, smoother->dimensions};
    for (size_t i = 0; i < count; i++)
        series.samples[i] =
            (struct fit_sample){rows[i].frame, seconds_of(&rows[i]), rows[i].position};
    local_fit_prepare(&series);
    for (size_t i = 0; i < count && rows[i].frame < range.end; i++) {
        if (rows[i].frame >= range.first) {
            struct track_row row = smoothed(&series, rows, i);

            if (buffer_append(out, &row, sizeof row) < 0)
                return -1;
        }

        struct frame_range gap = i + 1 < count ? gap_between(&rows[i], range) : range;
        if (i + 1 < count && gap.first < gap.end && release_gap(&series, rows, i, gap, out) < 0)
            return -1;
    }
    return 0;
}

int smoother_release(struct smoother *smoother, int64_t frame, struct buffer *out)
{
    struct track_row *rows = (void *)smoother->rows.data;
    size_t count = smoother->rows.size / sizeof *rows;
    size_t start = out->size;
    size_t kept = 0;

    if (count == 0)
        return 0;

    struct frame_range range = {smoother->started ? smoother->next_frame : rows[0].frame,
                                (double)frame - REACH};
    if (range.end - range.first < BATCH)
        return 0;
    qsort(rows, count, sizeof *rows, by_track);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && rows[end].track == rows[first].track)
            end++;
        if (release_track(smoother, rows + first, end - first, range, out) < 0)
            return -1;
    }
    if (out->size > start)
        qsort(out->data + start, (out->size - start) / sizeof *rows, sizeof *rows, by_frame);

    for (size_t i = 0; i < count; i++) {
        if (rows[i].frame >= range.end - REACH)
            rows[kept++] = rows[i];
    }
    smoother->rows.size = kept * sizeof *rows;
    smoother->started = true;
    smoother->next_frame = range.end;
    return 0;
}

void smoother_free(struct smoother *smoother)
{
    buffer_free(&smoother->rows);
    buffer_free(&smoother->samples);
}
