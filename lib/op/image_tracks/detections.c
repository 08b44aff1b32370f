#include "op/image_tracks/detections.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/quantile.h"
#include "op/image_tracks/link.h"

/* Steps within this share of the median are one period, to the rounding of their times. */
#define PERIOD_SPREAD 0.4

/* In periods: rows that are nearer in time are of one frame. */
#define SAME_FRAME 1e-3

struct detected_camera *detections_add_camera(struct detections *found, const char *name)
{
    struct detected_camera *cameras =
        reallocarray(found->cameras, found->count + 1, sizeof *cameras);

    if (!cameras) {
        error_set_memory();
        return NULL;
    }
    found->cameras = cameras;

    struct detected_camera *added = &cameras[found->count++];
    *added = (struct detected_camera){{duplicate(name)}};
    return added->camera.name ? added : NULL;
}

void camera_tracks_free(struct camera_tracks *camera)
{
    for (size_t i = 0; i < camera->count; i++) {
        free(camera->tracks[i].label);
        free(camera->tracks[i].points);
    }
    free(camera->tracks);
    free(camera->name);
    free(camera->file_stem);
}

void detections_free(struct detections *found)
{
    for (size_t i = 0; i < found->count; i++) {
        camera_tracks_free(&found->cameras[i].camera);
        buffer_free(&found->cameras[i].detections);
    }
    free(found->cameras);
    name_list_free(&found->labels);
}

/* NaN comes last. */
static int compare(double a, double b)
{
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

/* The order is total, so that the order of a table's rows does not change the result. */
static int by_time(const void *left, const void *right)
{
    const struct image_point *a = &((const struct image_detection *)left)->point;
    const struct image_point *b = &((const struct image_detection *)right)->point;
    int order = compare(a->time, b->time);

    order = order ? order : compare(a->pixel[0], b->pixel[0]);
    return order ? order : compare(a->pixel[1], b->pixel[1]);
}

static int by_label(const void *left, const void *right)
{
    int order = compare(((const struct image_detection *)left)->label,
                        ((const struct image_detection *)right)->label);

    return order ? order : by_time(left, right);
}

/* Uses frame numbers as times, if no detection has a time. */
static int choose_times(struct image_detection *detections, size_t count, bool *in_seconds)
{
    *in_seconds = false;
    for (size_t i = 0; i < count; i++)
        *in_seconds |= !isnan(detections[i].point.time);
    for (size_t i = 0; i < count; i++) {
        struct image_point *point = &detections[i].point;

        point->time = *in_seconds ? point->time : detections[i].frame;
        if (isnan(point->time))
            return fail("found no time for the point (%g, %g), expected one for every point, or "
                        "only frame numbers",
                        point->pixel[0], point->pixel[1]);
    }
    return 0;
}

/* For detections in order of time. Gives 1 if they have only one time. */
static int measure_period(const struct image_detection *detections, size_t count, double *period)
{
    float *steps = allocate(count + 1, sizeof *steps);
    size_t step_count = 0;
    double sum = 0;
    double regular = 0;

    if (!steps)
        return -1;
    for (size_t i = 1; i < count; i++) {
        if (detections[i].point.time > detections[i - 1].point.time)
            steps[step_count++] = (float)(detections[i].point.time - detections[i - 1].point.time);
    }

    /* Below the median, since a detector may miss every other frame. */
    double usual = step_count > 0 ? quantile(steps, step_count, 0.3) : 1;
    for (size_t i = 1; i < count; i++) {
        double step = detections[i].point.time - detections[i - 1].point.time;

        if (step > 0 && fabs(step - usual) <= PERIOD_SPREAD * usual) {
            sum += step;
            regular++;
        }
    }
    *period = regular > 0 ? sum / regular : 1;
    free(steps);
    return 0;
}

static int set_clock(struct camera_tracks *camera, struct image_detection *detections, size_t count)
{
    bool in_seconds;

    if (choose_times(detections, count, &in_seconds) < 0)
        return -1;
    qsort(detections, count, sizeof *detections, by_time);
    if (measure_period(detections, count, &camera->period) < 0)
        return -1;
    if (camera->frame_rate > 0)
        camera->period = 1 / camera->frame_rate;
    if (!in_seconds || camera->frame_rate > 0)
        return 0;

    const struct image_detection *last = &detections[count - 1];
    double rate = (last->frame - detections->frame) / (last->point.time - detections->point.time);
    camera->frame_rate = rate > 0 && isfinite(rate) ? rate : 1 / camera->period;
    return 0;
}

/* For detections of one label in order of time. Numbers their frames in steps of the period, drops
 * repeated rows, and returns how many are left. */
static size_t number_frames(struct image_detection *detections, size_t count, double period)
{
    size_t kept = 1;

    detections->frame = 0;
    for (size_t i = 1; i < count; i++) {
        const struct image_detection *last = &detections[kept - 1];
        struct image_detection next = detections[i];
        double periods = (next.point.time - last->point.time) / period;

        if (by_time(last, &next) == 0)
            continue;
        next.frame = last->frame;
        if (periods > SAME_FRAME)
            next.frame += fmin(fmax(round(periods), 1), LINK_LONGEST_STEP);
        detections[kept++] = next;
    }
    return kept;
}

static char *label_text(double label, const struct name_list *labels)
{
    struct phrase number;

    snprintf(number.text, sizeof number.text, "%.17g", label);
    return duplicate(labels->count > 0 ? labels->names[(size_t)label] : number.text);
}

/* Appends the tracks that `owners` numbers from 0. */
static int add_tracks(struct camera_tracks *camera, const struct image_detection *detections,
                      const size_t *owners, size_t count, const struct name_list *labels)
{
    struct image_track *tracks = camera->tracks + camera->count;
    size_t added = 0;

    for (size_t i = 0; i < count; i++) {
        if (owners[i] != LINK_DROPPED) {
            tracks[owners[i]].count++;
            added = size_max(added, owners[i] + 1);
        }
    }
    camera->count += added;
    for (struct image_track *track = tracks; track < tracks + added; track++) {
        track->points = allocate(track->count, sizeof *track->points);
        track->count = 0;
        if (!track->points ||
            (!isnan(detections->label) && !(track->label = label_text(detections->label, labels))))
            return -1;
    }
    for (size_t i = 0; i < count; i++) {
        if (owners[i] != LINK_DROPPED)
            tracks[owners[i]].points[tracks[owners[i]].count++] = detections[i].point;
    }
    return 0;
}

static int group_labels(struct camera_tracks *camera, struct image_detection *detections,
                        size_t count, const struct name_list *labels, size_t *owners)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare(detections[end].label, detections[first].label) == 0)
            end++;

        size_t kept = number_frames(detections + first, end - first, camera->period);
        if (link_detections(detections + first, kept, owners) < 0 ||
            add_tracks(camera, detections + first, owners, kept, labels) < 0)
            return -1;
    }
    return 0;
}

int detections_group(struct detected_camera *camera, const struct name_list *labels)
{
    struct camera_tracks *result = &camera->camera;
    size_t count;
    struct image_detection *detections = detections_of(camera, &count);

    result->period = 1;
    if (count == 0)
        return 0;
    if (set_clock(result, detections, count) < 0)
        return -1;
    qsort(detections, count, sizeof *detections, by_label);

    /* There may be a track for each detection. Pages that stay unused cost nothing. */
    size_t *owners = allocate(count, sizeof *owners);
    result->tracks = owners ? allocate(count, sizeof *result->tracks) : NULL;

    int status = result->tracks ? group_labels(result, detections, count, labels, owners) : -1;
    free(owners);
    return status;
}
