/* A track that changes its object misleads a calibration, while one that is cut in two loses only a
 * few points. So tracks are cut wherever there is doubt. */
#include "op/image_tracks/link.h"

#include <stdlib.h>

#include "base/quantile.h"

/* Two objects touch if their centres are within TOUCH_PIXELS plus TOUCH_SHARE of the sum of their
 * sizes. Those of a table, which have no size, are taken to be TABLE_SIZE wide. */
#define TOUCH_PIXELS 2.0
#define TOUCH_SHARE 0.6
#define TABLE_SIZE 2.0

/* An object is not taken for one of more than this many times its size, nor moved by one of less.
 */
#define CONFUSED_RATIO 3.0

/* A size that differs by this factor, and this many pixels, from those around it is that of two
 * objects or of part of one. */
#define SIZE_RATIO 1.3
#define SIZE_PIXELS 2.0

/* What stays within this many pixels plus this share of its size is a flickering light or a leaf.
 */
#define STILL_PIXELS 3.0
#define STILL_SHARE 0.25

/* At the end of a track, or after a gap, a detection may miss the straight path by its size, by
 * TOUCH_PIXELS and by this share of the way. */
#define SWERVE_SHARE 0.75

enum {
    LEAST_GAP = 3,  /* frames from one detection to the next */
    SIZE_REACH = 4, /* detections on each side */
    LEAST_LENGTH = 5
};

#define NONE SIZE_MAX

struct node {
    size_t previous; /* in its track, or NONE */
    size_t next;
    bool is_dropped;
    bool is_cut; /* from the previous one */
};

/* Where an object is at a frame, seen or not. */
struct presence {
    double frame;
    double pixel[2];
    double size;
    size_t from; /* the detection at or before that frame */
};

struct cutter {
    const struct image_detection *detections;
    size_t count;
    struct node *nodes;
};

/* `last` is scratch memory with an element for each detection. */
static void chain_nodes(const struct cutter *cutter, const size_t *owners, size_t *last)
{
    for (size_t i = 0; i < cutter->count; i++)
        last[i] = NONE;
    for (size_t i = 0; i < cutter->count; i++) {
        cutter->nodes[i] = (struct node){last[owners[i]], NONE};
        if (last[owners[i]] != NONE)
            cutter->nodes[last[owners[i]]].next = i;
        last[owners[i]] = i;
    }
}

static bool sizes_differ(double a, double b, double ratio)
{
    return fmax(a, b) > ratio * fmin(a, b) + SIZE_PIXELS;
}

static double usual_size(const struct cutter *cutter, size_t index)
{
    float sizes[2 * SIZE_REACH + 1];
    size_t count = 0;

    for (size_t i = 0; i < SIZE_REACH && cutter->nodes[index].previous != NONE; i++)
        index = cutter->nodes[index].previous;
    for (; index != NONE && count < COUNT_OF(sizes); index = cutter->nodes[index].next)
        sizes[count++] = (float)cutter->detections[index].point.size;
    return quantile(sizes, count, 0.5);
}

/* Whether `to` is far from where the step from `before` to `from` leads, in either direction of
 * time. */
static bool swerves(const struct cutter *cutter, size_t before, size_t from, size_t to)
{
    if (before == NONE)
        return false;

    const struct image_detection *start = &cutter->detections[before];
    const struct image_detection *last = &cutter->detections[from];
    struct image_detection expected = *last;
    double steps = (cutter->detections[to].frame - last->frame) / (last->frame - start->frame);
    for (unsigned axis = 0; axis < 2; axis++)
        expected.point.pixel[axis] += (last->point.pixel[axis] - start->point.pixel[axis]) * steps;
    return detection_distance(&expected, &cutter->detections[to]) >
           TOUCH_PIXELS + last->point.size + SWERVE_SHARE * detection_distance(&expected, last);
}

/* A bounce within a track is kept. Where nothing confirms a sharp turn, it may be a false link. */
static bool is_doubtful_step(const struct cutter *cutter, size_t from, size_t to)
{
    size_t before = cutter->nodes[from].previous;
    size_t after = cutter->nodes[to].next;
    bool is_gap = cutter->detections[to].frame - cutter->detections[from].frame >= LEAST_GAP;

    return ((is_gap || after == NONE) && swerves(cutter, before, from, to)) ||
           (before == NONE && swerves(cutter, after, to, from));
}

/* For footage. */
static void check_steps(const struct cutter *cutter)
{
    for (size_t i = 0; i < cutter->count; i++) {
        struct node *node = &cutter->nodes[i];
        double usual = usual_size(cutter, i);

        node->is_dropped = sizes_differ(cutter->detections[i].point.size, usual, SIZE_RATIO);
        node->is_cut =
            node->previous != NONE &&
            (is_doubtful_step(cutter, node->previous, i) ||
             sizes_differ(usual, usual_size(cutter, node->previous), SIZE_RATIO * SIZE_RATIO));
    }
}

/* Whether the part of a track from `first` to the next cut is long enough, and moves. */
static bool is_useful(const struct cutter *cutter, size_t first)
{
    const struct image_detection *start = &cutter->detections[first];
    double still = start->point.size > 0 ? STILL_PIXELS + STILL_SHARE * start->point.size : 0;
    size_t length = 0;
    bool moves = false;

    for (size_t i = first; i != NONE && (i == first || !cutter->nodes[i].is_cut);
         i = cutter->nodes[i].next) {
        length += !cutter->nodes[i].is_dropped;
        moves |= detection_distance(start, &cutter->detections[i]) >= still;
        if (moves && length >= LEAST_LENGTH)
            return true;
    }
    return false;
}

/* For each frame from a detection to the next of its track. */
static int add_presences(const struct cutter *cutter, size_t index, struct buffer *presences)
{
    const struct image_detection *from = &cutter->detections[index];
    size_t next = cutter->nodes[index].next;
    const struct image_detection *to = next == NONE ? from : &cutter->detections[next];
    double frames = fmax(to->frame - from->frame, 1);
    struct presence presence = {
        from->frame, .size = from->point.size > 0 ? from->point.size : TABLE_SIZE, .from = index};

    for (size_t i = 0; i < (size_t)frames; i++) {
        presence.frame = from->frame + (double)i;
        for (unsigned axis = 0; axis < 2; axis++)
            presence.pixel[axis] =
                from->point.pixel[axis] +
                (to->point.pixel[axis] - from->point.pixel[axis]) * (double)i / frames;
        if (buffer_append(presences, &presence, sizeof presence) < 0)
            return -1;
    }
    return 0;
}

static int by_frame_and_x(const void *left, const void *right)
{
    const struct presence *a = left;
    const struct presence *b = right;

    if (a->frame != b->frame)
        return a->frame < b->frame ? -1 : 1;
    return (a->pixel[0] > b->pixel[0]) - (a->pixel[0] < b->pixel[0]);
}

static double touch_distance(double sizes)
{
    return TOUCH_PIXELS + TOUCH_SHARE * sizes;
}

static void mark_touch(const struct cutter *cutter, const struct presence *presence)
{
    struct node *node = &cutter->nodes[presence->from];

    node->is_dropped |= cutter->detections[presence->from].frame == presence->frame;
    if (node->next != NONE)
        cutter->nodes[node->next].is_cut = true;
}

/* Objects that touch at a frame are detected as one, and may be swapped when they part. */
static void find_touches(const struct cutter *cutter, const struct presence *presences,
                         size_t count)
{
    for (const struct presence *a = presences; a < presences + count; a++) {
        double reach = touch_distance((1 + CONFUSED_RATIO) * a->size + SIZE_PIXELS);

        for (const struct presence *b = a + 1;
             b < presences + count && b->frame == a->frame && b->pixel[0] - a->pixel[0] <= reach;
             b++) {
            if (!sizes_differ(a->size, b->size, CONFUSED_RATIO) &&
                hypot(a->pixel[0] - b->pixel[0], a->pixel[1] - b->pixel[1]) <=
                    touch_distance(a->size + b->size)) {
                mark_touch(cutter, a);
                mark_touch(cutter, b);
            }
        }
    }
}

/* Numbers the parts of the tracks. Unless it `keeps_all`, useless ones get LINK_DROPPED. */
static void number_parts(const struct cutter *cutter, size_t *owners, bool keeps_all)
{
    size_t parts = 0;

    for (size_t i = 0; i < cutter->count; i++) {
        const struct node *node = &cutter->nodes[i];

        if (node->previous != NONE && !node->is_cut)
            owners[i] = owners[node->previous];
        else
            owners[i] = keeps_all || is_useful(cutter, i) ? parts++ : LINK_DROPPED;
    }
}

static int cut_at_touches(const struct cutter *cutter, const size_t *owners)
{
    struct buffer presences = {0};
    int status = 0;

    for (size_t i = 0; status == 0 && i < cutter->count; i++) {
        if (owners[i] != LINK_DROPPED)
            status = add_presences(cutter, i, &presences);
    }

    size_t count = presences.size / sizeof(struct presence);
    if (status == 0 && count > 0) {
        qsort(presences.data, count, sizeof(struct presence), by_frame_and_x);
        find_touches(cutter, (const void *)presences.data, count);
    }
    buffer_free(&presences);
    return status;
}

int cut_tracks(const struct image_detection *detections, size_t count, size_t *owners)
{
    struct cutter cutter = {detections, count, allocate(count, sizeof *cutter.nodes)};
    size_t *last = cutter.nodes ? allocate(count, sizeof *last) : NULL;
    bool is_footage = detections->point.size > 0;
    int status = -1;

    if (last) {
        chain_nodes(&cutter, owners, last);
        if (is_footage)
            check_steps(&cutter);
        number_parts(&cutter, owners, false);
        status = cut_at_touches(&cutter, owners);
        number_parts(&cutter, owners, !is_footage);
        for (size_t i = 0; is_footage && i < count; i++)
            owners[i] = cutter.nodes[i].is_dropped ? LINK_DROPPED : owners[i];
    }
    free(last);
    free(cutter.nodes);
    return status;
}
