#include "op/peaks/objects.h"

#include <stdlib.h>

#include "base/extremes.h"

/* A lit voxel lies within this many voxels, and as many margins, of the patch that lit it. */
#define TOUCH 1.5

/* Two pieces of one object differ less in radius. */
#define MOST_PIECE_RATIO 3.0

/* The share of a body's score that another in the same patch must reach. */
#define LIKE_STRENGTH 0.25

/* No chord between two directions is longer. */
#define LONGEST_CHORD 2.0

struct finder {
    struct objects *objects;
    const struct voxel_grid *grid;
    const struct sighting *sightings;
    size_t count;
    struct claim *claims;
    size_t match_count; /* the first objects are the matches */
    size_t cameras;     /* that have sightings */
    struct bundle bundle;
};

static struct object *object_at(const struct finder *finder, size_t index)
{
    return (struct object *)(void *)finder->objects->found.data + index;
}

static size_t object_count(const struct finder *finder)
{
    return finder->objects->found.size / sizeof(struct object);
}

static struct claim *claim_of(const struct finder *finder, const struct sighting *sighting)
{
    return &finder->claims[sighting - finder->sightings];
}

/* How far a point is off a sighting; or infinity if its voxel cannot touch the patch. */
static double miss_within_reach(const struct sighting *sighting, struct vector point, double voxel)
{
    struct vector offset = vector_minus(point, sighting->origin);
    double distance = vector_length(offset);
    struct vector chord = vector_step(offset, sighting->direction, -distance);
    double allowed = TOUCH * voxel + (sighting->radius + TOUCH * sighting->margin) * distance;

    return vector_dot(chord, chord) <= allowed * allowed ? vector_length(chord) / distance
                                                         : INFINITY;
}

/* Bundles, for each camera, the sighting that the region lies most clearly in. Any at its centre
 * comes before those at its summit alone. */
static void gather_region(struct finder *finder, const struct region *region)
{
    const struct sighting *all = finder->sightings;

    finder->bundle.count = 0;
    for (size_t first = 0, end = 0; first < finder->count; first = end) {
        double voxel = finder->grid->voxel;
        const struct sighting *nearest = NULL;
        double least = INFINITY;

        for (; end < finder->count && all[end].camera == all[first].camera; end++) {
            double miss = miss_within_reach(&all[end], region->center, voxel);

            if (isinf(miss))
                miss = miss_within_reach(&all[end], region->summit, voxel) + LONGEST_CHORD;
            miss -= all[end].radius;
            if (miss < least) {
                least = miss;
                nearest = &all[end];
            }
        }
        if (nearest)
            finder->bundle.sightings[finder->bundle.count++] = nearest;
    }
}

/* The match that has more than half of the bundle, or NULL. */
static struct object *match_of_bundle(const struct finder *finder)
{
    const struct bundle *bundle = &finder->bundle;

    for (size_t i = 0; 2 * i < bundle->count; i++) {
        const struct claim *claim = claim_of(finder, bundle->sightings[i]);
        size_t votes = 0;

        for (size_t j = i; j < bundle->count && claim->count > 0; j++) {
            const struct claim *other = claim_of(finder, bundle->sightings[j]);

            votes += other->count > 0 && other->match == claim->match;
        }
        if (2 * votes > bundle->count)
            return object_at(finder, claim->match);
    }
    return NULL;
}

/* Whether a region lies in a patch, and not just in the same voxel as one that is smaller. */
static bool lies_in(const struct region *region, const struct sighting *sighting)
{
    return triangulate_miss(sighting, region->center) <= 2 * sighting->radius + sighting->margin;
}

/* Whether two cameras see the region in patches that nothing else explains. A large patch may also
 * hold several bodies of like strength, which another camera tells apart. */
static bool is_unexplained(const struct finder *finder, const struct region *region)
{
    double free_views = 0;
    double shared_views = 0;

    for (size_t i = 0; i < finder->bundle.count; i++) {
        const struct sighting *sighting = finder->bundle.sightings[i];
        const struct claim *claim = claim_of(finder, sighting);

        if (claim->is_fragment || !lies_in(region, sighting))
            continue;
        if (claim->count == 0)
            free_views += claim->certainty;
        else if (sighting->radius > SIGHTING_BODY_RADIUS &&
                 region->peak > LIKE_STRENGTH * object_at(finder, claim->match)->score)
            shared_views += claim->certainty;
    }
    return free_views >= SIGHTING_CERTAIN && free_views + shared_views >= 2 * SIGHTING_CERTAIN;
}

static int add_region(struct finder *finder, const struct region *region, size_t rank)
{
    struct buffer *links = &finder->objects->matching.links;
    const struct object object = {
        region->center,      region->peak, region->voxels, rank, links->size / sizeof(size_t),
        finder->bundle.count};

    for (size_t i = 0; i < finder->bundle.count; i++) {
        size_t link = (size_t)(finder->bundle.sightings[i] - finder->sightings);

        if (finder->claims[link].count++ == 0)
            finder->claims[link].match = object_count(finder);
        if (buffer_append(links, &link, sizeof link) < 0)
            return -1;
    }
    return buffer_append(&finder->objects->found, &object, sizeof object);
}

/* The share of the way from a point in the grid to another that stays in the grid. */
static double share_inside(const struct voxel_grid *grid, struct vector from, struct vector to)
{
    double share = 1;

    for (unsigned axis = 0; axis < 3; axis++) {
        double high = grid_coordinate(grid, axis, (double)grid->counts[axis]);
        double end = fmax(grid->origin.at[axis], fmin(to.at[axis], high));

        if (end != to.at[axis])
            share = fmin(share, (end - from.at[axis]) / (to.at[axis] - from.at[axis]));
    }
    return share;
}

static int take_region(struct finder *finder, const struct region *regions, size_t rank)
{
    const struct region *region = &regions[rank];

    gather_region(finder, region);

    /* What lit such a region is not known: one camera alone, or the fringe of a patch. */
    if (finder->bundle.count < 2)
        return finder->count == 0 || region->peak > regions[0].peak / 2
                   ? add_region(finder, region, rank)
                   : 0;

    struct object *match = match_of_bundle(finder);
    if (match && match < object_at(finder, finder->match_count)) {
        if (match->rank > rank &&
            (match->link_count > 2 || finder->bundle.count == 2 || finder->cameras <= 3))
            *match = (struct object){region->center, region->peak,      region->voxels,
                                     rank,           match->first_link, match->link_count};
        return 0;
    }
    return is_unexplained(finder, region) ? add_region(finder, region, rank) : 0;
}

/* One camera may show as several patches what another shows as one. So a sighting is joined by
 * those of its camera that nothing has claimed, and that lie within `reach` of it at the point. */
static struct sighting with_unclaimed(const struct finder *finder, const struct sighting *own,
                                      struct vector point, double reach)
{
    double angle = reach / vector_distance(point, own->origin);
    struct sighting joined = *own;
    struct vector sum = vector_scaled(own->direction, own->radius * own->radius);
    const struct sighting *other = own;

    while (other > finder->sightings && other[-1].camera == own->camera)
        other--;
    for (; other < finder->sightings + finder->count && other->camera == own->camera; other++) {
        const struct claim *claim = claim_of(finder, other);

        if (claim->count == 0 && !claim->is_fragment && other->certainty == 1 &&
            other->radius < MOST_PIECE_RATIO * own->radius &&
            vector_distance(other->direction, own->direction) < angle)
            sum = vector_step(sum, other->direction, other->radius * other->radius);
    }
    if (vector_length(sum) > 0)
        joined.direction = vector_unit(sum);
    return joined;
}

/* A patch that two objects share points at neither. */
static struct vector refine(struct finder *finder, const struct match *match)
{
    const size_t *links = matching_links(&finder->objects->matching, match);
    struct bundle *bundle = &finder->bundle;
    struct sighting joined[RIG_MAX_CAMERAS];
    struct vector point = match->point;
    double reach = 0;

    bundle->count = 0;
    for (size_t i = 0; i < match->link_count; i++) {
        const struct sighting *sighting = &finder->sightings[links[i]];

        if (finder->claims[links[i]].count > 1)
            continue;
        bundle->sightings[bundle->count++] = sighting;
        reach = greater(reach, 2 * sighting->radius * vector_distance(point, sighting->origin));
    }
    for (size_t i = 0; i < bundle->count; i++) {
        joined[i] = with_unclaimed(finder, bundle->sightings[i], point, reach);
        bundle->sightings[i] = &joined[i];
    }
    triangulate(bundle, &point);
    return point;
}

static double value_at(const struct spans *voxels, const struct voxel_grid *grid,
                       struct vector point)
{
    uint64_t index[3];

    for (unsigned axis = 0; axis < 3; axis++) {
        double place = (point.at[axis] - grid->origin.at[axis]) / grid->voxel;

        if (!(place >= 0 && place < (double)grid->counts[axis]))
            return 0;
        index[axis] = (uint64_t)place;
    }

    uint64_t row = index[0] * grid->counts[1] + index[1];
    size_t at = spans_seek(voxels, row, index[2], 0);
    if (at == spans_count(voxels))
        return 0;

    const struct row_span *span = &spans_table(voxels)[at];
    return span->row == row && span->begin <= index[2]
               ? spans_values(voxels)[span->first + (index[2] - span->begin)]
               : 0;
}

/* Near the edge of an image, the point may be in view while its voxel is not. */
static double value_near(const struct spans *voxels, const struct voxel_grid *grid,
                         struct vector point)
{
    double own = value_at(voxels, grid, point);
    double greatest = own;

    for (int i = 0; own == 0 && i < 27; i++) {
        const int steps[] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        const struct vector step = {{steps[0], steps[1], steps[2]}};

        greatest = greater(greatest, value_at(voxels, grid, vector_step(point, step, grid->voxel)));
    }
    return greatest;
}

/* A match without a region of its own lies in that of something stronger. Its voxel may be lit by
 * that alone, so it needs a third view if there are cameras to spare. */
static void place_matches(struct finder *finder, const struct spans *voxels)
{
    const struct match *matches = (const void *)finder->objects->matching.matches.data;

    for (size_t i = 0; i < finder->match_count; i++) {
        struct object *object = object_at(finder, i);
        struct vector point = refine(finder, &matches[i]);

        if (object->score > 0)
            point = vector_step(object->position, vector_minus(point, object->position),
                                share_inside(finder->grid, object->position, point));
        else if (object->link_count > 2 || finder->cameras <= 3)
            object->score = value_near(voxels, finder->grid, point);
        object->position = point;
    }
}

static int by_falling_score(const void *left, const void *right)
{
    const struct object *a = left;
    const struct object *b = right;

    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int add_matches(struct finder *finder, size_t first_rank)
{
    const struct match *matches = (const void *)finder->objects->matching.matches.data;

    if (buffer_prepare(&finder->objects->found, finder->match_count, sizeof(struct object)) < 0)
        return -1;
    for (size_t i = 0; i < finder->match_count; i++)
        *object_at(finder, i) = (struct object){
            matches[i].point, 0, 1, first_rank + i, matches[i].first_link, matches[i].link_count};
    return 0;
}

int objects_find(struct objects *objects, const struct spans *voxels, const struct voxel_grid *grid,
                 const struct buffer *regions)
{
    size_t region_count = regions->size / sizeof(struct region);

    if (matching_run(&objects->matching, &objects->sightings, grid) < 0)
        return -1;

    struct finder finder = {objects,
                            grid,
                            (const void *)objects->sightings.data,
                            objects->sightings.size / sizeof(struct sighting),
                            (void *)objects->matching.claims.data,
                            matching_count(&objects->matching)};
    for (size_t i = 0; i < finder.count; i++)
        finder.cameras += i == 0 || finder.sightings[i].camera != finder.sightings[i - 1].camera;
    if (add_matches(&finder, region_count) < 0)
        return -1;
    for (size_t i = 0; i < region_count; i++) {
        if (take_region(&finder, (const void *)regions->data, i) < 0)
            return -1;
    }
    place_matches(&finder, voxels);
    qsort(objects->found.data, object_count(&finder), sizeof(struct object), by_falling_score);
    while (object_count(&finder) > 0 && object_at(&finder, object_count(&finder) - 1)->score == 0)
        objects->found.size -= sizeof(struct object);
    return 0;
}

void objects_free(struct objects *objects)
{
    buffer_free(&objects->found);
    buffer_free(&objects->sightings);
    matching_free(&objects->matching);
}
