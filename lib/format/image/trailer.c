#include "format/image/trailer.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "stream/failure_line.h"

int trailer_skip_padding(struct input *input)
{
    const unsigned char *bytes;

    for (size_t size = 1, count = 1; size > 0 && count == size; input_consume(input, count)) {
        if (input_peek(input, 1, &bytes, &size) < 0)
            return -1;
        for (count = 0; count < size && (bytes[count] == 0 || isspace(bytes[count]));)
            count++;
    }
    return 0;
}

bool input_is_photo(const struct input *input)
{
    return input->is_file && path_suggests_still(input->name);
}

/* Whether 8 bytes, the first the highest, are a PNG's signature or a JPEG's with a likely first
 * segment. A JPEG's magic alone often occurs in a clip by chance. */
static bool begins_image(uint64_t bytes)
{
    unsigned marker = (bytes >> 32) & 0xff;
    bool is_short = (bytes & 0xfe000000) == 0;
    unsigned name = bytes & 0xffff;

    if (bytes >> 40 != 0xffd8ff)
        return bytes == 0x89504e470d0a1a0a;
    if (marker == 0xe1) /* Exif, or the http of XMP */
        return name == ('E' << 8 | 'x') || name == ('h' << 8 | 't');
    if (marker == 0xe2) /* ICC_PROFILE or MPF */
        return name == ('I' << 8 | 'C') || name == ('M' << 8 | 'P');
    return is_short && (marker >= 0xe0 || marker == 0xdb || marker == 0xc4 || marker == 0xc0);
}

/* Whether the signature of a format is in those 8 bytes. */
static bool begins_like(const struct format *format, uint64_t bytes)
{
    uint64_t in_order = htobe64(bytes);

    return format->sniff((const unsigned char *)&in_order, sizeof in_order) == SNIFF_YES;
}

static bool begins_failure_line(uint64_t bytes)
{
    uint64_t in_order = htobe64(bytes);

    return memcmp(&in_order, FAILURE_LINE, sizeof in_order) == 0;
}

/* Cameras append clips and data of their own. Anything else that has a signature is another file.
 */
static int require_no_signature(struct input *input)
{
    const struct format *format;

    if (format_detect_content(input, &format) < 0)
        return -1;
    if (format->is_text || format == &format_metadata || format == &format_video)
        return 0;
    return fail("found a file of another format at byte %" PRIu64 ", after an image: name each "
                "file as an operand",
                input->position);
}

/* Skips what follows an image. Outside a photo, an image in that data may be a preview, but also
 * the next image of a sequence. */
static int skip_trailer(struct input *input, const struct format *format)
{
    uint64_t start = input->position;
    const unsigned char *bytes;
    uint64_t last = 0;
    size_t size;

    if (input_is_photo(input)) {
        if (input_peek(input, FAILURE_LINE_SIZE, &bytes, &size) < 0)
            return -1;
        if (has_failure_line(bytes, size_min(size, FAILURE_LINE_SIZE)))
            return fail(FAILURE_CAUSE);
        return input_skip(input, input_available(input));
    }
    if (require_no_signature(input) < 0)
        return -1;
    for (size = 1; size > 0; input_consume(input, size)) {
        if (input_peek(input, 1, &bytes, &size) < 0)
            return -1;
        for (size_t i = 0; i < size; i++) {
            last = last << 8 | bytes[i];
            if (begins_failure_line(last))
                return fail(FAILURE_CAUSE);
            if (begins_image(last) || (format == &format_tiff && begins_like(format, last)))
                return fail("found other data at byte %" PRIu64 ", and behind it an image that may "
                            "be a preview or the next one: name each file as an operand",
                            start);
        }
    }
    return 0;
}

/* Leaves *format alone at the end of the input. */
static int detect_next(struct input *input, bool *at_end, const struct format **format)
{
    if (input_at_end(input, at_end) < 0)
        return -1;
    return *at_end ? 0 : format_detect_still(input, format);
}

int trailer_find_next(struct input *input, const struct bitmap *last, const struct format **format)
{
    const struct format *previous = *format;
    bool is_rest_attached = last->attachments.count > 0 && input_is_photo(input);
    bool at_end;

    *format = NULL;
    /* The zeros with which HEIF and JPEG XL begin are no padding. */
    if (!is_rest_attached && detect_next(input, &at_end, format) < 0)
        return -1;
    if (*format)
        return 0;
    if (trailer_skip_padding(input) < 0 ||
        (is_rest_attached ? input_at_end(input, &at_end) : detect_next(input, &at_end, format)) < 0)
        return -1;
    if (at_end || *format)
        return 0;
    if (!previous->codec->allows_trailer)
        return fail("found more data at byte %" PRIu64 ", expected the end or another image",
                    input->position);
    return skip_trailer(input, previous);
}
