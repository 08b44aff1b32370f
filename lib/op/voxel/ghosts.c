#include "op/voxel/ghosts.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "op/voxel/triangulate.h"

/* A patch of more than this radius, in radians, is of a body with parts, or of several. Its centre
 * is not the same point for cameras that see it from different sides. */
#define BODY_RADIUS 0.12
#define SAME_SIDE_ANGLE 0.5

/* How closely lines of sight need meet, in voxels. */
#define BLUR 0.3

/* A lit voxel lies within this many voxels, and as many margins, of the patch that lit it. */
#define TOUCH 1.5

/* No chord between two directions is longer. */
#define LONGEST_CHORD 2.0

/* Peaks of one region that are fewer voxels apart are one object: where it was and where it is. */
#define APART 3.0

/* The certainty of two views, less a little for rounding. */
#define ENOUGH 1.99

/* Objects whose certainties differ by less have as many views. */
#define CLEAR_LEAD 0.5

/* Penalties on a candidate's score, to which each view adds 1. They only break near ties. */
#define MISS_COST 0.1     /* for each view, times the square of its miss */
#define UNLIKE_COST 0.5   /* times the square of the logarithm of its sizes' ratio */
#define DISORDER_COST 0.1 /* for each rival more on one side than on the other */
#define OUTSIDE_COST 0.5  /* times the share of the way to its point that is outside the grid */
#define MOST_DISORDER 4

struct candidate {
    size_t region;
    size_t first_link;
    size_t links;
    uint64_t hash; /* of the links */
    struct vector point;
    double views;
    double score;
    bool is_body;
    bool kept;
};

struct claim {
    size_t count;
    double views; /* the most of any object that lies in front of it */
};

struct ghost_filter {
    const struct voxel_grid *grid;
    struct region *regions;
    struct sighting *sightings;
    size_t sighting_count;
    struct claim *claims;
    struct candidate *candidates;
    size_t count;
    struct buffer links; /* places among the sightings */
};

static const size_t *links_of(const struct ghost_filter *filter, const struct candidate *candidate)
{
    return (const size_t *)(const void *)filter->links.data + candidate->first_link;
}

/* How far a point is off a sighting, as a chord; or infinity if its voxel cannot touch the patch.
 */
static double chord_distance(const struct sighting *sighting, struct vector point, double voxel)
{
    struct vector offset = vector_minus(point, sighting->origin);
    double distance = vector_length(offset);
    struct vector chord = vector_step(offset, sighting->direction, -distance);
    double allowed = TOUCH * voxel + (sighting->radius + TOUCH * sighting->margin) * distance;

    return vector_dot(chord, chord) <= allowed * allowed ? vector_length(chord) / distance
                                                         : INFINITY;
}

/* Links a region with the nearest sighting of each camera that has one there. Any at its centre
 * comes before those at its summit alone. */
static int link_region(struct ghost_filter *filter, const struct region *region,
                       struct candidate *candidate)
{
    double nearest = INFINITY;
    size_t best = 0;

    for (size_t i = 0; i < filter->sighting_count && candidate->links < RIG_MAX_CAMERAS; i++) {
        const struct sighting *sighting = &filter->sightings[i];
        double off_center = chord_distance(sighting, region->center, filter->grid->voxel);
        double off =
            isinf(off_center)
                ? chord_distance(sighting, region->summit, filter->grid->voxel) + LONGEST_CHORD
                : off_center;

        if (off < nearest) {
            nearest = off;
            best = i;
        }
        if (isinf(nearest) ||
            (i + 1 < filter->sighting_count && sighting[1].camera == sighting->camera))
            continue;
        if (buffer_append(&filter->links, &best, sizeof best) < 0)
            return -1;
        candidate->hash = hash_number(candidate->hash, best);
        candidate->links++;
        nearest = INFINITY;
    }
    return 0;
}

/* With `own`, only the sightings that no other object has claimed. */
static void gather(const struct ghost_filter *filter, const struct candidate *candidate, bool own,
                   struct bundle *bundle)
{
    const size_t *links = links_of(filter, candidate);

    bundle->count = 0;
    for (size_t i = 0; i < candidate->links; i++) {
        if (!own || filter->claims[links[i]].count == 1)
            bundle->sightings[bundle->count++] = &filter->sightings[links[i]];
    }
}

static bool is_body(const struct bundle *bundle)
{
    size_t large = 0;
    double spread = 0;

    for (size_t i = 0; i < bundle->count; i++) {
        large += bundle->sightings[i]->radius > BODY_RADIUS;
        spread = fmax(
            spread, vector_angle(bundle->sightings[i]->direction, bundle->sightings[0]->direction));
    }
    return 2 * large >= bundle->count && spread > SAME_SIDE_ANGLE;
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

static double fit_cost(const struct bundle *bundle, struct vector point, double blur)
{
    double cost = 0;
    double smallest = INFINITY;
    double largest = 0;

    for (size_t i = 0; i < bundle->count; i++) {
        const struct sighting *sighting = bundle->sightings[i];
        double miss = triangulate_miss(sighting, point, blur);
        double size =
            (sighting->radius + sighting->margin) * vector_distance(point, sighting->origin);

        cost += MISS_COST * miss * miss;
        smallest = fmin(smallest, size);
        largest = fmax(largest, size);
    }

    double unlike = fmin(log(largest / smallest), 1);
    return cost + UNLIKE_COST * unlike * unlike;
}

static void score_candidate(const struct ghost_filter *filter, struct candidate *candidate)
{
    struct vector center = filter->regions[candidate->region].center;
    double blur = BLUR * filter->grid->voxel;
    struct bundle bundle;

    gather(filter, candidate, false, &bundle);
    candidate->point = center;
    candidate->is_body = is_body(&bundle);

    bool met = !candidate->is_body && triangulate(&bundle, blur, &candidate->point);
    for (size_t i = 0; i < bundle.count; i++)
        candidate->views += bundle.sightings[i]->certainty;
    candidate->score = candidate->views;
    if (met)
        candidate->score -=
            fit_cost(&bundle, candidate->point, blur) +
            OUTSIDE_COST * (1 - share_inside(filter->grid, center, candidate->point));
}

/* Regions with the same links are parts of one object, which the strongest represents. */
static int list_candidates(struct ghost_filter *filter, size_t region_count)
{
    for (size_t region = 0; region < region_count; region++) {
        struct candidate candidate = {region, filter->links.size / sizeof(size_t)};
        size_t twin = 0;

        if (link_region(filter, &filter->regions[region], &candidate) < 0)
            return -1;
        while (twin < filter->count && filter->candidates[twin].hash != candidate.hash)
            twin++;
        if (twin < filter->count && candidate.links >= 2)
            continue;
        score_candidate(filter, &candidate);
        if (!filter->regions[region].is_part || (candidate.links >= 2 && !candidate.is_body))
            filter->candidates[filter->count++] = candidate;
    }
    return 0;
}

/* Two cameras cannot tell which of several patches in one plane with them belong together. Things
 * that lie near one another appear in the same order to both, and then each true pair has as many
 * rivals before it as behind it. */
static double order_mismatch(const struct ghost_filter *filter, const struct candidate *candidate)
{
    const size_t *links = links_of(filter, candidate);
    int balance = 0;

    for (size_t i = 0; i < filter->count; i++) {
        const struct candidate *rival = &filter->candidates[i];

        for (size_t link = 0; link < 2 && rival != candidate && rival->links == 2; link++) {
            struct vector along = filter->sightings[links[link]].direction;

            if (links_of(filter, rival)[link] == links[link] && rival->views >= ENOUGH)
                balance +=
                    vector_dot(vector_minus(rival->point, candidate->point), along) > 0 ? 1 : -1;
        }
    }
    return fmin(abs(balance), MOST_DISORDER);
}

static int by_region(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    return (a->region > b->region) - (a->region < b->region);
}

static int by_falling_score(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return by_region(left, right);
}

static bool is_shadowed(const struct ghost_filter *filter, const struct candidate *candidate)
{
    for (const struct candidate *other = filter->candidates; other < candidate; other++) {
        if (other->kept &&
            (filter->regions[other->region].is_part ||
             filter->regions[candidate->region].is_part) &&
            vector_distance(other->point, candidate->point) < APART * filter->grid->voxel)
            return true;
    }
    return false;
}

/* A large patch may hold several bodies, if as many cameras agree on each. */
static bool is_free(const struct ghost_filter *filter, size_t link,
                    const struct candidate *candidate)
{
    const struct claim *claim = &filter->claims[link];

    if (claim->views >= candidate->views + CLEAR_LEAD)
        return false;
    return claim->count == 0 ||
           (candidate->is_body && filter->sightings[link].radius > BODY_RADIUS);
}

/* The patches right beside an object's own may be of where it was a frame ago. They are left only
 * to what as many cameras agree on. */
static void claim_patches(struct ghost_filter *filter, const struct candidate *candidate)
{
    for (size_t i = 0; i < candidate->links; i++) {
        struct claim *claim = &filter->claims[links_of(filter, candidate)[i]];

        claim->count++;
        claim->views = fmax(claim->views, candidate->views);
    }
    for (size_t i = 0; i < filter->sighting_count; i++) {
        if (isfinite(chord_distance(&filter->sightings[i], candidate->point, filter->grid->voxel)))
            filter->claims[i].views = fmax(filter->claims[i].views, candidate->views);
    }
}

static void accept_or_reject(struct ghost_filter *filter, struct candidate *candidate)
{
    const size_t *links = links_of(filter, candidate);
    double free_views = 0;

    /* What lit such a region is not known: one camera alone, or the fringe of a patch. */
    if (candidate->links < 2) {
        candidate->kept = filter->regions[candidate->region].peak > filter->regions[0].peak / 2;
        return;
    }
    for (size_t i = 0; i < candidate->links; i++)
        free_views +=
            is_free(filter, links[i], candidate) ? filter->sightings[links[i]].certainty : 0;
    candidate->kept = free_views >= ENOUGH && !is_shadowed(filter, candidate);
    if (candidate->kept)
        claim_patches(filter, candidate);
}

/* One camera may show as several patches what another shows as one. So a sighting is joined by
 * those of its camera that nothing has claimed, and that lie within `reach` of it at the point. */
static struct sighting with_unclaimed(const struct ghost_filter *filter, const struct sighting *own,
                                      struct vector point, double reach)
{
    double angle = reach / vector_distance(point, own->origin);
    struct sighting joined = *own;
    struct vector sum = vector_scaled(own->direction, own->radius * own->radius);

    for (size_t i = 0; i < filter->sighting_count; i++) {
        const struct sighting *other = &filter->sightings[i];

        if (other->camera == own->camera && filter->claims[i].count == 0 && other->certainty == 1 &&
            vector_distance(other->direction, own->direction) < angle)
            sum = vector_step(sum, other->direction, other->radius * other->radius);
    }
    if (vector_length(sum) > 0)
        joined.direction = vector_unit(sum);
    return joined;
}

/* A patch that two objects share points at neither. */
static struct region place(const struct ghost_filter *filter, const struct candidate *candidate)
{
    struct region region = filter->regions[candidate->region];
    struct vector point = candidate->point;
    struct bundle bundle;
    struct sighting joined[RIG_MAX_CAMERAS];
    double reach = APART * filter->grid->voxel;

    gather(filter, candidate, true, &bundle);
    for (size_t i = 0; i < bundle.count; i++)
        reach = fmax(reach, 2 * bundle.sightings[i]->radius *
                                vector_distance(point, bundle.sightings[i]->origin));
    for (size_t i = 0; i < bundle.count; i++) {
        joined[i] = with_unclaimed(filter, bundle.sightings[i], point, reach);
        bundle.sightings[i] = &joined[i];
    }
    if (!candidate->is_body)
        triangulate(&bundle, BLUR * filter->grid->voxel, &point);
    region.center = vector_step(region.center, vector_minus(point, region.center),
                                share_inside(filter->grid, region.center, point));
    return region;
}

/* Copies them, because a tag's value need not be aligned. */
static int read_sightings(struct ghost_filter *filter, const struct tag *tag)
{
    const size_t numbers = sizeof(struct sighting) / sizeof(double);

    if (tag->type != TAG_REALS || tag->size % sizeof(struct sighting) != 0)
        return fail("found a sightings tag that is not %zu reals for each", numbers);
    for (size_t i = 0; i < filter->sighting_count; i++) {
        struct sighting *each = &filter->sightings[i];

        memcpy(each, (const char *)tag->value + i * sizeof *each, sizeof *each);
        if (!(isfinite(vector_length(each->origin)) &&
              fabs(vector_length(each->direction) - 1) < 1e-6 && each->radius >= 0 &&
              each->margin >= 0 && isfinite(each->radius + each->margin) && each->certainty >= 0 &&
              each->certainty <= 1))
            return fail("found a sightings tag whose entry %zu is no line of sight", i);
    }
    return 0;
}

/* Moves the regions of real objects to the front, and returns their count. */
static size_t keep_objects(struct ghost_filter *filter)
{
    struct candidate *candidates = filter->candidates;
    size_t kept = 0;

    for (size_t i = 0; i < filter->count; i++) {
        if (candidates[i].links == 2)
            candidates[i].score -= DISORDER_COST * order_mismatch(filter, &candidates[i]);
    }
    qsort(candidates, filter->count, sizeof *candidates, by_falling_score);
    for (size_t i = 0; i < filter->count; i++)
        accept_or_reject(filter, &candidates[i]);
    qsort(candidates, filter->count, sizeof *candidates, by_region);
    for (size_t i = 0; i < filter->count; i++) {
        if (candidates[i].kept)
            filter->regions[kept++] = place(filter, &candidates[i]);
    }
    return kept;
}

int ghosts_remove(struct buffer *regions, const struct voxel_grid *grid, const struct tag *tag)
{
    size_t region_count = regions->size / sizeof(struct region);
    size_t sighting_count = tag->size / sizeof(struct sighting);
    struct ghost_filter filter = {
        .grid = grid,
        .regions = (void *)regions->data,
        .sightings = allocate(sighting_count, sizeof(struct sighting)),
        .sighting_count = sighting_count,
        .claims = allocate(sighting_count, sizeof(struct claim)),
        .candidates = allocate(region_count, sizeof(struct candidate)),
    };
    bool ok = filter.sightings && filter.claims && filter.candidates &&
              buffer_reserve(&filter.links, 0) == 0 && read_sightings(&filter, tag) == 0 &&
              list_candidates(&filter, region_count) == 0;

    if (ok)
        regions->size = keep_objects(&filter) * sizeof(struct region);
    free(filter.sightings);
    free(filter.claims);
    free(filter.candidates);
    buffer_free(&filter.links);
    return ok ? 0 : -1;
}
