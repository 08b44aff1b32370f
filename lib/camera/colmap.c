/* COLMAP's text model: the lenses of cameras.txt, and the poses of images.txt. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "camera/reader.h"
#include "camera/rotation.h"
#include "camera/shots.h"

#define BLANKS " \t"

enum {
    POSE_NUMBERS = 9, /* its number, a quaternion, a translation and its lens's number */
    MOST_PARAMETERS = 12
};

/* The parameters are one or two focal lengths, the principal point, and the first of OpenCV's
 * coefficients. */
static const struct model {
    const char *name;
    unsigned focal_lengths;
    unsigned coefficients;
    bool fisheye;
} models[] = {
    {"SIMPLE_PINHOLE", 1, 0, false},
    {"PINHOLE", 2, 0, false},
    {"SIMPLE_RADIAL", 1, 1, false},
    {"RADIAL", 1, 2, false},
    {"OPENCV", 2, 4, false},
    {"FULL_OPENCV", 2, 8, false},
    {"SIMPLE_FISHEYE", 1, 0, true},
    {"FISHEYE", 2, 0, true},
    {"SIMPLE_RADIAL_FISHEYE", 1, 1, true},
    {"RADIAL_FISHEYE", 1, 2, true},
    {"OPENCV_FISHEYE", 2, 4, true},
};

struct numbered_lens {
    double number;
    struct camera camera;
};

struct shot {
    double numbers[POSE_NUMBERS];
    struct words image;
    const char *path; /* of its file */
    size_t line;
};

struct scene {
    struct buffer lenses;
    struct shot shots[RIG_MAX_CAMERAS];
    size_t shot_count;
};

enum line_kind {
    LINE_EMPTY,
    LINE_LENS,
    LINE_SHOT,
    LINE_POINTS, /* threes of numbers, which follow a shot */
    LINE_OTHER
};

static enum line_kind kind_of(struct words line)
{
    struct words first;
    struct words last;
    size_t count = 2;
    double number;

    if (!words_next(&line, BLANKS, &first) || *first.begin == '#')
        return LINE_EMPTY;
    if (!words_to_number(first, &number) || !words_next(&line, BLANKS, &last))
        return LINE_OTHER;
    if (isalpha((unsigned char)*last.begin))
        return LINE_LENS;
    for (struct words word; words_next(&line, BLANKS, &word); count++)
        last = word;
    if (count % 3 == 0 && words_to_number(last, &number))
        return LINE_POINTS;
    return count > POSE_NUMBERS && (count == POSE_NUMBERS + 1 || !words_to_number(last, &number))
               ? LINE_SHOT
               : LINE_OTHER;
}

static bool recognises(const struct rig_file *file)
{
    struct words rest = {file->text, file->text + file->size};

    for (struct words line; !file->document && words_next_line(&rest, &line);) {
        enum line_kind kind = kind_of(line);

        if (kind == LINE_LENS || kind == LINE_SHOT ||
            memmem(line.begin, words_length(line), "CAMERA_ID", strlen("CAMERA_ID")))
            return true;
        if (kind != LINE_EMPTY)
            break;
    }
    return false;
}

static const struct camera *find_lens(const struct scene *scene, double number)
{
    const struct numbered_lens *lenses = (const void *)scene->lenses.data;

    for (size_t i = 0; i < scene->lenses.size / sizeof *lenses; i++) {
        if (lenses[i].number == number)
            return &lenses[i].camera;
    }
    return NULL;
}

/* `values` are the width, the height and the parameters, padded with zeros. COLMAP puts pixel
 * centres on halves. */
static int build_lens(const struct model *model, const double *values, struct camera *camera)
{
    const double *focal = values + 2;
    const double *center = focal + model->focal_lengths;
    const double matrix[] = {
        focal[0], 0, center[0] - 0.5, 0, focal[model->focal_lengths - 1], center[1] - 0.5, 0, 0, 1};

    if (camera_set_size(camera, values[0], values[1]) < 0 || camera_set_matrix(camera, matrix) < 0)
        return -1;
    return camera_set_distortion(camera, center + 2, model->fisheye ? 4 : 8, model->fisheye);
}

static int read_lens(struct scene *scene, struct words line)
{
    const struct model *model = models;
    struct numbered_lens lens = {0};
    double values[2 + MOST_PARAMETERS] = {0};
    struct words word;
    size_t count = 0;

    words_next(&line, BLANKS, &word);
    if (words_require_number(word, &lens.number) < 0)
        return -1;
    if (find_lens(scene, lens.number))
        return fail("found CAMERA_ID %.15g twice", lens.number);
    if (scene->lenses.size / sizeof lens == RIG_MAX_CAMERAS)
        return fail("found more than %d cameras", RIG_MAX_CAMERAS);
    words_next(&line, BLANKS, &word);
    while (!words_are(word, model->name)) {
        if (++model == models + COUNT_OF(models))
            return fail("found the model %s, expected one of OpenCV's kind, such as PINHOLE, "
                        "RADIAL, OPENCV or OPENCV_FISHEYE",
                        words_quote(word).text);
    }

    size_t expected = 4 + model->focal_lengths + model->coefficients;
    for (; words_next(&line, BLANKS, &word); count++) {
        if (count < expected && words_require_number(word, &values[count]) < 0)
            return -1;
    }
    if (count != expected)
        return fail("found %zu numbers after %s, expected the width, the height and %zu parameters",
                    count, model->name, expected - 2);
    if (build_lens(model, values, &lens.camera) < 0)
        return -1;
    return buffer_append(&scene->lenses, &lens, sizeof lens);
}

/* COLMAP writes them in no order, so they are sorted by their numbers. */
static int read_shot(struct scene *scene, struct words line, struct shot shot)
{
    size_t place = scene->shot_count;

    if (place == RIG_MAX_CAMERAS)
        return fail("found more than %d images, expected one for each camera", RIG_MAX_CAMERAS);
    for (size_t i = 0; i < POSE_NUMBERS; i++) {
        struct words word;

        words_next(&line, BLANKS, &word);
        if (words_require_number(word, &shot.numbers[i]) < 0)
            return -1;
    }
    shot.image = words_trimmed(line);
    for (; place > 0 && scene->shots[place - 1].numbers[0] > shot.numbers[0]; place--)
        scene->shots[place] = scene->shots[place - 1];
    scene->shots[place] = shot;
    scene->shot_count++;
    return 0;
}

/* Either file, or both joined. The empty line of an image without points may have been lost. */
static int read_lines(struct scene *scene, const struct rig_file *file)
{
    struct words rest = {file->text, file->text + file->size};
    struct shot shot = {.path = file->path, .line = 1};
    bool after_shot = false;

    for (struct words line; words_next_line(&rest, &line); shot.line++) {
        enum line_kind kind = kind_of(line);
        int status = 0;

        if (kind == LINE_LENS)
            status = read_lens(scene, line);
        else if (kind == LINE_SHOT)
            status = read_shot(scene, line, shot);
        else if (kind == LINE_OTHER || (kind == LINE_POINTS && !after_shot))
            status = fail("found %s, expected CAMERA_ID MODEL WIDTH HEIGHT PARAMS, or IMAGE_ID QW "
                          "QX QY QZ TX TY TZ CAMERA_ID NAME",
                          words_quote(words_trimmed(line)).text);
        if (status < 0)
            return fail_at("%s: line %zu", file->path, shot.line);
        after_shot = kind == LINE_SHOT;
    }
    return 0;
}

static int add_shot(const struct scene *scene, const struct shot *shot, const char *name,
                    struct rig *rig)
{
    const struct camera *lens = find_lens(scene, shot->numbers[8]);
    double rotation[9];

    if (!lens)
        return fail("found CAMERA_ID %.15g, which cameras.txt does not have", shot->numbers[8]);
    if (rotation_from_quaternion(shot->numbers + 1, rotation) < 0)
        return -1;

    struct camera camera = *lens;
    camera.pixels = PIXELS_STORED;
    camera_set_extrinsics(&camera, rotation, shot->numbers + 5);
    return rig_add(rig, name, RIG_EVERY_FRAME, camera);
}

static int add_shots(const struct scene *scene, struct rig *rig)
{
    struct words images[RIG_MAX_CAMERAS];

    if (scene->shot_count == 0)
        return fail("found no images, and so no poses");
    for (size_t i = 0; i < scene->shot_count; i++)
        images[i] = scene->shots[i].image;

    bool by_folder = shots_have_own_folders(images, scene->shot_count);
    for (const struct shot *shot = scene->shots; shot < scene->shots + scene->shot_count; shot++) {
        struct phrase name = shots_name(shot->image, by_folder);

        if (add_shot(scene, shot, name.text, rig) < 0)
            return fail_at("%s: line %zu: camera %s", shot->path, shot->line, name.text);
    }
    return 0;
}

static int read_other_file(struct scene *scene, const char *path, struct rig_file *other)
{
    const char *name = scene->lenses.size > 0 ? "images.txt" : "cameras.txt";
    const char *slash = strrchr(path, '/');

    if (rig_file_load(other, path, slash ? (size_t)(slash - path) + 1 : 0, name) < 0) {
        error_last()->located = false;
        return fail_within("found half of a COLMAP model, which needs %s beside it", name);
    }
    return read_lines(scene, other);
}

static int read_model(const struct rig_file *file, struct rig *rig)
{
    struct scene *scene = allocate(1, sizeof *scene);
    struct rig_file other = {.encoding = file->encoding};

    if (!scene)
        return -1;

    int status = read_lines(scene, file);
    if (status == 0 && (scene->lenses.size == 0 || scene->shot_count == 0))
        status = read_other_file(scene, file->path, &other);
    if (status == 0)
        status = add_shots(scene, rig);
    rig_file_free(&other);
    buffer_free(&scene->lenses);
    free(scene);
    return status;
}

const struct rig_reader rig_reader_colmap = {"COLMAP's cameras.txt and images.txt", recognises,
                                             read_model};
