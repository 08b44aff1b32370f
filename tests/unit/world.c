/* The axes and the unit of a calibrated scene, from scenes whose truth is known. With an argument,
 * it also plots one to that file. */
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "camera/rotation.h"
#include "op/calib/plot.h"
#include "op/calib/similarity.h"
#include "tests/lib/random_camera.h"

#define DEGREE (M_PI / 180)

enum {
    RATE = 30,
    SAMPLES = 12 * RATE,
    SUBSTEPS = 100
};

static uint64_t state;
static const char *const names[] = {"a", "b", "c", "d", "e"};
static struct scene_camera cameras[COUNT_OF(names)];
static struct path_sample samples[2][SAMPLES];
static struct scene_path paths[] = {{samples[0], SAMPLES}, {samples[1], SAMPLES}};

/* Each looks at a point 1.5 above the origin, from 10 away. */
static struct scene make_scene(size_t count, double bearing_step, const double *rolls)
{
    for (size_t i = 0; i < count; i++) {
        double bearing = bearing_step * DEGREE * (double)i;
        double roll = rolls ? rolls[i] * DEGREE : 0;
        struct vector back = vector_unit(
            (struct vector){{cos(bearing), sin(bearing), 0.1 + 0.35 * (double)(i % 2)}});
        struct vector level = vector_unit(vector_cross((struct vector){{0, 0, 1}}, back));
        struct vector right =
            vector_step(vector_scaled(level, cos(roll)), vector_cross(back, level), sin(roll));
        struct vector up = vector_cross(back, right);
        const double to_world[] = {right.at[0], up.at[0],    back.at[0], right.at[1], up.at[1],
                                   back.at[1],  right.at[2], up.at[2],   back.at[2]};
        struct camera *camera = &cameras[i].camera;

        cameras[i] = (struct scene_camera){names[i]};
        camera_set_placement(camera, to_world, vector_step((struct vector){{0, 0, 1.5}}, back, 10));
        CHECK(camera_set_size(camera, 1920, 1080) == 0 && camera_set_fov(camera, 1.1) == 0 &&
              camera_complete(camera) == 0);
    }
    return (struct scene){cameras, count, paths, COUNT_OF(paths)};
}

/* Smooth, and never in free fall. */
static void wander(struct path_sample *path, double speed)
{
    struct vector phases = random_point(&state, 3);

    for (size_t i = 0; i < SAMPLES; i++) {
        path[i].time = (double)i / RATE;
        for (unsigned axis = 0; axis < 3; axis++)
            path[i].position.at[axis] =
                (axis == 2 ? 1.5 : 0) + random_within(&state, 0.003) +
                1.5 * sin(phases.at[axis] + speed * (1 + 0.31 * axis) * path[i].time);
    }
}

/* A ball is carried, thrown, bounces to rest, and is picked up again every six seconds. */
static void throw_ball(struct path_sample *path, double drag)
{
    const double step = 1.0 / RATE / SUBSTEPS;
    struct vector position = {{-2, 0, 1}};
    struct vector velocity = {{0, 0, 0}};

    for (size_t i = 0; i < (size_t)SAMPLES * SUBSTEPS; i++) {
        double time = fmod((double)i * step, 6);
        double side = (double)i * step < 6 ? 1 : -1;
        struct vector push = vector_step((struct vector){{0, 0, -9.80665}}, velocity,
                                         -drag * vector_length(velocity));

        if (time < 1)
            velocity = (struct vector){{0.3 * side, sin(5 * time), time}};
        else if (time < 1.2)
            push = (struct vector){{7 * side, 8, 25}};
        velocity = vector_step(velocity, push, time < 1 ? 0 : step);
        position = vector_step(position, velocity, step);
        if (position.at[2] < 0 && velocity.at[2] < 0)
            velocity = (struct vector){
                {0.8 * velocity.at[0], 0.8 * velocity.at[1], -0.6 * velocity.at[2]}};
        if (i % SUBSTEPS == 0)
            path[i / SUBSTEPS] = (struct path_sample){
                (double)i * step, vector_step(position, random_point(&state, 0.005), 1)};
    }
}

struct outcome {
    int status;
    struct world world;
    double tilt;  /* in degrees */
    double scale; /* 1 for metres */
};

/* Hides the truth by a random similarity, and compares what comes back with it. */
static struct outcome place(struct scene *scene, const struct world_request *request)
{
    const struct camera truth = cameras[0].camera;
    const struct vector point = samples[0][9].position;
    double length = vector_distance(camera_position(&truth), point);
    struct similarity hiding = {exp(random_within(&state, 6)), .shift = random_point(&state, 50)};
    struct vector up = {{0, 0, 0}};
    struct outcome outcome = {0};
    double rotation[9];
    double pixels[2][2];

    rotation_from_vector(random_point(&state, 2).at, rotation);
    for (size_t row = 0; row < 3; row++)
        hiding.axes[row] = vector_of(rotation + 3 * row);
    similarity_move_scene(&hiding, scene);
    CHECK(world_request_check(request) == 0 &&
          world_request_check_names(request, names, scene->camera_count) == 0);
    outcome.status = world_place(scene, request, &outcome.world);
    camera_project(&truth, point, pixels[0]);
    camera_project(&cameras[0].camera, samples[0][9].position, pixels[1]);
    CHECK(hypot(pixels[0][0] - pixels[1][0], pixels[0][1] - pixels[1][1]) < 1e-4);
    for (unsigned axis = 0; axis < 3; axis++)
        up = vector_step(up, camera_axis(&cameras[0].camera, axis), truth.pose.rotation[axis][2]);
    outcome.tilt = vector_angle(up, (struct vector){{0, 0, 1}}) / DEGREE;
    outcome.scale =
        vector_distance(camera_position(&cameras[0].camera), samples[0][9].position) / length;
    return outcome;
}

static struct outcome place_wandering(struct scene scene, const struct world_request *request)
{
    wander(samples[0], 1.6 + random_within(&state, 1.4));
    wander(samples[1], 1.6 + random_within(&state, 1.4));
    return place(&scene, request);
}

static void test_roll_says_which_way_is_up(void)
{
    static const struct {
        size_t count;
        double bearing_step;
        double rolls[5];
        double tilt; /* at most; or 0 if it must not count as upright */
    } rigs[] = {
        {2, 60, {0}, 1e-6},
        {3, 100, {1, -2, 1.5}, 4},
        {4, 70, {0, 90, 0, 0}, 1e-6},
        {3, 70, {0, 180}, 1e-6},
        {5, 70, {90, 0, 30}, 1e-6},
        {3, 4, {1, -1, 0}},
        {2, 180, {0}},
        {2, 60, {180}},
        {3, 120, {25, 30, 20}},
    };

    for (size_t i = 0; i < COUNT_OF(rigs); i++) {
        struct outcome outcome =
            place_wandering(make_scene(rigs[i].count, rigs[i].bearing_step, rigs[i].rolls),
                            &(struct world_request){0});

        CHECK(outcome.status == 0 && !outcome.world.has_unit &&
              strstr(outcome.world.unit.text, "arbitrary"));
        CHECK(outcome.world.is_upright == (rigs[i].tilt > 0));
        CHECK(rigs[i].tilt == 0 || outcome.tilt < rigs[i].tilt);
    }
}

static void test_free_fall_gives_up_and_metres(void)
{
    static const double drags[] = {0, 0.02, 0.05, 0.2}; /* the last is a shuttlecock's */
    static const double rolls[][3] = {{0}, {90, 90, 90}, {180, 180, 180}, {3, -4, 2}};

    for (size_t i = 0; i < 4 * COUNT_OF(drags); i++) {
        struct scene scene = make_scene(3, i % 3 ? 100 : 4, rolls[i / 4]);
        const struct world_request request = {.gravity = i % 5 > 0};

        throw_ball(samples[0], drags[i % 4]);
        wander(samples[1], 1);

        struct outcome outcome = place(&scene, &request);
        CHECK(outcome.status == 0 && outcome.world.is_upright && outcome.tilt < 0.5);
        CHECK(!request.gravity || fabs(outcome.scale - 1) < 0.01);
    }
}

static void test_smooth_paths_are_no_free_fall(void)
{
    for (unsigned round = 0; round < 40; round++) {
        const struct world_request request = {.gravity = true};

        CHECK(place_wandering(make_scene(3, round % 2 ? 100 : 4, NULL), &request).status < 0 &&
              strstr(error_last()->text, "film a heavy ball"));
    }
}

static void test_distances_give_metres(void)
{
    struct scene scene = make_scene(3, 100, NULL);
    struct world_request request = {0};
    struct phrase text;

    for (size_t i = 1; i < 3; i++) {
        snprintf(text.text, sizeof text.text, "a,%s=%.9f", names[i],
                 vector_distance(camera_position(&cameras[0].camera),
                                 camera_position(&cameras[i].camera)));
        CHECK(world_request_add_distance(&request, text.text) == 0);
    }
    CHECK(fabs(place_wandering(scene, &request).scale - 1) < 1e-8);
    CHECK(world_request_add_distance(&request, "b,c=1") == 0);
    CHECK(place_wandering(make_scene(3, 100, NULL), &request).status < 0 &&
          strstr(error_last()->text, "cameras b and c"));
    CHECK(world_request_check_names(&request, names, 2) < 0 &&
          strstr(error_last()->text, "found the camera c, expected one of a, b"));
    request.gravity = true;
    CHECK(world_request_check(&request) < 0);
    world_request_free(&request);
}

/* The positions are the true ones with each axis scaled, far from the origin, the first moved. */
static struct outcome place_by_positions(size_t count, struct vector scales, double error)
{
    struct scene scene = make_scene(count, 80, NULL);
    struct world_request request = {0};
    struct phrase text;

    for (size_t i = 0; i < count; i++) {
        const struct vector at = camera_position(&cameras[i].camera);

        snprintf(text.text, sizeof text.text, "%s=%.9f,%.9f,%.9f", names[i],
                 5e6 + at.at[0] * scales.at[0] + (i == 0 ? error : 0), at.at[1] * scales.at[1],
                 at.at[2] * scales.at[2]);
        CHECK(world_request_add_position(&request, text.text) == 0);
    }

    struct outcome outcome = place_wandering(scene, &request);
    CHECK(outcome.status < 0 || vector_distance(camera_position(&cameras[1].camera),
                                                request.positions[1].at) < 1e-6 + error);
    world_request_free(&request);
    return outcome;
}

static void test_positions_give_the_whole_world(void)
{
    struct outcome outcome = place_by_positions(3, (struct vector){{2, 2, 2}}, 0);

    CHECK(outcome.status == 0 && outcome.tilt < 1e-6 && fabs(outcome.scale - 2) < 1e-6);
    CHECK(outcome.world.is_upright && outcome.world.up == UP_Z);
    outcome = place_by_positions(5, (struct vector){{1, -1, -1}}, 0.3);
    CHECK(outcome.status == 0 && outcome.world.up == UP_MINUS_Z);
    CHECK(place_by_positions(5, (struct vector){{-1, 1, 1}}, 0).status < 0 &&
          strstr(error_last()->text, "mirror image"));
    CHECK(place_by_positions(5, (struct vector){{1, 1, 1}}, 8).status < 0 &&
          strstr(error_last()->text, "and a most"));
}

static void test_bad_values_are_refused(void)
{
    static const char *const distances[] = {"a=1",    "a,b",     ",b=1",  "a,=1",  "a,b=0",
                                            "a,b=-1", "a,b=nan", "a,a=1", "a=1,2", "a,b=1m"};
    static const char *const positions[] = {"a=1,2", "=1,2,3", "a", "a=1,2,inf", "a=1,2,3,4"};
    struct world_request request = {0};

    for (size_t i = 0; i < COUNT_OF(distances); i++)
        CHECK(world_request_add_distance(&request, distances[i]) < 0);
    for (size_t i = 0; i < COUNT_OF(positions); i++)
        CHECK(world_request_add_position(&request, positions[i]) < 0);
    world_request_free(&request);
    request = (struct world_request){0};
    CHECK(world_request_add_position(&request, "a=0,0,0") == 0 &&
          world_request_add_position(&request, "b=1,1,1") == 0);
    CHECK(world_request_check(&request) < 0 && strstr(error_last()->text, "three or more"));
    CHECK(world_request_add_position(&request, "c=5,5,5.01") == 0);
    CHECK(world_request_check(&request) < 0 && strstr(error_last()->text, "on a line"));
    CHECK(world_request_add_position(&request, "a=1,0,0") < 0);
    world_request_free(&request);
}

static void plot_a_throw(const char *path)
{
    struct scene scene = make_scene(4, 80, NULL);
    struct plot *plot = plot_open(path, UP_Z);

    throw_ball(samples[0], 0.02);
    wander(samples[1], 1);

    const struct outcome outcome = place(&scene, &(struct world_request){.gravity = true});
    CHECK(plot && plot_scene(plot, &scene, &outcome.world) == 0 && plot_commit(plot) == 0);
    plot_free(plot);
}

int main(int argc, char **argv)
{
    test_roll_says_which_way_is_up();
    test_free_fall_gives_up_and_metres();
    test_smooth_paths_are_no_free_fall();
    test_distances_give_metres();
    test_positions_give_the_whole_world();
    test_bad_values_are_refused();
    plot_a_throw(argc > 1 ? argv[1] : "/dev/null");
    return 0;
}
