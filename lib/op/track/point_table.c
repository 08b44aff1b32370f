#include "op/track/point_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernels/array/convert.h"
#include "op/array/columns.h"
#include "op/array/element.h"
#include "stream/content.h"

#define BATCH_SIZE (64 * KIB)
#define ABSENT SIZE_MAX

/* Within this, squared distances stay finite. */
#define FARTHEST 1e100

enum {
    MOST_CAMERAS = 1024,
    MOST_TRACK_NAMES = 4096,

    /* The widths of the tables that the tools write. */
    PEAKS_WIDTH = 7,
    LEAST_ERRORS_WIDTH = PEAKS_WIDTH + 6, /* and two more for each camera after the second */
    TRACKS_WIDTH = 6,
    SMOOTHED_WIDTH = 10,
};

static const char *const field_names[POINT_FIELDS] = {
    "frame", "time", "x", "y", "z", "camera", "common_clock", "track", "filled"};

void point_table_prepare(const struct point_table *table, struct read_options *options)
{
    options->accepted |= CONTENT_TEXT;
    options->table.text_column = "camera";
    options->table.label_column = table->reads_tracks ? "track" : NULL;
    options->table.known_columns = table->reads_tracks
                                       ? "frame,time,x,y,z,camera,common_clock,track,filled"
                                       : "frame,time,x,y,z,camera,common_clock";
}

bool point_table_has(const struct point_table *table, enum point_field field)
{
    return table->columns[field] != ABSENT;
}

/* A table without names, as an .npy file leaves it, must be one that vpeaks or vtrack wrote. */
static bool place_unnamed_columns(struct point_table *table, uint64_t width)
{
    bool is_peaks = width == PEAKS_WIDTH || (width >= LEAST_ERRORS_WIDTH && width % 2 == 1);
    bool is_tracks = table->reads_tracks && (width == TRACKS_WIDTH || width == SMOOTHED_WIDTH);

    for (size_t field = 0; field <= POINT_Z; field++)
        table->columns[field] = field + is_tracks;
    table->columns[POINT_TRACK] = is_tracks ? 0 : ABSENT;
    table->columns[POINT_FILLED] = is_tracks && width == SMOOTHED_WIDTH ? width - 1 : ABSENT;
    return is_peaks || is_tracks;
}

static int find_columns(struct point_table *table, const struct record *record)
{
    struct column_names names = column_names_of(record);
    size_t fields = table->reads_tracks ? POINT_FIELDS : POINT_TRACK;

    for (size_t field = 0; field < POINT_FIELDS; field++)
        table->columns[field] = ABSENT;
    if (record->shape.rank != 2 ||
        (names.count == 0 && !place_unnamed_columns(table, record->shape.dims[1])))
        return fail("found %s, expected a table with the columns frame, time, x, y and z, as "
                    "vpeaks writes it",
                    record_phrase(record).text);
    for (size_t field = 0; field < fields; field++) {
        size_t found = column_names_find(names, field_names[field], &table->columns[field]);

        if (found > 1)
            return fail("found %zu columns named '%s', expected one", found, field_names[field]);
    }
    for (enum point_field field = POINT_FRAME; field <= POINT_Y; field++) {
        bool is_optional =
            field == POINT_TIME || (field == POINT_FRAME && point_table_has(table, POINT_TIME));

        if (!is_optional && !point_table_has(table, field))
            return fail("found no column '%s' in %s, expected frame, x and y, and perhaps time "
                        "and z",
                        field_names[field], column_names_phrase(names).text);
    }
    if (point_table_has(table, POINT_Z))
        table->columns[POINT_CAMERA] = table->columns[POINT_COMMON_CLOCK] = ABSENT;
    return 0;
}

static bool is_text(const struct point_table *table, enum point_field field)
{
    return point_table_has(table, field) && table->texts.is_text &&
           table->texts.is_text[table->columns[field]];
}

int point_table_begin(struct point_table *table, const struct source *in)
{
    if (find_columns(table, &in->record) < 0 || text_columns_load(&table->texts, &in->record) < 0)
        return -1;
    for (enum point_field field = 0; field < POINT_FIELDS; field++) {
        if (field != POINT_CAMERA && field != POINT_TRACK && is_text(table, field))
            return fail("found text in the column '%s', expected numbers", field_names[field]);
    }

    unsigned dimensions = point_table_has(table, POINT_Z) ? 3 : 2;
    bool has_cameras = point_table_has(table, POINT_CAMERA);
    bool on_common_clock = point_table_has(table, POINT_COMMON_CLOCK);
    enum point_field differing = dimensions != table->dimensions             ? POINT_Z
                                 : has_cameras != table->has_cameras         ? POINT_CAMERA
                                 : on_common_clock != table->on_common_clock ? POINT_COMMON_CLOCK
                                                                             : POINT_FIELDS;
    if (table->dimensions > 0 && differing != POINT_FIELDS)
        return fail("found tables with and without the column '%s', expected one kind",
                    field_names[differing]);
    if (table->dimensions > 0 && table->names_tracks != is_text(table, POINT_TRACK))
        return fail("found tables with and without names of tracks, expected one kind");
    table->names_tracks = is_text(table, POINT_TRACK);
    table->dimensions = dimensions;
    table->has_cameras = has_cameras;
    table->on_common_clock = on_common_clock;
    table->record_rows = 0;

    /* Only a new text makes a file of CSV go on in another record, and that is still open. */
    if (in->records == 1 || !in->record.open)
        table->file_rows = 0;
    return 0;
}

/* Names mostly take turns, so the search starts at *index, which is the last one found. */
static int find_name(struct name_list *names, const char *name, size_t *index)
{
    for (size_t i = 0; i < names->count; i++, *index = (*index + 1) % names->count) {
        if (strcmp(names->names[*index], name) == 0)
            return 0;
    }
    *index = names->count;
    return name_list_add(names, name, strlen(name));
}

static const char *text_of(const struct point_table *table, double cell)
{
    struct text_columns texts = table->texts;
    size_t index;

    texts.dtype = DTYPE_F64;
    if (text_columns_index(&texts, (union table_cell){.f64 = cell}, &index) < 0)
        return NULL;
    return texts.texts[index];
}

/* A camera that is a number has that as its name. */
static int read_camera(struct point_table *table, double cell, size_t *camera)
{
    struct phrase number;
    const char *name = number.text;

    if (is_text(table, POINT_CAMERA))
        name = text_of(table, cell);
    else
        snprintf(number.text, sizeof number.text, "%.17g", cell);
    if (!name || find_name(&table->cameras, name, &table->last_camera) < 0)
        return -1;
    *camera = table->last_camera;
    return *camera < MOST_CAMERAS ? 0 : fail("found more than %d cameras", MOST_CAMERAS);
}

/* Replaces the cell by an index in `track_names`, or by NaN if it is empty. */
static int read_track_name(struct point_table *table, double *track)
{
    const char *name = text_of(table, *track);

    if (!name || (*name && find_name(&table->track_names, name, &table->last_track) < 0))
        return -1;
    *track = *name ? (double)table->last_track : NAN;
    if (table->last_track >= MOST_TRACK_NAMES)
        return fail("found more than %d names of tracks", MOST_TRACK_NAMES);
    return 0;
}

static int read_row(struct point_table *table, const double *cells, struct point_row *row)
{
    double fields[POINT_FIELDS];

    for (enum point_field field = 0; field < POINT_FIELDS; field++)
        fields[field] = point_table_has(table, field) ? cells[table->columns[field]] : NAN;
    fields[POINT_Z] = table->dimensions == 3 ? fields[POINT_Z] : 0;
    *row = (struct point_row){fields[POINT_FRAME], fields[POINT_TIME], fields[POINT_TRACK],
                              vector_of(&fields[POINT_X]), .filled = fields[POINT_FILLED] > 0};

    double distance = vector_length(row->position);
    if (point_table_has(table, POINT_FRAME) &&
        !(fabs(row->frame) <= POINT_LAST_FRAME && row->frame == floor(row->frame)))
        return fail("found the frame %g, expected a whole number", row->frame);
    if (!isnan(distance) && (distance > FARTHEST || isinf(row->time)))
        return fail("found (%g, %g, %g) at %g s, expected a finite position and time",
                    fields[POINT_X], fields[POINT_Y], fields[POINT_Z], row->time);
    if (table->names_tracks && read_track_name(table, &row->track) < 0)
        return -1;
    return table->has_cameras ? read_camera(table, fields[POINT_CAMERA], &row->camera) : 0;
}

/* Columns that are not used may hold any integer. */
static int require_exact_fields(const struct point_table *table, const struct record *record,
                                const unsigned char *cells)
{
    for (size_t field = 0; field < POINT_FIELDS && !dtype_is_float(record->dtype); field++) {
        size_t column = table->columns[field];
        uint64_t offset = table->record_rows * record->shape.dims[1] + column;

        if (column != ABSENT &&
            elements_require_f64(record->dtype, cells + column * dtype_size(record->dtype), 1,
                                 &record->shape, offset) < 0)
            return -1;
    }
    return 0;
}

int point_table_read(struct point_table *table, struct source *in, point_handler *handler,
                     void *context)
{
    const struct record *record = &in->record;
    size_t row_size = record_row_size(record);
    size_t width = record->shape.dims[1];

    if (source_take(in, row_size, size_div_up(BATCH_SIZE, row_size), &table->block) < 0)
        return -1;

    size_t count = table->block.size / row_size;
    if (count == 0)
        return 0;
    if (buffer_prepare(&table->cells, count * width, sizeof(double)) < 0)
        return -1;

    double *cells = (void *)table->cells.data;
    convert(ISA_PORTABLE, DTYPE_F64, cells, record->dtype, table->block.data, count * width);
    for (size_t i = 0; i < count; i++, table->record_rows++, table->file_rows++) {
        struct point_row row;

        if (require_exact_fields(table, record, table->block.data + i * row_size) < 0)
            return -1;
        if (read_row(table, cells + i * width, &row) < 0 || handler(context, &row) < 0)
            return fail_within("row %" PRIu64, table->file_rows);
    }
    return 1;
}

void point_table_free(struct point_table *table)
{
    name_list_free(&table->cameras);
    name_list_free(&table->track_names);
    text_columns_free(&table->texts);
    block_free(&table->block);
    buffer_free(&table->cells);
}
