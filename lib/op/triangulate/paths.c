#include "op/triangulate/paths.h"

#include <stdlib.h>
#include <string.h>

#include "base/linear_algebra.h"
#include "base/quantile.h"
#include "op/triangulate/path_fit.h"

/* A point is left out if its standard deviation, as a share of its distance from the nearest camera
 * that sees it, is above MOST_UNCERTAINTY; or above both USUAL_UNCERTAINTY and that many times the
 * median. For this, no camera has less noise than LEAST_NOISE pixels. */
#define MOST_UNCERTAINTY 0.2
#define USUAL_UNCERTAINTY 0.01
#define UNCERTAINTY_RATIO 5.0
#define LEAST_NOISE 0.1

static float uncertainty_of(const struct world_points *points, const struct world_point *point)
{
    const struct segment *const *members = members_of(points, point);
    double factor[3][3];
    double variance = 0;
    double distance = INFINITY;
    double understated = 1;

    memcpy(factor, point->estimate.information, sizeof factor);
    if (!cholesky_factor(*factor, 3))
        return INFINITY;
    for (unsigned axis = 0; axis < 3; axis++) {
        double column[] = {axis == 0, axis == 1, axis == 2};

        cholesky_solve(*factor, 3, column);
        variance += column[axis];
    }
    for (size_t i = 0; i < point->views; i++) {
        const struct view *view = members[i]->view;

        distance = fmin(distance, vector_distance(point->estimate.position, view->origin));
        understated = fmax(understated, LEAST_NOISE / (view->noise * view->focal));
    }
    return (float)fmin(understated * sqrt(variance) / distance, 1);
}

static int remove_uncertain(struct world_points *points)
{
    size_t count;
    struct world_point *all = world_points_of(points, &count);
    float *uncertainties = allocate(2 * count, sizeof *uncertainties);
    size_t kept = 0;

    if (!uncertainties)
        return -1;
    for (size_t i = 0; i < count; i++)
        uncertainties[i] = uncertainties[count + i] = uncertainty_of(points, &all[i]);

    double median = quantile(uncertainties + count, count, 0.5);
    double most = fmin(fmax(UNCERTAINTY_RATIO * median, USUAL_UNCERTAINTY), MOST_UNCERTAINTY);
    for (size_t i = 0; i < count; i++) {
        if (uncertainties[i] <= most)
            all[kept++] = all[i];
    }
    points->points.size = kept * sizeof *all;
    free(uncertainties);
    return 0;
}

/* An estimate is the first member of its point. */
static size_t object_of(const struct path_point *point)
{
    return ((const struct world_point *)point->estimate)->object;
}

static int by_object_and_time(const void *left, const void *right)
{
    const struct path_point *a = left;
    const struct path_point *b = right;

    if (object_of(a) != object_of(b))
        return object_of(a) < object_of(b) ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

static int smooth_paths(struct world_points *points, const struct instants *instants)
{
    size_t count;
    struct world_point *all = world_points_of(points, &count);
    struct path_point *sorted = allocate(count + 1, sizeof *sorted);
    struct buffer scratch = {0};
    int status = 0;

    if (!sorted)
        return -1;
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct path_point){(instants->times[all[i].instant] - instants->times[0]) /
                                            instants->period,
                                        &all[i].estimate};
    qsort(sorted, count, sizeof *sorted, by_object_and_time);
    for (size_t first = 0, end = 1; status == 0 && first < count; first = end++) {
        while (end < count && object_of(&sorted[end]) == object_of(&sorted[first]) &&
               sorted[end].time - sorted[end - 1].time <= SAMPLES_LONGEST_STEP)
            end++;
        status = path_fit(sorted + first, end - first, &scratch);
    }
    buffer_free(&scratch);
    free(sorted);
    return status;
}

int paths_refine(struct world_points *points, const struct samples *samples)
{
    return remove_uncertain(points) < 0 ? -1 : smooth_paths(points, &samples->instants);
}
