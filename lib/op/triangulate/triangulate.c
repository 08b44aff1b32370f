#include "op/triangulate/triangulate.h"

#include <stdlib.h>
#include <string.h>

#include "op/triangulate/agreement.h"
#include "op/triangulate/identities.h"
#include "op/triangulate/paths.h"

/* A camera gets a warning if less than this share of the points that it may see have its view. */
#define LEAST_USED_SHARE 0.5

static const char columns[] = "time\0x\0y\0z\0views\0error\0track";

struct row {
    double time;
    struct vector position;
    double views;
    double error;
    double track; /* only if the input has labels */
};

struct table {
    const struct samples *samples;
    const struct world_points *points;
    bool has_names;
    double first_number; /* of the objects that have no label */
};

/* The root mean square of the distances in its images. */
static double error_of(const struct world_points *points, const struct world_point *point)
{
    const struct segment *const *members = members_of(points, point);
    double sum = 0;

    for (size_t i = 0; i < point->views; i++) {
        const struct sample *seen = segment_at(members[i], point->instant);
        double pixel[2];

        camera_project(&members[i]->view->camera, point->estimate.position, pixel);

        /* Just beyond the edge of a lens, a point has no pixel. */
        double x = pixel[0] - seen->pixel[0];
        double y = pixel[1] - seen->pixel[1];
        sum += isnan(x) ? pow(sight_line_miss(&seen->line, point->estimate.position) *
                                  members[i]->view->focal,
                              2)
                        : x * x + y * y;
    }
    return sqrt(sum / (double)point->views);
}

static double track_of(const struct table *table, size_t object)
{
    const struct name_list *labels = &table->samples->labels;
    double number = 0;

    if (table->has_names)
        return (double)object;
    if (object >= labels->count)
        return table->first_number + (double)(object - labels->count);
    text_to_double(labels->names[object], &number);
    return number;
}

static int list_names(const struct table *table, struct tags *tags)
{
    const struct name_list *labels = &table->samples->labels;
    size_t count;
    const struct world_point *points = world_points_of(table->points, &count);
    size_t objects = labels->count;
    struct buffer list = {0};
    int status =
        tags_set_integer(tags, "text-columns", offsetof(struct row, track) / sizeof(double));

    for (size_t i = 0; i < count; i++)
        objects = size_max(objects, points[i].object + 1);
    for (size_t i = 0; status == 0 && i < objects; i++) {
        status =
            i < labels->count
                ? buffer_print(&list, "%s", labels->names[i])
                : buffer_print(&list, "%.17g", table->first_number + (double)(i - labels->count));
        status = status < 0 ? -1 : buffer_append(&list, "", 1);
    }
    if (status == 0)
        status = tags_set(tags, "text-list", TAG_TEXTS, list.data, list.size);
    buffer_free(&list);
    return status;
}

static int write_table(const struct world_points *points, const struct samples *samples,
                       struct sink *out)
{
    struct table table = {samples, points, !samples_have_numbers(samples)};
    bool has_labels = samples->labels.count > 0;
    size_t row_size = has_labels ? sizeof(struct row) : offsetof(struct row, track);
    size_t count;
    const struct world_point *all = world_points_of(points, &count);
    struct record record = {DTYPE_F64, {2, {count, row_size / sizeof(double)}}};

    for (size_t i = 0; i < samples->labels.count; i++) {
        double number;

        if (text_to_double(samples->labels.names[i], &number))
            table.first_number = fmax(table.first_number, floor(number) + 1);
    }

    bool ok = tags_set(&record.tags, "columns", TAG_TEXTS, columns,
                       sizeof columns - (has_labels ? 0 : sizeof "track")) == 0 &&
              (!table.has_names || list_names(&table, &record.tags) == 0) &&
              sink_begin(out, &record) == 0;
    record_free(&record);
    for (const struct world_point *point = all; ok && point < all + count; point++) {
        const struct row row = {samples->instants.times[point->instant], point->estimate.position,
                                (double)point->views, error_of(points, point),
                                track_of(&table, point->object)};

        ok = sink_write(out, &row, row_size) == 0;
    }
    return ok ? sink_end(out) : -1;
}

/* Counts the instants at which a camera has a point and anything was triangulated, and those at
 * which one of its points was used. */
static int warn_of_unused_cameras(const struct world_points *points, const struct samples *samples)
{
    struct usage {
        size_t possible;
        size_t used;
        size_t last_possible; /* these two are instants plus 1 */
        size_t last_used;
    } *usages = allocate(samples->view_count, sizeof *usages);
    struct sweep sweep = {samples};
    size_t count;
    const struct world_point *all = world_points_of(points, &count);
    int status = usages ? sweep_begin(&sweep) : -1;

    for (const struct world_point *point = all; status == 0 && point < all + count; point++) {
        bool is_first = point == all || point->instant != point[-1].instant;

        if (is_first)
            sweep_move(&sweep, point->instant);
        for (size_t i = 0; is_first && i < sweep.count; i++) {
            struct usage *usage = &usages[sweep.present[i]->view - samples->views];

            usage->possible += usage->last_possible != point->instant + 1;
            usage->last_possible = point->instant + 1;
        }
        for (size_t i = 0; i < point->views; i++) {
            struct usage *usage = &usages[members_of(points, point)[i]->view - samples->views];

            usage->used += usage->last_used != point->instant + 1;
            usage->last_used = point->instant + 1;
        }
    }
    for (size_t i = 0; status == 0 && i < samples->view_count; i++) {
        const char *name = samples->views[i].tracks->name;

        if (usages[i].possible == 0)
            warning("camera %s has no point at any instant at which others agree", name);
        else if ((double)usages[i].used < LEAST_USED_SHARE * (double)usages[i].possible)
            warning(
                "camera %s agrees with the others at only %zu of %zu instants: if it was moved, "
                "mend the rig with vcalib --cameras",
                name, usages[i].used, usages[i].possible);
    }
    sweep_free(&sweep);
    free(usages);
    return status;
}

/* As when a name is spelled differently in each table. */
static int warn_of_unused_names(const struct world_points *points, const struct samples *samples)
{
    const struct name_list *labels = &samples->labels;
    size_t count;
    const struct world_point *all = world_points_of(points, &count);
    bool *is_used = allocate(labels->count + 1, sizeof *is_used);
    const char *first = NULL;
    size_t unused = 0;

    if (!is_used)
        return -1;
    for (const struct world_point *point = all; point < all + count; point++) {
        for (size_t i = 0; i < point->views; i++)
            is_used[size_min(members_of(points, point)[i]->label, labels->count)] = true;
    }
    for (size_t i = 0; i < labels->count; i++) {
        if (!is_used[i] && unused++ == 0)
            first = labels->names[i];
    }
    if (first)
        warning("no two cameras agree on '%s'%s", first, unused > 1 ? " and other names" : "");
    free(is_used);
    return 0;
}

static int find_points(struct world_points *points, struct samples *samples)
{
    bool labels_fit;

    if (samples_make(samples) < 0 || agreement_measure(samples, &labels_fit) < 0 ||
        correspondence_find(points, samples, labels_fit) < 0)
        return -1;
    if (points->points.size == 0)
        return fail(
            "found no object on which two cameras agree: check the tables' names and times, "
            "or mend the rig with vcalib --cameras");
    if (warn_of_unused_cameras(points, samples) < 0 ||
        (!samples_have_numbers(samples) && warn_of_unused_names(points, samples) < 0) ||
        identities_assign(points, samples, labels_fit) < 0 || paths_refine(points, samples) < 0)
        return -1;
    if (points->points.size == 0)
        return fail("found only lines of sight that are nearly parallel, expected cameras that see "
                    "the object from different sides");
    return 0;
}

int triangulate_tracks(const struct image_tracks *tracks, const struct rig *rig, double rate,
                       struct sink *out)
{
    if (tracks->count < 2)
        return fail("found the points of one camera, expected those of two or more");

    struct samples samples = {allocate(tracks->count, sizeof(struct view)), tracks->count};
    struct world_points points = {{0}};
    bool ok = samples.views && views_from_rig(samples.views, tracks, rig, rate) == 0 &&
              find_points(&points, &samples) == 0 && write_table(&points, &samples, out) == 0;

    world_points_free(&points);
    samples_free(&samples);
    free(samples.views);
    return ok ? 0 : -1;
}
