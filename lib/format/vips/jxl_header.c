/* The fields and their names are those of ISO/IEC 18181-1, annex D. */
#include "format/vips/jxl_header.h"

enum {
    SIGNATURE_BITS = 16,
    CHANNEL_ALPHA = 0,
    SPACE_RGB = 0,
    SPACE_GREY = 1,
    WHITE_D65 = 1,
    PRIMARIES_CUSTOM = 2,
    PRIMARIES_P3 = 11, /* with the white point D65 it is 12 in H.273, whose numbers the rest have */
    CICP_DISPLAY_P3 = 12
};

struct bits {
    const unsigned char *bytes;
    size_t size;
    size_t position;
};

/* One of the four ways in which a U32 field can be coded. */
struct coding {
    uint32_t offset;
    unsigned width;
};

static uint32_t take(struct bits *bits, unsigned width)
{
    uint32_t value = 0;

    for (unsigned i = 0; i < width; i++, bits->position++) {
        if (bits->position / 8 < bits->size)
            value |= ((uint32_t)bits->bytes[bits->position / 8] >> bits->position % 8 & 1U) << i;
    }
    return value;
}

static uint32_t take_u32(struct bits *bits, const struct coding codings[4])
{
    struct coding coding = codings[take(bits, 2)];

    return coding.offset + take(bits, coding.width);
}

#define TAKE_U32(bits, ...) take_u32(bits, (const struct coding[4]){__VA_ARGS__})

static uint32_t take_enum(struct bits *bits)
{
    return TAKE_U32(bits, {0}, {1}, {2, 4}, {18, 6});
}

static void skip_side(struct bits *bits, bool is_preview, bool in_eighths)
{
    if (is_preview && in_eighths)
        TAKE_U32(bits, {16}, {32}, {1, 5}, {33, 9});
    else if (is_preview)
        TAKE_U32(bits, {1, 6}, {65, 8}, {321, 10}, {1345, 12});
    else if (in_eighths)
        take(bits, 5);
    else
        TAKE_U32(bits, {1, 9}, {1, 13}, {1, 18}, {1, 30});
}

static void skip_size(struct bits *bits, bool is_preview)
{
    bool in_eighths = take(bits, 1);

    skip_side(bits, is_preview, in_eighths);
    if (take(bits, 3) == 0) /* no ratio gives the width */
        skip_side(bits, is_preview, in_eighths);
}

/* Returns whether it is an animation. */
static bool take_extra_fields(struct bits *bits)
{
    take(bits, 3); /* orientation */
    if (take(bits, 1))
        skip_size(bits, false);
    if (take(bits, 1))
        skip_size(bits, true);
    if (!take(bits, 1))
        return false;
    TAKE_U32(bits, {100}, {1000}, {1, 10}, {1, 30}); /* tps_numerator */
    TAKE_U32(bits, {1}, {1001}, {1, 8}, {1, 10});    /* tps_denominator */
    TAKE_U32(bits, {0}, {0, 3}, {0, 16}, {0, 32});   /* num_loops */
    take(bits, 1);                                   /* have_timecodes */
    return true;
}

/* Returns whether the samples are integers of 8 bits, coded as the first of the four choices. */
static bool take_bit_depth(struct bits *bits)
{
    size_t start = bits->position;
    bool is_float = take(bits, 1);
    uint32_t depth = TAKE_U32(bits, {8}, {10}, {12}, {1, 6});

    take(bits, is_float ? 4 : 0);
    return depth == 8 && bits->position == start + 3;
}

static void take_extra_channel(struct bits *bits, struct jxl_header *header)
{
    if (take(bits, 1)) /* d_alpha */
        return;
    header->has_other_channels = take_enum(bits) != CHANNEL_ALPHA;
    take_bit_depth(bits);
    TAKE_U32(bits, {0}, {3}, {4}, {1, 3}); /* dim_shift */

    size_t name_size = TAKE_U32(bits, {0}, {0, 4}, {16, 5}, {48, 10});
    bits->position += 8 * name_size;
    header->is_premultiplied = take(bits, 1);
}

/* Returns whether numbers of H.273 say it all. */
static bool take_colour_encoding(struct bits *bits, struct cicp *cicp)
{
    uint32_t space = take_enum(bits);
    if ((space != SPACE_RGB && space != SPACE_GREY) || take_enum(bits) != WHITE_D65)
        return false;

    uint32_t primaries = space == SPACE_RGB ? take_enum(bits) : CICP_PRIMARIES_SRGB;
    if (primaries == PRIMARIES_CUSTOM || take(bits, 1)) /* have_gamma */
        return false;
    *cicp = (struct cicp){primaries == PRIMARIES_P3 ? CICP_DISPLAY_P3 : primaries, take_enum(bits)};
    return true;
}

struct jxl_header jxl_header_parse(const unsigned char *codestream, size_t size)
{
    struct bits bits = {codestream, size, SIGNATURE_BITS};
    struct jxl_header header = {0};

    skip_size(&bits, false);
    if (take(&bits, 1)) /* all_default */
        return (struct jxl_header){.has_cicp = true};
    header.is_animation = take(&bits, 1) && take_extra_fields(&bits);
    header.depth_bit = take_bit_depth(&bits) ? bits.position - 1 : 0;
    take(&bits, 1); /* modular_16bit_buffers */

    uint32_t extra_channels = TAKE_U32(&bits, {0}, {1}, {2, 4}, {1, 12});
    header.has_other_channels = extra_channels > 1;
    if (extra_channels == 1)
        take_extra_channel(&bits, &header);

    bool is_xyb = take(&bits, 1);
    if (take(&bits, 1)) /* all_default */
        header.has_cicp = true;
    else if (take(&bits, 1)) /* want_icc */
        header.decodes_to_linear = is_xyb;
    else
        header.has_cicp = take_colour_encoding(&bits, &header.cicp);
    return header;
}
