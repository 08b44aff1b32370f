#include "format/video/y4m_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "format/video/y4m_color.h"

/* The longest lines that FFmpeg 5.1 reads, without the line feed. */
enum {
    MAX_HEADER_LENGTH = 95,
    MAX_FRAME_LENGTH = 79
};

/* The values of the C parameter. A depth, as in 420p10 or mono12, may follow those with a `deep`
 * form. The writer takes the first row that fits. */
static const struct sampling {
    const char *name;
    const char *deep;
    bool has_chroma;
    unsigned shift_x;
    unsigned shift_y;
    enum chroma_siting siting;
} samplings[] = {
    {"420mpeg2", NULL, true, 1, 1, SITING_LEFT},  {"420paldv", NULL, true, 1, 1, SITING_TOP_LEFT},
    {"420jpeg", NULL, true, 1, 1, SITING_CENTER}, {"420jpeg", "420p", true, 1, 1, SITING_UNTAGGED},
    {"420", NULL, true, 1, 1, SITING_CENTER},     {"422", "422p", true, 1, 0, SITING_UNTAGGED},
    {"444", "444p", true, 0, 0, SITING_UNTAGGED}, {"mono", "mono", false, 0, 0, SITING_UNTAGGED},
};

/* The format has no place for the matrix. This extension is ours, and others pass over it. */
static const char *const matrix_parameters[] = {NULL, "XMATRIX=601", "XMATRIX=709", "XMATRIX=2020"};
static const char *const range_parameters[] = {NULL, "XCOLORRANGE=LIMITED", "XCOLORRANGE=FULL"};

static const struct pixfmt *pixfmt_of(const struct sampling *sampling, uint64_t depth)
{
    char name[32];

    if (depth < 8 || depth > 16)
        return NULL;
    if (sampling->has_chroma)
        return pixfmt_planar(sampling->shift_x, sampling->shift_y, (unsigned)depth);
    snprintf(name, sizeof name, "gray%" PRIu64, depth);
    return depth == 8 || depth == 16 ? pixfmt_packed(1) : pixfmt_named(name);
}

static int parse_sampling(const char *text, struct image *image)
{
    for (const struct sampling *each = samplings; each < samplings + COUNT_OF(samplings); each++) {
        uint64_t depth = 8;
        bool is_deep = each->deep && strncmp(text, each->deep, strlen(each->deep)) == 0 &&
                       text_to_u64(text + strlen(each->deep), &depth);

        image->pixfmt = is_deep || strcmp(text, each->name) == 0 ? pixfmt_of(each, depth) : NULL;
        image->dtype = depth > 8 ? DTYPE_U16 : DTYPE_U8;
        image->siting = each->siting;
        if (image->pixfmt)
            return 0;
    }
    return fail("found the sampling %s, expected mono, 420, 422 or 444, at 8, 9, 10, 12, 14 or 16 "
                "bits",
                text_quote(text, strlen(text)).text);
}

static int parse_extension(const char *text, struct image *image, struct tags *tags)
{
    for (unsigned i = 1; i < COUNT_OF(matrix_parameters); i++) {
        if (strcmp(text, matrix_parameters[i]) == 0)
            image->matrix = (enum color_matrix)i;
    }
    for (unsigned i = 1; i < COUNT_OF(range_parameters); i++) {
        if (strcmp(text, range_parameters[i]) == 0)
            image->range = (enum color_range)i;
    }
    return y4m_parse_color(text, tags);
}

static int tag_field_order(struct tags *tags, char letter)
{
    if (letter == 't' || letter == 'T')
        return tags_set_text(tags, "field-order", "top");
    return letter == 'b' || letter == 'B' ? tags_set_text(tags, "field-order", "bottom") : 0;
}

static int parse_parameter(const char *text, struct clip *clip, struct tags *tags)
{
    const char *value = text + 1;
    uint64_t side;

    switch (*text) {
    case 'W':
    case 'H':
        if (!text_to_u64(value, &side) || side < 1 || side > IMAGE_MAX_SIDE)
            return fail("found %s in the header, expected a side of 1 to %d",
                        text_quote(text, strlen(text)).text, IMAGE_MAX_SIDE);
        *(*text == 'W' ? &clip->image.width : &clip->image.height) = side;
        return 0;
    case 'F':
    case 'A':
        if (!ratio_scan(&value, ':', *text == 'F' ? &clip->rate : &clip->aspect) || *value)
            return fail("found %s in the header, expected a ratio such as %c25:1",
                        text_quote(text, strlen(text)).text, *text);
        return 0;
    case 'C':
        return parse_sampling(value, &clip->image);
    case 'I':
        return tag_field_order(tags, *value);
    default:
        return parse_extension(text, &clip->image, tags);
    }
}

int y4m_parse_header(char *parameters, struct clip *clip, struct tags *tags)
{
    char *rest;

    *clip = (struct clip){0};
    if (parse_sampling("420jpeg", &clip->image) < 0)
        return -1;
    for (char *each = strtok_r(parameters, " ", &rest); each; each = strtok_r(NULL, " ", &rest)) {
        if (parse_parameter(each, clip, tags) < 0)
            return -1;
    }
    if (clip->image.width == 0 || clip->image.height == 0)
        return fail("found a header without W and H, which give the size");
    return 0;
}

int y4m_parse_frame(char *parameters, struct tags *tags)
{
    char *rest;

    for (char *each = strtok_r(parameters, " ", &rest); each; each = strtok_r(NULL, " ", &rest)) {
        /* The field that is shown first, then whether the fields were sampled at two times. */
        bool is_interlaced = each[0] == 'I' && each[1] && each[2] == 'i';

        if ((is_interlaced ? tag_field_order(tags, each[1]) : y4m_parse_color(each, tags)) < 0)
            return -1;
    }
    return 0;
}

static const struct sampling *sampling_of(const struct image *image)
{
    unsigned depth = image_depth(image);

    for (const struct sampling *each = samplings; each < samplings + COUNT_OF(samplings); each++) {
        bool has_siting = each->siting == image->siting || each->siting == SITING_UNTAGGED;

        if (pixfmt_of(each, depth) == image->pixfmt && (depth > 8 ? !!each->deep : has_siting))
            return each;
    }
    return NULL;
}

int y4m_check_image(const struct image *image)
{
    if (!sampling_of(image))
        return fail("found %s, but y4m holds grey or planar YUV: use icolor --pixfmt yuv420p",
                    image->pixfmt->name);
    return 0;
}

static int print_standard_parameters(struct buffer *header, const struct clip *clip,
                                     const struct tags *tags)
{
    const struct image *image = &clip->image;
    const struct sampling *sampling = sampling_of(image);
    const char *order = tags_text(tags, "field-order");
    const char *interlacing = !order ? "p" : strcmp(order, "bottom") == 0 ? "b" : "t";
    unsigned depth = image_depth(image);

    if (buffer_print(header, Y4M_MAGIC "W%zu H%zu F%d:%d I%s A%d:%d", image->width, image->height,
                     clip->rate.numerator, clip->rate.denominator, interlacing,
                     clip->aspect.numerator, clip->aspect.denominator) < 0)
        return -1;
    return depth > 8 ? buffer_print(header, " C%s%u", sampling->deep, depth)
                     : buffer_print(header, " C%s", sampling->name);
}

/* The header is preferred, as some programs expect nothing after the word FRAME. */
static int print_where_it_fits(const char *parameter, const char *name, struct buffer *header,
                               struct buffer *frame)
{
    size_t length = strlen(parameter);

    if (length == 0)
        return 0;
    if (header->size + 1 + length <= MAX_HEADER_LENGTH)
        return buffer_print(header, " %s", parameter);
    if (frame->size + 1 + length <= MAX_FRAME_LENGTH)
        return buffer_print(frame, " %s", parameter);
    warning("%s: y4m has no room left for %s", name, parameter);
    return 0;
}

int y4m_print_lines(const struct clip *clip, const struct tags *tags, const char *name,
                    struct buffer *header, struct buffer *frame)
{
    const struct image *image = &clip->image;
    enum color_matrix assumed = image_matrix(&(struct image){.height = image->height});
    const struct phrase colors[] = {y4m_print_cicp(tags), y4m_print_mastering_display(tags),
                                    y4m_print_content_light(tags)};

    if (y4m_check_image(image) < 0 || print_standard_parameters(header, clip, tags) < 0 ||
        buffer_print(frame, Y4M_FRAME) < 0)
        return -1;
    if (image->range && buffer_print(header, " %s", range_parameters[image->range]) < 0)
        return -1;
    if (image->pixfmt->planes > 1 && image_matrix(image) != assumed &&
        buffer_print(header, " %s", matrix_parameters[image->matrix]) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(colors); i++) {
        if (print_where_it_fits(colors[i].text, name, header, frame) < 0)
            return -1;
    }
    return buffer_print(header, "\n") < 0 ? -1 : buffer_print(frame, "\n");
}
