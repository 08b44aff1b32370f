/* The Netpbm formats: PBM, PGM and PPM, plain or binary, and PAM, which can have alpha. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "format/image/still.h"
#include "kernels/array/convert.h"

enum {
    WORD_SIZE = 32,
    LONGEST_SNIFF = 4096
};

struct header {
    bool is_plain; /* samples are in decimal */
    bool is_bitmap;
    uint64_t width;
    uint64_t height;
    uint64_t channels;
    uint64_t maximum;
};

/* A table may have a column named P1, so the magic counts only with a size after it. */
static enum sniff sniff(const unsigned char *head, size_t size)
{
    unsigned numbers = 0;
    bool in_comment = false;

    if (head[0] != 'P' || (size > 1 && (head[1] < '1' || head[1] > '7')) ||
        (size > 2 && !isspace(head[2]) && head[2] != '#'))
        return SNIFF_NO;
    for (size_t at = 2; at < size; at++) {
        if (at > 2 && !in_comment && isdigit(head[at - 1]) && !isdigit(head[at]) &&
            (isspace(head[at]) || head[at] == '#') && ++numbers == 2)
            return SNIFF_YES;
        in_comment = head[at] == '#' || (in_comment && head[at] != '\n' && head[at] != '\r');
        if (at == LONGEST_SNIFF)
            return SNIFF_YES;
        if (!in_comment && !isspace(head[at]) && !isdigit(head[at]))
            return head[1] == '7' && head[2] == '\n' && isupper(head[at]) ? SNIFF_YES : SNIFF_NO;
    }
    return SNIFF_MORE;
}

/* *byte is EOF at the end. A comment reads as the end of its line. */
static int next_byte(struct input *input, int *byte)
{
    for (bool in_comment = false;; in_comment = true) {
        const unsigned char *bytes;
        size_t size;

        if (input_peek(input, 1, &bytes, &size) < 0)
            return -1;
        *byte = size > 0 ? bytes[0] : EOF;
        input_consume(input, size > 0);
        if (*byte == EOF || (in_comment ? *byte == '\n' || *byte == '\r' : *byte != '#'))
            return 0;
    }
}

/* Reads a word and the one blank that ends it, or just its first `most` bytes. Returns whether that
 * blank is a carriage return, or -1; as do read_number and read_fields. */
static int read_word(struct input *input, size_t most, char word[WORD_SIZE])
{
    size_t length = 0;
    int byte = ' ';

    while (length < most) {
        if (next_byte(input, &byte) < 0)
            return -1;
        if (byte == EOF && length == 0)
            return fail("cut off after %" PRIu64 " bytes, expected more", input->position);
        if (byte != EOF && !isspace(byte))
            word[length++] = (char)(byte ? byte : '?');
        else if (length > 0)
            break;
    }
    word[length] = '\0';
    return byte == '\r';
}

static int read_number(struct input *input, size_t digits, uint64_t *number)
{
    char word[WORD_SIZE];
    int at_return = read_word(input, digits, word);

    if (at_return < 0)
        return -1;
    if (!text_to_u64(word, number) || strlen(word) == WORD_SIZE - 1)
        return fail("found %s before byte %" PRIu64 ", expected a whole number",
                    text_quote(word, strlen(word)).text, input->position);
    return at_return;
}

static int read_pam_header(struct input *input, struct header *header)
{
    static const char *const keys[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    uint64_t *const values[] = {&header->width, &header->height, &header->channels,
                                &header->maximum};

    for (char word[WORD_SIZE] = ""; strcmp(word, "ENDHDR") != 0;) {
        if (read_word(input, WORD_SIZE - 1, word) < 0)
            return -1;
        if (strncmp(word, "CMYK", strlen("CMYK")) == 0)
            return fail("found a PAM of CMYK, expected grey or RGB");
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            if (strcmp(word, keys[i]) == 0 && read_number(input, WORD_SIZE - 1, values[i]) < 0)
                return -1;
        }
    }
    return 0;
}

/* `kind` is the digit of the magic. */
static int read_fields(struct input *input, char kind, struct header *header)
{
    *header = (struct header){.is_plain = kind <= '3', .is_bitmap = kind == '1' || kind == '4'};
    if (kind == '7')
        return read_pam_header(input, header);
    header->channels = kind == '3' || kind == '6' ? 3 : 1;
    header->maximum = 1;
    if (read_number(input, WORD_SIZE - 1, &header->width) < 0 ||
        (!header->is_bitmap && read_number(input, WORD_SIZE - 1, &header->height) < 0))
        return -1;
    return read_number(input, WORD_SIZE - 1,
                       header->is_bitmap ? &header->height : &header->maximum);
}

/* One blank ends a header. But if its first line ends with CRLF its last may too, and that line
 * feed is no sample. */
static int read_header(struct input *input, struct header *header)
{
    char magic[2];
    const unsigned char *bytes;
    size_t size;

    if (input_read(input, magic, sizeof magic) < 0 || input_peek(input, 2, &bytes, &size) < 0)
        return -1;

    bool has_crlf = size >= 2 && memcmp(bytes, "\r\n", 2) == 0;
    int at_return = read_fields(input, magic[1], header);
    if (at_return < 0)
        return -1;
    if (!has_crlf || !at_return)
        return 0;
    if (input_peek(input, 1, &bytes, &size) < 0)
        return -1;
    input_consume(input, size > 0 && bytes[0] == '\n');
    return 0;
}

/* Stores sample `index`, scaled to the whole range of its type. In a bitmap 1 is black. */
static int store(struct bitmap *bitmap, const struct header *header, size_t index, uint64_t value)
{
    uint64_t maximum = header->maximum;

    if (value > maximum)
        return fail("found the sample %" PRIu64 ", expected at most %" PRIu64, value, maximum);
    if (header->is_bitmap)
        value = !value;
    if (maximum <= UINT8_MAX)
        bitmap->pixels.data[index] = (uint8_t)((value * UINT8_MAX + maximum / 2) / maximum);
    else
        ((uint16_t *)bitmap->pixels.data)[index] =
            (uint16_t)((value * UINT16_MAX + maximum / 2) / maximum);
    return 0;
}

static int read_plain(struct input *input, const struct header *header, struct bitmap *bitmap)
{
    for (size_t i = 0; i < header->width * header->height * header->channels; i++) {
        uint64_t value;

        if (read_number(input, header->is_bitmap ? 1 : WORD_SIZE - 1, &value) < 0 ||
            store(bitmap, header, i, value) < 0)
            return -1;
    }
    return 0;
}

static int read_bitmap(struct input *input, const struct header *header, struct bitmap *bitmap)
{
    struct buffer *bits = &bitmap->scratch;

    if (buffer_prepare(bits, size_div_up(header->width, 8), 1) < 0)
        return -1;
    for (size_t y = 0; y < header->height; y++) {
        unsigned char *row = bitmap->pixels.data + y * header->width;

        if (input_read(input, bits->data, bits->size) < 0)
            return -1;
        for (size_t x = 0; x < header->width; x++)
            row[x] = bits->data[x / 8] & (0x80 >> x % 8) ? 0 : UINT8_MAX;
    }
    return 0;
}

static int read_binary(struct input *input, const struct header *header, struct bitmap *bitmap)
{
    const struct buffer *pixels = &bitmap->pixels;
    bool is_wide = header->maximum > UINT8_MAX;
    size_t count = pixels->size >> is_wide;

    if (input_read(input, pixels->data, pixels->size) < 0)
        return -1;
    if (is_wide)
        swap_bytes(pixels->data, count, 2);
    if (header->maximum == UINT8_MAX || header->maximum == UINT16_MAX)
        return 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = is_wide ? ((uint16_t *)pixels->data)[i] : pixels->data[i];

        if (store(bitmap, header, i, value) < 0)
            return -1;
    }
    return 0;
}

static int decode(struct input *input, const struct read_options *options, struct bitmap *bitmap)
{
    struct header header;

    (void)options;
    if (read_header(input, &header) < 0)
        return -1;
    if (header.channels < 1 || header.channels > 4)
        return fail("found %" PRIu64 " channels, expected 1 to 4", header.channels);
    if (header.maximum < 1 || header.maximum > UINT16_MAX)
        return fail("found the maximum %" PRIu64 ", expected 1 to 65535", header.maximum);
    if (bitmap_prepare(bitmap, input, header.width, header.height, (unsigned)header.channels,
                       header.maximum > UINT8_MAX ? DTYPE_U16 : DTYPE_U8,
                       header.is_bitmap ? 8 : 1) < 0)
        return -1;
    if (header.is_plain)
        return read_plain(input, &header, bitmap);
    return (header.is_bitmap ? read_bitmap : read_binary)(input, &header, bitmap);
}

static unsigned maximum_of(const struct image *image)
{
    return image->dtype == DTYPE_U16 ? UINT16_MAX : UINT8_MAX;
}

static int write_samples(const char *header, struct bitmap *bitmap, struct output *output)
{
    if (bitmap->image.dtype == DTYPE_U16)
        swap_bytes(bitmap->pixels.data, bitmap->pixels.size / 2, 2);
    if (output_write(output, header, strlen(header)) < 0)
        return -1;
    return output_write(output, bitmap->pixels.data, bitmap->pixels.size);
}

static int encode_pnm(struct bitmap *bitmap, const struct write_options *options,
                      struct output *output)
{
    const struct image *image = &bitmap->image;
    char header[64];

    (void)options;
    snprintf(header, sizeof header, "P%d\n%zu %zu\n%u\n", image->pixfmt->channels == 1 ? 5 : 6,
             image->width, image->height, maximum_of(image));
    return write_samples(header, bitmap, output);
}

static int encode_pam(struct bitmap *bitmap, const struct write_options *options,
                      struct output *output)
{
    const struct image *image = &bitmap->image;
    char header[160];

    (void)options;
    snprintf(header, sizeof header,
             "P7\nWIDTH %zu\nHEIGHT %zu\nDEPTH %u\nMAXVAL %u\nTUPLTYPE %s%s\nENDHDR\n",
             image->width, image->height, image->pixfmt->channels, maximum_of(image),
             image->pixfmt->channels < 3 ? "GRAYSCALE" : "RGB",
             image->pixfmt->has_alpha ? "_ALPHA" : "");
    return write_samples(header, bitmap, output);
}

const struct format format_pnm = {
    .name = "pnm",
    .extensions = {"pgm", "ppm"},
    .sniff = sniff,
    .reader = still_reader,
    .writer = &still_writer,
    .codec = &(const struct codec){.holds_u16 = true, .decode = decode, .encode = encode_pnm},
};

/* It is read as a kind of PNM. */
const struct format format_pam = {
    .name = "pam",
    .writer = &still_writer,
    .codec = &(const struct codec){.holds_alpha = true, .holds_u16 = true, .encode = encode_pam},
};
