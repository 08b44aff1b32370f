/* Reads tables of positions, in the world or in images, as vpeaks and vtrack write them. */
#ifndef OP_POINT_TABLE_H
#define OP_POINT_TABLE_H

#include "base/name_list.h"
#include "base/vector.h"
#include "format/format.h"
#include "stream/text_columns.h"

/* Frame numbers up to this are exact. */
#define POINT_LAST_FRAME 0x1p53

enum point_field {
    POINT_FRAME,
    POINT_TIME,
    POINT_X,
    POINT_Y,
    POINT_Z,
    POINT_CAMERA,
    POINT_COMMON_CLOCK,
    POINT_TRACK,
    POINT_FILLED,
    POINT_FIELDS,
};

/* What its table lacks is NaN, but z is then 0. */
struct point_row {
    double frame; /* whole */
    double time;
    double track;           /* with `names_tracks`, an index in `track_names` */
    struct vector position; /* finite, or with a NaN if nothing was seen */
    size_t camera;          /* an index in `cameras`; 0 if the table has none */
    bool filled;
};

/* Set the first, and leave the rest zero. */
struct point_table {
    bool reads_tracks; /* the columns track and filled; otherwise they may hold anything */

    unsigned dimensions;  /* 2 or 3, as in the first record; 0 before that */
    bool has_cameras;     /* only if it has 2 dimensions */
    bool on_common_clock; /* likewise: its frames and times are not each camera's own */
    bool names_tracks;    /* the column track is text */
    struct name_list cameras;
    struct name_list track_names;

    /* The rest belongs to point_table.c. */
    size_t columns[POINT_FIELDS];
    struct text_columns texts;
    size_t last_camera;
    size_t last_track;
    struct block block;
    struct buffer cells;
    uint64_t file_rows;
    uint64_t record_rows;
};

/* Makes the readers of files give such a table what it needs. */
void point_table_prepare(const struct point_table *table, struct read_options *options);

/* Finds the columns of the current record. It must have x and y, and frame or time. */
MUST_CHECK int point_table_begin(struct point_table *table, const struct source *in);

bool point_table_has(const struct point_table *table, enum point_field field);

typedef int point_handler(void *context, const struct point_row *row);

/* Gives the handler the next rows, without waiting for more than one. Returns 1, or 0 at the end
 * of the record, or -1. Errors name the row, the handler's too. */
MUST_CHECK int point_table_read(struct point_table *table, struct source *in,
                                point_handler *handler, void *context);

void point_table_free(struct point_table *table);

#endif
