#include "op/draw/points.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "io/operand.h"

/* In periods: two rows of a track that are farther apart have a gap between them. */
#define LONGEST_STEP 1.5

/* In periods. The interval around a frame is shifted by this, so that rounding does not decide
 * about a row halfway between two frames. */
#define TIE_SHIFT 0.02

/* The moment that is asked for, on one clock. */
struct search {
    const struct points *points;
    enum points_clock clock;
    double now;
    double earliest; /* of the rows that belong to this frame */
    double latest;
    double trail_start;
    double longest_step;
};

static const struct point_row *rows_of(const struct points *points, size_t *count)
{
    *count = points->rows.size / sizeof(struct point_row);
    return (const void *)points->rows.data;
}

static double key_of(const struct point_row *row, enum points_clock clock)
{
    return clock == POINTS_BY_TIME ? row->time : row->frame;
}

static int keep_row(void *context, const struct point_row *row)
{
    struct points *points = context;
    const double fields[] = {row->frame, row->time, row->track, (double)row->camera, row->filled};

    if (isnan(vector_dot(row->position, row->position)))
        return 0;
    if (isnan(row->frame) && isnan(row->time))
        return fail("found a position without a time, expected a time or a frame for each");
    if (!isnan(row->track) && !(row->track == floor(row->track) && fabs(row->track) <= 0x1p53))
        return fail("found the track %g, expected a whole number", row->track);
    points->hash = hash_bytes(points->hash, fields, sizeof fields);
    points->hash = hash_bytes(points->hash, &row->position, sizeof row->position);
    return buffer_append(&points->rows, row, sizeof *row);
}

static int read_records(struct points *points, struct source *in)
{
    for (enum item item; source_next(in, &item) == 0;) {
        int status = 1;

        if (item == ITEM_END)
            return 0;
        if (item != ITEM_RECORD)
            return fail("found shards, expected a whole table: use tgather first");
        if (point_table_begin(&points->table, in) < 0)
            return -1;
        while (status > 0)
            status = point_table_read(&points->table, in, keep_row, points);
        if (status < 0)
            return -1;
    }
    return -1;
}

/* NaN comes last. */
static int compare(double a, double b)
{
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

/* The order is total, so that the same table always gives the same images. */
static int by_track(const void *left, const void *right)
{
    const struct point_row *a = left;
    const struct point_row *b = right;
    int order = compare((double)a->camera, (double)b->camera);

    order = order ? order : compare(a->track, b->track);
    order = order ? order : compare(a->time, b->time);
    order = order ? order : compare(a->frame, b->frame);
    for (unsigned axis = 0; axis < 3; axis++)
        order = order ? order : compare(a->position.at[axis], b->position.at[axis]);
    return order;
}

static int by_key(const void *left, const void *right, void *clock)
{
    const struct point_row *a = *(const struct point_row *const *)left;
    const struct point_row *b = *(const struct point_row *const *)right;
    int order =
        compare(key_of(a, *(enum points_clock *)clock), key_of(b, *(enum points_clock *)clock));

    return order ? order : (a > b) - (a < b);
}

static int by_value(const void *left, const void *right)
{
    return compare(*(const double *)left, *(const double *)right);
}

/* The median of the seconds per frame from each moment to the next. Without frame numbers, these
 * count as consecutive frames. NaN if there is only one moment. */
static int measure_period(const struct point_row *const *sorted, size_t count, double *period)
{
    double *steps = allocate(count, sizeof *steps);
    size_t step_count = 0;

    if (!steps)
        return -1;
    for (size_t i = 1; i < count; i++) {
        double frames = sorted[i]->frame - sorted[i - 1]->frame;
        double step = (sorted[i]->time - sorted[i - 1]->time) / (isnan(frames) ? 1 : frames);

        if (step > 0 && isfinite(step))
            steps[step_count++] = step;
    }
    qsort(steps, step_count, sizeof *steps, by_value);
    *period = step_count > 0 ? steps[(step_count - 1) / 2] : NAN;
    free(steps);
    return 0;
}

static int sort_by_clock(struct points *points, enum points_clock clock)
{
    size_t count;
    const struct point_row *rows = rows_of(points, &count);

    for (size_t i = 0; i < count; i++) {
        if (isnan(key_of(&rows[i], clock)))
            return 0;
    }
    if (buffer_prepare(&points->sorted[clock], count, sizeof(struct point_row *)) < 0)
        return -1;

    const struct point_row **sorted = (const struct point_row **)points->sorted[clock].data;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &rows[i];
    qsort_r((void *)sorted, count, sizeof(struct point_row *), by_key, &clock);
    points->periods[clock] = 1;
    return clock == POINTS_BY_TIME ? measure_period(sorted, count, &points->periods[clock]) : 0;
}

int points_load(struct points *points, const char *operand, const struct read_options *options)
{
    struct read_options reading = {
        .columns = options->columns, .table = options->table, .threads = options->threads};

    points->table.reads_tracks = true;
    point_table_prepare(&points->table, &reading);

    struct source *in = operand_open(operand, &reading);
    if (!in)
        return -1;

    int status = read_records(points, in) < 0 ? source_locate(in) : 0;
    source_free(in);
    if (status < 0 || points->rows.size == 0)
        return status;
    for (size_t i = 0; i < points->table.cameras.count; i++)
        points->hash = hash_text(points->hash, points->table.cameras.names[i]);
    qsort(points->rows.data, points->rows.size / sizeof(struct point_row), sizeof(struct point_row),
          by_track);
    return sort_by_clock(points, POINTS_BY_FRAME) < 0 ? -1 : sort_by_clock(points, POINTS_BY_TIME);
}

void points_free(struct points *points)
{
    point_table_free(&points->table);
    buffer_free(&points->rows);
    for (unsigned clock = 0; clock < POINTS_CLOCKS; clock++)
        buffer_free(&points->sorted[clock]);
}

/* Footage that came through a pipe has no name of its own. */
bool points_name_cameras(const struct points *points)
{
    const struct name_list *cameras = &points->table.cameras;

    return cameras->count > 1 ||
           (cameras->count == 1 && *cameras->names[0] && strcmp(cameras->names[0], "-") != 0);
}

/* The next or the previous row of the same track, or NULL. Two rows of one moment are two objects,
 * whatever their numbers say. */
static const struct point_row *neighbour_of(const struct search *search,
                                            const struct point_row *row, int direction)
{
    size_t count;
    const struct point_row *rows = rows_of(search->points, &count);

    if (row == (direction < 0 ? rows : rows + count - 1))
        return NULL;

    const struct point_row *other = row + direction;
    double step = direction * (key_of(other, search->clock) - key_of(row, search->clock));
    return other->track == row->track && other->camera == row->camera && step > 0 ? other : NULL;
}

/* `row` is the last of its track that is not after this frame. */
static struct trace trace_of(const struct search *search, const struct point_row *row)
{
    double key = key_of(row, search->clock);
    const struct point_row *other = neighbour_of(search, row, key > search->now ? -1 : 1);
    double step = other ? key_of(other, search->clock) - key : NAN;
    struct trace trace = {row, 0, row, row->position, key >= search->earliest};

    if (fabs(step) <= search->longest_step) {
        double share = (search->now - key) / step;

        trace.position =
            vector_step(row->position, vector_minus(other->position, row->position), share);
        trace.is_present = true;
        if (search->clock == POINTS_BY_TIME)
            trace.velocity = vector_scaled(vector_minus(other->position, row->position), 1 / step);
        trace.trail_count = key < search->now && key >= search->trail_start;
    }
    while ((other = neighbour_of(search, trace.trail, -1)) &&
           key_of(other, search->clock) >= search->trail_start) {
        trace.trail = other;
        trace.trail_count++;
    }
    return trace;
}

static int begin_search(const struct points *points, const struct points_query *query,
                        struct search *search)
{
    bool by_time = !isnan(query->time) && points->sorted[POINTS_BY_TIME].size > 0;
    enum points_clock clock = by_time ? POINTS_BY_TIME : POINTS_BY_FRAME;
    double now = by_time ? query->time : query->frame;
    double period = points->periods[clock];

    if (points->sorted[clock].size == 0)
        return fail("found a frame without a time, and a table without the column 'frame', so "
                    "they cannot be matched");
    if (isnan(period))
        period = isnan(query->period) ? 0 : query->period;

    double width = by_time ? fmin(period, query->period) : 1;
    *search = (struct search){
        points,
        clock,
        now,
        .earliest = now - (0.5 - TIE_SHIFT) * width,
        .latest = now + (0.5 + TIE_SHIFT) * width,
        .trail_start = now - ((double)query->trail + TIE_SHIFT) * period,
        .longest_step = LONGEST_STEP * period,
    };
    return 0;
}

int points_find(const struct points *points, const struct points_query *query,
                struct buffer *traces)
{
    size_t count = points->rows.size / sizeof(struct point_row);
    struct search search;

    traces->size = 0;
    if (count == 0)
        return 0;
    if (begin_search(points, query, &search) < 0)
        return -1;

    const struct point_row *const *sorted =
        (const struct point_row *const *)points->sorted[search.clock].data;
    double start = fmin(search.trail_start, search.now - search.longest_step);
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = first + (end - first) / 2;

        if (key_of(sorted[middle], search.clock) < start)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < count && key_of(sorted[i], search.clock) <= search.latest; i++) {
        const struct point_row *next = neighbour_of(&search, sorted[i], 1);

        if (sorted[i]->camera != query->camera ||
            (next && key_of(next, search.clock) <= search.latest))
            continue;

        struct trace trace = trace_of(&search, sorted[i]);
        if ((trace.is_present || trace.trail_count > 0) &&
            buffer_append(traces, &trace, sizeof trace) < 0)
            return -1;
    }
    return 0;
}
