#include "op/rig_fit/sample_window.h"

#include <stdlib.h>
#include <string.h>

#include "op/sighting/patch_noise.h"
#include "op/sighting/sighting.h"

/* Radii, as shares of the image's longer side. A patch may be of both kinds. */
#define SMALLEST_BODY 0.04
#define LARGEST_BESIDE_BODY 0.02 /* larger ones may be parts of it, whose centres say little */
#define LARGEST_COMPACT 0.08

/* A centre is still if it is this near, in pixels, in STILL_FRAMES and an eighth of all frames. */
#define STILL_DISTANCE 2.0F

enum {
    STILL_FRAMES = 5,
    MOST_CENTERS = 12,     /* the heaviest; lighter ones are seldom seen by both cameras */
    WEIGHED_PIXELS = 1024, /* of an image, among which those of bodies are drawn */
};

int sample_window_init(struct sample_window *window, const struct rig *rig)
{
    *window = (struct sample_window){.rig = rig};
    window->cameras = allocate(rig->count, sizeof *window->cameras);
    return window->cameras ? 0 : -1;
}

void sample_window_clear(struct sample_window *window)
{
    for (size_t camera = 0; camera < window->rig->count; camera++) {
        for (size_t frame = 0; frame < window->frames; frame++) {
            for (unsigned kind = 0; kind < SAMPLE_KINDS; kind++)
                window->cameras[camera].images[kind][frame].count = 0;
        }
    }
    window->frames = 0;
}

void sample_window_free(struct sample_window *window)
{
    free(window->cameras);
}

static void add_sample(struct image_samples *samples, double x, double y)
{
    samples->pixels[samples->count][0] = (float)x;
    samples->pixels[samples->count++][1] = (float)y;
}

static bool lies_in(double x, double y, const struct patch *const *bodies, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (hypot(x - bodies[i]->center[0], y - bodies[i]->center[1]) <= bodies[i]->radius)
            return true;
    }
    return false;
}

/* Takes pixels at even steps through the image's mass, of those that lie in a body. */
static void sample_bodies(struct image_samples *samples, const struct spans *image,
                          const struct patch *const *bodies, size_t count)
{
    const float *values = spans_values(image);
    size_t stride = 1 + spans_value_count(image) / WEIGHED_PIXELS;
    double mass = 0;
    double passed = 0;

    for (size_t i = 0; i < spans_value_count(image); i += stride)
        mass += values[i];
    for (size_t i = 0, step = 0; i < spans_value_count(image) && step < MOST_SAMPLES; i += stride) {
        passed += values[i];
        if (passed < ((double)step + 0.5) * mass / MOST_SAMPLES)
            continue;

        const struct row_span *span = spans_of_value(image, i);
        double x = (double)(span->begin + (i - span->first));
        if (lies_in(x, (double)span->row, bodies, count))
            add_sample(samples, x, (double)span->row);
        step++;
    }
}

void sample_window_add(struct sample_window *window, size_t camera, const struct spans *image,
                       const struct patches *patches, double noise)
{
    struct camera_samples *samples = &window->cameras[camera];
    struct image_samples *centers = &samples->images[SAMPLE_CENTERS][window->frames];
    struct patch_noise image_noise = patch_noise_of(patches, noise);
    double side = (double)size_max(samples->framing.width, samples->framing.height);
    const struct patch *patch = (const void *)patches->found.data;
    const struct patch *bodies[MOST_SAMPLES];
    size_t body_count = 0;

    for (size_t i = 0; i < patches->found.size / sizeof *patch; i++) {
        double share = patch[i].radius / side;

        if (patch_certainty(&patch[i], image_noise) < SIGHTING_CERTAIN)
            continue;
        if (share <= (body_count > 0 ? LARGEST_BESIDE_BODY : LARGEST_COMPACT) &&
            centers->count < MOST_CENTERS)
            add_sample(centers, patch[i].center[0], patch[i].center[1]);
        if (share >= SMALLEST_BODY && body_count < COUNT_OF(bodies))
            bodies[body_count++] = &patch[i];
    }
    patch = (const void *)patches->fragments.data;
    for (size_t i = 0; i < patches->fragments.size / sizeof *patch; i++) {
        if (patch_certainty(&patch[i], image_noise) >= SIGHTING_CERTAIN &&
            centers->count < MOST_CENTERS)
            add_sample(centers, patch[i].center[0], patch[i].center[1]);
    }
    if (body_count > 0)
        sample_bodies(&samples->images[SAMPLE_BODIES][window->frames], image, bodies, body_count);
}

bool sample_window_end_frame(struct sample_window *window, int64_t number)
{
    size_t samples = 0;

    for (size_t camera = 0; camera < window->rig->count; camera++) {
        for (unsigned kind = 0; kind < SAMPLE_KINDS; kind++)
            samples += window->cameras[camera].images[kind][window->frames].count;
    }
    if (samples > 0)
        window->numbers[window->frames++] = number;
    return window->frames == WINDOW_FRAMES;
}

static bool is_still(const struct image_samples *images, size_t frames, const float pixel[2])
{
    size_t recurs = 0;

    for (const struct image_samples *image = images; image < images + frames; image++) {
        for (size_t i = 0; i < image->count; i++)
            recurs +=
                fabsf(image->pixels[i][0] - pixel[0]) + fabsf(image->pixels[i][1] - pixel[1]) <
                STILL_DISTANCE;
    }
    return recurs >= size_max(STILL_FRAMES, frames / 8);
}

void sample_window_drop_still(struct sample_window *window)
{
    struct image_samples all[WINDOW_FRAMES];

    for (size_t camera = 0; camera < window->rig->count; camera++) {
        struct image_samples *kept = window->cameras[camera].images[SAMPLE_CENTERS];

        memcpy(all, kept, window->frames * sizeof *all);
        for (size_t frame = 0; frame < window->frames; frame++) {
            kept[frame].count = 0;
            for (size_t i = 0; i < all[frame].count; i++) {
                if (!is_still(all, window->frames, all[frame].pixels[i]))
                    add_sample(&kept[frame], all[frame].pixels[i][0], all[frame].pixels[i][1]);
            }
        }
    }
}
