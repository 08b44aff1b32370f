#include "op/voxel/slack_choice.h"

/* The point moves a little with the slack, which sets the weights of the lines. */
#define HEADROOM 1.2

/* An object is given room of this share of its distance, divided by its views, besides its own
 * radius. */
#define DEPTH_ERROR 0.2

/* A match is marginal if it misses by half a pixel more than its size explains, which is a slack of
 * -0.5. The share was set on real tracer particles. */
#define MARGINAL_SLACK (-0.5)
#define MARGINAL_SHARE 0.05

/* Among this many objects, any two lines of sight are likely to meet somewhere. */
enum {
    CROWD = 12
};

static int keep_certain(struct buffer *kept, const struct buffer *sightings)
{
    const struct sighting *all = (const void *)sightings->data;

    kept->size = 0;
    for (size_t i = 0; i < sightings->size / sizeof *all; i++) {
        if (all[i].certainty >= SIGHTING_CERTAIN && buffer_append(kept, &all[i], sizeof *all) < 0)
            return -1;
    }
    return 0;
}

static void keep_unmatched(struct slack_choice *choice, size_t views)
{
    const struct match *matches = (const void *)choice->matching.matches.data;
    const struct claim *claims = (const void *)choice->matching.claims.data;
    struct sighting *all = (void *)choice->sightings.data;
    size_t kept = 0;
    size_t cameras = 0;

    for (size_t i = 0; i < choice->sightings.size / sizeof *all; i++) {
        if (claims[i].count == 0 || matches[claims[i].match].link_count < views)
            all[kept++] = all[i];
    }
    choice->sightings.size = kept * sizeof *all;
    for (size_t i = 0; i < kept; i++)
        cameras += i == 0 || all[i].camera != all[i - 1].camera;
    choice->all_matched = cameras < views;
}

/* The slack at which a match that was found with `slack` would just be found. */
static double slack_needed(const struct slack_choice *choice, const struct match *match,
                           double slack)
{
    const struct sighting *all = (const void *)choice->sightings.data;
    const size_t *links = matching_links(&choice->matching, match);
    double needed = -INFINITY;

    for (size_t i = 0; i < match->link_count; i++) {
        const struct sighting *sighting = &all[links[i]];
        double spare = triangulate_tolerance(sighting) - triangulate_miss(sighting, match->point);

        needed = fmax(needed, slack - spare / sighting->margin * (slack + 1));
    }
    return needed;
}

static void include_object(struct slack_choice *choice, const struct match *match)
{
    const struct sighting *all = (const void *)choice->sightings.data;
    const struct sighting *first = &all[*matching_links(&choice->matching, match)];
    double room = (first->radius + DEPTH_ERROR / (double)match->link_count) *
                  vector_distance(match->point, first->origin);
    const struct vector diagonal = {{room, room, room}};

    box_include(&choice->objects, (struct box){vector_minus(match->point, diagonal),
                                               vector_step(match->point, diagonal, 1)});
}

/* Three lines that meet closely show that the rig is good. Two may do so by chance. */
static bool judge_close_matches(struct slack_choice *choice, size_t views,
                                const struct voxel_grid *grid)
{
    const struct match *matches = (const void *)choice->matching.matches.data;
    size_t count = matching_count(&choice->matching);
    size_t triples = 0;
    size_t close = 0;
    size_t marginal = 0;
    size_t inside = 0;

    for (size_t i = 0; i < count; i++)
        triples += matches[i].link_count >= size_max(views, 3);
    for (size_t i = 0; i < count; i++) {
        if (matches[i].link_count < size_max(views, triples >= CROWD ? 3 : 2))
            continue;
        if (grid_is_near(grid, matches[i].point)) {
            include_object(choice, &matches[i]);
            inside++;
        }
        close++;
        marginal += slack_needed(choice, &matches[i], SLACK_LEAST) > MARGINAL_SLACK;
    }
    choice->all_outside = close > 0 && inside == 0;

    /* If many of a crowd only just meet, others only just fail to. */
    if (triples >= CROWD && (double)marginal > MARGINAL_SHARE * (double)close)
        choice->slack = 2 * SLACK_LEAST;
    return triples > 0;
}

int slack_choose(struct slack_choice *choice, const struct buffer *sightings, size_t views,
                 double most, const struct voxel_grid *grid)
{
    choice->slack = SLACK_LEAST;
    choice->objects = BOX_EMPTY;
    if (keep_certain(&choice->sightings, sightings) < 0)
        return -1;
    sightings_change_slack(&choice->sightings, 0, SLACK_LEAST);
    if (matching_run(&choice->matching, &choice->sightings, grid) < 0)
        return -1;

    bool is_good = judge_close_matches(choice, views, grid);
    keep_unmatched(choice, views);
    if (is_good || most <= SLACK_LEAST)
        return 0;
    sightings_change_slack(&choice->sightings, SLACK_LEAST, most);
    if (matching_run(&choice->matching, &choice->sightings, grid) < 0)
        return -1;

    const struct match *matches = (const void *)choice->matching.matches.data;
    for (size_t i = 0; i < matching_count(&choice->matching); i++) {
        if (matches[i].link_count < views || !grid_is_near(grid, matches[i].point))
            continue;
        include_object(choice, &matches[i]);
        choice->slack = fmax(choice->slack, HEADROOM * slack_needed(choice, &matches[i], most));
    }
    /* Few distinct values, because each change needs a new plan. */
    choice->slack = fmin(exp2(ceil(log2(choice->slack))), most);
    return 0;
}

void slack_choice_free(struct slack_choice *choice)
{
    buffer_free(&choice->sightings);
    matching_free(&choice->matching);
}
