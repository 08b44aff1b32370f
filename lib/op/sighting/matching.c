#include "op/sighting/matching.h"

#include <stdlib.h>
#include <string.h>

#include "base/extremes.h"
#include "op/sighting/candidates.h"

/* Penalties on a candidate's score, to which each certain view adds 1. They decide between
 * candidates of as many views, and were set on rendered badminton before two cameras. */
#define MISS_COST 0.08 /* times log(1 + miss^2), with the miss in units of MISS_UNIT radii */
#define MISS_UNIT 0.3
#define UNLIKE_COST 0.3    /* times the square of the logarithm of its sizes' ratio, up to 1 */
#define FRAGMENT_COST 0.15 /* for each */
#define OUTSIDE_COST 0.5
#define DISORDER_COST 0.02 /* for each rival more on one side than on the other, up to 4 */

/* Among crowded objects, further views that barely fit are easy to find. So with three or more,
 * each loses this times the square of the share of its tolerance that it uses. */
#define LOOSE_COST 0.7

/* The pieces of two bodies find partners by chance. So of candidates that are mostly fragments only
 * the best few count, and only if their other penalties are below this. */
#define FRAGMENTS_MOST_COST 0.45

/* A fragment has less than this share of the radius of a patch that it lies in. */
#define FRAGMENT_SHARE 0.33

/* In radians: a few times the 1% of a typical field of view by which a calibration may be off. */
#define DUPLICATE_ANGLE 0.04

/* Faint patches are real if three cameras agree on this many times as many as by chance. */
#define ABOVE_CHANCE 4

/* For that chance, lines of sight are moved aside by this many times their tolerance. */
#define DISPLACEMENT 5.0

enum {
    MOST_OF_FRAGMENTS = 3,
    HEAVIEST = 32,       /* the patches of a camera that may have fragments */
    FEW_CANDIDATES = 256 /* among more, their order says nothing */
};

struct matcher {
    struct matching *matching;
    const struct sighting *sightings;
    size_t count;
    struct claim *claims;
    struct candidate *candidates;
    size_t candidate_count;
    size_t of_fragments; /* the matches so far */
    struct bundle bundle;
};

static void reset_claims(struct matcher *matcher)
{
    const struct sighting *all = matcher->sightings;

    for (size_t i = 0, first = 0; i < matcher->count; i++) {
        struct claim claim = {.certainty = all[i].certainty};

        first = all[i].camera == all[first].camera ? first : i;
        for (size_t host = first; host < size_min(i, first + HEAVIEST); host++)
            claim.is_fragment |=
                all[i].radius < FRAGMENT_SHARE * all[host].radius &&
                vector_distance(all[i].direction, all[host].direction) < all[host].radius;
        matcher->claims[i] = claim;
    }
}

static size_t count_triples(const struct buffer *candidates)
{
    const struct candidate *all = (const void *)candidates->data;
    size_t count = 0;

    for (size_t i = 0; i < candidates->size / sizeof *all; i++)
        count += all[i].count >= 3;
    return count;
}

/* How many candidates of three views there are once no line of sight is where it belongs. */
static int count_chance_triples(const struct matcher *matcher, size_t *count)
{
    struct buffer *copy = &matcher->matching->displaced;
    struct buffer candidates = {0};

    if (buffer_prepare(copy, matcher->count, sizeof(struct sighting)) < 0)
        return -1;

    struct sighting *displaced = (void *)copy->data;
    for (size_t i = 0; i < matcher->count; i++) {
        const struct vector any = {{sin((double)i), cos((double)i), sin(0.7 * (double)i)}};
        struct sighting each = matcher->sightings[i];

        each.direction =
            vector_unit(vector_step(each.direction, vector_unit(vector_cross(any, each.direction)),
                                    DISPLACEMENT * triangulate_tolerance(&each)));
        displaced[i] = each;
    }

    int status = candidates_find(&candidates, displaced, matcher->count);
    *count = count_triples(&candidates);
    buffer_free(&candidates);
    return status;
}

/* In its own image, a crowd of faint particles looks like noise. */
static int confirm_faint(struct matcher *matcher)
{
    size_t triples = count_triples(&matcher->matching->candidates);
    size_t chance = 0;
    const size_t spare = 4; /* for the scatter of a small count */

    if (triples > ABOVE_CHANCE * spare && count_chance_triples(matcher, &chance) < 0)
        return -1;
    if (triples <= ABOVE_CHANCE * (chance + spare))
        return 0;
    for (const struct candidate *each = matcher->candidates;
         each < matcher->candidates + matcher->candidate_count; each++) {
        for (size_t i = 0; each->count >= 3 && i < each->count; i++)
            matcher->claims[each->links[i]].certainty =
                greater(matcher->claims[each->links[i]].certainty, 2.0 / 3);
    }
    return 0;
}

static double score_of(const struct matcher *matcher, const struct candidate *candidate)
{
    double score = 0;
    double misses = 0;
    double smallest = INFINITY;
    double largest = 0;

    for (size_t i = 0; i < candidate->count; i++) {
        const struct sighting *sighting = &matcher->sightings[candidate->links[i]];
        const struct claim *claim = &matcher->claims[candidate->links[i]];
        double angle = triangulate_miss(sighting, candidate->point);
        double miss = angle / (MISS_UNIT * sighting->radius);
        double used = candidate->count > 2 ? angle / triangulate_tolerance(sighting) : 0;
        double size = sighting->radius * vector_distance(candidate->point, sighting->origin);

        score += claim->certainty - FRAGMENT_COST * claim->is_fragment - LOOSE_COST * used * used;
        misses += miss * miss;
        smallest = lesser(smallest, size);
        largest = greater(largest, size);
    }

    double unlike = lesser(log(largest / smallest), 1);
    return score - MISS_COST * log1p(misses) - UNLIKE_COST * unlike * unlike;
}

/* Two cameras cannot tell which of several patches in one plane with them belong together. Things
 * that lie near one another appear in the same order to both, and then each true pair has as many
 * rivals before it as behind it. */
static double disorder_of(const struct matcher *matcher, const struct candidate *candidate)
{
    int balance = 0;

    if (candidate->count > 2 || matcher->candidate_count > FEW_CANDIDATES)
        return 0;
    for (const struct candidate *rival = matcher->candidates;
         rival < matcher->candidates + matcher->candidate_count; rival++) {
        for (size_t i = 0; i < 2 && rival != candidate && rival->count == 2; i++) {
            struct vector along = matcher->sightings[candidate->links[i]].direction;

            if (rival->links[i] == candidate->links[i] &&
                matcher->claims[rival->links[1 - i]].certainty >= SIGHTING_CERTAIN)
                balance +=
                    vector_dot(vector_minus(rival->point, candidate->point), along) > 0 ? 1 : -1;
        }
    }
    return lesser(abs(balance), 4);
}

static int by_falling_score(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return memcmp(a->links, b->links, sizeof a->links);
}

/* Bundles the candidate's sightings, and of each other camera the nearest free one that points
 * there. */
static void gather(struct matcher *matcher, const struct candidate *candidate)
{
    const struct sighting *all = matcher->sightings;
    const size_t *link = candidate->links;

    matcher->bundle.count = 0;
    for (size_t first = 0, end = 0; first < matcher->count; first = end) {
        bool linked =
            link < candidate->links + candidate->count && all[*link].camera == all[first].camera;
        const struct sighting *nearest = linked ? &all[*link++] : NULL;
        struct vector toward = vector_unit(vector_minus(candidate->point, all[first].origin));
        double least = INFINITY;

        for (; end < matcher->count && all[end].camera == all[first].camera; end++) {
            if (linked || matcher->claims[end].count > 0)
                continue;

            double miss = vector_distance(toward, all[end].direction);
            if (miss < least && miss <= all[end].margin + all[candidate->links[0]].radius / 2 &&
                miss <= triangulate_tolerance(&all[end])) {
                least = miss;
                nearest = &all[end];
            }
        }
        if (nearest)
            matcher->bundle.sightings[matcher->bundle.count++] = nearest;
    }
}

static bool is_free(const struct matcher *matcher, const struct candidate *candidate)
{
    double views = 0;

    for (size_t i = 0; i < candidate->count; i++) {
        const struct claim *claim = &matcher->claims[candidate->links[i]];

        views += claim->count == 0 ? claim->certainty : 0;
    }
    return views >= 2 * SIGHTING_CERTAIN;
}

static bool is_of_fragments(const struct matcher *matcher, const struct candidate *candidate)
{
    size_t fragments = 0;

    for (size_t i = 0; i < candidate->count; i++)
        fragments += matcher->claims[candidate->links[i]].is_fragment;
    return 2 * fragments > candidate->count;
}

static void add_claim(struct claim *claim, size_t match)
{
    if (claim->count++ == 0)
        claim->match = match;
}

/* Whether a camera sees them in different patches. */
static bool are_seen_apart(const struct matcher *matcher, const struct match *match,
                           const struct candidate *candidate)
{
    const size_t *links = matching_links(matcher->matching, match);

    for (size_t i = 0; i < match->link_count; i++) {
        for (size_t j = 0; j < candidate->count; j++) {
            if (links[i] != candidate->links[j] &&
                matcher->sightings[links[i]].camera ==
                    matcher->sightings[candidate->links[j]].camera)
                return true;
        }
    }
    return false;
}

/* In a large rig that is a little off, several groups of cameras each agree on the same object. Of
 * two objects so close, some camera would see both. So such a candidate leaves its patches to the
 * earlier match. */
static bool merge_duplicate(const struct matcher *matcher, const struct candidate *candidate)
{
    const struct match *matches = (const void *)matcher->matching->matches.data;

    for (size_t i = 0; i < matching_count(matcher->matching); i++) {
        size_t near = 0;

        while (near < candidate->count &&
               triangulate_miss(&matcher->sightings[candidate->links[near]], matches[i].point) <
                   DUPLICATE_ANGLE)
            near++;
        if (near < candidate->count || are_seen_apart(matcher, &matches[i], candidate))
            continue;
        for (size_t j = 0; j < candidate->count; j++) {
            if (matcher->claims[candidate->links[j]].count == 0)
                add_claim(&matcher->claims[candidate->links[j]], i);
        }
        return true;
    }
    return false;
}

static int accept(struct matcher *matcher, const struct candidate *candidate)
{
    struct matching *matching = matcher->matching;

    if (is_of_fragments(matcher, candidate) &&
        (candidate->score < (double)candidate->count * (1 - FRAGMENT_COST) - FRAGMENTS_MOST_COST ||
         matcher->of_fragments++ >= MOST_OF_FRAGMENTS))
        return 0;
    gather(matcher, candidate);

    const struct match match = {candidate->point, matching->links.size / sizeof(size_t),
                                matcher->bundle.count};
    for (size_t i = 0; i < match.link_count; i++) {
        size_t link = (size_t)(matcher->bundle.sightings[i] - matcher->sightings);

        add_claim(&matcher->claims[link], matching_count(matching));
        if (buffer_append(&matching->links, &link, sizeof link) < 0)
            return -1;
    }
    return buffer_append(&matching->matches, &match, sizeof match);
}

int matching_run(struct matching *matching, const struct buffer *sightings,
                 const struct voxel_grid *grid)
{
    struct matcher matcher = {matching, (const void *)sightings->data,
                              sightings->size / sizeof(struct sighting)};

    if (buffer_prepare(&matching->matches, 0, 1) < 0 ||
        buffer_prepare(&matching->links, 0, 1) < 0 ||
        buffer_prepare(&matching->claims, matcher.count, sizeof(struct claim)) < 0 ||
        candidates_find(&matching->candidates, matcher.sightings, matcher.count) < 0)
        return -1;
    matcher.claims = (void *)matching->claims.data;
    matcher.candidates = (void *)matching->candidates.data;
    matcher.candidate_count = matching->candidates.size / sizeof(struct candidate);
    reset_claims(&matcher);
    if (confirm_faint(&matcher) < 0)
        return -1;

    struct candidate *end = matcher.candidates + matcher.candidate_count;
    for (struct candidate *each = matcher.candidates; each < end; each++)
        each->score = score_of(&matcher, each) - DISORDER_COST * disorder_of(&matcher, each) -
                      OUTSIDE_COST * !grid_is_near(grid, each->point);
    qsort(matcher.candidates, matcher.candidate_count, sizeof *end, by_falling_score);
    for (const struct candidate *each = matcher.candidates; each < end; each++) {
        if (is_free(&matcher, each) && !merge_duplicate(&matcher, each) &&
            accept(&matcher, each) < 0)
            return -1;
    }
    return 0;
}

void matching_free(struct matching *matching)
{
    buffer_free(&matching->matches);
    buffer_free(&matching->links);
    buffer_free(&matching->claims);
    buffer_free(&matching->candidates);
    buffer_free(&matching->displaced);
}
