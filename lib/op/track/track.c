#include "op/track/track.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_COLUMNS = 11
};

struct tracker {
    struct point_table table;
    struct track_results results;
    struct buffer groups; /* of pointers, one for each camera */
    struct plot *plot;

    /* A record lists its cameras before its rows, so a new camera begins a new record. */
    bool begun;
    size_t listed_cameras;
    struct buffer cells;
};

struct tracker *tracker_new(const struct track_options *options, struct read_options *reading)
{
    struct tracker *tracker = allocate(1, sizeof *tracker);

    if (!tracker)
        return NULL;
    tracker->results.settings = options->settings;
    point_table_prepare(&tracker->table, reading);
    if (options->plot && !(tracker->plot = plot_open(options->plot, options->up))) {
        tracker_free(tracker);
        return NULL;
    }
    return tracker;
}

static struct track_group **groups_of(const struct tracker *tracker, size_t *count)
{
    *count = tracker->groups.size / sizeof(struct track_group *);
    return (struct track_group **)tracker->groups.data;
}

void tracker_free(struct tracker *tracker)
{
    size_t count;

    if (!tracker)
        return;
    for (struct track_group **group = groups_of(tracker, &count); count > 0; count--)
        track_group_free(*group++);
    point_table_free(&tracker->table);
    buffer_free(&tracker->results.rows);
    buffer_free(&tracker->groups);
    plot_free(tracker->plot);
    buffer_free(&tracker->cells);
    free(tracker);
}

static int take_row(void *context, const struct point_row *row)
{
    struct tracker *tracker = context;
    size_t count;

    groups_of(tracker, &count);
    if (row->camera == count) {
        struct track_group *group =
            track_group_new(&tracker->results, tracker->table.dimensions, (uint32_t)count);

        if (!group || buffer_append(&tracker->groups, &group, sizeof(struct track_group *)) < 0) {
            track_group_free(group);
            return -1;
        }
    }
    return track_group_add(groups_of(tracker, &count)[row->camera], row);
}

/* Those of one camera, or of all if it is NULL. */
static int advance_groups(struct tracker *tracker, const char *camera, int64_t frame)
{
    const struct point_table *table = &tracker->table;
    size_t count;
    struct track_group **groups = groups_of(tracker, &count);

    for (size_t i = 0; i < count; i++) {
        if (camera && table->has_cameras && strcmp(camera, table->cameras.names[i]) != 0)
            continue;
        if (track_group_advance(groups[i], frame) < 0)
            return -1;
    }
    return 0;
}

static unsigned dimensions_of(const struct tracker *tracker)
{
    return tracker->table.dimensions == 2 ? 2 : 3;
}

static int name_columns(const struct tracker *tracker, struct tags *tags)
{
    bool is_flat = dimensions_of(tracker) == 2;
    const char *smoothed = is_flat ? ",vx,vy,filled" : ",vx,vy,vz,filled";
    struct buffer names = {0};
    int status = buffer_print(&names, "track,frame,time%s,x,y%s%s%s,",
                              tracker->table.has_cameras ? ",camera" : "", is_flat ? "" : ",z",
                              tracker->results.settings.smooth ? smoothed : "",
                              tracker->table.on_common_clock ? ",common_clock" : "");

    for (size_t i = 0; i < names.size; i++)
        names.data[i] = names.data[i] == ',' ? '\0' : names.data[i];
    if (status == 0)
        status = tags_set(tags, "columns", TAG_TEXTS, names.data, names.size);
    buffer_free(&names);
    return status;
}

/* Stores a row's cells in the order of name_columns, and returns where they end. */
static double *store_row(const struct tracker *tracker, const struct track_row *row, double *cell)
{
    *cell++ = row->track;
    *cell++ = row->frame;
    *cell++ = row->time;
    if (tracker->table.has_cameras)
        *cell++ = row->camera;
    for (unsigned axis = 0; axis < dimensions_of(tracker); axis++)
        *cell++ = row->position.at[axis];
    if (tracker->results.settings.smooth) {
        for (unsigned axis = 0; axis < dimensions_of(tracker); axis++)
            *cell++ = row->velocity.at[axis];
        *cell++ = row->filled;
    }
    if (tracker->table.on_common_clock)
        *cell++ = 1;
    return cell;
}

static int list_cameras(const struct name_list *cameras, struct tags *tags)
{
    const int64_t camera_column = 3;
    struct buffer list = {0};
    int status = tags_set_integer(tags, "text-columns", camera_column);

    for (size_t i = 0; status == 0 && i < cameras->count; i++)
        status = buffer_append(&list, cameras->names[i], strlen(cameras->names[i]) + 1);
    if (status == 0)
        status = tags_set(tags, "text-list", TAG_TEXTS, list.data, list.size);
    buffer_free(&list);
    return status;
}

static int begin_record(struct tracker *tracker, struct sink *out)
{
    const struct point_table *table = &tracker->table;
    struct record record = {DTYPE_F64, {2}, .open = true};
    bool ok = (!tracker->begun || sink_end(out) == 0) && name_columns(tracker, &record.tags) == 0 &&
              (!table->has_cameras || list_cameras(&table->cameras, &record.tags) == 0);

    record.shape.dims[1] = tags_count(&record.tags, "columns");
    ok = ok && sink_begin(out, &record) == 0;
    record_free(&record);
    tracker->begun = true;
    tracker->listed_cameras = table->cameras.count;
    return ok ? 0 : -1;
}

static int write_rows(struct tracker *tracker, struct sink *out)
{
    const struct track_row *rows = (const void *)tracker->results.rows.data;
    size_t count = tracker->results.rows.size / sizeof *rows;

    if (((!tracker->begun || tracker->listed_cameras < tracker->table.cameras.count) &&
         begin_record(tracker, out) < 0) ||
        buffer_prepare(&tracker->cells, count, MOST_COLUMNS * sizeof(double)) < 0)
        return -1;

    double *cells = (void *)tracker->cells.data;
    double *end = cells;
    for (size_t i = 0; i < count; i++) {
        end = store_row(tracker, &rows[i], end);
        if (tracker->plot && plot_add(tracker->plot, &rows[i]) < 0)
            return -1;
    }
    tracker->results.rows.size = 0;
    return sink_write(out, cells, (size_t)(end - cells) * sizeof *cells);
}

int tracker_read(struct tracker *tracker, struct source *in, struct sink *out)
{
    const struct tags *tags = &in->record.tags;
    int64_t frame;
    int status;

    if (point_table_begin(&tracker->table, in) < 0)
        return -1;
    while ((status = point_table_read(&tracker->table, in, take_row, tracker)) > 0) {
        if (tracker->results.rows.size > 0 && write_rows(tracker, out) < 0)
            return -1;
    }
    if (status < 0)
        return -1;

    /* In a live stream, the empty table of a frame tells that time has passed. */
    if (source_rows(in) == 0 && tags_integers(tags, "frame", &frame, 1) &&
        fabs((double)frame) <= POINT_LAST_FRAME &&
        advance_groups(tracker, tags_text(tags, "camera"), frame) < 0)
        return -1;
    return tracker->results.rows.size > 0 ? write_rows(tracker, out) : 0;
}

int tracker_finish(struct tracker *tracker, struct sink *out)
{
    const struct track_results *results = &tracker->results;
    const struct point_table *table = &tracker->table;

    if (advance_groups(tracker, NULL, INT64_MAX) < 0 || write_rows(tracker, out) < 0 ||
        sink_end(out) < 0)
        return -1;
    if (results->tracks == 0 && results->detections >= size_max(results->settings.min_length, 1))
        warning("found no track in %" PRIu64 " detections: see --min-length, --max-gap and "
                "--max-speed",
                results->detections);
    if (!tracker->plot)
        return 0;
    return plot_draw(tracker->plot, table->dimensions == 2 ? &table->cameras : NULL);
}

int tracker_commit(struct tracker *tracker)
{
    return tracker->plot ? plot_commit(tracker->plot) : 0;
}
