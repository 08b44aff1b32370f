/* Windows of many lengths slide along each path, and each is fitted with a constant acceleration
 * and air drag. The most accurate fit of a flight is the longest window that has no bounce or hand
 * in it, so no tolerance is needed to find its ends. Any smooth path is a parabola for a moment,
 * but it leaves that parabola gradually, and only gravity is the same in most stretches. */
#include "op/calib/free_fall.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/size.h"

/* In seconds: from a drop of 20 cm to a throw 11 m high. */
#define SHORTEST_WINDOW 0.2
#define LONGEST_WINDOW 3.0
#define WINDOW_GROWTH 1.15

/* In pixels. Paths are smoothed, so a fit's residual alone understates their error. */
#define LEAST_NOISE 0.3

/* The noise of a stretch, as a share of how far its middle lies off its chord. */
#define MOST_MISFIT 0.02

/* Standard errors, as shares of the acceleration. */
#define MOST_STRETCH_ERROR 0.06
#define MOST_ERROR 0.03

/* Stretches agree within this share, which covers spin, or within three standard errors. */
#define AGREEMENT 0.05

/* Drag is fitted if it is this many standard errors above 0. */
#define LEAST_DRAG_ERRORS 2.0

/* Stretches that disagree count against gravity unless their acceleration is this much weaker, as
 * in rolling and carrying. Those that agree must outweigh them by the second ratio. */
#define WEAKER_RATIO 0.5
#define LEAST_MAJORITY 2.0

/* In radians from what the cameras take for down, if their roll is known and if it is not. Such a
 * stretch's weight is multiplied by the third. */
#define NEAR_KNOWN_DOWN (25 * M_PI / 180)
#define NEAR_GUESSED_DOWN (75 * M_PI / 180)
#define DOWNWARD_BONUS 10.0

/* A stretch ends abruptly if a third more of the path multiplies its noise by this. A smooth path
 * departs from the fit with the third or fourth power of the time, which gives up to 3.2. */
#define ABRUPT_RATIO 4.0

/* No smooth path of ordinary shape stays this close to a parabola. */
#define EXACT_MISFIT 0.003

enum {
    LEAST_SAMPLES = 7,
    STEPS_IN_WINDOW = 12,
    CERTAIN_FLIGHTS = 3,
    MOST_STRETCHES = 1024 /* the most accurate are compared, each with each */
};

struct stretch {
    size_t first;
    size_t count;
    struct vector acceleration;
    double error;
    double misfit;
    double noise;
    bool is_flight; /* it is more than a moment of a smooth path */
};

struct stretches {
    struct stretch *all;
    size_t count;
    size_t capacity;
};

/* Sums over a window, in polynomials of the time that are orthogonal on it. */
struct window_sums {
    double norms[3];
    struct vector position[3];
    struct vector drag[3]; /* of the second integral of |v| v, which drag subtracts in proportion */
    double position_squares;
    double drag_squares;
    double products;
};

/* The world's units in a pixel there, on average. */
static double pixel_size(const struct scene *scene, struct vector point)
{
    double sum = 0;

    for (size_t i = 0; i < scene->camera_count; i++) {
        const struct camera *camera = &scene->cameras[i].camera;

        sum += vector_distance(point, camera_position(camera)) / fabs(camera->lens.focal[0]);
    }
    return sum / (double)scene->camera_count;
}

static struct window_sums sum_window(const struct path_sample *samples, size_t count)
{
    struct window_sums sums = {{0}};
    struct vector slowing = {{0, 0, 0}};
    struct vector drag = {{0, 0, 0}};
    double mean = 0;
    double moments[2] = {0, 0};

    for (size_t i = 0; i < count; i++)
        mean += (samples[i].time - samples[0].time) / (double)count;
    for (size_t i = 0; i < count; i++) {
        double time = samples[i].time - samples[0].time - mean;

        moments[0] += time * time / (double)count;
        moments[1] += time * time * time / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        double time = samples[i].time - samples[0].time - mean;
        const double basis[] = {1, time, time * (time - moments[1] / moments[0]) - moments[0]};
        struct vector position = vector_minus(samples[i].position, samples[0].position);

        if (i > 0) {
            struct vector step = vector_minus(samples[i].position, samples[i - 1].position);
            double seconds = samples[i].time - samples[i - 1].time;
            struct vector gain = vector_scaled(step, vector_length(step) / seconds);

            drag = vector_step(drag, vector_step(slowing, gain, 0.5), seconds);
            slowing = vector_step(slowing, gain, 1);
        }
        for (unsigned k = 0; k < 3; k++) {
            sums.norms[k] += basis[k] * basis[k];
            sums.position[k] = vector_step(sums.position[k], position, basis[k]);
            sums.drag[k] = vector_step(sums.drag[k], drag, basis[k]);
        }
        sums.position_squares += vector_dot(position, position);
        sums.drag_squares += vector_dot(drag, drag);
        sums.products += vector_dot(position, drag);
    }
    return sums;
}

/* Leaves in the squares and products only what no parabola explains. */
static void remove_parabola(struct window_sums *sums)
{
    for (unsigned k = 0; k < 3; k++) {
        sums->position_squares -= vector_dot(sums->position[k], sums->position[k]) / sums->norms[k];
        sums->drag_squares -= vector_dot(sums->drag[k], sums->drag[k]) / sums->norms[k];
        sums->products -= vector_dot(sums->position[k], sums->drag[k]) / sums->norms[k];
    }
}

/* Its error allows for drag even where none is found. That and the misfit may be NaN. */
static struct stretch fit_window(const struct scene *scene, const struct scene_path *path,
                                 size_t first, size_t count)
{
    const struct path_sample *samples = path->samples + first;
    double seconds = samples[count - 1].time - samples[0].time;
    double freedom = 3 * (double)count - 10;
    struct window_sums sums = sum_window(samples, count);

    remove_parabola(&sums);

    double drag = -sums.products / sums.drag_squares;
    double squares = fmax(sums.position_squares + drag * sums.products, 0);
    if (!(drag > LEAST_DRAG_ERRORS * sqrt(squares / freedom / sums.drag_squares))) {
        drag = 0;
        squares = fmax(sums.position_squares, 0);
    }

    struct vector per_drag = vector_scaled(sums.drag[2], 2 / sums.norms[2]);
    struct vector acceleration =
        vector_step(vector_scaled(sums.position[2], 2 / sums.norms[2]), per_drag, drag);
    double noise = hypot(sqrt(squares / freedom),
                         LEAST_NOISE * pixel_size(scene, samples[count / 2].position));
    double gain = sqrt(4 / sums.norms[2] + vector_dot(per_drag, per_drag) / sums.drag_squares);
    double size = vector_length(acceleration);
    return (struct stretch){
        first, count, acceleration, noise * gain / size, noise / (size * seconds * seconds / 8),
        noise};
}

static int add_stretch(struct stretches *list, struct stretch stretch)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 64;
        struct stretch *all = reallocarray(list->all, capacity, sizeof *all);

        if (!all)
            return fail_memory();
        list->all = all;
        list->capacity = capacity;
    }
    list->all[list->count++] = stretch;
    return 0;
}

static int by_error(const void *left, const void *right)
{
    const struct stretch *a = left;
    const struct stretch *b = right;

    if (a->error != b->error)
        return a->error < b->error ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static int add_windows(struct stretches *list, const struct scene *scene,
                       const struct scene_path *path)
{
    double rate =
        (double)(path->count - 1) / (path->samples[path->count - 1].time - path->samples[0].time);
    size_t most = (size_t)fmin(fmax(LONGEST_WINDOW * rate, LEAST_SAMPLES), (double)path->count);
    size_t count = (size_t)fmin(fmax(SHORTEST_WINDOW * rate, LEAST_SAMPLES), (double)most + 1);

    for (; count <= most; count = (size_t)ceil((double)count * WINDOW_GROWTH)) {
        for (size_t first = 0; first + count <= path->count;
             first += size_max(count / STEPS_IN_WINDOW, 1)) {
            struct stretch stretch = fit_window(scene, path, first, count);

            if (stretch.misfit <= MOST_MISFIT && stretch.error <= MOST_STRETCH_ERROR &&
                add_stretch(list, stretch) < 0)
                return -1;
        }
    }
    return 0;
}

/* The ends of a flight are abrupt, or those of the path. One that is all of the path must fit it
 * within half a pixel. */
static bool is_flight(const struct scene *scene, const struct scene_path *path,
                      const struct stretch *stretch)
{
    size_t more = stretch->count / 3;
    const size_t room[] = {size_min(stretch->first, more),
                           size_min(path->count - stretch->first - stretch->count, more)};
    bool has_abrupt_end = false;

    if (stretch->misfit < EXACT_MISFIT)
        return true;
    for (unsigned side = 0; side < 2; side++) {
        const struct stretch longer = fit_window(scene, path, stretch->first - (side ? 0 : room[0]),
                                                 stretch->count + room[side]);
        bool is_abrupt = longer.noise > ABRUPT_RATIO * stretch->noise;

        if (!is_abrupt && room[side] > more / 2)
            return false;
        has_abrupt_end |= is_abrupt;
    }
    return has_abrupt_end ||
           stretch->noise < 2 * LEAST_NOISE * pixel_size(scene, path->samples->position);
}

/* Adds the path's windows from the most accurate on, as far as they do not overlap. */
static int add_path(struct stretches *list, const struct scene *scene,
                    const struct scene_path *path)
{
    size_t start = list->count;
    bool *is_taken = allocate(path->count, sizeof *is_taken);

    if (!is_taken || add_windows(list, scene, path) < 0) {
        free(is_taken);
        return -1;
    }

    size_t end = list->count;
    if (end > start)
        qsort(list->all + start, end - start, sizeof *list->all, by_error);
    list->count = start;
    for (size_t i = start; i < end; i++) {
        struct stretch stretch = list->all[i];

        if (memchr(is_taken + stretch.first, true, stretch.count))
            continue;
        memset(is_taken + stretch.first, true, stretch.count);
        stretch.is_flight = is_flight(scene, path, &stretch);
        list->all[list->count++] = stretch;
    }
    free(is_taken);
    return 0;
}

static bool is_downward(struct vector acceleration, struct level level)
{
    return vector_angle(acceleration, vector_scaled(level.up, -1)) <
           (level.is_known ? NEAR_KNOWN_DOWN : NEAR_GUESSED_DOWN);
}

/* The stretches that agree with one acceleration, and those that speak against it. */
struct vote {
    size_t count;
    size_t flights;
    struct vector mean;
    double weight;
    double against;
    double least_misfit;
};

static struct vote vote_on(const struct stretches *list, struct vector acceleration)
{
    double size = vector_length(acceleration);
    struct vote vote = {.least_misfit = INFINITY};

    for (const struct stretch *each = list->all; each < list->all + list->count; each++) {
        double weight = 1 / (each->error * each->error);

        if (vector_distance(each->acceleration, acceleration) <=
            fmax(AGREEMENT, 3 * each->error) * size) {
            vote.count++;
            vote.flights += each->is_flight;
            vote.mean = vector_step(vote.mean, each->acceleration, weight);
            vote.weight += weight;
            vote.least_misfit = fmin(vote.least_misfit, each->misfit);
        } else if (vector_length(each->acceleration) > WEAKER_RATIO * size) {
            vote.against += weight;
        }
    }
    vote.mean = vector_scaled(vote.mean, 1 / vote.weight);
    return vote;
}

static struct free_fall choose(const struct stretches *list, struct level level)
{
    struct vote best = {0};
    double best_score = 0;

    for (size_t i = 0; i < list->count; i++) {
        struct vote vote = vote_on(list, list->all[i].acceleration);
        double score = vote.weight * (is_downward(vote.mean, level) ? DOWNWARD_BONUS : 1);

        if (vote.flights > 0 && score > best_score) {
            best = vote;
            best_score = score;
        }
    }
    if (best.count == 0)
        return (struct free_fall){0};

    const struct free_fall found = {best.count, best.mean, 1 / sqrt(best.weight),
                                    best.flights >= CERTAIN_FLIGHTS ||
                                        (!level.is_known && best.least_misfit < EXACT_MISFIT)};
    bool is_gravity = found.error <= MOST_ERROR && best.weight >= LEAST_MAJORITY * best.against &&
                      (found.is_certain || is_downward(best.mean, level));
    return is_gravity ? found : (struct free_fall){0};
}

int free_fall_find(const struct scene *scene, struct level level, struct free_fall *result)
{
    struct stretches list = {0};
    int status = 0;

    for (size_t i = 0; status == 0 && i < scene->path_count; i++) {
        if (scene->paths[i].count >= LEAST_SAMPLES)
            status = add_path(&list, scene, &scene->paths[i]);
    }
    if (list.count > MOST_STRETCHES) {
        qsort(list.all, list.count, sizeof *list.all, by_error);
        list.count = MOST_STRETCHES;
    }
    *result = status == 0 ? choose(&list, level) : (struct free_fall){0};
    free(list.all);
    return status;
}
