/* Decodes the entropy-coded data of a JPEG's scans into coefficients. A call returns false, and may
 * set no error, for anything that is damaged or unusual. */
#ifndef FORMAT_JPEG_SCAN_H
#define FORMAT_JPEG_SCAN_H

#include "format/jpeg/block.h"

/* Laid out as jpeg_first_group says. If progressive, it is all zero before the first scan. */
struct mcu_row {
    struct dct_group *groups;
    uint64_t *nonzero; /* if progressive: for each lane of each group, a bit for each term */
};

struct scan_decoder {
    const struct jpeg_frame *frame;
    struct jpeg_stream stream;
    struct huffman_table dc_tables[JPEG_TABLES];
    struct ac_table ac_tables[JPEG_TABLES];

    /* For each term of each component: 1 more than the shift of its last scan, or 0 before that. */
    uint8_t progress[JPEG_MOST_COMPONENTS][DCT_TERMS];

    int16_t predictions[JPEG_MOST_COMPONENTS];
    unsigned empty_run;
    size_t until_restart; /* MCUs */
    unsigned restarts;
};

/* Starts on the frame's current scan. A sequential frame must have all its components in one. */
bool scan_begin(struct scan_decoder *decoder);

/* Adds the scan's part of row `y` of MCUs. Rows must come in order. */
bool scan_decode_row(struct scan_decoder *decoder, size_t y, struct mcu_row row);

/* Whether the scans that have begun hold every bit of the image. */
bool scan_is_last(const struct scan_decoder *decoder);

#endif
