/* What no tool shows directly: enclosures, inverses, sums over areas and cameras that move. */
#include <string.h>

#include "base/size.h"
#include "camera/coverage.h"
#include "kernels/common/lens_affine.h"
#include "op/views/area_sums.h"
#include "tests/lib/random_camera.h"
#include "tests/lib/rig_bytes.h"

static uint64_t state;

static void check_enclosure(const struct camera *camera, struct vector low, double side)
{
    struct vector high = vector_step(low, (struct vector){{1, 1, 1}}, side);
    struct rectangle bounds;
    enum placing placing = lens_enclose(&camera->lens, &camera->pose, low.at, high.at, &bounds);

    for (unsigned sample = 0; sample < 24; sample++) {
        struct vector point;
        double pixel[2];

        for (unsigned axis = 0; axis < 3; axis++)
            point.at[axis] = low.at[axis] + side * (sample < 8 ? sample >> axis & 1
                                                               : 0.5 + random_within(&state, 0.5));
        camera_project(camera, point, pixel);
        CHECK(placing != (isnan(pixel[0]) ? PLACES_ALL : PLACES_NONE));
        for (unsigned axis = 0; axis < 2 && !isnan(pixel[0]); axis++)
            CHECK(pixel[axis] >= bounds.low[axis] && pixel[axis] <= bounds.high[axis]);
    }
}

/* Returns whether there was a bound. */
static bool check_affine(enum isa isa, const struct camera *camera, struct vector center,
                         double half_side)
{
    struct lens_affines maps = {.half_side = half_side};
    size_t cube = LENS_AFFINE_BATCH / 2;

    for (unsigned axis = 0; axis < 3; axis++)
        maps.cube_center[axis][cube] = center.at[axis];
    lens_linearize(isa, &camera->lens, &camera->pose, &maps, LENS_AFFINE_BATCH);
    if (isnan(maps.error[0][cube] + maps.error[1][cube]))
        return false;
    for (unsigned sample = 0; sample < 16; sample++) {
        struct vector offset = random_point(&state, 1);
        double pixel[2];

        for (unsigned axis = 0; axis < 3 && sample < 8; axis++)
            offset.at[axis] = sample >> axis & 1 ? 1 : -1;
        camera_project(camera, vector_step(center, offset, half_side), pixel);
        for (unsigned axis = 0; axis < 2 && !isnan(pixel[0]); axis++) {
            double mapped = maps.center[axis][cube];

            for (unsigned i = 0; i < 3; i++)
                mapped += maps.slope[axis][i][cube] * offset.at[i];
            CHECK(fabs(mapped - pixel[axis]) <= maps.error[axis][cube]);
        }
    }
    return true;
}

static void test_affine_maps_bound_their_error(void)
{
    size_t bounded = 0;

    for (unsigned round = 0; round < 200; round++) {
        struct camera camera = random_camera(&state, 1);

        for (unsigned box = 0; box < 100; box++)
            bounded += check_affine(round % 2 ? isa_native() : ISA_PORTABLE, &camera,
                                    random_point(&state, 1.5), ldexp(1, -(int)(box % 10)));
    }
    CHECK(bounded > 5000);
}

static void test_enclosures_hold_every_point(void)
{
    for (unsigned round = 0; round < 200; round++) {
        struct camera camera = random_camera(&state, 1);

        for (unsigned box = 0; box < 100; box++)
            check_enclosure(&camera, random_point(&state, 1.5), ldexp(2, -(int)(box % 10)));
    }
}

static void test_rays_undo_projection(void)
{
    size_t found = 0;

    for (unsigned round = 0; round < 1000; round++) {
        struct camera camera = random_camera(&state, 5);
        const double pixel[] = {50 + random_within(&state, 50), 35 + random_within(&state, 35)};
        struct vector direction;
        double back[2];

        if (!camera_ray(&camera, pixel, &direction))
            continue;
        camera_project(&camera, vector_step(camera_position(&camera), direction, 3), back);
        CHECK(hypot(back[0] - pixel[0], back[1] - pixel[1]) < 1e-3);
        found++;
    }
    CHECK(found > 800 && found < 1000); /* some lenses have no inverse in their corners */
}

static void test_a_camera_follows_every_orientation(void)
{
    for (unsigned round = 0; round < 400; round++) {
        const int64_t turn[] = {round & 1, round >> 1 & 1, round >> 2 & 1};
        struct camera stored = random_camera(&state, 5);
        const size_t sides[] = {stored.width, stored.height};
        const size_t width = sides[turn[2]];
        const size_t height = sides[!turn[2]];
        const struct framing framing = {width,  height, {(double)width, (double)height},
                                        {0, 0}, {1, 1}, {turn[0], turn[1], turn[2]}};
        struct vector point = random_point(&state, 0.5);
        struct camera upright = stored;
        struct phrase doubt;
        double before[2];
        double after[2];

        stored.timing.readout[round >> 3 & 1] = upright.timing.readout[round >> 3 & 1] = 0.02;
        upright.pixels = PIXELS_STORED;
        if (camera_fit(&upright, &framing, &doubt) < 0) {
            CHECK(turn[2] && stored.lens.tilt[0] != 0);
            continue;
        }
        CHECK(!*doubt.text && upright.lens.focal[1] > 0);
        CHECK((upright.lens.focal[0] < 0) == (turn[0] ^ turn[1] ^ turn[2]));
        CHECK(camera_project(&stored, point, before) == camera_project(&upright, point, after));
        for (unsigned axis = 0; axis < 2 && !isnan(before[0]); axis++) {
            double expected = turn[axis] ? (double)sides[axis] - 1 - before[axis] : before[axis];

            CHECK(fabs(after[axis ^ turn[2]] - expected) < 1e-6);
        }
        CHECK(!(fabs(camera_rig_time(&stored, 1, before) - camera_rig_time(&upright, 1, after)) >
                1e-9));
    }
}

static void test_a_pixel_keeps_its_time_when_cropped_and_scaled(void)
{
    for (unsigned round = 0; round < 40; round++) {
        const struct framing framing = {
            20, 15, {202, 140}, {110, 70}, {round & 1 ? -3 : 0.5, round & 2 ? -2 : 4}};
        struct camera whole = random_camera(&state, 5);
        struct vector point = random_point(&state, 0.1);
        struct phrase doubt;
        double before[2];
        double after[2];

        whole.timing = (struct camera_timing){3, 0.01};
        whole.timing.readout[round >> 2 & 1] = 0.03;

        struct camera part = whole;
        CHECK(camera_fit(&part, &framing, &doubt) == 0);
        camera_project(&whole, point, before);
        camera_project(&part, point, after);
        CHECK(fabs(camera_rig_time(&whole, 2, before) - camera_rig_time(&part, 2, after)) < 1e-9);
    }
}

/* Together they hold all that the area does, and each of their edges holds something. */
static void check_patches(const struct area_sums *sums, const struct area *area, double total)
{
    const struct area *patches[42];
    size_t count = area_sums_patches(sums, area, patches, COUNT_OF(patches));

    CHECK(count <= COUNT_OF(patches) && area_sums_is_near(sums, area) == (count > 0));
    CHECK(area_sums_any(sums, area) == (total > 0));
    for (size_t i = 0; i < count; i++) {
        struct area shared;
        bool meet = true;

        for (unsigned axis = 0; axis < 2; axis++) {
            struct area edges[] = {*patches[i], *patches[i]};

            edges[0].high[axis] = edges[0].low[axis] + 1;
            edges[1].low[axis] = edges[1].high[axis] - 1;
            CHECK(area_sums_total(sums, &edges[0]) > 0 && area_sums_total(sums, &edges[1]) > 0);
            shared.low[axis] = size_max(area->low[axis], patches[i]->low[axis]);
            shared.high[axis] = size_min(area->high[axis], patches[i]->high[axis]);
            meet &= shared.low[axis] < shared.high[axis];
        }
        total -= meet ? area_sums_total(sums, &shared) : 0;
    }
    CHECK(total == 0);
}

static void test_area_sums_are_exact(void)
{
    enum {
        WIDTH = 203,
        HEIGHT = 170
    };
    static float pixels[HEIGHT][WIDTH];
    struct spans image = {0};
    struct area_sums sums = {0};

    for (size_t y = 0; y < HEIGHT; y++) {
        for (size_t x = 0; x < WIDTH; x++)
            pixels[y][x] = x < 70 && y < 70                   ? 65535
                           : random_within(&state, 1) > 0.998 ? (float)x
                                                              : 0;
    }
    spans_reset(&image, WIDTH);
    CHECK(spans_add(&image, 0, pixels[0], sizeof pixels / sizeof(float)) == 0 &&
          area_sums_build(&sums, &image, HEIGHT) == 0);
    for (unsigned round = 0; round < 500; round++) {
        const size_t sides[] = {WIDTH, HEIGHT};
        struct area area;
        double total = 0;

        for (unsigned axis = 0; axis < 2; axis++) {
            area.low[axis] = random_bits(1, state++) % sides[axis];
            area.high[axis] =
                sides[axis] - random_bits(1, state++) % (sides[axis] - area.low[axis]);
        }
        for (size_t y = area.low[1]; y < area.high[1]; y++) {
            for (size_t x = area.low[0]; x < area.high[0]; x++)
                total += pixels[y][x];
        }
        CHECK(area_sums_total(&sums, &area) == total);
        check_patches(&sums, &area, total);
    }
    area_sums_free(&sums);
    spans_free(&image);
}

static void test_cameras_may_move(void)
{
    static const int64_t frames[] = {5, -2, 9, 6};
    static struct rig rig;
    struct camera cameras[4];

    for (size_t i = 0; i < 4; i++) {
        cameras[i] = random_camera(&state, 5);
        CHECK(rig_add(&rig, "moving", frames[i], cameras[i]) == 0);
    }
    CHECK(rig_add(&rig, "still", RIG_EVERY_FRAME, cameras[0]) == 0 && rig.count == 2);
    for (size_t i = 0; i < 4; i++)
        CHECK(rig_at(&rig, 0, frames[i])->lens.focal[0] == cameras[i].lens.focal[0]);
    CHECK(!rig_at(&rig, 0, 7) && !rig_at(&rig, 0, 10) && rig_at(&rig, 1, 7));
    CHECK(rig_first(&rig, 0) == rig_at(&rig, 0, -2));
    CHECK(rig_add(&rig, "moving", 9, cameras[0]) < 0 && strstr(error_last()->text, "frame 9"));
    CHECK(rig_add(&rig, "still", 1, cameras[0]) < 0);
    rig_free(&rig);
}

static void check_same_cameras(const struct rig *a, const struct rig *b)
{
    CHECK(a->count == b->count);
    for (size_t i = 0; i < a->count; i++) {
        const struct camera *pair[] = {rig_first(a, i), rig_first(b, i)};
        struct vector point = random_point(&state, 0.1);
        double pixels[2][2];

        camera_project(pair[0], point, pixels[0]);
        camera_project(pair[1], point, pixels[1]);
        CHECK(strcmp(a->members[i].name, b->members[i].name) == 0);
        CHECK(hypot(pixels[0][0] - pixels[1][0], pixels[0][1] - pixels[1][1]) < 1e-9);
        CHECK(camera_rig_time(pair[0], 7, pixels[0]) == camera_rig_time(pair[1], 7, pixels[0]));
        CHECK(pair[0]->timing.frame_rate == pair[1]->timing.frame_rate);
    }
}

static void test_a_printed_rig_reads_back(void)
{
    static const double half_turns[][9] = {
        {1, 0, 0, 0, -1, 0, 0, 0, -1}, {0, 1, 0, 1, 0, 0, 0, 0, -1}, {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    static struct rig written;
    static struct rig read;
    struct buffer text = {0};

    for (char name[] = "\"a"; name[1] <= 'z'; name[1]++) {
        struct camera camera = random_camera(&state, 5);

        if (written.count < COUNT_OF(half_turns))
            camera_set_extrinsics(&camera, half_turns[written.count], (const double[]){0, 0, 3});
        if (name[1] % 3)
            camera.timing = (struct camera_timing){random_within(&state, 90), 1e-5, 25, {0, -0.02}};
        CHECK(rig_add(&written, name, RIG_EVERY_FRAME, camera) == 0);
    }
    CHECK(rig_print_native(&written, &text) == 0 &&
          rig_load_bytes(&read, text.data, text.size) == 0);
    CHECK(read.hash == written.hash);
    check_same_cameras(&written, &read);
    rig_free(&read);
    text.size = 0;
    CHECK(rig_print_anipose(&written, &text) == 0 &&
          rig_load_bytes(&read, text.data, text.size) == 0);
    check_same_cameras(&written, &read);
    buffer_free(&text);
    rig_free(&written);
    rig_free(&read);
}

static void test_lenses_need_no_pose(void)
{
    static const struct {
        const char *text;
        double focal;
    } files[] = {
        {"{\"cameras\": [{\"name\": \"a\", \"width\": 64, \"height\": 48}]}", 0},
        {"{\"cameras\": [{\"name\": \"a\", \"K\": [50, 0, 31.5, 0, 50, 23.5, 0, 0, 1]}]}", 50},
        {"{\"cameras\": [{\"name\": \"a\", \"width\": 64, \"height\": 48, \"fov_degrees\": 90}]}",
         32},
        {"[cam_0]\nsize = [64, 48]\nmatrix = \"null\"\n", 0},
        {"[cam_0]\nsize = [64, 48]\nmatrix = [[50, 0, 31.5], [0, 50, 23.5], [0, 0, 1]]\n", 50},
        {"{\"camera_matrix\": [50, 0, 31.5, 0, 50, 23.5, 0, 0, 1], \"image_size\": [64, 48]}", 50},
        {"{\"w\": 64, \"h\": 48, \"fl_x\": 50, \"frames\": [{}]}", 50},
        {"3 SIMPLE_PINHOLE 64 48 50 32 24\n1 PINHOLE 64 48 9 9 32 24\n", 50},
    };
    static const char misspelt[] =
        "{\"cameras\": [{\"name\": \"a\", \"width\": 64, \"height\": 48, \"fx\": 50}]}";
    static struct rig rig;

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CHECK(rig_load_bytes(&rig, files[i].text, strlen(files[i].text)) < 0);
        rig_free(&rig);
        rig.lenses_only = true;
        CHECK(rig_load_bytes(&rig, files[i].text, strlen(files[i].text)) == 0);

        const struct camera *camera = rig_first(&rig, 0);
        CHECK(fabs(camera->lens.focal[0] - files[i].focal) < 1e-9 && camera->width == 64 &&
              camera->height == 48 && camera->lens.center[1] == 23.5);
        rig_free(&rig);
    }
    rig.lenses_only = true;
    CHECK(rig_load_bytes(&rig, misspelt, strlen(misspelt)) < 0 &&
          strstr(error_last()->text, "found \"fx\" but no \"K\""));
    rig_free(&rig);
}

int main(void)
{
    test_enclosures_hold_every_point();
    test_affine_maps_bound_their_error();
    test_rays_undo_projection();
    test_a_camera_follows_every_orientation();
    test_a_pixel_keeps_its_time_when_cropped_and_scaled();
    test_area_sums_are_exact();
    test_cameras_may_move();
    test_a_printed_rig_reads_back();
    test_lenses_need_no_pose();
    return 0;
}
