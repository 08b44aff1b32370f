#include "format/vips/boxes.h"

#include <string.h>

#include "format/image/bytes.h"
#include "format/vips/vips_read.h"

enum {
    HEADER_SIZE = 8,
    LONG_HEADER_SIZE = 16,

    /* Values of the size field. */
    SIZE_TO_END = 0,
    SIZE_IS_LONG = 1
};

/* Any four bytes of text make a larger number. */
#define LARGEST_METADATA_BOX (128 * MIB)

uint64_t box_take_number(struct box_data *data, size_t size)
{
    size_t taken = size_min(size, data->size);
    uint64_t number = taken == size ? load_big_endian(data->bytes, size) : 0;

    if (taken > 0)
        *data = (struct box_data){data->bytes + taken, data->size - taken};
    return number;
}

bool box_take(struct box_data *data, struct box *box)
{
    struct box_data rest = *data;

    if (data->size < HEADER_SIZE)
        return false;

    uint64_t size = box_take_number(&rest, 4);
    *box = (struct box){0};
    memcpy(box->type, rest.bytes, 4);
    box_take_number(&rest, 4);
    if (size == SIZE_IS_LONG)
        size = box_take_number(&rest, 8);
    else if (size == SIZE_TO_END)
        size = data->size;

    size_t header_size = data->size - rest.size;
    if (size < header_size || size > data->size)
        return false;
    box->body = (struct box_data){rest.bytes, size - header_size};
    *data = (struct box_data){data->bytes + size, data->size - size};
    return true;
}

struct box_data box_find(struct box_data data, const char *type)
{
    for (struct box box; box_take(&data, &box);) {
        if (strcmp(box.type, type) == 0)
            return box.body;
    }
    return (struct box_data){0};
}

/* Cameras append data of their own, which must not be taken for a box that is cut off. */
static bool is_box(const unsigned char header[HEADER_SIZE])
{
    const unsigned char *type = header + 4;
    uint64_t size = load_big_endian(header, 4);

    for (size_t i = 0; i < 4; i++) {
        if (type[i] < ' ' || type[i] > '~')
            return false;
    }
    return (size >= HEADER_SIZE || size <= SIZE_IS_LONG) &&
           (size < LARGEST_METADATA_BOX || !memcmp(type, "mdat", 4) || !memcmp(type, "jxl", 3));
}

int boxes_peek_file(struct input *input, struct box_data *file)
{
    bool has_type = false;
    size_t at = 0;

    for (size_t held;;) {
        if (input_peek(input, at + LONG_HEADER_SIZE, &file->bytes, &held) < 0)
            return -1;

        const unsigned char *header = file->bytes + at;
        if (held < at + HEADER_SIZE || !is_box(header))
            break;
        if (has_type && (!memcmp(header + 4, "ftyp", 4) || !memcmp(header + 4, "JXL ", 4)))
            break;
        has_type |= memcmp(header + 4, "ftyp", 4) == 0;

        uint64_t size = load_big_endian(header, 4);
        if (size == SIZE_TO_END)
            return input_peek(input, SIZE_LIMIT, &file->bytes, &file->size);
        if (size == SIZE_IS_LONG && held >= at + LONG_HEADER_SIZE)
            size = load_big_endian(header + HEADER_SIZE, 8);
        if (!size_add(at, size_max(size, HEADER_SIZE), &at))
            return fail("found a box of 2^63 bytes or more");
        if (vips_peek_file(input, at, &file->bytes) < 0)
            return -1;
    }
    file->size = at;
    return 0;
}
