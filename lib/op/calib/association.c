#include "op/calib/association.h"

#include <stdlib.h>

#include "base/size.h"

#define SIZE_GATE 0.2 /* the share of an object's size that widens the gate */

enum {
    FEWEST_INSTANTS = 3 /* that two tracklets must share */
};

/* A segment within one block. */
struct tracklet {
    size_t camera;
    unsigned instants; /* a bit for each that it has */
    struct observation observations[BLOCK_INSTANTS];
    struct vector rays[BLOCK_INSTANTS];
    size_t group; /* the first tracklet of its group */
};

struct match {
    size_t tracklets[2];
    float cost;
    unsigned support; /* the tracklets that match both */
};

struct association {
    struct model *model;
    struct sampling sampling;
    double gate;
    struct vector positions[CALIB_MAX_CAMERAS];
    struct segment_sweep sweeps[CALIB_MAX_CAMERAS];
    struct tracklet *tracklets; /* by ascending camera */
    size_t tracklet_count;
    float *costs; /* of each two tracklets: up to 1 for a match, and NaN if they share too little */
    struct match *matches;
};

static void add_tracklet(struct association *state, size_t block, size_t camera,
                         const struct segment *segment)
{
    struct tracklet *tracklet = &state->tracklets[state->tracklet_count];
    double limit = state->gate * state->model->cameras[camera].segments->unit;

    tracklet->camera = camera;
    tracklet->group = state->tracklet_count;
    tracklet->instants = 0;
    for (unsigned i = 0; i < BLOCK_INSTANTS; i++) {
        struct observation *observation = &tracklet->observations[i];

        if (model_observe(state->model, camera, segment, sampling_time(&state->sampling, block, i),
                          observation) &&
            observation->sample.scatter < limit + SIZE_GATE * observation->sample.size &&
            model_ray(state->model, observation, &tracklet->rays[i]))
            tracklet->instants |= 1U << i;
    }
    state->tracklet_count += __builtin_popcount(tracklet->instants) >= FEWEST_INSTANTS;
}

static void gather_tracklets(struct association *state, size_t block)
{
    state->tracklet_count = 0;
    for (size_t index = 0; index < state->model->camera_count; index++) {
        const struct model_camera *camera = &state->model->cameras[index];
        struct segment_sweep *sweep = &state->sweeps[index];

        if (!camera->placed)
            continue;
        segment_sweep_advance(
            sweep, camera->segments,
            model_own_time(camera, sampling_time(&state->sampling, block, 0)),
            model_own_time(camera, sampling_time(&state->sampling, block, BLOCK_INSTANTS)));
        for (size_t i = 0; i < sweep->count; i++)
            add_tracklet(state, block, index, sweep->active[i]);
    }
}

static double gate_angle(const struct association *state, const struct observation *observation)
{
    const struct model_camera *camera = &state->model->cameras[observation->camera];

    return (state->gate * camera->segments->unit + SIZE_GATE * observation->sample.size) /
           camera->camera.lens.focal[0];
}

/* The mean squared Sampson distance, in gates. */
static float match_cost(const struct association *state, const struct tracklet *a,
                        const struct tracklet *b)
{
    struct vector baseline = vector_minus(state->positions[b->camera], state->positions[a->camera]);
    unsigned shared = a->instants & b->instants;
    int count = __builtin_popcount(shared);
    double sum = 0;

    if (a->camera == b->camera)
        return INFINITY;
    if (count < FEWEST_INSTANTS)
        return NAN;
    for (unsigned i = 0; i < BLOCK_INSTANTS && sum <= count; i++) {
        if (!(shared & 1U << i))
            continue;

        struct vector normal_a = vector_cross(baseline, a->rays[i]);
        struct vector normal_b = vector_cross(baseline, b->rays[i]);
        double miss = vector_dot(normal_a, b->rays[i]);
        double gate_a = gate_angle(state, &a->observations[i]);
        double gate_b = gate_angle(state, &b->observations[i]);
        bool meet_ahead = vector_dot(normal_a, normal_b) > 0 &&
                          vector_dot(normal_a, vector_cross(a->rays[i], b->rays[i])) > 0;

        if (!meet_ahead)
            return INFINITY;
        sum += miss * miss /
               (vector_dot(normal_a, normal_a) * gate_b * gate_b +
                vector_dot(normal_b, normal_b) * gate_a * gate_a);
    }
    return (float)fmin(sum / count, 2);
}

static int by_merit(const void *first, const void *second)
{
    const struct match *a = first;
    const struct match *b = second;

    if (a->support != b->support)
        return a->support > b->support ? -1 : 1;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    for (unsigned i = 0; i < 2; i++) {
        if (a->tracklets[i] != b->tracklets[i])
            return a->tracklets[i] < b->tracklets[i] ? -1 : 1;
    }
    return 0;
}

/* Returns their number. The best come first. */
static size_t find_matches(struct association *state)
{
    size_t size = state->tracklet_count;
    float *costs = state->costs;
    size_t count = 0;

    for (size_t a = 0; a < size; a++) {
        for (size_t b = a; b < size; b++) {
            float cost = match_cost(state, &state->tracklets[a], &state->tracklets[b]);

            costs[a * size + b] = costs[b * size + a] = cost;
            if (cost <= 1)
                state->matches[count++] = (struct match){{a, b}, cost};
        }
    }
    for (struct match *match = state->matches; match < state->matches + count; match++) {
        for (size_t third = 0; third < size; third++)
            match->support += costs[match->tracklets[0] * size + third] <= 1 &&
                              costs[match->tracklets[1] * size + third] <= 1;
    }
    qsort(state->matches, count, sizeof *state->matches, by_merit);
    return count;
}

/* Unless any two of their tracklets contradict each other. */
static void join_groups(struct association *state, size_t first, size_t second)
{
    struct tracklet *tracklets = state->tracklets;
    size_t size = state->tracklet_count;

    for (size_t a = first; a < size; a++) {
        for (size_t b = second; b < size && tracklets[a].group == first; b++) {
            if (tracklets[b].group == second && state->costs[a * size + b] > 1)
                return;
        }
    }
    for (size_t i = second; i < size; i++) {
        if (tracklets[i].group == second)
            tracklets[i].group = first;
    }
}

static void add_point(struct association *state, size_t block, unsigned instant, size_t group)
{
    struct observation observations[CALIB_MAX_CAMERAS];
    struct vector rays[CALIB_MAX_CAMERAS];
    size_t count = 0;

    for (size_t i = group; i < state->tracklet_count; i++) {
        const struct tracklet *tracklet = &state->tracklets[i];

        if (tracklet->group == group && tracklet->instants & 1U << instant) {
            observations[count] = tracklet->observations[instant];
            rays[count++] = tracklet->rays[instant];
        }
    }
    if (count >= 2)
        model_add_point(state->model, sampling_time(&state->sampling, block, instant), observations,
                        rays, count);
}

static void associate_block(struct association *state, size_t block)
{
    gather_tracklets(state, block);

    size_t count = find_matches(state);
    for (size_t i = 0; i < count; i++) {
        size_t a = state->tracklets[state->matches[i].tracklets[0]].group;
        size_t b = state->tracklets[state->matches[i].tracklets[1]].group;

        if (a != b)
            join_groups(state, size_min(a, b), size_max(a, b));
    }
    for (unsigned instant = 0; instant < BLOCK_INSTANTS; instant++) {
        for (size_t i = 0; i < state->tracklet_count; i++) {
            if (state->tracklets[i].group == i)
                add_point(state, block, instant, i);
        }
    }
}

/* A bound: a segment has a tracklet in each block that it overlaps. */
static size_t count_observations(const struct model *model, struct sampling sampling)
{
    double spacing = (double)sampling.stride * BLOCK_INSTANTS * sampling.step;
    double start = sampling_time(&sampling, 0, 0);
    double end = sampling_time(&sampling, sampling.blocks, 0);
    size_t count = 0;

    for (size_t index = 0; index < model->camera_count; index++) {
        const struct model_camera *camera = &model->cameras[index];

        for (size_t i = 0; i < camera->segments->count && camera->placed; i++) {
            const struct segment *segment = &camera->segments->items[i];
            double from = fmax(model_rig_time(camera, segment_start(segment)), start);
            double to = fmin(model_rig_time(camera, segment_end(segment)), end);

            if (to - from > -spacing)
                count += (size_t)((to - from) / spacing + 3) * BLOCK_INSTANTS;
        }
    }
    return count;
}

int associate(struct model *model, struct sampling sampling, double gate)
{
    struct association state = {model, sampling, gate};
    size_t most = model->camera_count * MOST_ACTIVE_SEGMENTS;
    int status = -1;

    for (size_t i = 0; i < model->camera_count; i++)
        state.positions[i] = camera_position(&model->cameras[i].camera);
    state.tracklets = allocate(most, sizeof *state.tracklets);
    state.costs = allocate(most * most, sizeof *state.costs);
    state.matches = allocate(most * most / 2, sizeof *state.matches);
    if (state.tracklets && state.costs && state.matches)
        status = model_reset(model, count_observations(model, sampling));
    for (size_t block = 0; status == 0 && block < sampling.blocks; block++)
        associate_block(&state, block);
    free(state.tracklets);
    free(state.costs);
    free(state.matches);
    return status;
}
