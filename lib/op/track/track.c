#include "op/track/track.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/array/convert.h"
#include "op/array/columns.h"
#include "op/array/element.h"

#define BATCH_SIZE (64 * KIB)

/* Within these, squared distances stay finite and frame numbers exact. */
#define FARTHEST 1e100
#define LAST_FRAME 0x1p53

/* A frame's time is ignored unless its period is within this factor of the first period. */
#define MAX_PERIOD_RATIO 100.0

enum field {
    FIELD_FRAME,
    FIELD_TIME,
    FIELD_X,
    FIELD_Y,
    FIELD_Z,
    FIELD_COUNT,
    PEAKS_WIDTH = FIELD_COUNT + 2, /* with score and voxels */
};

#define ABSENT SIZE_MAX

static const char *const field_names[FIELD_COUNT] = {"frame", "time", "x", "y", "z"};

struct tracker {
    struct linker linker;
    struct length_filter length_filter;
    struct track_window window;
    struct plot *plot;

    /* The frame that is being read, or else the last. */
    struct timestamp now;
    struct buffer positions;
    uint64_t detections;
    double period; /* seconds in a tick, once known */
    int64_t least_frame;
    bool untimed;

    struct block block;
    struct buffer cells;
    struct buffer owners;
    struct buffer rows; /* to be written */
    bool begun;
};

struct tracker *tracker_new(const struct track_options *options)
{
    struct tracker *tracker = allocate(1, sizeof *tracker);

    if (!tracker)
        return NULL;
    tracker->linker.limits = options->limits;
    tracker->length_filter.min_length = options->min_length;
    tracker->least_frame = INT64_MIN;
    if (options->plot && !(tracker->plot = plot_open(options->plot, options->up))) {
        tracker_free(tracker);
        return NULL;
    }
    return tracker;
}

void tracker_free(struct tracker *tracker)
{
    if (!tracker)
        return;
    linker_free(&tracker->linker);
    length_filter_free(&tracker->length_filter);
    window_free(&tracker->window);
    plot_free(tracker->plot);
    buffer_free(&tracker->positions);
    block_free(&tracker->block);
    buffer_free(&tracker->cells);
    buffer_free(&tracker->owners);
    buffer_free(&tracker->rows);
    free(tracker);
}

static int link_first_frame(struct tracker *tracker)
{
    const struct frame_points *points = &tracker->window.frames[0];
    const struct link_limits *limits = &tracker->linker.limits;
    int64_t frame = points->when.frame;

    if (buffer_prepare(&tracker->owners, frame_points_count(points), sizeof(size_t)) < 0)
        return -1;

    size_t *owners = (void *)tracker->owners.data;
    if (linker_link(&tracker->linker, &tracker->window, owners) < 0)
        return -1;
    for (size_t i = 0; i < frame_points_count(points); i++) {
        struct detection detection = frame_points_detection(points, i);

        if (owners[i] == LINK_NEW &&
            (length_filter_begin(&tracker->length_filter, limits, frame, &owners[i]) < 0 ||
             linker_begin(&tracker->linker, &detection, owners[i]) < 0))
            return -1;
        if (length_filter_add(&tracker->length_filter, owners[i], &detection) < 0)
            return -1;
    }
    window_shift(&tracker->window);
    return length_filter_release(&tracker->length_filter, limits, frame + 1, &tracker->rows);
}

/* No detection before `frame` is still to come; INT64_MAX is the end. No track continues across a
 * gap longer than max_gap, so after one the window is linked without waiting for more frames. */
static int advance(struct tracker *tracker, int64_t frame)
{
    const struct link_limits *limits = &tracker->linker.limits;
    struct track_window *window = &tracker->window;

    if (frame <= tracker->least_frame)
        return 0;
    tracker->least_frame = frame;
    if (tracker->positions.size > 0 && window_push(window, tracker->now, &tracker->positions) < 0)
        return -1;
    if (frame < INT64_MAX && link_gap_allowed(limits, tracker->now.frame, frame))
        return window->count > WINDOW_AHEAD ? link_first_frame(tracker) : 0;
    while (window->count > 0) {
        if (link_first_frame(tracker) < 0)
            return -1;
    }
    return length_filter_release(&tracker->length_filter, limits, frame, &tracker->rows);
}

/* Ticks follow the times where those are regular, so that an uneven frame rate does not look like
 * acceleration. */
static int set_clock(struct tracker *tracker, int64_t frame, double time)
{
    struct timestamp *now = &tracker->now;
    double frames = (double)(frame - now->frame);
    double seconds = tracker->detections > 0 ? time - now->time : NAN;
    bool needs_time = tracker->linker.limits.max_speed > 0;

    if (needs_time && seconds <= 0)
        return fail("found frame %" PRId64 " at %g s after frame %" PRId64
                    " at %g s, expected times that rise, for --max-speed",
                    frame, time, now->frame, now->time);
    if (needs_time && isnan(time) && !tracker->untimed)
        warning("frame %" PRId64 " has no time, so --max-speed counts a frame as a second", frame);
    tracker->untimed |= isnan(time);
    if (tracker->period == 0 && seconds > 0)
        tracker->period = seconds / frames;

    double ticks = seconds / tracker->period;
    bool is_regular = ticks >= frames / MAX_PERIOD_RATIO && ticks <= frames * MAX_PERIOD_RATIO;
    bool restarts =
        tracker->detections == 0 || !link_gap_allowed(&tracker->linker.limits, now->frame, frame);
    double tick = now->tick + (is_regular ? ticks : frames);
    *now =
        (struct timestamp){frame, time, restarts ? 0 : fmax(tick, nextafter(now->tick, INFINITY))};
    return 0;
}

static int take_row(struct tracker *tracker, const double fields[FIELD_COUNT])
{
    struct vector position = vector_of(&fields[FIELD_X]);
    double number = fields[FIELD_FRAME];

    if (!(fabs(number) <= LAST_FRAME) || number != floor(number))
        return fail("found the frame %g, expected a whole number", number);

    int64_t frame = (int64_t)number;
    if (frame < tracker->least_frame)
        return fail("found frame %" PRId64 " after frame %" PRId64 ", expected rows in frame order",
                    frame, tracker->least_frame);
    /* Other programs write a position of NaN where they saw nothing. */
    if (isnan(vector_dot(position, position)))
        return advance(tracker, frame);
    if (vector_length(position) > FARTHEST || isinf(fields[FIELD_TIME]))
        return fail("found (%g, %g, %g) at %g s, expected a finite position and time",
                    position.at[0], position.at[1], position.at[2], fields[FIELD_TIME]);
    if (advance(tracker, frame) < 0 ||
        (tracker->positions.size == 0 && set_clock(tracker, frame, fields[FIELD_TIME]) < 0))
        return -1;
    tracker->detections++;
    return buffer_append(&tracker->positions, &position, sizeof position);
}

/* A table without names, as an .npy file leaves it, must have the columns that vpeaks writes. */
static int find_columns(const struct record *record, size_t columns[FIELD_COUNT])
{
    struct column_names names = column_names_of(record);

    if (record->shape.rank != 2 || (names.count == 0 && record->shape.dims[1] != PEAKS_WIDTH))
        return fail(
            "found %s, expected a table with the columns frame, time, x, y and z, as vpeaks "
            "writes it",
            record_phrase(record).text);
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        columns[field] = names.count > 0 ? ABSENT : field;

        size_t found = column_names_find(names, field_names[field], &columns[field]);
        if (found > 1)
            return fail("found %zu columns named '%s', expected one", found, field_names[field]);
        if (columns[field] == ABSENT && field != FIELD_TIME)
            return fail("found no column '%s', expected frame, x, y and z, and perhaps time",
                        field_names[field]);
    }
    return 0;
}

static int write_rows(struct tracker *tracker, struct sink *out)
{
    static const char columns[] = "track\0frame\0time\0x\0y\0z";
    const struct track_row *rows = (const void *)tracker->rows.data;
    size_t size = tracker->rows.size;

    if (!tracker->begun) {
        struct record table = {DTYPE_F64, {2, {0, sizeof *rows / sizeof(double)}}, .open = true};
        bool ok = tags_set(&table.tags, "columns", TAG_TEXTS, columns, sizeof columns) == 0 &&
                  sink_begin(out, &table) == 0;

        record_free(&table);
        if (!ok)
            return -1;
        tracker->begun = true;
    }
    tracker->rows.size = 0;
    for (size_t i = 0; tracker->plot && i < size / sizeof *rows; i++) {
        if (plot_add(tracker->plot, &rows[i]) < 0)
            return -1;
    }
    return sink_write(out, rows, size);
}

/* Columns that are not used may hold any integer. */
static int require_exact_fields(const struct record *record, const unsigned char *cells,
                                const size_t columns[FIELD_COUNT], uint64_t row)
{
    for (size_t field = 0; field < FIELD_COUNT && !dtype_is_float(record->dtype); field++) {
        size_t column = columns[field];

        if (column != ABSENT &&
            elements_require_f64(record->dtype, cells + column * dtype_size(record->dtype), 1,
                                 &record->shape, row * record->shape.dims[1] + column) < 0)
            return -1;
    }
    return 0;
}

/* `first` is the index of the block's first row in its table. */
static int take_block(struct tracker *tracker, const struct record *record,
                      const size_t columns[FIELD_COUNT], uint64_t first)
{
    size_t count = tracker->block.size / dtype_size(record->dtype);
    size_t width = record->shape.dims[1];
    size_t row_size = record_row_size(record);

    if (buffer_prepare(&tracker->cells, count, sizeof(double)) < 0)
        return -1;

    double *cells = (void *)tracker->cells.data;
    convert(ISA_PORTABLE, DTYPE_F64, cells, record->dtype, tracker->block.data, count);
    for (size_t row = 0; row < count / width; row++) {
        double fields[FIELD_COUNT];

        if (require_exact_fields(record, tracker->block.data + row * row_size, columns,
                                 first + row) < 0)
            return -1;
        for (size_t field = 0; field < FIELD_COUNT; field++)
            fields[field] = columns[field] == ABSENT ? NAN : cells[row * width + columns[field]];
        if (take_row(tracker, fields) < 0)
            return fail_within("row %" PRIu64, first + row);
    }
    return 0;
}

int tracker_read(struct tracker *tracker, struct source *in, struct sink *out)
{
    const struct record *record = &in->record;
    size_t columns[FIELD_COUNT];
    int64_t frame;

    if (find_columns(record, columns) < 0)
        return -1;

    size_t row_size = record_row_size(record);
    for (uint64_t first = 0;; first += tracker->block.size / row_size) {
        if (source_take(in, row_size, size_div_up(BATCH_SIZE, row_size), &tracker->block) < 0)
            return -1;
        if (tracker->block.size == 0)
            break;
        if (take_block(tracker, record, columns, first) < 0 ||
            (tracker->rows.size > 0 && write_rows(tracker, out) < 0))
            return -1;
    }
    /* In a live stream, the empty table of a frame tells that time has passed. */
    if (source_rows(in) == 0 && tags_integers(&record->tags, "frame", &frame, 1) &&
        fabs((double)frame) <= LAST_FRAME && advance(tracker, frame) < 0)
        return -1;
    return tracker->rows.size > 0 ? write_rows(tracker, out) : 0;
}

int tracker_finish(struct tracker *tracker, struct sink *out)
{
    if (advance(tracker, INT64_MAX) < 0 || write_rows(tracker, out) < 0 || sink_end(out) < 0)
        return -1;
    if (tracker->length_filter.listed == 0 &&
        tracker->detections >= size_max(tracker->length_filter.min_length, 1))
        warning("found no track in %" PRIu64 " detections: see --min-length, --max-gap and "
                "--max-speed",
                tracker->detections);
    return tracker->plot ? plot_draw(tracker->plot) : 0;
}

int tracker_commit(struct tracker *tracker)
{
    return tracker->plot ? plot_commit(tracker->plot) : 0;
}
