/* COLMAP's text model: the lenses of cameras.txt, and the poses of images.txt. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "camera/colmap_model.h"
#include "camera/reader.h"

#define BLANKS " \t"

enum {
    POSE_NUMBERS = 9 /* its number, a quaternion, a translation and its lens's number */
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

    for (struct words line; !rig_json(file) && words_next_line(&rest, &line);) {
        enum line_kind kind = kind_of(line);

        if (kind == LINE_LENS || kind == LINE_SHOT ||
            memmem(line.begin, words_length(line), "CAMERA_ID", strlen("CAMERA_ID")))
            return true;
        if (kind != LINE_EMPTY)
            break;
    }
    return false;
}

static int read_lens(struct colmap_model *model, struct words line)
{
    double values[2 + COLMAP_MOST_PARAMETERS];
    double number;
    struct words word;
    size_t count = 0;

    words_next(&line, BLANKS, &word);
    if (words_require_number(word, &number) < 0)
        return -1;
    words_next(&line, BLANKS, &word);

    const struct colmap_lens_type *type = colmap_type_named(word);
    if (!type)
        return -1;

    size_t expected = 2 + colmap_parameter_count(type);
    for (; words_next(&line, BLANKS, &word); count++) {
        if (count < expected && words_require_number(word, &values[count]) < 0)
            return -1;
    }
    if (count != expected)
        return fail("found %zu numbers after %s, expected the width, the height and %zu parameters",
                    count, type->name, expected - 2);
    return colmap_add_lens(model, number, type, values);
}

static int read_shot(struct colmap_model *model, struct words line, struct colmap_shot shot)
{
    double numbers[POSE_NUMBERS];

    for (size_t i = 0; i < POSE_NUMBERS; i++) {
        struct words word;

        words_next(&line, BLANKS, &word);
        if (words_require_number(word, &numbers[i]) < 0)
            return -1;
    }
    shot.number = numbers[0];
    memcpy(shot.quaternion, numbers + 1, sizeof shot.quaternion);
    memcpy(shot.translation, numbers + 5, sizeof shot.translation);
    shot.lens_number = numbers[8];
    shot.image = words_trimmed(line);
    return colmap_add_shot(model, shot);
}

/* Either file, or both joined. The empty line of an image without points may have been lost. */
static int read_lines(struct colmap_model *model, const struct rig_file *file)
{
    struct words rest = {file->text, file->text + file->size};
    struct colmap_shot shot = {.path = file->path, .line = 1};
    bool after_shot = false;

    for (struct words line; words_next_line(&rest, &line); shot.line++) {
        enum line_kind kind = kind_of(line);
        int status = 0;

        if (kind == LINE_LENS)
            status = read_lens(model, line);
        else if (kind == LINE_SHOT)
            status = read_shot(model, line, shot);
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

static int read_other_file(struct colmap_model *model, const char *path, struct rig_file *other)
{
    const char *name = model->lenses.size > 0 ? "images.txt" : "cameras.txt";

    if (rig_file_locate_beside(other, path, name) < 0 || rig_file_read(other) < 0 ||
        rig_file_decode(other) < 0) {
        error_last()->located = false;
        return fail_within("found half of a COLMAP model, which needs %s beside it", name);
    }
    return read_lines(model, other);
}

static int read_model(const struct rig_file *file, struct rig *rig)
{
    struct colmap_model *model = allocate(1, sizeof *model);
    struct rig_file other = {.encoding = file->encoding};

    if (!model)
        return -1;

    int status = read_lines(model, file);
    bool wants_shots = !rig->lenses_only || rig_file_is_beside(file->path, "images.txt");
    if (status == 0 && (model->lenses.size == 0 || (model->shot_count == 0 && wants_shots)))
        status = read_other_file(model, file->path, &other);
    if (status == 0)
        status = colmap_to_rig(model, rig);
    rig_file_free(&other);
    buffer_free(&model->lenses);
    free(model);
    return status;
}

const struct rig_reader rig_reader_colmap = {"COLMAP's model", recognises, read_model};
