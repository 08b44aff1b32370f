#include "op/voxel/scene_layout.h"

#include "base/hash.h"
#include "base/size.h"
#include "kernels/array/random.h"

/* Cameras stand on a ring around the middle, which is at z = MIDDLE_HEIGHT. Each object flies a
 * circle, which stays within 2 of the middle along each axis. */
#define RING_RADIUS 10.0
#define MIDDLE_HEIGHT 2.0
#define ORBIT_RADIUS 1.0
#define ORBIT_SCATTER 0.9

/* Between frames: far enough that a speck does not cover its own last place. */
#define STEP_IN_DIAMETERS 2.5

/* For unsynchronised cameras each coordinate is instead the sum of two waves of these amplitudes.
 */
#define SLOW_WAVE 1.45
#define FAST_WAVE 0.5

#define MOST_DRIFT 1e-4

/* From -1 to 1. */
static struct vector random_vector(uint64_t key, uint64_t index)
{
    struct vector vector;

    random_uniform(vector.at, 3, key, 3 * index, 53);
    return vector_step((struct vector){{-1, -1, -1}}, vector, 2);
}

static double usual_focal_length(const struct scene_options *options)
{
    return 2 * (double)size_min(options->size[0], options->size[1]);
}

double scene_layout_diameter(const struct scene_options *options)
{
    return options->diameter * RING_RADIUS / usual_focal_length(options);
}

static struct vector place_on_circle(uint64_t key, size_t object, double distance)
{
    const struct vector middle = {{0, 0, MIDDLE_HEIGHT}};
    struct vector center = vector_step(middle, random_vector(key, 3 * object), ORBIT_SCATTER);
    struct vector first = vector_unit(random_vector(key, 3 * object + 1));
    struct vector second = vector_unit(vector_cross(first, random_vector(key, 3 * object + 2)));
    double angle = distance / ORBIT_RADIUS;

    return vector_step(vector_step(center, first, ORBIT_RADIUS * cos(angle)), second,
                       ORBIT_RADIUS * sin(angle));
}

/* The frequencies have no common period, and give a mean speed of about 1. */
static struct vector place_on_waves(uint64_t key, size_t object, double distance)
{
    struct vector place = {{0, 0, MIDDLE_HEIGHT}};

    for (unsigned axis = 0; axis < 3; axis++) {
        struct vector random = random_vector(key, 3 * object + axis);
        double slow = 0.32 + 0.11 * (double)((axis + object) % 3) + 0.03 * random.at[0];

        place.at[axis] += SLOW_WAVE * sin(slow * distance + M_PI * random.at[1]) +
                          FAST_WAVE * sin(M_E * slow * distance + M_PI * random.at[2]);
    }
    return place;
}

struct vector scene_layout_place(const struct scene_options *options, size_t object, double frame)
{
    uint64_t key = hash_text(options->seed, "orbits");
    double distance = frame * STEP_IN_DIAMETERS * scene_layout_diameter(options);

    return (options->unsynchronised ? place_on_waves : place_on_circle)(key, object, distance);
}

const int64_t *scene_layout_rate(const struct scene_options *options, size_t index)
{
    static const int64_t rates[][2] = {{SCENE_FRAME_RATE, 1}, {25, 1}, {30000, 1001}};

    return rates[options->unsynchronised ? index % COUNT_OF(rates) : 0];
}

/* The first camera sets the rig's clock, and the others start in turn, at uneven steps. */
static struct camera_timing make_timing(const struct scene_options *options, size_t index,
                                        struct vector random)
{
    const int64_t *rate = scene_layout_rate(options, index);
    struct camera_timing timing = {
        .frame_rate = (double)rate[0] / (double)rate[1],
        .readout = {0, options->readout},
    };

    if (index > 0) {
        timing.offset = options->stagger * ((double)index - 0.2 + 0.2 * random.at[0]) /
                        (double)(options->cameras - 1);
        timing.drift = MOST_DRIFT * random.at[1];
    }
    return timing;
}

/* Level, and looking against `back`. */
static void place_camera(struct camera *camera, struct vector position, struct vector back)
{
    struct vector right = vector_unit(vector_cross((struct vector){{0, 0, 1}}, back));
    struct vector up = vector_cross(back, right);
    double to_world[9];

    for (size_t axis = 0; axis < 3; axis++) {
        to_world[3 * axis] = right.at[axis];
        to_world[3 * axis + 1] = up.at[axis];
        to_world[3 * axis + 2] = back.at[axis];
    }
    camera_set_placement(camera, to_world, position);
}

/* Heights differ, and no two cameras face each other, because such a pair gives little depth
 * information. */
int scene_layout_camera(const struct scene_options *options, size_t index, struct camera *camera)
{
    const struct vector middle = {{0, 0, MIDDLE_HEIGHT}};
    const double width = (double)options->size[0];
    const double height = (double)options->size[1];
    const double coefficients[] = {options->distortion, 0, 0, 0};
    double focal = usual_focal_length(options);
    double bearing = 2 * M_PI * (double)index / (double)(options->cameras | 1);
    struct vector back = vector_unit(
        (struct vector){{cos(bearing), sin(bearing), -0.15 + 0.3 * (double)(index % 3)}});
    struct vector position = vector_step(middle, back, RING_RADIUS);

    *camera = (struct camera){0};
    if (options->unsynchronised) {
        uint64_t key = hash_text(options->seed, "cameras");
        struct vector random = random_vector(key, 3 * index);
        double nearness = 0.75 + 0.15 * random.at[2];

        position = vector_step(vector_step(middle, back, nearness * RING_RADIUS),
                               random_vector(key, 3 * index + 1), 0.8);
        back = vector_unit(
            vector_step(vector_minus(position, middle), random_vector(key, 3 * index + 2), 0.4));
        focal *= 0.85 * nearness;
        camera->timing = make_timing(options, index, random);
    }
    place_camera(camera, position, back);

    const double matrix[] = {focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1};
    if (camera_set_size(camera, width, height) < 0 || camera_set_matrix(camera, matrix) < 0 ||
        camera_set_distortion(camera, coefficients, COUNT_OF(coefficients), false) < 0)
        return -1;
    return camera_complete(camera);
}
