#include "op/bench/test_scene.h"

#include <math.h>
#include <string.h>

#include "base/size.h"
#include "kernels/array/random.h"
#include "op/voxel/spans_read.h"

/* In sides of the grid, which then about fills the shorter side of an image. */
#define RING_RADIUS 2.5
#define BALL_SCATTER 0.6

/* Of the moving pixels. The rest are specks. */
#define BALLS_SHARE 0.9

enum {
    LEVELS = 100 /* of motion, above the threshold */
};

size_t test_scene_moving_pixels(const struct bench_sizes *sizes)
{
    return (size_t)ceil(sizes->moving * (double)(sizes->image[0] * sizes->image[1]));
}

static int place_camera(const struct bench_sizes *sizes, size_t index, struct camera *camera)
{
    double side = (double)sizes->grid;
    double width = (double)sizes->image[0];
    double height = (double)sizes->image[1];
    double bearing = 2 * M_PI * (double)index / (double)(sizes->cameras | 1) + 0.3;
    double pitch = 0.25 * (double)(index % 3) - 0.15;
    const struct vector back = {{cos(bearing) * cos(pitch), sin(bearing) * cos(pitch), sin(pitch)}};
    const struct vector right = {{-sin(bearing), cos(bearing), 0}};
    const struct vector up = vector_cross(back, right);
    const double to_world[] = {right.at[0], up.at[0],    back.at[0], right.at[1], up.at[1],
                               back.at[1],  right.at[2], up.at[2],   back.at[2]};

    camera_set_placement(
        camera, to_world,
        vector_step((struct vector){{side / 2, side / 2, side / 2}}, back, RING_RADIUS * side));
    if (camera_set_size(camera, width, height) < 0 ||
        camera_set_fov(camera, 2 * atan(width / fmin(width, height) / 4)) < 0 ||
        camera_set_distortion(camera, (const double[]){-0.1, 0, 0, 0}, 4, false) < 0)
        return -1;
    return camera_complete(camera);
}

struct canvas {
    uint8_t *pixels;
    size_t width;
    size_t height;
    size_t left; /* pixels that are still to be lit */
};

static void light(struct canvas *canvas, size_t offset)
{
    if (canvas->left == 0 || canvas->pixels[offset])
        return;
    canvas->pixels[offset] = (uint8_t)(TEST_SCENE_THRESHOLD + 1 + random_bits(0, offset) % LEVELS);
    canvas->left--;
}

static void draw_disc(struct canvas *canvas, const double center[2], double radius)
{
    for (size_t y = (size_t)fmax(ceil(center[1] - radius), 0);
         y < canvas->height && (double)y <= center[1] + radius; y++) {
        double reach = sqrt(fmax(radius * radius - pow((double)y - center[1], 2), 0));

        for (size_t x = (size_t)fmax(ceil(center[0] - reach), 0);
             x < canvas->width && (double)x <= center[0] + reach; x++)
            light(canvas, y * canvas->width + x);
    }
}

/* Steps of a prime above the number of pixels come to each of them once. */
static void draw_specks(struct canvas *canvas, uint64_t key)
{
    size_t count = canvas->width * canvas->height;

    for (size_t offset = random_bits(key, 0) % count; canvas->left > 0;
         offset = (offset + 2654435761) % count)
        light(canvas, offset);
}

static int add_view(struct test_scene *scene, const struct bench_sizes *sizes,
                    struct buffer *pixels)
{
    struct view *view = &scene->views[scene->count];
    struct spans *image = &scene->images[scene->count++];
    struct canvas canvas = {pixels->data, sizes->image[0], sizes->image[1],
                            test_scene_moving_pixels(sizes)};
    double radius = sqrt(BALLS_SHARE * (double)canvas.left / TEST_SCENE_BALLS / M_PI);

    if (place_camera(sizes, scene->count - 1, &view->camera) < 0)
        return -1;
    memset(pixels->data, 0, pixels->size);
    for (size_t i = 0; i < TEST_SCENE_BALLS; i++) {
        double center[2];

        if (camera_project(&view->camera, scene->balls[i], center))
            draw_disc(&canvas, center, radius);
    }
    draw_specks(&canvas, scene->count);
    view->image = image;
    spans_reset(image, canvas.width);
    return spans_add_elements(image, 0, pixels->data, pixels->size, DTYPE_U8, ISA_PORTABLE);
}

int test_scene_init(struct test_scene *scene, const struct bench_sizes *sizes)
{
    struct buffer pixels = {0};
    int status = buffer_prepare(&pixels, sizes->image[0], sizes->image[1]);

    for (size_t i = 0; i < TEST_SCENE_BALLS; i++) {
        double *at = scene->balls[i].at;

        random_uniform(at, 3, 0, 3 * i, 53);
        for (unsigned axis = 0; axis < 3; axis++)
            at[axis] = (0.5 + BALL_SCATTER * (at[axis] - 0.5)) * (double)sizes->grid;
    }
    while (status == 0 && scene->count < sizes->cameras)
        status = add_view(scene, sizes, &pixels);
    buffer_free(&pixels);
    return status;
}

void test_scene_free(struct test_scene *scene)
{
    for (size_t i = 0; i < scene->count; i++)
        spans_free(&scene->images[i]);
}

int test_scene_frames(const struct trial *trial, const struct view *view, size_t frames,
                      struct buffer *video)
{
    const struct spans *motion = view->image;
    size_t size = view->camera.width * view->camera.height;

    if (buffer_prepare(video, frames, size) < 0 ||
        trial_random(trial, video, DTYPE_U8, size, 0) < 0)
        return -1;
    for (size_t frame = 1; frame < frames; frame++) {
        uint8_t *pixels = memcpy(video->data + frame * size, video->data, size);

        for (size_t i = 0; frame % 2 == 1 && i < spans_count(motion); i++) {
            const struct row_span *span = &spans_table(motion)[i];
            uint8_t *pixel = pixels + span->row * motion->row_length + span->begin;

            for (size_t x = 0; x < span->end - span->begin; x++) {
                int change = (int)spans_values(motion)[span->first + x];

                pixel[x] = (uint8_t)(pixel[x] + (pixel[x] > INT8_MAX ? -change : change));
            }
        }
    }
    video->size = frames * size;
    return 0;
}

int test_scene_spans(const struct runs *motion, size_t width, struct spans *spans)
{
    const uint8_t *values = motion->values.data;

    spans_reset(spans, width);
    for (size_t i = 0; i < runs_count(motion); i++) {
        const struct run *run = &runs_table(motion)[i];

        if (spans_add_elements(spans, run->offset, values, run->length, DTYPE_U8, ISA_PORTABLE) < 0)
            return -1;
        values += run->length;
    }
    return 0;
}

static bool are_equal(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

int test_scene_check(const struct view *view, const struct spans *found)
{
    const struct spans *drawn = view->image;

    if (are_equal(&found->table, &drawn->table) && are_equal(&found->values, &drawn->values))
        return 0;
    return fail_wrong("found %zu moving pixels, expected the %zu that were drawn",
                      spans_value_count(found), spans_value_count(drawn));
}
