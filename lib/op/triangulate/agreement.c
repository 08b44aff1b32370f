/* The measure is the distance in pixels by which the lines of sight of two cameras miss each other:
 * those with one label, or else those that are each other's nearest. */
#include "op/triangulate/agreement.h"

#include <stdlib.h>
#include <string.h>

#include "base/quantile.h"

/* The lower quartile and the median of the absolute value of a standard normal deviate. */
#define NORMAL_QUARTILE 0.3186
#define NORMAL_MEDIAN 0.6745

/* A view may miss by this many times its noise, by LEAST_TOLERANCE pixels in any case, and by
 * MOST_TOLERANCE radians in none. Labels of real footage have long tails. */
#define TOLERANCE_DEVIATIONS 8.0
#define LEAST_TOLERANCE 2.0
#define MOST_TOLERANCE 0.03

/* In pixels. It keeps the weights of exact input finite. */
#define LEAST_NOISE 1e-6

/* Noise of more than this many radians is that of lines which have nothing to do with each other.
 */
#define MOST_NOISE 0.012

/* A camera with more than this many times the noise of the best is not noisy, but wrong. */
#define MOST_NOISE_RATIO 4.0

/* Labels fit if this share of their pairs miss by at most LEAST_TOLERANCE, or by this many times
 * the median of the nearest. */
#define FITTING_SHARE 0.6
#define FITTING_RATIO 10.0

/* In pixels, for names such as body parts. Among many of those, some are near by chance. */
#define FITTING_NAME_MISS 10.0

enum {
    MOST_INSTANTS = 1000, /* that are looked at */
    MOST_TESTS = 1000000, /* of two lines, if there are so many that they take fewer instants */
    LEAST_MISSES = 20     /* from which a pair of cameras tells its own noise */
};

struct miss {
    uint32_t views[2];
    float pixels;
};

struct misses {
    struct buffer nearest; /* both of struct miss */
    struct buffer labelled;
};

static double miss_between(const struct segment *a, const struct segment *b, size_t instant)
{
    return sight_lines_miss(&segment_at(a, instant)->line, 1 / a->view->focal,
                            &segment_at(b, instant)->line, 1 / b->view->focal);
}

/* Whether another segment of the camera of `b` is nearer to `a`. */
static bool has_nearer(const struct sweep *sweep, size_t instant, const struct segment *a,
                       const struct segment *b, double pixels)
{
    for (size_t i = 0; i < sweep->count; i++) {
        const struct segment *other = sweep->present[i];

        if (other != b && other->view == b->view && miss_between(a, other, instant) < pixels)
            return true;
    }
    return false;
}

static int add_instant(struct misses *misses, const struct sweep *sweep, size_t instant)
{
    const struct view *views = sweep->samples->views;

    for (size_t i = 0; i < sweep->count; i++) {
        for (size_t j = 0; j < sweep->count; j++) {
            const struct segment *a = sweep->present[i];
            const struct segment *b = sweep->present[j];

            if (a->view >= b->view)
                continue;

            double pixels = miss_between(a, b, instant);
            const struct miss miss = {{(uint32_t)(a->view - views), (uint32_t)(b->view - views)},
                                      (float)fmin(pixels, a->view->focal)};
            if (a->label == b->label && a->label != NO_LABEL &&
                buffer_append(&misses->labelled, &miss, sizeof miss) < 0)
                return -1;
            if (!has_nearer(sweep, instant, a, b, pixels) &&
                !has_nearer(sweep, instant, b, a, pixels) &&
                buffer_append(&misses->nearest, &miss, sizeof miss) < 0)
                return -1;
        }
    }
    return 0;
}

static size_t count_pairs(const struct sweep *sweep)
{
    for (size_t i = 1; i < sweep->count; i++) {
        if (sweep->present[i]->view != sweep->present[0]->view)
            return sweep->count * sweep->count / 2;
    }
    return 0;
}

/* Looks at instants that are spread evenly over those that two cameras share. */
static int collect_misses(struct misses *misses, const struct samples *samples)
{
    struct sweep sweep = {samples};
    size_t shared = 0;
    size_t tests = 0;
    int status = sweep_begin(&sweep);

    for (size_t instant = 0; status == 0 && instant < samples->instants.count; instant++) {
        sweep_move(&sweep, instant);
        shared += count_pairs(&sweep) > 0;
        tests += count_pairs(&sweep);
    }

    size_t stride = 1 + size_max(shared / MOST_INSTANTS, tests / MOST_TESTS);
    sweep.next = sweep.open_count = shared = 0;
    for (size_t instant = 0; status == 0 && instant < samples->instants.count; instant++) {
        sweep_move(&sweep, instant);
        if (count_pairs(&sweep) > 0 && shared++ % stride == 0)
            status = add_instant(misses, &sweep, instant);
    }
    sweep_free(&sweep);
    return status;
}

static int by_pair_and_pixels(const void *left, const void *right)
{
    const struct miss *a = left;
    const struct miss *b = right;

    for (unsigned i = 0; i < 2; i++) {
        if (a->views[i] != b->views[i])
            return a->views[i] < b->views[i] ? -1 : 1;
    }
    return (a->pixels > b->pixels) - (a->pixels < b->pixels);
}

/* For misses in ascending order, of which more than half may be of different objects. */
static double noise_of(const struct miss *misses, size_t count)
{
    double rough = misses[(count - 1) / 4].pixels / NORMAL_QUARTILE;

    while (count > 1 && misses[count - 1].pixels > TOLERANCE_DEVIATIONS * rough)
        count--;
    return fmax(misses[(count - 1) / 2].pixels / NORMAL_MEDIAN, LEAST_NOISE);
}

static int quantile_of(const struct buffer *list, double share, double *pixels)
{
    const struct miss *misses = (const void *)list->data;
    size_t count = list->size / sizeof *misses;
    float *values = allocate(count + 1, sizeof *values);

    if (!values)
        return -1;
    for (size_t i = 0; i < count; i++)
        values[i] = misses[i].pixels;
    *pixels = count > 0 ? quantile(values, count, share) : INFINITY;
    free(values);
    return 0;
}

static size_t end_of_pair(const struct miss *misses, size_t count, size_t first)
{
    size_t end = first + 1;

    while (end < count && misses[end].views[0] == misses[first].views[0] &&
           misses[end].views[1] == misses[first].views[1])
        end++;
    return end;
}

/* Gives each view, in pixels for now, the noise that it has with the partner that fits it best. */
static void measure_views(struct samples *samples, struct buffer *list)
{
    struct miss *misses = (void *)list->data;
    size_t count = list->size / sizeof *misses;
    size_t most = 0;

    qsort(misses, count, sizeof *misses, by_pair_and_pixels);
    for (size_t i = 0; i < samples->view_count; i++)
        samples->views[i].noise = INFINITY;
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_pair(misses, count, first);
        most = size_max(most, end - first);
    }
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_pair(misses, count, first);
        for (unsigned i = 0; i < 2 && end - first >= size_min(most, LEAST_MISSES); i++) {
            struct view *view = &samples->views[misses[first].views[i]];

            view->noise = fmin(view->noise, noise_of(misses + first, end - first));
        }
    }
}

static int set_tolerances(struct samples *samples)
{
    const struct view *best = samples->views;

    for (size_t i = 1; i < samples->view_count; i++)
        best = samples->views[i].noise < best->noise ? &samples->views[i] : best;
    if (best->noise > MOST_NOISE * best->focal)
        return fail("found no two cameras whose points fit the rig: at best they are %.0f pixels "
                    "off; %s, or mend the rig with vcalib --cameras",
                    best->noise,
                    best->tracks->width > 0 ? "use vvoxel for a body that stays in place"
                                            : "check the tables' names and times");

    double most = MOST_NOISE_RATIO * best->noise;
    for (struct view *view = samples->views; view < samples->views + samples->view_count; view++) {
        view->noise = fmin(view->noise, most) / view->focal;
        view->tolerance = fmax(fmin(TOLERANCE_DEVIATIONS * view->noise, MOST_TOLERANCE),
                               LEAST_TOLERANCE / view->focal);
    }
    return 0;
}

/* Numbers and the animals of "mouse.nose" are often given by a tracker for one camera alone. */
static bool has_plain_names(const struct samples *samples)
{
    return !samples_have_numbers(samples) && !strchr(samples->labels.names[0], '.');
}

static int judge(struct samples *samples, struct misses *misses, bool *labels_fit)
{
    double nearest;
    double labelled;

    if (misses->nearest.size == 0)
        return fail("found no instant at which two cameras have a point: check the tables' times "
                    "and the rig's clocks");
    if (quantile_of(&misses->nearest, 0.5, &nearest) < 0 ||
        quantile_of(&misses->labelled, FITTING_SHARE, &labelled) < 0)
        return -1;

    bool is_named = has_plain_names(samples) && misses->labelled.size > 0;
    *labels_fit =
        labelled <= fmax(is_named ? FITTING_NAME_MISS : LEAST_TOLERANCE, FITTING_RATIO * nearest);
    if (is_named && !*labels_fit)
        warning(
            "points with one name are %.0f pixels off between cameras, so objects are paired by "
            "geometry; if the names are right, mend the rig with vcalib --cameras",
            labelled);
    measure_views(samples, *labels_fit ? &misses->labelled : &misses->nearest);
    return set_tolerances(samples);
}

int agreement_measure(struct samples *samples, bool *labels_fit)
{
    struct misses misses = {{0}};
    int status = collect_misses(&misses, samples) < 0 ? -1 : judge(samples, &misses, labels_fit);

    buffer_free(&misses.nearest);
    buffer_free(&misses.labelled);
    return status;
}
