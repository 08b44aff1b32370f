#include "op/calib/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/quantile.h"
#include "camera/rig.h"
#include "op/calib/free_fall.h"
#include "op/calib/similarity.h"

#define GRAVITY 9.80665 /* m/s^2; within 0.3% everywhere on land */

/* Given lengths may disagree with the footage by this share: of a distance, or of the positions'
 * spread. That admits paces and a phone's GPS, but not a camera that is named wrongly. */
#define MOST_MISFIT 0.1

/* Positions are a mirror image if that fits this many times as well, and they themselves are off
 * by more than the second share of their spread. */
#define MIRROR_RATIO 4.0
#define LEAST_MIRROR_MISFIT 0.02

/* In radians, between the cameras' up and an axis that counts as up. */
#define MOST_TILT (20 * M_PI / 180)

/* The share of the paths that may lie below z = 0, as strays. */
#define STRAY_SHARE 0.01

#define DESCRIBE(phrase, ...) snprintf((phrase).text, sizeof(phrase).text, __VA_ARGS__)

static struct vector position_named(const struct scene *scene, const char *name)
{
    size_t index = 0;

    while (index + 1 < scene->camera_count && strcmp(scene->cameras[index].name, name) != 0)
        index++;
    return camera_position(&scene->cameras[index].camera);
}

static double found_length(const struct scene *scene, const struct known_distance *distance)
{
    return vector_distance(position_named(scene, distance->cameras[0]),
                           position_named(scene, distance->cameras[1]));
}

static int scale_by_distances(const struct scene *scene, const struct world_request *request,
                              double *scale, struct world *world)
{
    const struct known_distance *all = request->distances;
    const struct known_distance *worst = all;
    double products = 0;
    double squares = 0;

    for (size_t i = 0; i < request->distance_count; i++) {
        products += all[i].metres * found_length(scene, &all[i]);
        squares += pow(found_length(scene, &all[i]), 2);
    }
    if (!(squares > 0))
        return fail("--distance: found cameras %s and %s in one place, expected two that are apart",
                    all->cameras[0], all->cameras[1]);
    *scale = products / squares;
    for (size_t i = 0; i < request->distance_count; i++) {
        if (fabs(*scale * found_length(scene, &all[i]) / all[i].metres - 1) >
            fabs(*scale * found_length(scene, worst) / worst->metres - 1))
            worst = &all[i];
    }

    double found = *scale * found_length(scene, worst);
    if (fabs(found / worst->metres - 1) > MOST_MISFIT)
        return fail("--distance: found cameras %s and %s %.3g apart at the scale that fits all "
                    "distances best, expected the %g that was given: check the names and the "
                    "distances",
                    worst->cameras[0], worst->cameras[1], found, worst->metres);
    if (request->distance_count == 1)
        DESCRIBE(world->unit, "the unit is the metre, by the distance given");
    else
        DESCRIBE(world->unit, "the unit is the metre, by %zu distances, which fit within %.2g%%",
                 request->distance_count, 100 * fabs(found / worst->metres - 1));
    return 0;
}

static int scale_by_gravity(const struct free_fall *fall, double *scale, struct world *world)
{
    if (fall->stretches == 0)
        return fail("--gravity: found no object in free fall: film a heavy ball that is thrown in "
                    "a high arc, a few times, in view of two cameras; or give a --distance");
    *scale = GRAVITY / vector_length(fall->acceleration);
    DESCRIBE(
        world->unit,
        "the unit is the metre, by gravity in %zu stretch%s of free fall (standard error %.1g%%)",
        fall->stretches, fall->stretches == 1 ? "" : "es", 100 * fall->error);
    return 0;
}

static double scale_arbitrarily(const struct scene *scene, struct world *world)
{
    const struct scene_camera *all = scene->cameras;
    const struct scene_camera *farthest = all;
    double longest = 0;

    for (size_t i = 1; i < scene->camera_count; i++) {
        double length =
            vector_distance(camera_position(&all->camera), camera_position(&all[i].camera));

        farthest = length > longest ? &all[i] : farthest;
        longest = fmax(longest, length);
    }
    DESCRIBE(world->unit,
             "the unit is arbitrary, with %.60s and %.60s 1 apart: for metres, give --distance, "
             "--position or --gravity",
             all->name, farthest->name);
    return longest > 0 ? 1 / longest : 1;
}

/* x is the first camera's right, or if that camera is on its side, y is where it looks. */
static void set_axes(struct similarity *similarity, const struct camera *first, struct vector up)
{
    struct vector away = vector_cross(up, camera_axis(first, 0));

    if (vector_length(away) < 0.5)
        away = vector_cross(up, vector_cross(camera_axis(first, 2), up));
    similarity->axes[1] = vector_unit(away);
    similarity->axes[0] = vector_cross(similarity->axes[1], up);
    similarity->axes[2] = up;
}

/* Puts the origin under the middle of the paths, as low as they or the cameras go. */
static int set_origin(struct similarity *similarity, const struct scene *scene)
{
    size_t total = 0;

    for (size_t i = 0; i < scene->path_count; i++)
        total += scene->paths[i].count;

    float *values = allocate(total + 1, sizeof *values);
    struct vector origin = similarity_apply(similarity, camera_position(&scene->cameras->camera));
    if (!values)
        return -1;
    for (unsigned axis = 0; total > 0 && axis < 3; axis++) {
        float *next = values;

        for (const struct scene_path *path = scene->paths; next < values + total; path++) {
            for (size_t i = 0; i < path->count; i++)
                *next++ = (float)(similarity_apply(similarity, path->samples[i].position).at[axis] -
                                  origin.at[axis]);
        }
        origin.at[axis] += quantile(values, total, axis < 2 ? 0.5 : STRAY_SHARE);
    }
    for (size_t i = 0; i < scene->camera_count; i++) {
        struct vector position = camera_position(&scene->cameras[i].camera);

        origin.at[2] = fmin(origin.at[2], similarity_apply(similarity, position).at[2]);
    }
    similarity->shift = vector_scaled(origin, -1);
    free(values);
    return 0;
}

struct position_fit {
    struct similarity similarity;
    double misfit; /* RMS */
    size_t worst;
};

static struct position_fit fit_positions(const struct vector *found, const struct vector *given,
                                         size_t count)
{
    struct position_fit fit = {similarity_fit(found, given, count)};
    double largest = 0;

    for (size_t i = 0; i < count; i++) {
        double error = vector_distance(similarity_apply(&fit.similarity, found[i]), given[i]);

        fit.worst = error > largest ? i : fit.worst;
        largest = fmax(largest, error);
        fit.misfit += error * error / (double)count;
    }
    fit.misfit = sqrt(fit.misfit);
    return fit;
}

static int place_by_positions(const struct scene *scene, const struct world_request *request,
                              struct similarity *similarity, struct world *world)
{
    size_t count = request->position_count;
    struct vector found[RIG_MAX_CAMERAS] = {0};
    struct vector given[RIG_MAX_CAMERAS] = {0};

    for (size_t i = 0; i < count; i++) {
        found[i] = position_named(scene, request->positions[i].camera);
        given[i] = request->positions[i].at;
    }

    const struct spread spread = spread_of(given, count);
    const struct position_fit fit = fit_positions(found, given, count);
    double size = hypot(spread.length, spread.width);
    for (size_t i = 0; i < count; i++)
        given[i].at[0] = -given[i].at[0];
    if (fit.misfit > LEAST_MIRROR_MISFIT * size &&
        fit.misfit > MIRROR_RATIO * fit_positions(found, given, count).misfit)
        return fail("--position: found a mirror image of the cameras, expected right-handed axes, "
                    "such as east, north and up: swap x and y");
    if (!(fit.misfit <= MOST_MISFIT * size))
        return fail("--position: found places that miss the cameras by %.3g (RMS), and %s most, "
                    "expected at most %.3g: check the names and the numbers",
                    fit.misfit, request->positions[fit.worst].camera, MOST_MISFIT * size);
    if (fit.misfit > spread.width / 3)
        return fail("--position: found places that miss the cameras by %.3g (RMS) and lie within "
                    "%.3g of a line, which leaves the rotation about it open: add a camera that is "
                    "off the line, or give a --distance",
                    fit.misfit, spread.width);
    *similarity = fit.similarity;
    DESCRIBE(world->unit, "the unit is that of the %zu positions, which fit to %.2g (RMS)", count,
             fit.misfit);
    return 0;
}

/* Cameras in one plane, as any three are, also fit their mirror image, by turning over. */
static void find_up_axis(struct vector up, bool is_known, struct world *world)
{
    unsigned axis = up_axis_nearest(up) % 3;

    world->up = up_axis_nearest(up);
    world->is_upright = is_known && fabs(up.at[axis]) > cos(MOST_TILT);
    DESCRIBE(world->axes, "the axes are those of the positions");
    if (world->is_upright)
        DESCRIBE(world->axes, "the axes are those of the positions, and %s%c is up",
                 up.at[axis] < 0 ? "-" : "", "xyz"[axis]);
    if (up.at[2] < -M_SQRT1_2)
        warning("--position: z points down. If it is meant to point up, the positions are a mirror "
                "image, and so not right-handed: swap x and y");
}

int world_place(struct scene *scene, const struct world_request *request, struct world *world)
{
    const struct level level = level_find(scene);
    struct similarity similarity = {0};
    struct free_fall fall;

    if (free_fall_find(scene, level, &fall) < 0)
        return -1;

    bool by_fall = fall.stretches > 0 && (request->gravity || fall.is_certain || !level.is_known);
    struct vector up = by_fall ? vector_unit(vector_scaled(fall.acceleration, -1)) : level.up;
    *world = (struct world){by_fall || level.is_known, UP_Z, world_request_has_unit(request)};
    if (request->position_count > 0) {
        if (place_by_positions(scene, request, &similarity, world) < 0)
            return -1;
        find_up_axis(similarity_rotate(&similarity, up), world->is_upright, world);
        similarity_move_scene(&similarity, scene);
        return 0;
    }
    DESCRIBE(world->axes, "%s",
             by_fall          ? "z is up, by free fall"
             : level.is_known ? "z is up, by the cameras' roll"
                              : "the world may be tilted: neither the cameras' roll nor free fall "
                                "says which way is up, so z is up in the images");
    if (!world->has_unit)
        similarity.scale = scale_arbitrarily(scene, world);
    else if ((request->gravity ? scale_by_gravity(&fall, &similarity.scale, world)
                               : scale_by_distances(scene, request, &similarity.scale, world)) < 0)
        return -1;
    set_axes(&similarity, &scene->cameras->camera, up);
    if (set_origin(&similarity, scene) < 0)
        return -1;
    similarity_move_scene(&similarity, scene);
    return 0;
}
