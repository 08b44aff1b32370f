/* A point is of the object that its label says, if labels fit; or else of the one that most of its
 * tracks were last seen to be of. */
#include "op/triangulate/identities.h"

#include <stdlib.h>

#define NO_OBJECT SIZE_MAX

struct objects {
    const struct world_points *points;
    bool labels_fit;
    bool reuses_labels; /* an object that is lost leaves its label to a new one */
    size_t *of_tracks;  /* the last object of each */
    size_t *seen;       /* for each object: its last instant plus 1, or 0 */
    size_t count;
};

static bool is_free(const struct objects *objects, size_t object, size_t instant)
{
    return object != NO_OBJECT && objects->seen[object] != instant + 1;
}

static size_t by_common_label(const struct objects *objects, const struct world_point *point)
{
    const struct segment *const *members = members_of(objects->points, point);

    for (size_t i = 1; i < point->views; i++) {
        if (members[i]->label != members[0]->label)
            return NO_OBJECT;
    }
    return objects->labels_fit && members[0]->label != NO_LABEL &&
                   is_free(objects, members[0]->label, point->instant)
               ? members[0]->label
               : NO_OBJECT;
}

static size_t by_votes(const struct objects *objects, const struct world_point *point)
{
    const struct segment *const *members = members_of(objects->points, point);
    size_t best = NO_OBJECT;
    size_t most = 0;

    for (size_t i = 0; i < point->views && 2 * most <= point->views; i++) {
        size_t object = objects->of_tracks[members[i]->track];
        size_t votes = 0;

        for (size_t other = i; other < point->views; other++)
            votes += objects->of_tracks[members[other]->track] == object;
        if (votes > most && is_free(objects, object, point->instant)) {
            best = object;
            most = votes;
        }
    }
    return best;
}

static size_t by_unused_label(const struct objects *objects, const struct world_point *point)
{
    const struct segment *const *members = members_of(objects->points, point);

    for (size_t i = 0; i < point->views; i++) {
        size_t label = members[i]->label;

        if (label != NO_LABEL && is_free(objects, label, point->instant) &&
            (objects->reuses_labels || objects->seen[label] == 0))
            return label;
    }
    return NO_OBJECT;
}

static int by_object(const void *left, const void *right)
{
    const struct world_point *a = left;
    const struct world_point *b = right;

    return (a->object > b->object) - (a->object < b->object);
}

static void assign_instant(struct objects *objects, struct world_point *points, size_t count)
{
    static size_t (*const rules[])(const struct objects *, const struct world_point *) = {
        by_common_label, by_votes, by_unused_label};

    for (size_t i = 0; i < count; i++)
        points[i].object = NO_OBJECT;
    for (size_t rule = 0; rule <= COUNT_OF(rules); rule++) {
        for (struct world_point *point = points; point < points + count; point++) {
            if (point->object != NO_OBJECT)
                continue;
            point->object = rule < COUNT_OF(rules) ? rules[rule](objects, point) : objects->count++;
            if (point->object != NO_OBJECT)
                objects->seen[point->object] = point->instant + 1;
        }
    }
    for (const struct world_point *point = points; point < points + count; point++) {
        for (size_t i = 0; i < point->views; i++)
            objects->of_tracks[members_of(objects->points, point)[i]->track] = point->object;
    }
    if (count > 1)
        qsort(points, count, sizeof *points, by_object);
}

int identities_assign(struct world_points *points, const struct samples *samples, bool labels_fit)
{
    size_t count;
    struct world_point *all = world_points_of(points, &count);
    struct objects objects = {points, labels_fit, labels_fit || !samples_have_numbers(samples),
                              allocate(samples->track_count, sizeof(size_t)),
                              .count = samples->labels.count};

    objects.seen = objects.of_tracks ? allocate(objects.count + count + 1, sizeof(size_t)) : NULL;
    for (size_t i = 0; objects.seen && i < samples->track_count; i++)
        objects.of_tracks[i] = NO_OBJECT;
    for (size_t first = 0, end = 0; objects.seen && first < count; first = end) {
        while (end < count && all[end].instant == all[first].instant)
            end++;
        assign_instant(&objects, all + first, end - first);
    }

    int status = objects.seen ? 0 : -1;
    free(objects.of_tracks);
    free(objects.seen);
    return status;
}
