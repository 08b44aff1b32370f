#include "op/scale/geometry.h"

#include <math.h>

#include "base/text.h"

static bool scan_side(const char **cursor, uint64_t *side)
{
    *side = 0;
    if (**cursor == 'x' || **cursor == '\0')
        return true;
    return text_scan_u64(cursor, side) && *side >= 1 && *side <= IMAGE_MAX_SIDE;
}

int extent_parse(const char *text, struct extent *extent)
{
    const char *cursor = text;

    if (!scan_side(&cursor, &extent->width) || *cursor++ != 'x' ||
        !scan_side(&cursor, &extent->height) || *cursor || extent->width + extent->height == 0)
        return fail_usage("found '%s', expected WxH such as 640x480 or 640x, with sides of 1 to %d",
                          text, IMAGE_MAX_SIDE);
    return 0;
}

/* False if the tag is absent or makes no sense. */
static bool read_aspect(const struct tags *tags, int64_t aspect[2])
{
    return tags_integers(tags, "aspect", aspect, 2) && aspect[0] > 0 && aspect[1] > 0;
}

/* The shape of an image in square pixels of the height of its own. */
struct displayed {
    double width;
    double height;
};

static struct displayed displayed_shape(const struct image *in, const struct tags *tags)
{
    struct displayed shape = {(double)in->width, (double)in->height};
    int64_t aspect[2];

    if (read_aspect(tags, aspect) && !tags_has(tags, "stretched"))
        shape.width = shape.width * (double)aspect[0] / (double)aspect[1];
    return shape;
}

/* The nearest multiple of `unit`, and at least one unit. */
static uint64_t nearest_side(double side, uint64_t unit)
{
    return (uint64_t)fmin(fmax(round(side / (double)unit), 1), 0x1p60) * unit;
}

/* Sets a side of 0 from the other. */
static struct extent in_proportion(struct extent size, struct displayed shape, struct extent unit)
{
    if (size.width == 0)
        size.width = nearest_side(shape.width * (double)size.height / shape.height, unit.width);
    if (size.height == 0)
        size.height = nearest_side(shape.height * (double)size.width / shape.width, unit.height);
    return size;
}

/* The greatest multiple of `unit` within both a side and its limit, if there is one. */
static uint64_t largest_side(double side, uint64_t limit, uint64_t unit)
{
    uint64_t largest = size_min(nearest_side(side, 1), limit ? limit : UINT64_MAX);

    return largest < unit ? largest : size_round_down(largest, unit);
}

static struct extent fitted(struct extent box, struct displayed shape, struct extent unit)
{
    struct extent largest = {largest_side(shape.width, box.width, unit.width),
                             largest_side(shape.height, box.height, unit.height)};
    struct extent size = largest;

    if ((double)largest.width * shape.height <= (double)largest.height * shape.width)
        size.height = 0;
    else
        size.width = 0;
    size = in_proportion(size, shape, unit);
    return (struct extent){size_min(size.width, largest.width),
                           size_min(size.height, largest.height)};
}

/* The long side is rounded down, as by torchvision's Resize. */
static struct extent by_short_side(uint64_t side, struct displayed shape, struct extent unit)
{
    double longer =
        (double)side * fmax(shape.width, shape.height) / fmin(shape.width, shape.height);

    if (shape.width <= shape.height)
        return (struct extent){side, largest_side(floor(longer), 0, unit.height)};
    return (struct extent){largest_side(floor(longer), 0, unit.width), side};
}

/* Sides that the options do not state are multiples of `unit`. */
static struct extent size_in_units(const struct scale_options *options, const struct image *in,
                                   struct displayed shape, struct extent unit)
{
    if (options->factor > 0)
        return (struct extent){nearest_side((double)in->width * options->factor, unit.width),
                               nearest_side((double)in->height * options->factor, unit.height)};
    if (options->fill.width > 0)
        return options->fill;
    if (options->short_side > 0)
        return by_short_side(options->short_side, shape, unit);
    if (options->size.width + options->size.height > 0)
        return in_proportion(options->size, shape, unit);
    if (options->fit.width + options->fit.height > 0)
        return fitted(options->fit, shape, unit);
    return (struct extent){in->width, in->height};
}

/* Encoders of subsampled YUV want even sides. That is no reason to scale an image that has the
 * right size already, and no concern if a crop decides the size. */
static struct extent scaled_size(const struct scale_options *options, const struct image *in,
                                 struct displayed shape)
{
    struct extent size = size_in_units(options, in, shape, (struct extent){1, 1});

    if (options->crop.width > 0 || (size.width == in->width && size.height == in->height))
        return size;
    return size_in_units(options, in, shape,
                         (struct extent){1U << in->pixfmt->shift_x, 1U << in->pixfmt->shift_y});
}

/* Shows the middle `length` of the inputs. */
static struct side centred_side(size_t inputs, size_t outputs, double length)
{
    return (struct side){
        .axis = {inputs, outputs, ((double)inputs - length) / 2, length / (double)outputs},
        .length = outputs,
    };
}

/* As torchvision's CenterCrop, which rounds a half to even. Padding is a multiple of `unit`. */
static void crop_side(struct side *side, size_t length, size_t unit)
{
    struct resample_axis *axis = &side->axis;

    side->length = length;
    if (length > axis->outputs) {
        side->padding = size_round_down((length - axis->outputs) / 2, unit);
        return;
    }
    axis->cropped = (size_t)rint((double)(axis->outputs - length) / 2);
    axis->outputs = length;
}

static double first_edge(const struct resample_axis *axis)
{
    return axis->origin + (double)axis->cropped * axis->step;
}

bool axis_only_crops(const struct resample_axis *axis)
{
    return axis->step == 1 && fmod(first_edge(axis), axis->interlaced ? 2 : 1) == 0;
}

struct geometry geometry_of(const struct scale_options *options, const struct image *in,
                            const struct tags *tags)
{
    struct displayed shape = displayed_shape(in, tags);
    struct extent size = scaled_size(options, in, shape);
    double wide = shape.width * (double)size.height;
    double high = shape.height * (double)size.width;
    double width = (double)in->width;
    double height = (double)in->height;

    if (options->fill.width > 0 && wide > high)
        width = high / (double)size.height * (width / shape.width);
    else if (options->fill.width > 0 && wide < high)
        height = wide / (double)size.width;

    struct geometry geometry = {centred_side(in->width, size.width, width),
                                centred_side(in->height, size.height, height)};

    /* From half the height down, each row covers both fields, and blending them deinterlaces. */
    bool interlaced = tags_has(tags, "field-order") && geometry.y.axis.step < 2;
    geometry.y.axis.interlaced = interlaced;
    if (options->crop.width > 0) {
        crop_side(&geometry.x, options->crop.width, 1U << in->pixfmt->shift_x);
        crop_side(&geometry.y, options->crop.height, 1U << (in->pixfmt->shift_y + interlaced));
    }
    return geometry;
}

/* Chroma has its siting in both images. Where that is on the first of two luma samples, it is
 * half a pixel before their middle, and those two halves differ in size. */
static void subsample(struct side *side, bool cosited)
{
    struct resample_axis *axis = &side->axis;

    axis->inputs = size_div_up(axis->inputs, 2);
    axis->outputs = size_div_up(axis->outputs, 2);
    axis->origin = (first_edge(axis) - (cosited ? (axis->step - 1) / 2 : 0)) / 2;
    axis->cropped = 0;
    side->padding /= 2;
    side->length = size_div_up(side->length, 2);
}

struct geometry geometry_of_chroma(struct geometry luma, const struct image *in)
{
    if (in->pixfmt->shift_x > 0)
        subsample(&luma.x, image_siting(in) != SITING_CENTER);
    if (in->pixfmt->shift_y > 0)
        subsample(&luma.y, image_siting(in) == SITING_TOP_LEFT);
    return luma;
}

static bool side_equal(const struct side *a, const struct side *b)
{
    return a->padding == b->padding && a->length == b->length && a->axis.inputs == b->axis.inputs &&
           a->axis.outputs == b->axis.outputs && a->axis.origin == b->axis.origin &&
           a->axis.step == b->axis.step && a->axis.cropped == b->axis.cropped &&
           a->axis.interlaced == b->axis.interlaced;
}

bool geometry_equal(const struct geometry *a, const struct geometry *b)
{
    return side_equal(&a->x, &b->x) && side_equal(&a->y, &b->y);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* An image that is stretched has pixels of another shape. */
static int stretch_aspect(struct tags *tags, const struct image *in, struct extent size)
{
    int64_t aspect[2];
    uint64_t wide;
    uint64_t high;

    if (!read_aspect(tags, aspect) ||
        !size_mul((uint64_t)aspect[0], in->width * size.height, &wide) ||
        !size_mul((uint64_t)aspect[1], in->height * size.width, &high)) {
        tags_remove(tags, "aspect");
        return 0;
    }

    uint64_t divisor = common_divisor(wide, high);
    aspect[0] = (int64_t)(wide / divisor);
    aspect[1] = (int64_t)(high / divisor);
    return image_set_stretched(tags, aspect);
}

static int update_aspect(const struct scale_options *options, const struct image *in,
                         struct tags *tags)
{
    static const int64_t square[] = {1, 1};
    struct extent size = options->size;
    bool squares = size.width + size.height + options->fit.width + options->fit.height +
                       options->fill.width + options->short_side >
                   0;

    if (size.width > 0 && size.height > 0)
        return stretch_aspect(tags, in, size);
    if (squares && tags_has(tags, "aspect") && !tags_has(tags, "stretched"))
        return tags_set(tags, "aspect", TAG_INTEGERS, square, sizeof square);
    return 0;
}

static double padded_edge(const struct side *side)
{
    return first_edge(&side->axis) - (double)side->padding * side->axis.step;
}

static bool changes_nothing(const struct side *side)
{
    return side->length == side->axis.inputs && side->axis.step == 1 && padded_edge(side) == 0;
}

int geometry_update_tags(const struct scale_options *options, const struct image *in,
                         struct tags *tags)
{
    struct geometry geometry = geometry_of(options, in, tags);

    if (!geometry.y.axis.interlaced)
        tags_remove(tags, "field-order");
    if (update_aspect(options, in, tags) < 0)
        return -1;
    if (changes_nothing(&geometry.x) && changes_nothing(&geometry.y))
        return 0;
    return image_move_view(tags, in->width, in->height, padded_edge(&geometry.x),
                           padded_edge(&geometry.y), geometry.x.axis.step, geometry.y.axis.step);
}
