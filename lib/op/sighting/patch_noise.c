#include "op/sighting/patch_noise.h"

#include <math.h>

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

struct patch_noise patch_noise_of(const struct patches *patches, double level)
{
    /* Values below the noise level show that a tool has changed them since it was measured. */
    level = patches->least < level ? 0 : level;
    return (struct patch_noise){level, noise_ceiling(patches, level)};
}

double patch_certainty(const struct patch *patch, struct patch_noise image_noise)
{
    double noise = image_noise.level;
    double ceiling = image_noise.ceiling;

    if (!(noise > 0))
        return 1;

    double height = patch->peak >= ceiling ? 1 : (patch->peak - noise) / (ceiling - noise);
    double standing = fmax(height * height * height, patch->pixels / CERTAIN_PIXELS);
    return fmin(patch->mass / noise / CERTAIN_MASS, fmin(fmax(standing, FAINTEST_SHARE), 1));
}
