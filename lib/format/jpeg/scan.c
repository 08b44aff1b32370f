#include "format/jpeg/scan.h"

enum {
    LARGEST_SHIFT = 13,
    MOST_MCU_BLOCKS = 6
};

static bool has_valid_band(const struct jpeg_frame *frame)
{
    const struct jpeg_scan *scan = &frame->scan;

    if (!frame->progressive)
        return scan->count == frame->count && scan->first == 0 && scan->last == DCT_TERMS - 1 &&
               scan->earlier_shift == 0 && scan->shift == 0;
    if (scan->shift > LARGEST_SHIFT ||
        (scan->earlier_shift > 0 && scan->earlier_shift != scan->shift + 1))
        return false;
    if (scan->first == 0)
        return scan->last == 0;
    return scan->count == 1 && scan->first <= scan->last && scan->last < DCT_TERMS;
}

/* Each scan must continue where the last one for its terms ended, and DC comes first. */
static bool note_progress(uint8_t progress[DCT_TERMS], const struct jpeg_scan *scan)
{
    for (unsigned k = scan->first; k <= scan->last; k++) {
        if (progress[k] != (scan->earlier_shift > 0 ? scan->earlier_shift + 1 : 0))
            return false;
        progress[k] = (uint8_t)(scan->shift + 1);
    }
    return progress[0] > 0;
}

static bool prepare_tables(struct scan_decoder *decoder, const struct scan_component *component)
{
    const struct jpeg_frame *frame = decoder->frame;
    const struct jpeg_scan *scan = &frame->scan;

    if (component->dc_table >= JPEG_TABLES || component->ac_table >= JPEG_TABLES)
        return false;

    struct ac_table *ac = &decoder->ac_tables[component->ac_table];
    if (scan->first == 0 && !huffman_table_init(&decoder->dc_tables[component->dc_table],
                                                &frame->dc_specs[component->dc_table]))
        return false;
    if (scan->last > 0 && !huffman_table_init(&ac->codes, &frame->ac_specs[component->ac_table]))
        return false;
    if (scan->last > 0 && scan->earlier_shift == 0)
        huffman_steps_init(ac->steps, &ac->codes, scan->shift);
    return true;
}

static void begin_interval(struct scan_decoder *decoder)
{
    unsigned interval = decoder->frame->restart_interval;

    memset(decoder->predictions, 0, sizeof decoder->predictions);
    decoder->empty_run = 0;
    decoder->until_restart = interval > 0 ? interval : SIZE_MAX;
}

bool scan_begin(struct scan_decoder *decoder)
{
    const struct jpeg_scan *scan = &decoder->frame->scan;

    if (!has_valid_band(decoder->frame))
        return false;
    for (unsigned i = 0; i < scan->count; i++) {
        if (!note_progress(decoder->progress[scan->components[i].index], scan) ||
            !prepare_tables(decoder, &scan->components[i]))
            return false;
    }
    decoder->restarts = 0;
    begin_interval(decoder);
    return true;
}

bool scan_is_last(const struct scan_decoder *decoder)
{
    for (unsigned i = 0; i < decoder->frame->count; i++) {
        for (size_t k = 0; k < DCT_TERMS; k++) {
            if (decoder->progress[i][k] != 1)
                return false;
        }
    }
    return true;
}

static bool restart(struct scan_decoder *decoder)
{
    unsigned expected = MARKER_RST0 + decoder->restarts++ % JPEG_RESTART_MARKERS;
    unsigned marker;

    begin_interval(decoder);
    return jpeg_stream_marker(&decoder->stream, &marker) && marker == expected;
}

KERNEL_INLINE bool begin_mcu(struct scan_decoder *decoder)
{
    if (decoder->until_restart == 0 && !restart(decoder))
        return false;
    decoder->until_restart--;
    return jpeg_stream_ensure(&decoder->stream);
}

/* One of the blocks of each MCU. That of MCU x is number `first + x * step` of its row's lanes. */
struct mcu_block {
    size_t first;
    size_t step;
    const struct huffman_table *dc_table;
    const struct ac_table *ac_table;
    int16_t *prediction;
};

static struct mcu_block mcu_block(struct scan_decoder *decoder,
                                  const struct scan_component *component, size_t x, size_t y,
                                  size_t step)
{
    size_t group = jpeg_first_group(decoder->frame, component->index) +
                   y * jpeg_row_groups(decoder->frame, component->index);

    return (struct mcu_block){group * DCT_LANES + x, step, &decoder->dc_tables[component->dc_table],
                              &decoder->ac_tables[component->ac_table],
                              &decoder->predictions[component->index]};
}

KERNEL_INLINE int16_t *block_at(struct mcu_row row, size_t lane)
{
    return (int16_t *)&row.groups[lane / DCT_LANES] + lane % DCT_LANES;
}

/* A progressive image does not fit the cache. Each block fetches its share of the band. */
KERNEL_INLINE void prefetch_next_group(struct mcu_row row, size_t lane, const struct band *band)
{
    const struct dct_group *next = &row.groups[lane / DCT_LANES + 1];

    for (size_t k = band->first + lane % DCT_LANES; k <= band->last; k += DCT_LANES)
        __builtin_prefetch(next->terms[k], 1);
}

enum scan_kind {
    SCAN_SEQUENTIAL,
    SCAN_DC,
    SCAN_REFINE_DC,
    SCAN_AC,
    SCAN_REFINE_AC
};

KERNEL_INLINE bool decode_block(enum scan_kind kind, struct mcu_row row, size_t lane,
                                const struct mcu_block *each, struct bits *bits, struct band *band)
{
    int16_t *block = block_at(row, lane);

    /* Clearing a group only now leaves it in the level 1 cache for the scattered stores. */
    if (kind == SCAN_SEQUENTIAL && lane % DCT_LANES == 0)
        memset(block, 0, sizeof *row.groups);
    if (kind == SCAN_SEQUENTIAL)
        return block_dc(block, bits, each->dc_table, each->prediction, 0) &&
               block_ac(block, bits, each->ac_table, &(struct band){1, DCT_TERMS - 1}, false);
    if (kind == SCAN_DC)
        return block_dc(block, bits, each->dc_table, each->prediction, band->shift);
    if (kind == SCAN_REFINE_DC) {
        block_refine_dc(block, bits, band->shift);
        return true;
    }
    prefetch_next_group(row, lane, band);
    band->nonzero = row.nonzero[lane];

    bool is_valid = kind == SCAN_AC ? block_ac(block, bits, each->ac_table, band, true)
                                    : block_refine_ac(block, bits, &each->ac_table->codes, band);
    row.nonzero[lane] = band->nonzero;
    return is_valid;
}

KERNEL_INLINE bool decode_mcus_of(enum scan_kind kind, struct scan_decoder *decoder,
                                  struct mcu_row row, const struct mcu_block *blocks, size_t count,
                                  size_t mcus)
{
    const struct jpeg_scan *scan = &decoder->frame->scan;
    struct band band = {scan->first, scan->last, scan->shift};

    for (size_t x = 0; x < mcus; x++) {
        if (!begin_mcu(decoder))
            return false;

        struct bits bits = decoder->stream.bits;
        band.empty_run = decoder->empty_run;
        for (const struct mcu_block *each = blocks; each < blocks + count; each++) {
            if (!decode_block(kind, row, each->first + x * each->step, each, &bits, &band))
                return false;
        }
        decoder->stream.bits = bits;
        decoder->empty_run = band.empty_run;
    }
    return true;
}

/* Each kind of scan has a loop of its own. */
static bool decode_mcus(struct scan_decoder *decoder, struct mcu_row row,
                        const struct mcu_block *blocks, size_t count, size_t mcus)
{
    const struct jpeg_scan *scan = &decoder->frame->scan;

    if (!decoder->frame->progressive)
        return decode_mcus_of(SCAN_SEQUENTIAL, decoder, row, blocks, count, mcus);
    if (scan->first == 0 && scan->earlier_shift == 0)
        return decode_mcus_of(SCAN_DC, decoder, row, blocks, count, mcus);
    if (scan->first == 0)
        return decode_mcus_of(SCAN_REFINE_DC, decoder, row, blocks, count, mcus);
    if (scan->earlier_shift == 0)
        return decode_mcus_of(SCAN_AC, decoder, row, blocks, 1, mcus);
    return decode_mcus_of(SCAN_REFINE_AC, decoder, row, blocks, 1, mcus);
}

static bool decode_interleaved(struct scan_decoder *decoder, struct mcu_row row)
{
    const struct jpeg_frame *frame = decoder->frame;
    struct mcu_block blocks[MOST_MCU_BLOCKS] = {0};
    size_t count = 0;

    for (unsigned i = 0; i < frame->scan.count; i++) {
        const struct scan_component *in_scan = &frame->scan.components[i];
        const struct jpeg_component *component = &frame->components[in_scan->index];

        for (size_t y = 0; y < component->down; y++) {
            for (size_t x = 0; x < component->across; x++)
                blocks[count++] = mcu_block(decoder, in_scan, x, y, component->across);
        }
    }
    return decode_mcus(decoder, row, blocks, count, jpeg_mcu_columns(frame));
}

/* In a scan of one component each block is an MCU, and there are none outside the image. */
static bool decode_single(struct scan_decoder *decoder, size_t y, struct mcu_row row)
{
    const struct jpeg_frame *frame = decoder->frame;
    const struct scan_component *in_scan = frame->scan.components;
    size_t down = frame->components[in_scan->index].down;
    bool is_luma = in_scan->index == 0;
    size_t columns = is_luma ? size_div_up(frame->width, DCT_SIDE) : jpeg_mcu_columns(frame);
    size_t rows = is_luma ? size_div_up(frame->height, DCT_SIDE) : jpeg_mcu_rows(frame);

    for (size_t i = 0; i < down && y * down + i < rows; i++) {
        struct mcu_block block = mcu_block(decoder, in_scan, 0, i, 1);

        if (!decode_mcus(decoder, row, &block, 1, columns))
            return false;
    }
    return true;
}

bool scan_decode_row(struct scan_decoder *decoder, size_t y, struct mcu_row row)
{
    return decoder->frame->scan.count > 1 ? decode_interleaved(decoder, row)
                                          : decode_single(decoder, y, row);
}
