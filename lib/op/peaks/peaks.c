#include "op/peaks/peaks.h"

#include <string.h>

#include "op/peaks/moment.h"
#include "op/voxel/camera_tags.h"
#include "op/voxel/spans_read.h"
#include "stream/spool.h"

/* Each region is compared with every sighting. */
enum {
    MOST_REGIONS = 4096
};

static const char columns[] = "frame\0time\0x\0y\0z\0score\0voxels";
static const char error_columns[] = "views\0error";

struct row {
    struct moment moment;
    struct vector position;
    double score;
    double voxels;
};

struct row_errors {
    double views;
    double error;
    double pixels[RIG_MAX_CAMERAS][2];
};

static int name_columns(struct peaks *peaks, const struct tags *grid)
{
    struct buffer *names = &peaks->columns;
    const char *camera = tags_text(grid, "camera-names");

    names->size = 0;
    if (buffer_append(names, columns, sizeof columns) < 0 ||
        (peaks->errors && buffer_append(names, error_columns, sizeof error_columns) < 0))
        return -1;
    for (size_t i = 0; peaks->errors && i < tags_count(grid, "camera-names"); i++) {
        if (buffer_print(names, "%s_x%c%s_y%c", camera, '\0', camera, '\0') < 0)
            return -1;
        camera += strlen(camera) + 1;
    }
    return tags_set(&peaks->table.tags, "columns", TAG_TEXTS, names->data, names->size);
}

static int begin_table(struct peaks *peaks, const struct tags *grid, size_t rows, struct sink *out)
{
    struct record *table = &peaks->table;

    if (name_columns(peaks, grid) < 0)
        return -1;
    table->dtype = DTYPE_F64;
    table->shape = (struct shape){2, {rows, tags_count(&table->tags, "columns")}};
    return sink_begin(out, table);
}

static int write_errors(const struct peaks *peaks, const struct object *object, struct sink *out)
{
    const struct camera *cameras = (const void *)peaks->cameras.data;
    const struct sighting *sightings = (const void *)peaks->objects.sightings.data;
    const size_t *links = (const void *)peaks->objects.matching.links.data;
    size_t count = peaks->cameras.size / sizeof *cameras;
    struct row_errors row;
    double squares = 0;

    for (size_t i = 0; i < count; i++)
        row.pixels[i][0] = row.pixels[i][1] = NAN;
    for (size_t i = 0; i < object->link_count; i++) {
        const struct sighting *sighting = &sightings[links[object->first_link + i]];
        size_t number = (size_t)sighting->camera;
        double depth = vector_distance(object->position, sighting->origin);
        double projected[2];

        if (number >= count)
            return fail("found a sighting of camera %zu, expected one of %zu", number, count);

        double *seen = row.pixels[number];
        camera_project(&cameras[number], vector_step(sighting->origin, sighting->direction, depth),
                       seen);
        camera_project(&cameras[number], object->position, projected);
        squares += pow(projected[0] - seen[0], 2) + pow(projected[1] - seen[1], 2);
    }
    row.views = (double)object->link_count;
    row.error = object->link_count > 0 ? sqrt(squares / row.views) : NAN;
    return sink_write(out, &row, offsetof(struct row_errors, pixels) + count * sizeof *row.pixels);
}

static int write_table(struct peaks *peaks, const struct source *in, struct sink *out)
{
    static const char *const adopted[] = {"frame", "time", "rate"};
    const struct object *objects = (const void *)peaks->objects.found.data;
    size_t count = peaks->objects.found.size / sizeof *objects;
    uint64_t place = peaks->grids + (in->in_shard ? in->shard.first : 0);
    struct moment moment = moment_of(&in->record.tags, (int64_t)place);

    record_clear(&peaks->table);
    peaks->table.lead_in = in->record.lead_in;
    for (size_t i = 0; i < COUNT_OF(adopted); i++) {
        if (tags_adopt(&peaks->table.tags, &in->record.tags, adopted[i]) < 0)
            return -1;
    }
    while (count > 0 && objects[count - 1].score < peaks->min_score)
        count--;
    count = peaks->top > 0 ? size_min(count, peaks->top) : count;
    if (begin_table(peaks, &in->record.tags, count, out) < 0)
        return -1;
    for (const struct object *object = objects; object < objects + count; object++) {
        const struct row row = {moment, object->position, object->score, object->voxels};

        if (sink_write(out, &row, sizeof row) < 0 ||
            (peaks->errors && write_errors(peaks, object, out) < 0))
            return -1;
    }
    return sink_end(out);
}

int peaks_grid(struct peaks *peaks, struct source *in, struct sink *out)
{
    struct region_limits limits = {peaks->min_score, peaks->top > 0 ? peaks->top : SIZE_MAX};
    struct voxel_grid grid;
    struct tag sightings;
    enum isa isa;

    if (isa_choose(&isa) < 0 || spool_settle(in) < 0 || grid_from_record(&in->record, &grid) < 0 ||
        (peaks->errors && camera_tags_read(&in->record.tags, &peaks->cameras) < 0) ||
        spans_read(&peaks->voxels, in, grid.counts[2], isa, &peaks->scratch) < 0)
        return -1;

    /* The strongest regions may be ghosts, so the limits are applied to the objects. */
    peaks->objects.sightings.size = 0;
    if (tags_find(&in->record.tags, "sightings", &sightings)) {
        limits = (struct region_limits){.most = MOST_REGIONS};
        if (sightings_read(&peaks->objects.sightings, &sightings) < 0)
            return -1;
    }
    if (regions_find(&peaks->voxels, &grid, limits, &peaks->region_work, &peaks->regions) < 0 ||
        objects_find(&peaks->objects, &peaks->voxels, &grid, &peaks->regions) < 0 ||
        write_table(peaks, in, out) < 0)
        return -1;
    peaks->grids += !in->record.lead_in;
    return 0;
}

int peaks_flush(struct peaks *peaks, const struct shard *shard, struct sink *out)
{
    bool had_none = peaks->grids == 0 && (!shard || (shard->index == 0 && shard->last));

    peaks->grids = 0;
    record_clear(&peaks->table);
    if (!had_none)
        return 0;
    return begin_table(peaks, &(struct tags){0}, 0, out) < 0 ? -1 : sink_end(out);
}

void peaks_free(struct peaks *peaks)
{
    spans_free(&peaks->voxels);
    block_free(&peaks->scratch);
    region_work_free(&peaks->region_work);
    buffer_free(&peaks->regions);
    objects_free(&peaks->objects);
    buffer_free(&peaks->cameras);
    buffer_free(&peaks->columns);
    record_free(&peaks->table);
}
