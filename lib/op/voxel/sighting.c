#include "op/voxel/sighting.h"

#include "op/voxel/patch_noise.h"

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

    struct patch_noise noise = patch_noise_of(work, options.noise);
    const struct patch *patches = (const void *)work->found.data;
    size_t count = work->found.size / sizeof *patches;
    for (size_t i = 0; i < count; i++) {
        struct sighting sighting = {.certainty = patch_certainty(&patches[i], noise)};

        if (sight(&view->camera, &patches[i], options, &sighting) &&
            buffer_append(sightings, &sighting, sizeof sighting) < 0)
            return -1;
    }
    return 0;
}
