/* The detections are cut into runs without a jump or a gap. Long runs are then chained into tracks,
 * and short ones join a track only where they lie on its path. */
#include "op/image_tracks/link.h"

#include <stdlib.h>

/* A step is a jump if it is longer than JUMP_PIXELS plus JUMP_FACTOR times the speed nearby. A
 * shuttlecock's first step after a stroke is under three times that speed. */
#define JUMP_PIXELS 10.0
#define JUMP_FACTOR 4.0

enum {
    SPEED_STEPS = 6,  /* on each side, of which the second slowest counts: others may be jumps */
    RUN_STEP = 3,     /* the most frames from one detection of a run to the next */
    LEAST_RUN = 3,    /* detections in a long run */
    LONG_GAP = 30,    /* frames, after which the object may be anywhere */
    RECENT_TRACKS = 8 /* that a run may continue */
};

struct chain {
    const struct image_detection *detections;
    size_t count;
    size_t *owners;
    double *speeds; /* near each detection, in pixels a frame */
    size_t tracks;
    size_t ends[RECENT_TRACKS]; /* the last detections of tracks, the latest first */
    size_t end_count;
};

static double frames_between(const struct chain *chain, size_t earlier, size_t later)
{
    return chain->detections[later].frame - chain->detections[earlier].frame;
}

/* Of the steps among the detections from `first` to `last`. 0 if there is only one step. */
static double second_slowest(const struct chain *chain, size_t first, size_t last)
{
    double slowest = INFINITY;
    double second = INFINITY;

    for (size_t i = first; i < last; i++) {
        double speed = detection_distance(&chain->detections[i], &chain->detections[i + 1]) /
                       frames_between(chain, i, i + 1);

        second = fmin(second, fmax(slowest, speed));
        slowest = fmin(slowest, speed);
    }
    return last - first == SPEED_STEPS ? second : last - first > 2 ? slowest : 0;
}

static bool is_jump(const struct chain *chain, size_t from, size_t to)
{
    double speed = fmax(chain->speeds[from], chain->speeds[to]);

    return detection_distance(&chain->detections[from], &chain->detections[to]) >
           JUMP_PIXELS + JUMP_FACTOR * speed * frames_between(chain, from, to);
}

static size_t end_of_run(const struct chain *chain, size_t first)
{
    size_t end = first + 1;

    while (end < chain->count && frames_between(chain, end - 1, end) <= RUN_STEP &&
           !is_jump(chain, end - 1, end))
        end++;
    return end;
}

/* Continues the latest track that can have come here, or begins one. */
static void add_long_run(struct chain *chain, size_t first, size_t end)
{
    size_t found = 0;

    while (found < chain->end_count && is_jump(chain, chain->ends[found], first) &&
           (found > 0 || frames_between(chain, chain->ends[0], first) < LONG_GAP))
        found++;

    size_t owner = found < chain->end_count ? chain->owners[chain->ends[found]] : chain->tracks++;
    for (size_t i = first; i < end; i++)
        chain->owners[i] = owner;
    chain->end_count = size_clamp(found + 1, chain->end_count, RECENT_TRACKS);
    for (size_t i = size_min(found, RECENT_TRACKS - 1); i > 0; i--)
        chain->ends[i] = chain->ends[i - 1];
    chain->ends[0] = end - 1;
}

/* Whether a detection is near the line between two of one track. */
static bool lies_between(const struct chain *chain, size_t before, size_t index, size_t after)
{
    double since = frames_between(chain, before, index);
    double until = frames_between(chain, index, after);
    struct image_detection expected = chain->detections[before];

    for (unsigned axis = 0; axis < 2; axis++)
        expected.point.pixel[axis] +=
            (chain->detections[after].point.pixel[axis] - expected.point.pixel[axis]) * since /
            (since + until);
    return detection_distance(&expected, &chain->detections[index]) <=
           JUMP_PIXELS + fmax(chain->speeds[before], chain->speeds[after]) *
                             fmin(fmin(since, until), RUN_STEP);
}

/* Those from `first` to `end` are in no long run, and their neighbours are, or do not exist. */
static void add_short_runs(struct chain *chain, size_t first, size_t end)
{
    size_t *owners = chain->owners;
    bool is_within_track = first > 0 && end < chain->count && owners[first - 1] == owners[end];

    for (size_t i = first, before = first - 1; i < end; i++) {
        if (is_within_track && lies_between(chain, before, i, end)) {
            owners[i] = owners[end];
            before = i;
        } else {
            owners[i] = chain->tracks++;
        }
    }
}

int link_lone_object(const struct image_detection *detections, size_t count, size_t *owners)
{
    struct chain chain = {detections, count, .speeds = allocate(count, sizeof *chain.speeds)};
    size_t undecided = 0;

    if (!chain.speeds)
        return -1;
    chain.owners = owners;
    for (size_t i = 0; i < count; i++)
        chain.speeds[i] = fmax(second_slowest(&chain, i - size_min(i, SPEED_STEPS), i),
                               second_slowest(&chain, i, size_min(i + SPEED_STEPS, count - 1)));
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_run(&chain, first);
        if (end - first < LEAST_RUN)
            continue;
        add_long_run(&chain, first, end);
        add_short_runs(&chain, undecided, first);
        undecided = end;
    }
    add_short_runs(&chain, undecided, count);
    free(chain.speeds);
    return 0;
}
