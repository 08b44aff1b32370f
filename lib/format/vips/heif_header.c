/* The boxes are those of ISO/IEC 23008-12. */
#include "format/vips/heif_header.h"

#include <string.h>

enum {
    NCLX = 'n' << 24 | 'c' << 16 | 'l' << 8 | 'x'
};

/* Takes the version and the flags that begin a full box. */
static unsigned take_version(struct box_data *body, unsigned *flags)
{
    unsigned version = (unsigned)box_take_number(body, 1);

    *flags = (unsigned)box_take_number(body, 3);
    return version;
}

static void apply_property(struct box property, struct heif_header *header)
{
    struct box_data *body = &property.body;

    if (strcmp(property.type, "colr") == 0 && box_take_number(body, 4) == NCLX) {
        header->cicp.primaries = (unsigned)box_take_number(body, 2);
        header->cicp.transfer = (unsigned)box_take_number(body, 2);
    } else if (strcmp(property.type, "pasp") == 0) {
        header->aspect.numerator = (int32_t)(box_take_number(body, 4) & INT32_MAX);
        header->aspect.denominator = (int32_t)(box_take_number(body, 4) & INT32_MAX);
    } else if (strcmp(property.type, "irot") == 0 && box_take_number(body, 1) % 2 == 1) {
        header->aspect = (struct ratio){header->aspect.denominator, header->aspect.numerator};
    }
}

/* Properties are numbered from 1. */
static void apply_numbered(struct box_data properties, uint64_t number, struct heif_header *header)
{
    for (struct box box; number > 0 && box_take(&properties, &box);) {
        if (--number == 0)
            apply_property(box, header);
    }
}

/* An image that is a grid may leave its colour to its tiles, which come first in the list. */
static struct heif_header read_properties(struct box_data iprp, uint64_t primary)
{
    struct box_data properties = box_find(iprp, "ipco");
    struct box_data list = box_find(iprp, "ipma");
    struct heif_header header = {0};
    struct heif_header first = {0};
    unsigned flags;
    size_t item_size = take_version(&list, &flags) == 0 ? 2 : 4;
    size_t number_size = flags & 1 ? 2 : 1;
    uint64_t number_mask = flags & 1 ? 0x7fff : 0x7f;

    box_take_number(&list, 4);
    for (bool is_first = true, found = false; list.size > 0 && !found; is_first = false) {
        found = box_take_number(&list, item_size) == primary;
        for (uint64_t count = box_take_number(&list, 1); count > 0; count--) {
            uint64_t number = box_take_number(&list, number_size) & number_mask;

            if (found || is_first)
                apply_numbered(properties, number, found ? &header : &first);
        }
    }
    if (header.cicp.primaries == 0 && header.cicp.transfer == 0)
        header.cicp = first.cicp;
    return header;
}

static bool is_premultiplied(struct box_data references, uint64_t primary)
{
    unsigned flags;
    size_t item_size = take_version(&references, &flags) == 0 ? 2 : 4;

    for (struct box box; box_take(&references, &box);) {
        if (strcmp(box.type, "prem") == 0 && box_take_number(&box.body, item_size) == primary)
            return true;
    }
    return false;
}

static struct box_data meta_boxes(struct box_data file)
{
    struct box_data meta = box_find(file, "meta");
    unsigned flags;

    take_version(&meta, &flags);
    return meta;
}

struct heif_header heif_header_parse(struct box_data file)
{
    struct box_data meta = meta_boxes(file);
    unsigned flags;
    struct box_data pitm = box_find(meta, "pitm");
    uint64_t primary = box_take_number(&pitm, take_version(&pitm, &flags) == 0 ? 2 : 4);
    struct heif_header header = read_properties(box_find(meta, "iprp"), primary);
    header.is_premultiplied = is_premultiplied(box_find(meta, "iref"), primary);
    return header;
}

bool heif_header_set_cicp(struct buffer *file, struct cicp cicp)
{
    struct box_data meta = meta_boxes((struct box_data){file->data, file->size});
    struct box_data color = box_find(box_find(box_find(meta, "iprp"), "ipco"), "colr");
    const unsigned char codes[] = {0, (uint8_t)cicp.primaries, 0, (uint8_t)cicp.transfer};

    if (box_take_number(&color, 4) != NCLX || color.size < sizeof codes)
        return false;
    memcpy(file->data + (color.bytes - file->data), codes, sizeof codes);
    return true;
}
