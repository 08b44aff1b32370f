#include "op/voxel/sighting.h"

/* A patch is surely not noise once its pixels add up to this many times the noise level. */
#define CERTAIN_MASS 4.0

/* Compression leaves blotches that reach far above the noise level. Only a patch whose peak stands
 * above them all, or one of this many pixels, is certain; the faintest keeps this share. */
#define CERTAIN_PIXELS 200.0
#define FAINTEST_SHARE 0.35

/* For noise_ceiling. They were set on H.264 of still scenes, at CRF 23 to 30. */
#define FEW_PATCHES 3.0
#define CROWD_REACH 3.0
#define TRAIL_REACH 4.0
#define TRAIL_SHARE 0.15

/* The peaks of patches of noise cluster just above its level and thin out exponentially, which
 * tells how far the highest may reach. A bright object also leaves a trail in compressed video. */
static double noise_ceiling(const struct patches *patches, double noise)
{
    const double *peaks = (const void *)patches->peaks.data;
    double crowd = 0;
    double excess = 0;
    double brightest = 0;

    for (size_t i = 0; i < patches->peaks.size / sizeof *peaks; i++) {
        brightest = fmax(brightest, peaks[i]);
        if (peaks[i] <= 2 * noise) {
            crowd++;
            excess += peaks[i] - noise;
        }
    }

    double reach =
        crowd > FEW_PATCHES ? CROWD_REACH * excess / crowd * log(crowd / FEW_PATCHES) : 0;
    return fmax(noise + reach, fmin(TRAIL_REACH * noise, TRAIL_SHARE * brightest));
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
    const double *center = patch->center;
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
    sighting->radius = patch->radius * pixel_angle;
    sighting->margin = (options.slack + 1) * pixel_angle;
    return true;
}

int sightings_find(const struct view *view, struct sighting_options options, struct patches *work,
                   struct buffer *sightings)
{
    if (patches_find(work, view->image) < 0)
        return -1;

    /* Values below the noise level show that a tool has changed them since it was measured. */
    double noise = work->least < options.noise ? 0 : options.noise;
    const struct patch *patches = (const void *)work->found.data;
    size_t count = work->found.size / sizeof *patches;
    double ceiling = noise_ceiling(work, noise);
    for (size_t i = 0; i < count; i++) {
        struct sighting sighting = {.certainty = certainty_of(&patches[i], noise, ceiling)};

        if (sight(&view->camera, &patches[i], options, &sighting) &&
            buffer_append(sightings, &sighting, sizeof sighting) < 0)
            return -1;
    }
    return 0;
}
