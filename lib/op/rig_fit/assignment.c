/* A beam search: cameras are assigned in turn, and the best partial assignments are kept. */
#include "op/rig_fit/assignment.h"

#include <stdlib.h>
#include <string.h>

#include "base/size.h"

enum {
    MOST = ASSIGNMENT_MOST_CAMERAS,
    BEAM = 120 /* all the assignments of five cameras */
};

struct partial {
    uint8_t members[MOST];
    double score;
};

struct search {
    const struct sample_window *window;
    size_t count;
    enum sample_kind kind;

    /* By camera and member. */
    bool fits[MOST][MOST];
    struct sample_rays *rays;
    struct pair {
        bool known;
        struct agreement agreement;
    } * pairs;

    size_t kept;
    struct partial beam[BEAM];
    struct partial next[BEAM * MOST];
};

static struct sample_rays *rays_of(const struct search *search, size_t camera, size_t member)
{
    return &search->rays[camera * search->count + member];
}

static struct agreement pair_agreement(struct search *search, const uint8_t *members, size_t a,
                                       size_t b)
{
    size_t count = search->count;
    struct pair *pair = &search->pairs[((a * count + members[a]) * count + b) * count + members[b]];

    if (!pair->known)
        agreement_add(&pair->agreement, search->window, rays_of(search, a, members[a]),
                      (struct correction){0}, rays_of(search, b, members[b]));
    pair->known = true;
    return pair->agreement;
}

static int by_falling_score(const void *left, const void *right)
{
    const struct partial *a = left;
    const struct partial *b = right;

    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return memcmp(a->members, b->members, sizeof a->members);
}

static void assign_camera(struct search *search, size_t camera)
{
    size_t count = 0;

    for (size_t i = 0; i < search->kept; i++) {
        for (size_t member = 0; member < search->count; member++) {
            struct partial partial = search->beam[i];

            if (!search->fits[camera][member] || memchr(partial.members, (int)member, camera))
                continue;
            partial.members[camera] = (uint8_t)member;
            for (size_t earlier = 0; earlier < camera; earlier++)
                partial.score += pair_agreement(search, partial.members, earlier, camera).sum;
            search->next[count++] = partial;
        }
    }
    qsort(search->next, count, sizeof *search->next, by_falling_score);
    search->kept = size_min(count, BEAM);
    memcpy(search->beam, search->next, search->kept * sizeof *search->beam);
}

/* The gain in the pairs of cameras in which the two differ, or 0 if it is not clear. */
static double gain_over(struct search *search, const uint8_t *members, const uint8_t *rival)
{
    struct agreement totals[2] = {{0}};

    for (size_t b = 0; b < search->count; b++) {
        for (size_t a = 0; a < b; a++) {
            for (size_t side = 0; side < 2 && (members[a] != rival[a] || members[b] != rival[b]);
                 side++)
                agreement_merge(&totals[side],
                                pair_agreement(search, side ? rival : members, a, b));
        }
    }
    if (!agreement_exceeds(totals[0], totals[1], search->kind, false))
        return 0;
    return (agreement_mean(totals[0]) - agreement_mean(totals[1])) * totals[0].count;
}

static struct assignment find(struct search *search, enum sample_kind kind)
{
    size_t count = search->count;
    const uint8_t *members = search->beam[0].members;
    struct assignment best = {0};
    uint8_t given[MOST] = {0};
    bool given_fits = true;

    search->kind = kind;
    search->kept = 1;
    search->beam[0] = (struct partial){0};
    memset(search->pairs, 0, count * count * count * count * sizeof *search->pairs);
    for (size_t camera = 0; camera < count; camera++) {
        for (size_t member = 0; member < count; member++)
            search->fits[camera][member] = sample_rays_aim(rays_of(search, camera, member),
                                                           search->window, camera, kind, member, 0);
        given[camera] = (uint8_t)camera;
        given_fits &= search->fits[camera][camera];
        assign_camera(search, camera);
    }
    if (search->kept == 0)
        return best;
    for (size_t camera = 0; camera < count; camera++)
        best.members[camera] = members[camera];
    best.is_clear = search->kept == 1 || gain_over(search, members, search->beam[1].members) > 0;
    best.gain = given_fits ? gain_over(search, members, given) : 0;
    return best;
}

/* Centres are the more exact, so bodies count only where those leave doubt. */
static struct assignment find_by_either(struct search *search)
{
    struct assignment by_centers = find(search, SAMPLE_CENTERS);

    if (by_centers.is_clear)
        return by_centers;

    struct assignment by_bodies = find(search, SAMPLE_BODIES);
    return by_bodies.is_clear || by_bodies.gain > by_centers.gain ? by_bodies : by_centers;
}

int assignment_find(struct assignment *best, const struct sample_window *window)
{
    size_t count = window->rig->count;
    struct search *search = allocate(1, sizeof *search);

    if (!search)
        return -1;
    search->window = window;
    search->count = count;
    search->rays = allocate(count * count, sizeof *search->rays);
    search->pairs = allocate(count * count * count * count, sizeof *search->pairs);

    bool ok = search->rays && search->pairs;
    if (ok)
        *best = find_by_either(search);
    free(search->rays);
    free(search->pairs);
    free(search);
    return ok ? 0 : -1;
}
