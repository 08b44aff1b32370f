#include "op/sighting.h"

#include <stdlib.h>
#include <string.h>

#include "base/size.h"

enum {
    NEAR = 2, /* pixels this far apart, along each axis, are of one patch */
    MOST_PATCHES = 1024
};

/* A patch that fills less than this of a disc of its own spread is an edge, not a body. */
#define THIN_SHARE 0.55

/* A patch is surely not noise once its pixels add up to this many times the noise level. */
#define CERTAIN_MASS 4.0

/* Compression leaves blotches that reach far above the noise level. Only a patch whose peak stands
 * above them all, or one of this many pixels, is certain; the faintest keeps this share. */
#define CERTAIN_PIXELS 200.0
#define FAINTEST_SHARE 0.35

/* For noise_ceiling. They were set on H.264 of still scenes, at CRF 23 to 30. */
#define FEW_PATCHES 3.0
#define CROWD_REACH 3.0
#define WAKE_REACH 4.0
#define WAKE_SHARE 0.15

/* Pixels above this share of a patch's peak weigh the same: what lies behind an object makes its
 * difference uneven, and differently so for each camera. */
#define FULL_WEIGHT_SHARE 0.5

struct patch {
    size_t id;   /* its place before any sorting */
    size_t into; /* the patch that it has become part of, or its own place */
    double low[2];
    double high[2];
    double pixels;
    double mass;
    double peak;
    double weight;
    double moment[2];
    double inertia;  /* about pixel (0,0) */
    double farthest; /* squared, from the centre */
};

static size_t root_of(size_t *labels, size_t at)
{
    while (labels[at] != at)
        at = labels[at] = labels[labels[at]];
    return at;
}

static void unite(size_t *labels, size_t a, size_t b)
{
    a = root_of(labels, a);
    b = root_of(labels, b);
    labels[size_max(a, b)] = size_min(a, b);
}

/* Leaves each span the number of its patch, and returns how many there are. */
static size_t label_spans(const struct spans *picture, size_t *labels)
{
    const struct row_span *spans = spans_table(picture);
    size_t cursors[NEAR + 1] = {0};
    size_t count = 0;

    for (size_t i = 0; i < spans_count(picture); i++) {
        const struct row_span span = spans[i];

        labels[i] = i;
        for (size_t up = 0; up <= size_min(NEAR, span.row); up++) {
            size_t at = spans_seek(picture, span.row - up, span.begin - size_min(NEAR, span.begin),
                                   cursors[up]);

            cursors[up] = at;
            for (; at < i && spans[at].row == span.row - up && spans[at].begin < span.end + NEAR;
                 at++)
                unite(labels, at, i);
        }
    }
    /* A parent comes before its children, so it has its number by then. */
    for (size_t i = 0; i < spans_count(picture); i++)
        labels[i] = labels[i] == i ? count++ : labels[labels[i]];
    return count;
}

static void absorb(struct patch *patch, const struct patch *part)
{
    for (unsigned axis = 0; axis < 2; axis++) {
        patch->low[axis] = fmin(patch->low[axis], part->low[axis]);
        patch->high[axis] = fmax(patch->high[axis], part->high[axis]);
        patch->moment[axis] += part->moment[axis];
    }
    patch->weight += part->weight;
    patch->pixels += part->pixels;
    patch->mass += part->mass;
    patch->peak = fmax(patch->peak, part->peak);
}

/* Returns the least value in the picture. */
static double measure_patches(const struct spans *picture, const size_t *labels,
                              struct patch *patches, size_t count)
{
    float least = INFINITY;

    for (size_t i = 0; i < count; i++)
        patches[i] = (struct patch){.id = i, .into = i, .low = {INFINITY, INFINITY}};
    for (size_t i = 0; i < spans_count(picture); i++) {
        const struct row_span span = spans_table(picture)[i];
        const float *values = spans_values(picture) + span.first;
        struct patch part = {
            .low = {(double)span.begin, (double)span.row},
            .high = {(double)span.end, (double)span.row + 1},
            .pixels = (double)(span.end - span.begin),
        };

        for (size_t at = 0; at < span.end - span.begin; at++) {
            part.mass += values[at];
            part.peak = values[at] > part.peak ? values[at] : part.peak;
            least = values[at] < least ? values[at] : least;
        }
        absorb(&patches[labels[i]], &part);
    }
    return least;
}

static double longer_side(const struct patch *patch)
{
    return fmax(patch->high[0] - patch->low[0], patch->high[1] - patch->low[1]);
}

static void weigh_patches(const struct spans *picture, const size_t *labels, struct patch *patches)
{
    for (size_t i = 0; i < spans_count(picture); i++) {
        const struct row_span span = spans_table(picture)[i];
        struct patch *patch = &patches[labels[i]];
        const float *value = spans_values(picture) + span.first;
        double full = FULL_WEIGHT_SHARE * patch->peak;

        for (uint64_t column = span.begin; column < span.end; column++, value++) {
            double weight = *value < full ? *value : full;
            double x = (double)column;
            double y = (double)span.row;

            patch->weight += weight;
            patch->moment[0] += weight * x;
            patch->moment[1] += weight * y;
            patch->inertia += weight * (x * x + y * y);
        }
    }
}

/* Of a disc whose weight lies as far from its centre. */
static double diameter_of(const struct patch *patch)
{
    double x = patch->moment[0] / patch->weight;
    double y = patch->moment[1] / patch->weight;

    return sqrt(8 * (fmax(patch->inertia / patch->weight - x * x - y * y, 0) + 1.0 / 6));
}

static bool is_thin(const struct patch *patch)
{
    double diameter = diameter_of(patch);
    double area = patch->weight / (FULL_WEIGHT_SHARE * patch->peak);

    return area < THIN_SHARE * M_PI / 4 * diameter * diameter;
}

/* A slow object shows as two thin edges with its still middle between them, and any object may have
 * crumbs around it. */
static bool belong_together(const struct patch *large, const struct patch *small)
{
    double gap = 0;

    for (unsigned axis = 0; axis < 2; axis++)
        gap = fmax(
            gap, fmax(large->low[axis] - small->high[axis], small->low[axis] - large->high[axis]));
    if (gap > 2 * longer_side(large))
        return false;
    if (is_thin(large) && gap <= 1.5 * sqrt(diameter_of(large) * diameter_of(small)))
        return true;
    return gap <= longer_side(large) / (small->mass < large->mass / 8 ? 2 : 4);
}

static int by_falling_mass(const void *left, const void *right)
{
    const struct patch *a = left;
    const struct patch *b = right;

    if (a->mass != b->mass)
        return a->mass < b->mass ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

/* Sorts the patches, joins each of the first `kept` to an earlier one that it belongs with, and
 * points the labels at what results. */
static void join_patches(struct patch *patches, size_t count, size_t kept, size_t *labels,
                         size_t label_count, size_t *places)
{
    qsort(patches, count, sizeof *patches, by_falling_mass);
    for (size_t i = 0; i < count; i++) {
        size_t host = 0;

        while (i < kept && host < i && !belong_together(&patches[host], &patches[i]))
            host++;
        patches[i].into = i < kept && host < i ? patches[host].into : i;
        places[patches[i].id] = patches[i].into;
    }
    for (size_t i = 0; i < kept; i++) {
        if (patches[i].into != i)
            absorb(&patches[patches[i].into], &patches[i]);
    }
    for (size_t i = 0; i < label_count; i++)
        labels[i] = places[labels[i]];
}

static void find_extents(const struct spans *picture, const size_t *labels, struct patch *patches)
{
    for (size_t i = 0; i < spans_count(picture); i++) {
        const struct row_span span = spans_table(picture)[i];
        struct patch *patch = &patches[labels[i]];
        double x = patch->moment[0] / patch->weight;
        double across = fmax(x - (double)span.begin, (double)span.end - 1 - x);
        double down = patch->moment[1] / patch->weight - (double)span.row;

        patch->farthest = fmax(patch->farthest, across * across + down * down);
    }
}

/* The peaks of patches of noise crowd just above its level and thin out exponentially, which tells
 * how far the highest may reach. A bright object also leaves a wake in compressed video. */
static double noise_ceiling(const struct patch *patches, size_t count, double noise)
{
    double crowd = 0;
    double excess = 0;
    double brightest = 0;

    for (size_t i = 0; i < count; i++) {
        brightest = fmax(brightest, patches[i].peak);
        if (patches[i].peak <= 2 * noise) {
            crowd++;
            excess += patches[i].peak - noise;
        }
    }

    double reach =
        crowd > FEW_PATCHES ? CROWD_REACH * excess / crowd * log(crowd / FEW_PATCHES) : 0;
    return fmax(noise + reach, fmin(WAKE_REACH * noise, WAKE_SHARE * brightest));
}

static double certainty_of(const struct patch *patch, double noise, double ceiling)
{
    if (!(noise > 0))
        return 1;

    double height = patch->peak >= ceiling ? 1 : (patch->peak - noise) / (ceiling - noise);
    double standing = fmax(height * height * height, patch->pixels / CERTAIN_PIXELS);
    return fmin(patch->mass / noise / CERTAIN_MASS, fmin(fmax(standing, FAINTEST_SHARE), 1));
}

/* False where the lens gives the patch no direction. */
static bool sight(const struct camera *camera, const struct patch *patch,
                  struct sighting_options options, struct sighting *sighting)
{
    const double center[] = {patch->moment[0] / patch->weight, patch->moment[1] / patch->weight};
    double pixel_angle = 0;

    if (!camera_ray(camera, center, &sighting->direction))
        return false;
    for (unsigned axis = 0; axis < 2; axis++) {
        const double beside[] = {center[0] + (axis == 0), center[1] + (axis == 1)};
        struct vector direction;

        camera_ray(camera, beside, &direction);
        pixel_angle = fmax(pixel_angle, vector_angle(direction, sighting->direction));
    }
    sighting->camera = (double)options.camera;
    sighting->origin = camera_position(camera);
    sighting->radius = (sqrt(patch->farthest) + 0.5) * pixel_angle;
    sighting->margin = (options.slack + 1) * pixel_angle;
    return true;
}

int sightings_find(const struct view *view, struct sighting_options options,
                   struct sighting_work *work, struct buffer *sightings)
{
    size_t span_count = spans_count(view->picture);

    if (span_count == 0)
        return 0;
    if (buffer_prepare(&work->labels, 2 * span_count, sizeof(size_t)) < 0)
        return -1;

    size_t *labels = (void *)work->labels.data;
    size_t count = label_spans(view->picture, labels);
    size_t kept = size_min(count, MOST_PATCHES);
    if (buffer_prepare(&work->patches, count, sizeof(struct patch)) < 0)
        return -1;

    /* Values at or below the noise level show that a tool has changed them since it was measured.
     */
    struct patch *patches = (void *)work->patches.data;
    if (measure_patches(view->picture, labels, patches, count) < options.noise)
        options.noise = 0;

    double ceiling = noise_ceiling(patches, count, options.noise);
    weigh_patches(view->picture, labels, patches);
    join_patches(patches, count, kept, labels, span_count, labels + span_count);
    find_extents(view->picture, labels, patches);
    for (size_t i = 0; i < kept; i++) {
        struct sighting sighting = {.certainty = certainty_of(&patches[i], options.noise, ceiling)};

        if (patches[i].into == i && sight(&view->camera, &patches[i], options, &sighting) &&
            buffer_append(sightings, &sighting, sizeof sighting) < 0)
            return -1;
    }
    return 0;
}

void sighting_work_free(struct sighting_work *work)
{
    buffer_free(&work->labels);
    buffer_free(&work->patches);
}
