/* Each two lines that meet are a candidate, which the nearest line of each other camera joins if it
 * agrees. Candidates are then taken in order of their views and their cost, and a line serves only
 * one. If the labels fit, that is first done within each label, and then for what is left. */
#include "op/triangulate/correspondence.h"

#include <stdlib.h>
#include <string.h>

/* Two lines also meet by chance, as one object crosses the epipolar plane of another. So two views
 * alone must agree at this share of some earlier instants, or of some later ones. */
#define CONFIRMING_SHARE 0.6
#define NAMED_CONFIRMING_SHARE 0.3 /* for a fixed label, whose detector may often be wrong */

/* In instants, for tracks that are long enough. */
static const size_t confirming_distances[] = {2, 5, 9, 14, 20, 27};

enum {
    LEAST_CONFIRMING = 3 /* instants on one side */
};

struct candidate {
    struct estimate estimate;
    size_t first; /* in `members` */
    size_t views;
    double cost;
};

/* A segment at the current instant. */
struct entry {
    const struct segment *segment;
    const struct sight_line *line;
    size_t candidate; /* the last that it is in, plus 1 */
    bool is_taken;
};

/* A name that fits is believed, but a tracker may change a number, or the animal of "mouse.nose".
 */
struct label_kind {
    const char *part; /* after the animal, or empty */
    bool is_fixed;
};

struct search {
    const struct samples *samples;
    struct world_points *found;
    bool labels_fit;
    bool has_long_segments;
    struct label_kind *kinds;

    size_t instant;
    bool within_label;
    struct entry *entries;
    struct buffer candidates;
    struct buffer members; /* pointers to entries */

    /* For each view. */
    struct entry **chosen;
    double *misses;
    struct sight_line *lines;
};

static struct label_kind kind_of(const char *label, bool labels_fit)
{
    const char *dot = strrchr(label, '.');
    double number;

    if (text_to_double(label, &number))
        return (struct label_kind){""};
    return (struct label_kind){dot ? dot + 1 : "", labels_fit && !dot};
}

static bool may_match(const struct search *search, const struct entry *a, const struct entry *b)
{
    size_t first = a->segment->label;
    size_t second = b->segment->label;

    if (b->is_taken || a->line->view == b->line->view)
        return false;
    if (first == second || first == NO_LABEL || second == NO_LABEL)
        return true;

    const struct label_kind *kinds = search->kinds;
    return !(kinds[first].is_fixed && kinds[second].is_fixed) &&
           strcmp(kinds[first].part, kinds[second].part) == 0;
}

/* Up to 1, they agree. */
static double disagreement(const struct sight_line *a, const struct sight_line *b)
{
    return sight_lines_miss(a, a->view->tolerance, b, b->view->tolerance);
}

/* The share of instants at which two segments also agree, before or after, whichever is more; NaN
 * if they are too short to tell. Adds their mean squared disagreement to *cost. */
static double confirmation(const struct search *search, const struct segment *a,
                           const struct segment *b, double *cost)
{
    const size_t count = COUNT_OF(confirming_distances);
    const size_t farthest = confirming_distances[count - 1];
    const size_t reaches[] = {
        size_min(search->instant - size_max(a->first, b->first), farthest),
        size_min(size_min(a->first + a->count, b->first + b->count) - 1 - search->instant,
                 farthest)};
    double best = NAN;
    double sum = 0;
    size_t tried = 0;

    for (unsigned side = 0; side < 2; side++) {
        size_t agreed = 0;

        /* A side says nothing if it is much the shorter. */
        if (reaches[side] < LEAST_CONFIRMING || 2 * reaches[side] < reaches[!side])
            continue;
        for (size_t i = 0; i < count; i++, tried++) {
            size_t distance = size_div_up(confirming_distances[i] * reaches[side], farthest);
            size_t instant = side ? search->instant + distance : search->instant - distance;
            const struct sample *from = segment_at(a, instant);
            const struct sample *to = segment_at(b, instant);
            double miss = from && to ? fmin(disagreement(&from->line, &to->line), 1) : 1;

            agreed += miss < 1;
            sum += miss * miss;
        }
        best = fmax(best, (double)agreed / (double)count);
    }
    *cost += tried > 0 ? sum / (double)tried : 1;
    return best;
}

/* Chooses in each other camera the line that is nearest to where two meet. */
static void choose_partners(struct search *search, struct entry *entries, size_t count,
                            struct entry *a, struct entry *b, struct vector point)
{
    const struct view *views = search->samples->views;

    for (size_t i = 0; i < search->samples->view_count; i++) {
        search->chosen[i] = NULL;
        search->misses[i] = INFINITY;
    }
    search->chosen[a->line->view - views] = a;
    search->chosen[b->line->view - views] = b;
    for (struct entry *other = entries; other < entries + count; other++) {
        size_t view = (size_t)(other->line->view - views);

        if (!may_match(search, a, other) || !may_match(search, b, other))
            continue;

        double miss = sight_line_miss(other->line, point);
        if (miss < search->misses[view] && disagreement(a->line, other->line) <= 1 &&
            disagreement(b->line, other->line) <= 1) {
            search->chosen[view] = other;
            search->misses[view] = miss;
        }
    }
}

/* Fits the chosen lines, and leaves out the worst until all agree. The two that they were chosen
 * for stay. */
static bool fit_chosen(struct search *search, const struct view *a, const struct view *b,
                       struct candidate *candidate)
{
    for (;;) {
        size_t count = 0;
        const struct view *worst = NULL;
        double worst_miss = 0;
        double most = 0;

        for (size_t i = 0; i < search->samples->view_count; i++) {
            if (search->chosen[i])
                search->lines[count++] = *search->chosen[i]->line;
        }
        if (!sight_lines_meet(search->lines, count, &candidate->estimate))
            return false;
        candidate->views = count;
        candidate->cost = 0;
        for (size_t i = 0; i < count; i++) {
            const struct sight_line *line = &search->lines[i];
            double miss =
                sight_line_miss(line, candidate->estimate.position) / line->view->tolerance;

            candidate->cost += miss * miss / (double)count;
            if (line->view != a && line->view != b && miss >= worst_miss) {
                worst = line->view;
                worst_miss = miss;
            }
            most = fmax(most, miss);
        }
        if (most <= 1 || !worst)
            return most <= 1;
        search->chosen[worst - search->samples->views] = NULL;
    }
}

static int add_candidate(struct search *search, struct candidate candidate)
{
    const struct view *views = search->samples->views;
    const struct segment *first = search->chosen[search->lines[0].view - views]->segment;
    const struct segment *last =
        search->chosen[search->lines[candidate.views - 1].view - views]->segment;
    bool is_named = search->within_label && search->kinds[first->label].is_fixed;
    double share = confirmation(search, first, last, &candidate.cost);

    if (candidate.views == 2 && search->has_long_segments &&
        (is_named ? share < NAMED_CONFIRMING_SHARE : !(share >= CONFIRMING_SHARE)))
        return 0;
    candidate.first = search->members.size / sizeof(struct entry *);
    for (size_t i = 0; i < search->samples->view_count; i++) {
        if (!search->chosen[i])
            continue;
        search->chosen[i]->candidate = candidate.first + 1;
        if (buffer_append(&search->members, (void *)&search->chosen[i], sizeof(struct entry *)) < 0)
            return -1;
    }
    return buffer_append(&search->candidates, &candidate, sizeof candidate);
}

static int find_candidates(struct search *search, struct entry *entries, size_t count)
{
    search->candidates.size = search->members.size = 0;
    for (size_t i = 0; i < count; i++)
        entries[i].candidate = 0;
    for (struct entry *a = entries; a < entries + count; a++) {
        for (struct entry *b = a + 1; !a->is_taken && b < entries + count; b++) {
            struct candidate candidate;

            if ((a->candidate > 0 && a->candidate == b->candidate) || !may_match(search, a, b) ||
                disagreement(a->line, b->line) > 1 ||
                !sight_lines_meet((struct sight_line[]){*a->line, *b->line}, 2,
                                  &candidate.estimate))
                continue;
            choose_partners(search, entries, count, a, b, candidate.estimate.position);
            if (fit_chosen(search, a->line->view, b->line->view, &candidate) &&
                add_candidate(search, candidate) < 0)
                return -1;
        }
    }
    return 0;
}

static int by_merit(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    if (a->views != b->views)
        return a->views > b->views ? -1 : 1;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

/* Returns their number. */
static size_t sort_candidates(struct search *search)
{
    size_t count = search->candidates.size / sizeof(struct candidate);

    if (count > 1)
        qsort(search->candidates.data, count, sizeof(struct candidate), by_merit);
    return count;
}

static struct entry *member_at(const struct search *search, const struct candidate *candidate,
                               size_t index)
{
    return ((struct entry **)(void *)search->members.data)[candidate->first + index];
}

static int take_candidate(struct search *search, const struct candidate *candidate)
{
    struct world_points *found = search->found;
    const struct world_point point = {candidate->estimate, search->instant,
                                      found->members.size / sizeof(struct segment *),
                                      candidate->views};

    for (size_t i = 0; i < candidate->views; i++) {
        struct entry *member = member_at(search, candidate, i);

        member->is_taken = true;
        if (buffer_append(&found->members, (void *)&member->segment, sizeof(struct segment *)) < 0)
            return -1;
    }
    return buffer_append(&found->points, &point, sizeof point);
}

/* Returns 1 if candidates must be found again, because one has lost a line and what is left of it
 * may be better than those that follow. */
static int take_candidates(struct search *search)
{
    const struct candidate *candidates = (const void *)search->candidates.data;
    size_t count = sort_candidates(search);
    size_t views_left = 0;

    for (size_t i = 0; i < count && candidates[i].views > views_left; i++) {
        size_t free_views = 0;

        for (size_t at = 0; at < candidates[i].views; at++)
            free_views += !member_at(search, &candidates[i], at)->is_taken;
        if (free_views < candidates[i].views)
            views_left = size_max(views_left, free_views);
        else if (take_candidate(search, &candidates[i]) < 0)
            return -1;
    }
    return views_left >= 2;
}

static int match_entries(struct search *search, struct entry *entries, size_t count)
{
    int status = count >= 2;

    while (status > 0)
        status = find_candidates(search, entries, count) < 0 ? -1 : take_candidates(search);
    return status;
}

/* A fixed label is one object, so its other lines are wrong. If the lines of any other label
 * disagree, they may have been swapped with those of another, and are left to geometry. */
static int match_label(struct search *search, struct entry *entries, size_t count)
{
    if (find_candidates(search, entries, count) < 0)
        return -1;
    if (sort_candidates(search) == 0)
        return 0;

    const struct candidate *best = (const void *)search->candidates.data;
    if (best->views < count && !search->kinds[entries->segment->label].is_fixed)
        return 0;
    for (size_t i = 0; i < count; i++)
        entries[i].is_taken = true;
    return take_candidate(search, best);
}

static int match_instant(struct search *search, const struct sweep *sweep)
{
    struct entry *entries = search->entries;
    size_t left = 0;

    for (size_t i = 0; i < sweep->count; i++) {
        const struct segment *segment = sweep->present[i];

        entries[i] =
            (struct entry){segment, &segment->samples[search->instant - segment->first].line};
    }
    search->within_label = true;
    for (size_t first = 0, end = 0; search->labels_fit && first < sweep->count; first = end) {
        size_t label = entries[first].segment->label;

        while (end < sweep->count && entries[end].segment->label == label)
            end++;
        if (label != NO_LABEL && match_label(search, entries + first, end - first) < 0)
            return -1;
    }
    for (size_t i = 0; i < sweep->count; i++) {
        if (!entries[i].is_taken)
            entries[left++] = entries[i];
    }
    search->within_label = false;
    return match_entries(search, entries, left);
}

static int begin_search(struct search *search)
{
    const struct samples *samples = search->samples;

    if (!(search->entries = allocate(samples->segment_count, sizeof *search->entries)) ||
        !(search->kinds = allocate(samples->labels.count + 1, sizeof *search->kinds)) ||
        !(search->chosen =
              (struct entry **)allocate(samples->view_count, sizeof(struct entry *))) ||
        !(search->misses = allocate(samples->view_count, sizeof *search->misses)) ||
        !(search->lines = allocate(samples->view_count, sizeof *search->lines)))
        return -1;
    for (size_t i = 0; i < samples->labels.count; i++)
        search->kinds[i] = kind_of(samples->labels.names[i], search->labels_fit);
    for (size_t i = 0; i < samples->segment_count; i++)
        search->has_long_segments |= samples->segments[i].count > 2 * (size_t)LEAST_CONFIRMING;
    return 0;
}

int correspondence_find(struct world_points *found, const struct samples *samples, bool labels_fit)
{
    struct search search = {samples, found, labels_fit};
    struct sweep sweep = {samples};
    int status = begin_search(&search) < 0 ? -1 : sweep_begin(&sweep);

    for (; status == 0 && search.instant < samples->instants.count; search.instant++) {
        sweep_move(&sweep, search.instant);
        status = match_instant(&search, &sweep);
    }
    sweep_free(&sweep);
    free(search.entries);
    free(search.kinds);
    free((void *)search.chosen);
    free(search.misses);
    free(search.lines);
    buffer_free(&search.candidates);
    buffer_free(&search.members);
    return status;
}

void world_points_free(struct world_points *points)
{
    buffer_free(&points->points);
    buffer_free(&points->members);
}
