#include "op/image_tracks/table_detections.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/operand.h"
#include "kernels/array/convert.h"
#include "op/array/columns.h"
#include "op/track/point_table.h"

#define BATCH_SIZE (64 * KIB)
#define ABSENT SIZE_MAX

/* DeepLabCut's own default for `pcutoff`. */
#define LEAST_LIKELIHOOD 0.6

/* No image is wider, and squares of distances stay finite. */
#define FARTHEST_PIXEL 1e9

struct reading {
    struct detections *found;
    struct phrase stem;
    struct point_table table;
};

/* The columns of one body part in a table that has a row for each frame. */
struct part_columns {
    size_t pixel[2];
    size_t likelihood;
};

void table_detections_prepare(struct read_options *options)
{
    point_table_prepare(&(struct point_table){.reads_tracks = true}, options);
}

/* Detectors write NaN or 0,0 where they saw nothing. */
static int add_detection(struct detected_camera *camera, struct image_detection detection)
{
    const double *pixel = detection.point.pixel;

    if (isnan(pixel[0]) || isnan(pixel[1]) || (pixel[0] == 0 && pixel[1] == 0))
        return 0;
    if (!(fabs(pixel[0]) < FARTHEST_PIXEL && fabs(pixel[1]) < FARTHEST_PIXEL))
        return fail("found the point (%g, %g), expected pixels", pixel[0], pixel[1]);
    return buffer_append(&camera->detections, &detection, sizeof detection);
}

static int take_row(void *context, const struct point_row *row)
{
    struct reading *reading = context;
    struct detections *found = reading->found;
    const struct point_table *table = &reading->table;
    const struct image_detection detection = {
        {row->time, {row->position.at[0], row->position.at[1]}}, row->frame, row->track};

    if (row->camera == found->count) {
        /* Footage that came through a pipe has no name of its own. */
        const char *name = table->has_cameras ? table->cameras.names[row->camera] : "";

        if (!detections_add_camera(found,
                                   *name && strcmp(name, "-") != 0 ? name : reading->stem.text))
            return -1;
        found->cameras[row->camera].camera.on_common_clock = table->on_common_clock;
    }
    return row->filled ? 0 : add_detection(&found->cameras[row->camera], detection);
}

static int read_rows(struct reading *reading, struct source *in)
{
    int status = 1;

    if (point_table_begin(&reading->table, in) < 0)
        return -1;
    if (reading->table.dimensions != 2)
        return fail("found positions with a z, expected points in images: x and y in pixels");
    while (status > 0)
        status = point_table_read(&reading->table, in, take_row, reading);
    return status;
}

static size_t find_part_column(struct column_names names, const char *part, const char *coordinate)
{
    char name[sizeof(struct phrase)];
    size_t column;

    snprintf(name, sizeof name, "%s.%s", part, coordinate);
    return column_names_find(names, name, &column) == 1 ? column : ABSENT;
}

/* Lists the parts that have the columns PART.x and PART.y, as DeepLabCut's header is read. */
static int find_parts(struct column_names names, struct name_list *labels,
                      struct part_columns *parts)
{
    const char *name = names.texts;

    for (size_t column = 0; column < names.count; column++, name += strlen(name) + 1) {
        size_t length = strlen(name);

        if (length < 3 || strcmp(name + length - 2, ".x") != 0)
            continue;
        if (name_list_add(labels, name, length - 2) < 0)
            return -1;

        const char *label = labels->names[labels->count - 1];
        struct part_columns *part = &parts[labels->count - 1];
        *part = (struct part_columns){
            {find_part_column(names, label, "x"), find_part_column(names, label, "y")},
            find_part_column(names, label, "likelihood")};
        if (part->pixel[0] == ABSENT || part->pixel[1] == ABSENT)
            return fail("found the body part '%s' twice or without y, expected one x and one y",
                        label);
        if (find_part_column(names, label, "z") != ABSENT)
            return fail("found positions with a z, expected points in images: x and y in pixels");
    }
    return 0;
}

static int take_parts(struct detections *found, const struct part_columns *parts, const double *row)
{
    double frame = row[0];

    if (!(fabs(frame) <= POINT_LAST_FRAME && frame == floor(frame)))
        return fail("found the frame %g, expected a whole number", frame);
    for (size_t i = 0; i < found->labels.count; i++) {
        const struct image_detection detection = {
            {NAN, {row[parts[i].pixel[0]], row[parts[i].pixel[1]]}}, frame, (double)i};

        if ((parts[i].likelihood == ABSENT || !(row[parts[i].likelihood] < LEAST_LIKELIHOOD)) &&
            add_detection(found->cameras, detection) < 0)
            return -1;
    }
    return 0;
}

static int read_part_rows(struct detections *found, struct source *in,
                          const struct part_columns *parts, double *row)
{
    const struct record *record = &in->record;
    size_t row_size = record_row_size(record);
    struct block block = {0};
    int status;

    do {
        status = source_take(in, row_size, size_div_up(BATCH_SIZE, row_size), &block);
        for (size_t at = 0; status == 0 && at < block.size; at += row_size) {
            convert(ISA_PORTABLE, DTYPE_F64, row, record->dtype, block.data + at,
                    record->shape.dims[1]);
            status = take_parts(found, parts, row);
        }
    } while (status == 0 && block.size > 0);
    block_free(&block);
    return status;
}

/* DeepLabCut appends the name of its model to that of the video: cam1DLC_resnet50_ratsMay1.csv. */
static void cut_model_name(struct phrase *stem)
{
    static const char *const marks[] = {"DLC_", "DeepCut_", "_superanimal_"};

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        char *mark = strstr(stem->text, marks[i]);

        if (mark && mark > stem->text)
            *mark = '\0';
    }
}

static int read_parts(struct reading *reading, struct source *in)
{
    struct detections *found = reading->found;
    struct column_names names = column_names_of(&in->record);
    struct part_columns *parts = allocate(names.count, sizeof *parts);
    double *row = parts ? allocate(names.count, sizeof *row) : NULL;
    bool ok = row && find_parts(names, &found->labels, parts) == 0 &&
              detections_add_camera(found, reading->stem.text) &&
              read_part_rows(found, in, parts, row) == 0 && operand_lone_end(in) == 0;

    free(parts);
    free(row);
    return ok ? 0 : -1;
}

static bool has_parts(const struct record *record)
{
    struct column_names names = column_names_of(record);
    size_t column;

    return record_is_table(record) && column_names_find(names, "x", &column) == 0 &&
           column_names_find(names, "frame", &column) == 1 && column == 0 &&
           memmem(names.texts, names.size, ".x", sizeof ".x");
}

static int read_records(struct reading *reading, struct source *in)
{
    for (enum item item = ITEM_RECORD; item != ITEM_END;) {
        if (item != ITEM_RECORD)
            return fail("found shards, expected a whole table: use tgather first");
        if (read_rows(reading, in) < 0 || source_next(in, &item) < 0)
            return -1;
    }
    reading->found->labels = reading->table.track_names;
    reading->table.track_names = (struct name_list){0};
    if (reading->found->count == 0 && !detections_add_camera(reading->found, reading->stem.text))
        return -1;
    return 0;
}

int table_detections_read(struct detections *found, struct source *in, const char *operand)
{
    char path[PATH_MAX];

    operand_path(operand, path);

    struct reading reading = {found, path_stem(path), {.reads_tracks = true}};
    cut_model_name(&reading.stem);

    int status = has_parts(&in->record) ? read_parts(&reading, in) : read_records(&reading, in);
    point_table_free(&reading.table);
    if (status == 0 && found->count == 1 &&
        !(found->cameras->camera.file_stem = duplicate(reading.stem.text)))
        return -1;
    return status;
}
