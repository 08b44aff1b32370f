#include "stream/image.h"

#include <inttypes.h>
#include <string.h>

enum {
    STANDARD_DEFINITION_LINES = 576
};

/* The first four are in the order of their channels. */
static const struct pixfmt pixfmts[] = {
    {"gray", 1, 1, 0, 0, 0, false, false},       {"graya", 2, 1, 0, 0, 0, true, false},
    {"rgb", 3, 1, 0, 0, 0, false, false},        {"rgba", 4, 1, 0, 0, 0, true, false},
    {"bgr", 3, 1, 0, 0, 0, false, true},         {"bgra", 4, 1, 0, 0, 0, true, true},
    {"gray9", 1, 1, 0, 0, 9, false, false},      {"gray10", 1, 1, 0, 0, 10, false, false},
    {"gray12", 1, 1, 0, 0, 12, false, false},    {"gray14", 1, 1, 0, 0, 14, false, false},
    {"nv12", 1, 2, 1, 1, 8, false, false},       {"yuv420p", 1, 3, 1, 1, 8, false, false},
    {"yuv422p", 1, 3, 1, 0, 8, false, false},    {"yuv444p", 1, 3, 0, 0, 8, false, false},
    {"yuv420p9", 1, 3, 1, 1, 9, false, false},   {"yuv422p9", 1, 3, 1, 0, 9, false, false},
    {"yuv444p9", 1, 3, 0, 0, 9, false, false},   {"yuv420p10", 1, 3, 1, 1, 10, false, false},
    {"yuv422p10", 1, 3, 1, 0, 10, false, false}, {"yuv444p10", 1, 3, 0, 0, 10, false, false},
    {"yuv420p12", 1, 3, 1, 1, 12, false, false}, {"yuv422p12", 1, 3, 1, 0, 12, false, false},
    {"yuv444p12", 1, 3, 0, 0, 12, false, false}, {"yuv420p14", 1, 3, 1, 1, 14, false, false},
    {"yuv422p14", 1, 3, 1, 0, 14, false, false}, {"yuv444p14", 1, 3, 0, 0, 14, false, false},
    {"yuv420p16", 1, 3, 1, 1, 16, false, false}, {"yuv422p16", 1, 3, 1, 0, 16, false, false},
    {"yuv444p16", 1, 3, 0, 0, 16, false, false},
};

static const char *const matrix_names[] = {NULL, "601", "709", "2020"};
static const char *const range_names[] = {NULL, "limited", "full"};
static const char *const siting_names[] = {NULL, "center", "left", "topleft"};
static const char *const colorimetry_keys[] = {"primaries", "transfer", "mastering-display",
                                               "content-light"};

const struct pixfmt *pixfmt_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(pixfmts); i++) {
        if (strcmp(name, pixfmts[i].name) == 0)
            return &pixfmts[i];
    }
    return NULL;
}

const struct pixfmt *pixfmt_planar(unsigned shift_x, unsigned shift_y, unsigned depth)
{
    for (const struct pixfmt *each = pixfmts; each < pixfmts + COUNT_OF(pixfmts); each++) {
        if (each->planes == 3 && each->shift_x == shift_x && each->shift_y == shift_y &&
            each->depth == depth)
            return each;
    }
    return NULL;
}

const struct pixfmt *pixfmt_packed(unsigned channels)
{
    return channels >= 1 && channels <= 4 ? &pixfmts[channels - 1] : NULL;
}

struct plane image_plane(const struct image *image, unsigned index)
{
    const struct pixfmt *pixfmt = image->pixfmt;
    size_t sample_size = dtype_size(image->dtype);
    struct plane plane = {0, image->width, image->height, pixfmt->channels};

    for (unsigned before = 0; before < index; before++) {
        plane.offset += plane.width * plane.height * plane.channels * sample_size;
        plane.width = size_div_up(image->width, 1U << pixfmt->shift_x);
        plane.height = size_div_up(image->height, 1U << pixfmt->shift_y);
        plane.channels = pixfmt->planes == 2 ? 2 : 1;
    }
    return plane;
}

size_t image_size(const struct image *image)
{
    return image_plane(image, image->pixfmt->planes).offset;
}

size_t image_row_size(const struct image *image, unsigned plane)
{
    struct plane layout = image_plane(image, plane);

    return layout.width * layout.channels * dtype_size(image->dtype);
}

bool image_equal(const struct image *a, const struct image *b)
{
    return a->pixfmt == b->pixfmt && a->dtype == b->dtype && a->width == b->width &&
           a->height == b->height && a->channel_axis == b->channel_axis && a->matrix == b->matrix &&
           a->range == b->range && a->siting == b->siting;
}

bool image_is_yuv(const struct image *image)
{
    return image->pixfmt->planes > 1;
}

bool image_is_gray(const struct image *image)
{
    return !image_is_yuv(image) && image->pixfmt->channels < 3;
}

void image_drop_colorimetry(struct tags *tags)
{
    for (size_t i = 0; i < COUNT_OF(colorimetry_keys); i++)
        tags_remove(tags, colorimetry_keys[i]);
}

void image_drop_colors(struct tags *tags)
{
    image_drop_colorimetry(tags);
    tags_remove(tags, "icc");
}

int image_adopt_colors(struct tags *tags, const struct tags *from)
{
    for (size_t i = 0; i < COUNT_OF(colorimetry_keys); i++) {
        if (tags_adopt(tags, from, colorimetry_keys[i]) < 0)
            return -1;
    }
    return tags_adopt(tags, from, "icc");
}

unsigned image_depth(const struct image *image)
{
    if (dtype_is_float(image->dtype))
        return 0;
    return image->pixfmt->depth ? image->pixfmt->depth : 8 * (unsigned)dtype_size(image->dtype);
}

enum color_matrix image_matrix(const struct image *image)
{
    if (image->matrix != MATRIX_UNTAGGED)
        return image->matrix;
    return image->height > STANDARD_DEFINITION_LINES ? MATRIX_709 : MATRIX_601;
}

enum chroma_siting image_siting(const struct image *image)
{
    if (image->siting != SITING_UNTAGGED)
        return image->siting;
    return image->pixfmt->shift_x > image->pixfmt->shift_y ? SITING_LEFT : SITING_CENTER;
}

static int check_sides(uint64_t width, uint64_t height)
{
    if (width < 1 || height < 1 || width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail("found an image of %" PRIu64 "x%" PRIu64 ", expected sides of 1 to %d", width,
                    height, IMAGE_MAX_SIDE);
    return 0;
}

static int read_planar(const struct record *record, struct image *image)
{
    int64_t size[2] = {0, 0};

    tags_integers(&record->tags, "size", size, COUNT_OF(size));
    image->width = (size_t)size[0];
    image->height = (size_t)size[1];
    if (check_sides(image->width, image->height) < 0)
        return -1;
    if (record->shape.rank != 1 || record_size(record) != image_size(image))
        return fail("found %s, expected %zu bytes in one axis for %zux%zu %s",
                    record_phrase(record).text, image_size(image), image->width, image->height,
                    image->pixfmt->name);
    return 0;
}

/* Whether the axis names, if there are any, allow the axes to be y, x and channel. */
static bool has_image_axes(const struct record *record)
{
    static const char *const expected[] = {"y", "x", "channel"};
    const char *name = tags_text(&record->tags, "axes");

    for (unsigned axis = 0; name && axis < record->shape.rank; axis++, name += strlen(name) + 1) {
        bool any_plane = record->shape.rank == 2 && !tags_has(&record->tags, "pixfmt");

        if (*name && !any_plane && strcmp(name, expected[axis]) != 0)
            return false;
    }
    return true;
}

static int read_packed(const struct record *record, struct image *image)
{
    const struct shape *shape = &record->shape;
    uint64_t channels = shape->rank == 3 ? shape->dims[2] : 1;

    if (shape->rank < 2 || shape->rank > 3 || channels < 1 || channels > 4 ||
        !has_image_axes(record))
        return fail("found %s, expected an image [H,W] or [H,W,C] with up to 4 channels: "
                    "tcat --unstack splits frames, and tcat --permute moves axes",
                    record_phrase(record).text);
    if (!image->pixfmt)
        image->pixfmt = pixfmt_packed((unsigned)channels);
    if (image->pixfmt->channels != channels)
        return fail("found %s, expected %u channels for %s", record_phrase(record).text,
                    image->pixfmt->channels, image->pixfmt->name);
    image->height = shape->dims[0];
    image->width = shape->dims[1];
    image->channel_axis = shape->rank == 3;
    return check_sides(image->width, image->height);
}

/* Returns the tag's place among `names`, 0 if it is absent, or -1. */
static int read_choice(const struct tags *tags, const char *key, const char *const *names,
                       size_t count)
{
    const char *text = tags_text(tags, key);

    for (size_t i = 1; text && i < count; i++) {
        if (strcmp(text, names[i]) == 0)
            return (int)i;
    }
    return text ? fail("found the %s '%s', which this release does not know", key, text) : 0;
}

int image_from_record(const struct record *record, struct image *image)
{
    const struct tags *tags = &record->tags;
    const char *name = tags_text(tags, "pixfmt");
    int matrix = read_choice(tags, "matrix", matrix_names, COUNT_OF(matrix_names));
    int range = read_choice(tags, "range", range_names, COUNT_OF(range_names));
    int siting = read_choice(tags, "siting", siting_names, COUNT_OF(siting_names));

    if (matrix < 0 || range < 0 || siting < 0)
        return -1;
    *image = (struct image){
        .pixfmt = name ? pixfmt_named(name) : NULL,
        .dtype = record->dtype,
        .matrix = (enum color_matrix)matrix,
        .range = (enum color_range)range,
        .siting = (enum chroma_siting)siting,
    };
    if (name && !image->pixfmt)
        return fail("found the pixel format '%s', which this release does not know", name);
    if (!image->pixfmt)
        return read_packed(record, image);

    enum dtype needed = image->pixfmt->depth > 8 ? DTYPE_U16 : DTYPE_U8;
    if (image->pixfmt->depth > 0 && record->dtype != needed)
        return fail("found %s, expected %s for %s", dtype_name(record->dtype), dtype_name(needed),
                    name);
    return image->pixfmt->planes > 1 ? read_planar(record, image) : read_packed(record, image);
}

static int write_choice(struct tags *tags, const char *key, const char *name)
{
    tags_remove(tags, key);
    return name ? tags_set_text(tags, key, name) : 0;
}

static int write_layout(const struct image *image, struct record *record)
{
    static const char axes[] = "y\0x\0channel";
    const int64_t size[] = {(int64_t)image->width, (int64_t)image->height};
    unsigned channels = image->pixfmt->channels;

    if (image->pixfmt->planes > 1) {
        record->shape = (struct shape){1, {image_size(image) / dtype_size(image->dtype)}};
        return tags_set(&record->tags, "size", TAG_INTEGERS, size, sizeof size);
    }
    bool flat = channels == 1 && !image->channel_axis;
    record->shape =
        (struct shape){flat ? 2 : 3, {image->height, image->width, flat ? 0 : channels}};
    tags_remove(&record->tags, "size");
    return tags_set(&record->tags, "axes", TAG_TEXTS, axes, flat ? sizeof "y\0x" : sizeof axes);
}

int image_to_record(const struct image *image, struct record *record)
{
    struct tags *tags = &record->tags;

    record->dtype = image->dtype;
    record->open = false;
    tags_drop(tags, TAGS_ROWS | TAGS_AXES | TAGS_GRID);
    if (check_sides(image->width, image->height) < 0 || write_layout(image, record) < 0 ||
        write_choice(tags, "matrix", matrix_names[image->matrix]) < 0 ||
        write_choice(tags, "range", range_names[image->range]) < 0 ||
        write_choice(tags, "siting", siting_names[image->siting]) < 0)
        return -1;
    return tags_set_text(tags, "pixfmt", image->pixfmt->name);
}

int image_set_stretched(struct tags *tags, const int64_t aspect[2])
{
    if (tags_set(tags, "aspect", TAG_INTEGERS, aspect, 2 * sizeof *aspect) < 0)
        return -1;
    tags_remove(tags, "stretched");
    return aspect[0] == aspect[1] ? 0 : tags_set_integer(tags, "stretched", 1);
}

int image_move_view(struct tags *tags, size_t width, size_t height, double left, double top,
                    double step_x, double step_y)
{
    enum {
        WIDTH,
        HEIGHT,
        LEFT,
        TOP,
        STEP_X,
        STEP_Y,
        FIELDS
    };
    double view[FIELDS] = {(double)width, (double)height, 0, 0, 1, 1};

    tags_reals(tags, "view", view, FIELDS);
    view[LEFT] += left * view[STEP_X];
    view[TOP] += top * view[STEP_Y];
    view[STEP_X] *= step_x;
    view[STEP_Y] *= step_y;
    return tags_set(tags, "view", TAG_REALS, view, sizeof view);
}
