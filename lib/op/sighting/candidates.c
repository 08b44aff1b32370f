#include "op/sighting/candidates.h"

#include <string.h>

#include "base/extremes.h"

/* The patches of one object differ less in size, even if one is a streak and one is seen end-on. */
#define MOST_SIZE_RATIO 8.0

/* Cameras whose lines of sight differ by less, in radians, see the same side of a body. */
#define SAME_SIDE_ANGLE 0.5

enum {
    MOST_CROSSINGS = 12 /* for each camera: further patches on one epipolar line are lighter */
};

/* A patch of another camera whose line of sight passes that of the first. */
struct crossing {
    size_t sighting;
    double depth;     /* along the first */
    double tolerance; /* of that */
    double gap;       /* between the lines, as a share of what is allowed */
};

struct partner {
    size_t count;
    struct crossing crossings[MOST_CROSSINGS];
};

struct search {
    const struct sighting *sightings;
    size_t count;
    size_t partner_count;
    struct partner partners[CANDIDATE_MOST_VIEWS - 1];
    struct bundle bundle;
};

static bool cross(const struct sighting *a, const struct sighting *b, struct crossing *crossing)
{
    struct vector baseline = vector_minus(b->origin, a->origin);
    struct vector normal = vector_cross(a->direction, b->direction);
    double sine = vector_length(normal);
    double depth_a = vector_dot(vector_cross(baseline, b->direction), normal) / (sine * sine);
    double depth_b = vector_dot(vector_cross(baseline, a->direction), normal) / (sine * sine);
    double allowed = triangulate_tolerance(a) * depth_a + triangulate_tolerance(b) * depth_b;
    double sizes = a->radius * depth_a / (b->radius * depth_b);

    crossing->depth = depth_a;
    crossing->tolerance = allowed / sine;
    crossing->gap = fabs(vector_dot(baseline, normal)) / sine / allowed;
    if (greater(a->radius, b->radius) > SIGHTING_BODY_RADIUS &&
        vector_distance(a->direction, b->direction) > SAME_SIDE_ANGLE)
        return false;
    return depth_a > 0 && depth_b > 0 && crossing->gap <= 1 && sizes < MOST_SIZE_RATIO &&
           sizes > 1 / MOST_SIZE_RATIO;
}

/* Searches the camera whose sightings begin at `at`, and returns where they end. */
static size_t find_crossings(const struct search *search, const struct sighting *seed, size_t at,
                             struct partner *partner)
{
    const struct sighting *first = &search->sightings[at];
    struct vector normal =
        vector_cross(vector_unit(vector_minus(first->origin, seed->origin)), seed->direction);
    double reach = triangulate_tolerance(seed);

    partner->count = 0;
    for (; at < search->count && search->sightings[at].camera == first->camera; at++) {
        const struct sighting *other = &search->sightings[at];
        struct crossing *crossing = &partner->crossings[partner->count];

        /* Most are far from the epipolar plane, which is quick to tell. */
        if (fabs(vector_dot(normal, other->direction)) <= reach + other->margin + other->radius &&
            partner->count < MOST_CROSSINGS && cross(seed, other, crossing)) {
            crossing->sighting = at;
            partner->count++;
        }
    }
    return at;
}

static const struct crossing *nearest_crossing(const struct partner *partner,
                                               const struct crossing *to)
{
    const struct crossing *nearest = NULL;
    double least = INFINITY;

    for (const struct crossing *each = partner->crossings;
         each < partner->crossings + partner->count; each++) {
        double along = fabs(each->depth - to->depth) / (each->tolerance + to->tolerance);
        double distance = along * along + each->gap * each->gap;

        if (along <= 1 && distance < least) {
            least = distance;
            nearest = each;
        }
    }
    return nearest;
}

static bool make_candidate(struct search *search, const struct sighting *seed, size_t partner,
                           struct crossing crossing, struct candidate *candidate)
{
    struct bundle *bundle = &search->bundle;

    bundle->count = 0;
    bundle->sightings[bundle->count++] = seed;
    for (size_t i = 0; i < search->partner_count; i++) {
        const struct crossing *each =
            i == partner ? &crossing : nearest_crossing(&search->partners[i], &crossing);

        if (each)
            bundle->sightings[bundle->count++] = &search->sightings[each->sighting];
    }
    *candidate = (struct candidate){vector_step(seed->origin, seed->direction, crossing.depth)};
    if (!triangulate(bundle, &candidate->point) || bundle->sightings[0] != seed)
        return false;
    for (; candidate->count < bundle->count; candidate->count++)
        candidate->links[candidate->count] =
            (size_t)(bundle->sightings[candidate->count] - search->sightings);
    return true;
}

static bool is_listed(const struct buffer *candidates, const struct candidate *candidate)
{
    const struct candidate *all = (const void *)candidates->data;

    for (size_t i = candidates->size / sizeof *all;
         i-- > 0 && all[i].links[0] == candidate->links[0];) {
        if (memcmp(all[i].links, candidate->links, sizeof candidate->links) == 0)
            return true;
    }
    return false;
}

/* `later` is where the sightings of the cameras after the seed's begin. */
static int add_candidates(struct search *search, const struct sighting *seed, size_t later,
                          struct buffer *candidates)
{
    struct candidate candidate;

    search->partner_count = 0;
    while (later < search->count && search->partner_count < COUNT_OF(search->partners))
        later = find_crossings(search, seed, later, &search->partners[search->partner_count++]);
    for (size_t i = 0; i < search->partner_count; i++) {
        const struct partner *partner = &search->partners[i];

        for (size_t j = 0; j < partner->count; j++) {
            if (make_candidate(search, seed, i, partner->crossings[j], &candidate) &&
                !is_listed(candidates, &candidate) &&
                buffer_append(candidates, &candidate, sizeof candidate) < 0)
                return -1;
        }
    }
    return 0;
}

int candidates_find(struct buffer *candidates, const struct sighting *sightings, size_t count)
{
    struct search search = {.sightings = sightings, .count = count};

    if (buffer_prepare(candidates, 0, 1) < 0)
        return -1;
    for (size_t seed = 0, later = 0; seed < count; seed++) {
        while (later < count && sightings[later].camera <= sightings[seed].camera)
            later++;
        if (add_candidates(&search, &sightings[seed], later, candidates) < 0)
            return -1;
    }
    return 0;
}
