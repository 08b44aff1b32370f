#include "op/sighting/sighting.h"

#include <string.h>

#include "op/sighting/patch_noise.h"

/* False where the lens gives the patch no direction. */
static bool sight(const struct camera *camera, const struct patch *patch, struct sighting *sighting)
{
    const double *center = patch->center;
    double pixel_angle = 0;

    if (!camera_ray(camera, center, &sighting->direction))
        return false;
    for (unsigned axis = 0; axis < 2; axis++) {
        const double beside[] = {center[0] + (axis == 0), center[1] + (axis == 1)};
        struct vector direction;

        camera_ray(camera, beside, &direction);
        pixel_angle = fmax(pixel_angle, vector_distance(direction, sighting->direction));
    }
    sighting->radius = patch->radius * pixel_angle;
    sighting->margin = pixel_angle;
    return true;
}

int sightings_append(struct buffer *sightings, const struct camera *camera, size_t number,
                     const struct patches *patches, double noise)
{
    const struct buffer *lists[] = {&patches->found, &patches->fragments};
    struct patch_noise image_noise = patch_noise_of(patches, noise);
    struct sighting sighting = {(double)number, camera_position(camera)};

    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const struct patch *patch = (const void *)lists[list]->data;

        for (size_t i = 0; i < lists[list]->size / sizeof *patch; i++) {
            sighting.certainty = patch_certainty(&patch[i], image_noise);
            if (lists[list] == &patches->fragments && sighting.certainty < SIGHTING_CERTAIN)
                continue;
            if (sight(camera, &patch[i], &sighting) &&
                buffer_append(sightings, &sighting, sizeof sighting) < 0)
                return -1;
        }
    }
    return 0;
}

void sightings_change_slack(struct buffer *sightings, double from, double to)
{
    struct sighting *each = (void *)sightings->data;

    for (size_t i = 0; i < sightings->size / sizeof *each; i++)
        each[i].margin *= (to + 1) / (from + 1);
}

int sightings_read(struct buffer *sightings, const struct tag *tag)
{
    const size_t numbers = sizeof(struct sighting) / sizeof(double);

    if (tag->type != TAG_REALS || tag->size % sizeof(struct sighting) != 0)
        return fail("found a sightings tag that is not %zu reals for each", numbers);
    if (buffer_prepare(sightings, tag->size, 1) < 0)
        return -1;
    memcpy(sightings->data, tag->value, tag->size);

    const struct sighting *all = (const void *)sightings->data;
    for (size_t i = 0; i < tag->size / sizeof *all; i++) {
        const struct sighting *each = &all[i];

        if (!(each->camera >= (i > 0 ? each[-1].camera : 0) && each->camera < RIG_MAX_CAMERAS &&
              each->camera == floor(each->camera) && isfinite(vector_length(each->origin)) &&
              fabs(vector_length(each->direction) - 1) < 1e-6 && each->radius >= 0 &&
              each->margin >= 0 && isfinite(each->radius + each->margin) && each->certainty >= 0 &&
              each->certainty <= 1))
            return fail("found a sightings tag whose entry %zu is no line of sight", i);
    }
    return 0;
}
