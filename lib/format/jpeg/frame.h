/* What the header of a JPEG says, for our own decoder. Terms are those of ITU-T T.81. */
#ifndef FORMAT_JPEG_FRAME_H
#define FORMAT_JPEG_FRAME_H

#include "base/size.h"
#include "kernels/jpeg/pixels.h"

enum jpeg_marker {
    MARKER_DHT = 0xc4,
    MARKER_RST0 = 0xd0,
    MARKER_SOI = 0xd8,
    MARKER_EOI = 0xd9,
    MARKER_SOS = 0xda,
    MARKER_DRI = 0xdd,
    MARKER_COM = 0xfe,
    MARKER_PREFIX = 0xff
};

enum {
    JPEG_MOST_COMPONENTS = 3,
    JPEG_TABLES = 4, /* of each class */
    JPEG_LONGEST_CODE = 16,
    JPEG_RESTART_MARKERS = 8,
    /* Some cameras leave a few bytes between the end of a scan and the next marker. */
    JPEG_HARMLESS_EXTRA_BYTES = 8
};

/* A Huffman table as it is stored. All zero has no codes. */
struct huffman_spec {
    uint8_t counts[JPEG_LONGEST_CODE]; /* of the codes of 1 bit, 2 bits and so on */
    uint8_t symbols[256];
};

struct jpeg_component {
    unsigned id;
    unsigned across; /* blocks in an MCU: 1 or 2 for luma, and 1 for chroma and grey */
    unsigned down;
    uint16_t quantizers[DCT_TERMS]; /* in the order of rows */
};

struct jpeg_scan {
    unsigned count;
    struct scan_component {
        unsigned index; /* in the frame */
        unsigned dc_table;
        unsigned ac_table;
    } components[JPEG_MOST_COMPONENTS];
    unsigned first; /* Ss and Se: the band of terms */
    unsigned last;
    unsigned earlier_shift; /* Ah and Al: the low bits that were missing, and that still are */
    unsigned shift;
};

/* Grey or YCbCr of 8 bits, with Huffman coding. The members from `scan` on change between scans. */
struct jpeg_frame {
    size_t width;
    size_t height;
    bool progressive;
    unsigned count;
    struct jpeg_component components[JPEG_MOST_COMPONENTS];

    struct jpeg_scan scan;
    unsigned restart_interval; /* in MCUs, or 0 */
    struct huffman_spec dc_specs[JPEG_TABLES];
    struct huffman_spec ac_specs[JPEG_TABLES];
};

static inline size_t jpeg_mcu_columns(const struct jpeg_frame *frame)
{
    return size_div_up(frame->width, (size_t)DCT_SIDE * frame->components[0].across);
}

static inline size_t jpeg_mcu_rows(const struct jpeg_frame *frame)
{
    return size_div_up(frame->height, (size_t)DCT_SIDE * frame->components[0].down);
}

/* In a row of one component's blocks. */
static inline size_t jpeg_row_groups(const struct jpeg_frame *frame, unsigned component)
{
    return size_div_up(jpeg_mcu_columns(frame) * frame->components[component].across, DCT_LANES);
}

/* A row of MCUs is stored as the rows of blocks of each component in turn. This gives the first
 * group of a component, or with `frame->count` the number of groups. */
static inline size_t jpeg_first_group(const struct jpeg_frame *frame, unsigned component)
{
    size_t groups = 0;

    for (unsigned i = 0; i < component; i++)
        groups += frame->components[i].down * jpeg_row_groups(frame, i);
    return groups;
}

#endif
