/* Pixels that nearly touch make a blob, and blobs that seem to be of one thing make a patch. */
#include "op/sighting/patches.h"

#include <math.h>
#include <stdlib.h>

#include "base/extremes.h"
#include "base/size.h"

enum {
    MOST_PATCHES = 1024,
    MOST_FRAGMENTS = 64 /* that are tested for standing clear */
};

/* Compression surrounds a bright speck with faint pixels, which would join it to its neighbours. So
 * a blob keeps only those above this share of its peak, unless it spans this share of the image
 * and this many pixels: it is then a body, whose faint edges hold it together. */
#define CORE_SHARE 0.18
#define UNTRIMMED_SHARE 0.05
#define UNTRIMMED_PIXELS 48.0

/* A blob that fills less than this of a disc of its own spread is an edge, not a body. */
#define THIN_SHARE 0.55

/* Thin edges are of one object if their gap is within this many of their diameters. No blobs are
 * if it exceeds the second number of the heavier's longer sides. */
#define EDGE_GAP 1.5
#define BODY_EDGE_GAP 0.4 /* the outlines of people are thin too */
#define WIDEST_GAP 2.0

/* A fragment has less than this share of a blob's mass, and lies within this of its longer side. */
#define FRAGMENT_SHARE 0.125
#define FRAGMENT_GAP 0.5

/* A fragment stands clear if the other pixels within its longer side of it have less than this
 * share of its mass. It may then be an object of its own, such as a ball beside a player. */
#define CLEAR_SHARE 0.25

/* Pixels above this share of a blob's peak have equal weight: what lies behind an object makes its
 * difference uneven, and differently so for each camera. */
#define FULL_WEIGHT_SHARE 0.5

struct blob {
    size_t id;   /* its place before any sorting */
    size_t into; /* the blob that it has become part of, or its own place */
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

static void absorb(struct blob *blob, const struct blob *part)
{
    for (unsigned axis = 0; axis < 2; axis++) {
        blob->low[axis] = lesser(blob->low[axis], part->low[axis]);
        blob->high[axis] = greater(blob->high[axis], part->high[axis]);
        blob->moment[axis] += part->moment[axis];
    }
    blob->weight += part->weight;
    blob->pixels += part->pixels;
    blob->mass += part->mass;
    blob->peak = greater(blob->peak, part->peak);
}

/* Returns the least value in the image. */
static double measure_blobs(const struct spans *image, const size_t *labels, struct blob *blobs,
                            size_t count)
{
    float least = INFINITY;

    for (size_t i = 0; i < count; i++)
        blobs[i] = (struct blob){.id = i, .into = i, .low = {INFINITY, INFINITY}};
    for (size_t i = 0; i < spans_count(image); i++) {
        const struct row_span span = spans_table(image)[i];
        const float *values = spans_values(image) + span.first;
        struct blob part = {
            .low = {(double)span.begin, (double)span.row},
            .high = {(double)span.end, (double)span.row + 1},
            .pixels = (double)(span.end - span.begin),
        };

        for (size_t at = 0; at < span.end - span.begin; at++) {
            part.mass += values[at];
            part.peak = values[at] > part.peak ? values[at] : part.peak;
            least = values[at] < least ? values[at] : least;
        }
        absorb(&blobs[labels[i]], &part);
    }
    return least;
}

static double longer_side(const struct blob *blob)
{
    return greater(blob->high[0] - blob->low[0], blob->high[1] - blob->low[1]);
}

static double body_side(const struct spans *image)
{
    return greater(UNTRIMMED_SHARE * (double)image->row_length, UNTRIMMED_PIXELS);
}

static void sum_blob_weights(const struct spans *image, const size_t *labels, struct blob *blobs)
{
    for (size_t i = 0; i < spans_count(image); i++) {
        const struct row_span span = spans_table(image)[i];
        struct blob *blob = &blobs[labels[i]];
        const float *value = spans_values(image) + span.first;
        double full = FULL_WEIGHT_SHARE * blob->peak;

        for (uint64_t column = span.begin; column < span.end; column++, value++) {
            double weight = *value < full ? *value : full;
            double x = (double)column;
            double y = (double)span.row;

            blob->weight += weight;
            blob->moment[0] += weight * x;
            blob->moment[1] += weight * y;
            blob->inertia += weight * (x * x + y * y);
        }
    }
}

/* Of a disc whose weight lies as far from its centre. A pixel's own square adds 1/6. */
static double diameter_of(const struct blob *blob)
{
    double x = blob->moment[0] / blob->weight;
    double y = blob->moment[1] / blob->weight;

    return sqrt(8 * (greater(blob->inertia / blob->weight - x * x - y * y, 0) + 1.0 / 6));
}

static bool is_thin(const struct blob *blob)
{
    double diameter = diameter_of(blob);
    double area = blob->weight / (FULL_WEIGHT_SHARE * blob->peak);

    return area < THIN_SHARE * M_PI / 4 * diameter * diameter;
}

/* A slow object shows as two thin edges with its still middle between them, and any object may have
 * fragments around it. */
static bool belong_together(const struct blob *large, const struct blob *small, double body)
{
    double gap = 0;

    for (unsigned axis = 0; axis < 2; axis++)
        gap = greater(gap, greater(large->low[axis] - small->high[axis],
                                   small->low[axis] - large->high[axis]));
    if (gap > WIDEST_GAP * longer_side(large))
        return false;
    if (is_thin(large) && gap <= (longer_side(large) < body ? EDGE_GAP : BODY_EDGE_GAP) *
                                     sqrt(diameter_of(large) * diameter_of(small)))
        return true;
    return small->mass < FRAGMENT_SHARE * large->mass && gap <= FRAGMENT_GAP * longer_side(large);
}

static int by_falling_mass(const void *left, const void *right)
{
    const struct blob *a = left;
    const struct blob *b = right;

    if (a->mass != b->mass)
        return a->mass < b->mass ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

/* Sorts the blobs, joins each of the first `kept` to an earlier one that it belongs with, and
 * points the labels at what results. */
static void join_blobs(struct blob *blobs, size_t count, size_t kept, size_t *labels,
                       size_t label_count, size_t *places, double body)
{
    qsort(blobs, count, sizeof *blobs, by_falling_mass);
    for (size_t i = 0; i < count; i++) {
        size_t host = 0;

        while (i < kept && host < i && !belong_together(&blobs[host], &blobs[i], body))
            host++;
        blobs[i].into = i < kept && host < i ? blobs[host].into : i;
        places[blobs[i].id] = blobs[i].into;
    }
    for (size_t i = 0; i < kept; i++) {
        if (blobs[i].into != i)
            absorb(&blobs[blobs[i].into], &blobs[i]);
    }
    for (size_t i = 0; i < label_count; i++)
        labels[i] = places[labels[i]];
}

static void find_extents(const struct spans *image, const size_t *labels, struct blob *blobs)
{
    for (size_t i = 0; i < spans_count(image); i++) {
        const struct row_span span = spans_table(image)[i];
        struct blob *blob = &blobs[labels[i]];
        double x = blob->moment[0] / blob->weight;
        double across = greater(x - (double)span.begin, (double)span.end - 1 - x);
        double down = blob->moment[1] / blob->weight - (double)span.row;

        blob->farthest = greater(blob->farthest, across * across + down * down);
    }
}

/* Labels and measures. It leaves room for as many labels again. */
static int find_blobs(struct patches *patches, const struct spans *image, double *least)
{
    if (buffer_prepare(&patches->labels, 2 * spans_count(image), sizeof(size_t)) < 0)
        return -1;

    size_t *labels = (void *)patches->labels.data;
    size_t count = spans_label(image, labels);
    if (buffer_prepare(&patches->blobs, count, sizeof(struct blob)) < 0)
        return -1;
    *least = measure_blobs(image, labels, (void *)patches->blobs.data, count);
    return 0;
}

static int keep_cores(struct patches *patches, const struct spans *image)
{
    const size_t *labels = (const void *)patches->labels.data;
    const struct blob *blobs = (const void *)patches->blobs.data;
    struct spans *cores = &patches->cores;
    double body = body_side(image);

    /* At worst every other pixel of a span is kept. Pages that stay unused cost nothing. */
    spans_reset(cores, image->row_length);
    if (buffer_prepare(&cores->values, spans_value_count(image), sizeof(float)) < 0 ||
        buffer_prepare(&cores->table, (spans_value_count(image) + spans_count(image)) / 2,
                       sizeof(struct row_span)) < 0)
        return -1;

    struct row_span *core = (void *)cores->table.data;
    float *value = (void *)cores->values.data;
    for (size_t i = 0; i < spans_count(image); i++) {
        const struct row_span span = spans_table(image)[i];
        const struct blob *blob = &blobs[labels[i]];
        const float *values = spans_values(image) + span.first;
        float level = longer_side(blob) < body ? (float)(CORE_SHARE * blob->peak) : 0;

        for (size_t begin = 0, end = 0; begin < span.end - span.begin; begin = ++end) {
            while (end < span.end - span.begin && values[end] > level)
                *value++ = values[end++];
            if (end > begin)
                *core++ = (struct row_span){span.row, span.begin + begin, span.begin + end,
                                            (size_t)(value - spans_values(cores)) - (end - begin)};
        }
    }
    cores->table.size = (size_t)(core - spans_table(cores)) * sizeof *core;
    cores->values.size = (size_t)(value - spans_values(cores)) * sizeof *value;
    return 0;
}

static bool stands_clear(const struct spans *image, const struct blob *blob)
{
    const struct row_span *spans = spans_table(image);
    double reach = longer_side(blob) + SPANS_NEAR;
    uint64_t left = (uint64_t)greater(blob->low[0] - reach, 0);
    uint64_t right = (uint64_t)(blob->high[0] + reach);
    double room = (1 + CLEAR_SHARE) * blob->mass;
    size_t at = 0;

    for (uint64_t row = (uint64_t)greater(blob->low[1] - reach, 0);
         row < (uint64_t)(blob->high[1] + reach) && room > 0; row++) {
        for (at = spans_seek(image, row, left, at);
             at < spans_count(image) && spans[at].row == row && spans[at].begin < right; at++) {
            for (size_t i = 0; i < spans[at].end - spans[at].begin; i++)
                room -= spans_values(image)[spans[at].first + i];
        }
    }
    return room > 0;
}

static int add_patch(struct buffer *list, const struct blob *blob, double radius)
{
    const struct patch patch = {{blob->moment[0] / blob->weight, blob->moment[1] / blob->weight},
                                radius,
                                blob->pixels,
                                blob->mass,
                                blob->peak};

    return buffer_append(list, &patch, sizeof patch);
}

static int list_patches(struct patches *patches, const struct blob *blobs, size_t count)
{
    size_t fragments = 0;

    for (const struct blob *blob = blobs; blob < blobs + count; blob++) {
        const struct blob *whole = &blobs[blob->into];

        if (whole == blob && add_patch(&patches->found, blob, sqrt(blob->farthest) + 0.5) < 0)
            return -1;
        if (blob->mass < FRAGMENT_SHARE * whole->mass && fragments++ < MOST_FRAGMENTS &&
            stands_clear(&patches->cores, blob) &&
            add_patch(&patches->fragments, blob, longer_side(blob) / 2) < 0)
            return -1;
    }
    return 0;
}

int patches_find(struct patches *patches, const struct spans *image)
{
    const struct spans *cores = &patches->cores;
    double least_core;

    if (buffer_prepare(&patches->found, 0, 1) < 0 ||
        buffer_prepare(&patches->fragments, 0, 1) < 0 ||
        find_blobs(patches, image, &patches->least) < 0 || keep_cores(patches, image) < 0 ||
        find_blobs(patches, cores, &least_core) < 0)
        return -1;

    size_t *labels = (void *)patches->labels.data;
    struct blob *blobs = (void *)patches->blobs.data;
    size_t count = patches->blobs.size / sizeof *blobs;
    size_t kept = size_min(count, MOST_PATCHES);
    if (buffer_prepare(&patches->peaks, count, sizeof(double)) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        ((double *)(void *)patches->peaks.data)[i] = blobs[i].peak;
    sum_blob_weights(cores, labels, blobs);
    join_blobs(blobs, count, kept, labels, spans_count(cores), labels + spans_count(cores),
               body_side(image));
    find_extents(cores, labels, blobs);
    return list_patches(patches, blobs, kept);
}

void patches_free(struct patches *patches)
{
    buffer_free(&patches->found);
    buffer_free(&patches->fragments);
    buffer_free(&patches->peaks);
    buffer_free(&patches->labels);
    buffer_free(&patches->blobs);
    spans_free(&patches->cores);
}
