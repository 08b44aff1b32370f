#include "format/libjpeg/libjpeg_header.h"

#include <stdlib.h>
#include <string.h>

#include "format/image/exif.h"

enum {
    ICC_HEADER_SIZE = 128,
    ICC_SPACE_OFFSET = 16
};

void libjpeg_read_header(j_decompress_ptr jpeg)
{
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_save_markers(jpeg, JPEG_APP0 + 2, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
}

static bool has_label(jpeg_saved_marker_ptr marker, const char *label, size_t size)
{
    return marker->data_length >= size && memcmp(marker->data, label, size) == 0;
}

/* A number from the first marker that begins with `label` and has it. */
static uint32_t marked_number(j_decompress_ptr jpeg, const char *label, size_t size,
                              enum exif_tag tag)
{
    uint32_t number = 0;

    for (jpeg_saved_marker_ptr each = jpeg->marker_list; each && !number; each = each->next) {
        if (has_label(each, label, size))
            number = exif_number(each->data + size, each->data_length - size, tag);
    }
    return number;
}

uint32_t libjpeg_orientation(j_decompress_ptr jpeg)
{
    return marked_number(jpeg, "Exif\0", sizeof "Exif\0", EXIF_ORIENTATION);
}

static struct attachments listed_attachments(j_decompress_ptr jpeg)
{
    static const char label[] = "MPF";
    uint32_t images = marked_number(jpeg, label, sizeof label, EXIF_IMAGE_COUNT);
    struct attachments listed = {images - (images > 0)};
    jpeg_saved_marker_ptr marker = jpeg->marker_list;

    while (marker && !has_label(marker, label, sizeof label))
        marker = marker->next;
    for (size_t i = 0; marker && i < COUNT_OF(listed.sizes); i++)
        listed.sizes[i] =
            exif_image_size(marker->data + sizeof label, marker->data_length - sizeof label, i + 1);
    return listed;
}

/* Viewers ignore a profile that is incomplete, or is for another colour space. */
int libjpeg_annotate(j_decompress_ptr jpeg, struct bitmap *bitmap)
{
    static const char *const spaces[] = {[1] = "GRAY", [3] = "RGB ", [4] = "CMYK"};
    unsigned char *profile = NULL;
    unsigned size = 0;
    int status = 0;

    bitmap->attachments = listed_attachments(jpeg);
    if (jpeg_read_icc_profile(jpeg, &profile, &size) && size >= ICC_HEADER_SIZE &&
        memcmp(profile + ICC_SPACE_OFFSET, spaces[jpeg->num_components], 4) == 0)
        status = tags_set(&bitmap->tags, "icc", TAG_BYTES, profile, size);
    free(profile);
    return status;
}

static bool describe_component(j_decompress_ptr jpeg, unsigned index, struct jpeg_frame *frame)
{
    const jpeg_component_info *info = &jpeg->comp_info[index];
    struct jpeg_component *component = &frame->components[index];
    int most_blocks = index == 0 ? 2 : 1;

    if (info->h_samp_factor > most_blocks || info->v_samp_factor > most_blocks ||
        (unsigned)info->quant_tbl_no >= NUM_QUANT_TBLS || !jpeg->quant_tbl_ptrs[info->quant_tbl_no])
        return false;
    component->id = (unsigned)info->component_id;
    component->across = frame->count == 1 ? 1 : (unsigned)info->h_samp_factor;
    component->down = frame->count == 1 ? 1 : (unsigned)info->v_samp_factor;
    memcpy(component->quantizers, jpeg->quant_tbl_ptrs[info->quant_tbl_no]->quantval,
           sizeof component->quantizers);
    return true;
}

static void copy_spec(struct huffman_spec *spec, const JHUFF_TBL *table)
{
    if (!table)
        return;
    memcpy(spec->counts, table->bits + 1, sizeof spec->counts);
    memcpy(spec->symbols, table->huffval, sizeof spec->symbols);
}

static bool describe_scan(j_decompress_ptr jpeg, struct jpeg_scan *scan)
{
    *scan = (struct jpeg_scan){
        .count = (unsigned)jpeg->comps_in_scan,
        .first = (unsigned)jpeg->Ss,
        .last = (unsigned)jpeg->Se,
        .earlier_shift = (unsigned)jpeg->Ah,
        .shift = (unsigned)jpeg->Al,
    };
    if (jpeg->comps_in_scan > jpeg->num_components)
        return false;
    for (unsigned i = 0; i < scan->count; i++) {
        const jpeg_component_info *info = jpeg->cur_comp_info[i];

        scan->components[i] = (struct scan_component){
            (unsigned)info->component_index, (unsigned)info->dc_tbl_no, (unsigned)info->ac_tbl_no};
        if (i > 0 && scan->components[i].index <= scan->components[i - 1].index)
            return false;
    }
    return true;
}

bool libjpeg_describe_frame(j_decompress_ptr jpeg, struct jpeg_frame *frame)
{
    /* libjpeg does not interpolate chroma of one or two samples across. */
    if (jpeg->arith_code || jpeg->data_precision != 8 || jpeg->image_width < DCT_SIDE ||
        (jpeg->jpeg_color_space != JCS_GRAYSCALE && jpeg->jpeg_color_space != JCS_YCbCr))
        return false;
    *frame = (struct jpeg_frame){
        .width = jpeg->image_width,
        .height = jpeg->image_height,
        .progressive = jpeg->progressive_mode,
        .count = (unsigned)jpeg->num_components,
        .restart_interval = jpeg->restart_interval,
    };
    for (unsigned i = 0; i < frame->count; i++) {
        if (!describe_component(jpeg, i, frame))
            return false;
    }
    for (size_t i = 0; i < JPEG_TABLES; i++) {
        copy_spec(&frame->dc_specs[i], jpeg->dc_huff_tbl_ptrs[i]);
        copy_spec(&frame->ac_specs[i], jpeg->ac_huff_tbl_ptrs[i]);
    }
    return describe_scan(jpeg, &frame->scan);
}
