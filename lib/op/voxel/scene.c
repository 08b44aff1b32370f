#include "op/voxel/scene.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "camera/rig.h"
#include "io/outfile.h"
#include "io/target.h"
#include "kernels/array/random.h"
#include "op/voxel/scene_layout.h"
#include "stream/image.h"

enum {
    OBJECT_LEVEL = 235,
    NOISE_VALUES = 1 << 16, /* pixels draw from this many, four with each random number */
    BAND_ROWS = 32,
    MOST_OBJECTS = 4096,
    MOST_FRAMES = 1 << 30,
    LONGEST_SIDE = 1 << 15,
    LONGEST_STAGGER = 3600,
    SHUTTER_STEPS = 4 /* each multiplies a speck's error by the share of the image it crosses */
};

struct scene {
    struct scene_options options;
    const char *folder;
    struct pool *pool;
    int16_t noise[NOISE_VALUES];
    struct buffer path;

    /* The image that is being drawn. */
    struct speck {
        double pixel[2];
        double radius;
    } specks[MOST_OBJECTS];
    uint64_t noise_key;
    struct buffer pixels;
};

static void make_noise(struct scene *scene)
{
    uint64_t key = hash_text(scene->options.seed, "noise");

    for (size_t i = 0; scene->options.noise > 0 && i < NOISE_VALUES; i += 2) {
        double pair[2];

        random_normal(pair, 2, key, i);
        scene->noise[i] = (int16_t)lrint(pair[0] * scene->options.noise);
        scene->noise[i + 1] = (int16_t)lrint(pair[1] * scene->options.noise);
    }
}

static struct phrase camera_name(const struct scene *scene, size_t index)
{
    struct phrase name;

    snprintf(name.text, sizeof name.text, "cam%0*zu", scene->options.cameras > 99 ? 3 : 2,
             index + 1);
    return name;
}

/* Valid until the next call. */
static const char *path_of(struct scene *scene, const char *name, const char *extension)
{
    scene->path.size = 0;
    if (buffer_print(&scene->path, "%s/%s.%s", scene->folder, name, extension) < 0)
        return NULL;
    return (const char *)scene->path.data;
}

static struct sink *open_file(struct scene *scene, const char *name, const char *extension)
{
    static const struct write_options plain = {.threads = 1};
    const char *path = path_of(scene, name, extension);

    return path ? target_open(path, format_named(extension), &plain, NULL) : NULL;
}

/* A speck covers the pixels at its rim in part. */
static void draw_speck(const struct speck *speck, uint8_t *row, size_t y, size_t width)
{
    double reach = speck->radius + 0.5;
    double down = (double)y - speck->pixel[1];

    if (!(fabs(down) < reach && speck->pixel[0] > -reach &&
          speck->pixel[0] < (double)width + reach))
        return;
    for (size_t x = (size_t)fmax(speck->pixel[0] - reach, 0);
         x < width && (double)x < speck->pixel[0] + reach; x++) {
        double cover = fmax(0, fmin(reach - hypot((double)x - speck->pixel[0], down), 1));

        row[x] = (uint8_t)lrint(row[x] + cover * (OBJECT_LEVEL - row[x]));
    }
}

static void add_noise(const struct scene *scene, uint8_t *row, size_t y, size_t width)
{
    uint64_t bits = 0;

    for (size_t x = 0; x < width; x++, bits >>= 16) {
        bits = x % 4 == 0 ? random_bits(scene->noise_key, y * LONGEST_SIDE + x) : bits;

        int level = row[x] + scene->noise[bits % NOISE_VALUES];
        row[x] = (uint8_t)(level < 0 ? 0 : level > UINT8_MAX ? UINT8_MAX : level);
    }
}

/* The backdrop is a chequer that brightens downwards, and stands still. */
static int draw_band(void *context, size_t band, unsigned worker)
{
    const struct scene *scene = context;
    size_t width = scene->options.size[0];
    size_t height = scene->options.size[1];

    (void)worker;
    for (size_t y = band * BAND_ROWS; y < size_min((band + 1) * BAND_ROWS, height); y++) {
        uint8_t *row = scene->pixels.data + y * width;
        size_t level = 60 + 40 * y / height;

        for (size_t x = 0; x < width; x++)
            row[x] = (uint8_t)(level + ((x ^ y) & 32) / 2);
        for (size_t i = 0; i < scene->options.objects; i++)
            draw_speck(&scene->specks[i], row, y, width);
        if (scene->options.noise > 0)
            add_noise(scene, row, y, width);
    }
    return 0;
}

static int draw_frame(struct scene *scene, const struct camera *camera, uint64_t frame)
{
    const struct scene_options *options = &scene->options;

    for (size_t i = 0; i < options->objects; i++) {
        struct speck *speck = &scene->specks[i];
        struct vector place = scene_layout_place(options, i, (double)frame);

        *speck = (struct speck){{0, 0}};
        for (unsigned step = 0; camera_has_clock(camera) && step < SHUTTER_STEPS; step++) {
            double own_time = (double)frame / camera->timing.frame_rate;

            place = scene_layout_place(
                options, i, SCENE_FRAME_RATE * camera_rig_time(camera, own_time, speck->pixel));
            camera_project(camera, place, speck->pixel);
        }
        camera_project(camera, place, speck->pixel);
        speck->radius = camera->lens.focal[0] * scene_layout_diameter(options) / 2 /
                        vector_distance(place, camera_position(camera));
    }
    return pool_run(scene->pool, size_div_up(camera->height, BAND_ROWS), draw_band, scene);
}

static int write_video(struct scene *scene, size_t index, const struct camera *camera)
{
    const int64_t *rate = scene_layout_rate(&scene->options, index);
    uint64_t frames = size_div_up(scene->options.frames * (uint64_t)rate[0],
                                  SCENE_FRAME_RATE * (uint64_t)rate[1]);
    const struct image image = {pixfmt_packed(1), DTYPE_U8, camera->width, camera->height};
    struct sink *video = open_file(scene, camera_name(scene, index).text, "y4m");
    struct record record = {0};
    bool well = video && image_to_record(&image, &record) == 0 &&
                tags_set(&record.tags, "rate", TAG_INTEGERS, rate, 2 * sizeof *rate) == 0;

    for (uint64_t frame = 0; well && frame < frames; frame++) {
        scene->noise_key = hash_number(hash_number(scene->options.seed, index), frame);
        well = draw_frame(scene, camera, frame) == 0 &&
               sink_record(video, &record, scene->pixels.data) == 0;
    }
    well = well && sink_finish(video) == 0;
    record_free(&record);
    sink_free(video);
    return well ? 0 : -1;
}

static int write_truth(struct scene *scene)
{
    static const char columns[] = "frame\0time\0object\0x\0y\0z";
    const struct scene_options *options = &scene->options;
    uint64_t frames = options->frames + (uint64_t)ceil(options->stagger * SCENE_FRAME_RATE);
    struct record table = {DTYPE_F64, {2, {frames * options->objects, 6}}};
    struct sink *csv = open_file(scene, "truth", "csv");
    bool well = csv && tags_set(&table.tags, "columns", TAG_TEXTS, columns, sizeof columns) == 0 &&
                sink_begin(csv, &table) == 0;

    for (uint64_t i = 0; well && i < table.shape.dims[0]; i++) {
        uint64_t frame = i / options->objects;
        struct vector place = scene_layout_place(options, i % options->objects, (double)frame);
        const double row[] = {(double)frame,
                              (double)frame / SCENE_FRAME_RATE,
                              (double)(i % options->objects),
                              place.at[0],
                              place.at[1],
                              place.at[2]};

        well = sink_write(csv, row, sizeof row) == 0;
    }
    well = well && sink_end(csv) == 0 && sink_finish(csv) == 0;
    record_free(&table);
    sink_free(csv);
    return well ? 0 : -1;
}

static int write_rig(struct scene *scene, const struct rig *rig)
{
    const char *path = path_of(scene, "cameras", "json");
    struct outfile *file = path ? outfile_open(path) : NULL;
    struct buffer text = {0};
    bool well = file && rig_print_native(rig, &text) == 0 &&
                output_write(outfile_output(file), text.data, text.size) == 0 &&
                outfile_commit(file) == 0;

    buffer_free(&text);
    outfile_free(file);
    return well ? 0 : -1;
}

static int write_all(struct scene *scene, struct rig *rig)
{
    make_noise(scene);
    for (size_t i = 0; i < scene->options.cameras; i++) {
        struct camera camera;

        if (scene_layout_camera(&scene->options, i, &camera) < 0 ||
            rig_add(rig, camera_name(scene, i).text, RIG_EVERY_FRAME, camera) < 0)
            return -1;
    }
    if (mkdir(scene->folder, 0777) < 0 && errno != EEXIST)
        return fail_errno("%s: cannot make the folder", scene->folder);
    if (buffer_prepare(&scene->pixels, scene->options.size[0], scene->options.size[1]) < 0)
        return -1;
    for (size_t i = 0; i < rig->count; i++) {
        if (write_video(scene, i, rig_first(rig, i)) < 0)
            return -1;
    }
    return write_truth(scene) < 0 ? -1 : write_rig(scene, rig);
}

static int check_options(const struct scene_options *options)
{
    const struct {
        const char *name;
        double value;
        int most;
    } limits[] = {
        {"cameras", (double)options->cameras, RIG_MAX_CAMERAS},
        {"objects", (double)options->objects, MOST_OBJECTS},
        {"frames", (double)options->frames, MOST_FRAMES},
        {"size", (double)size_max(options->size[0], options->size[1]), LONGEST_SIDE},
        {"diameter", options->diameter, LONGEST_SIDE},
        {"noise", options->noise, UINT8_MAX},
        {"distortion", fabs(options->distortion), 1},
        {"stagger", options->stagger, LONGEST_STAGGER},
        {"readout", options->readout, 1},
    };

    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (limits[i].value > limits[i].most)
            return fail_usage("--%s: found %g, expected at most %d", limits[i].name,
                              limits[i].value, limits[i].most);
    }
    return 0;
}

int scene_render(const struct scene_options *options, const char *folder, struct pool *pool)
{
    struct scene *scene = check_options(options) == 0 ? allocate(1, sizeof *scene) : NULL;
    struct rig rig = {0};

    if (!scene)
        return -1;
    scene->options = *options;
    scene->folder = folder;
    scene->pool = pool;

    int status = write_all(scene, &rig);
    rig_free(&rig);
    buffer_free(&scene->path);
    buffer_free(&scene->pixels);
    free(scene);
    return status;
}
