/* Products of bytes by an instruction that adds four of them to a sum of 32 bits.
 *
 * A panel is a line of the sums' starts, which cancel the rows' offset, and then a line for each 4
 * terms. Include loops.h and define long_sum, LONG_OFFSET, LONG_TARGET and ADD_PRODUCTS first. */
#ifndef KERNELS_SEARCH_LONG_SUMS_H
#define KERNELS_SEARCH_LONG_SUMS_H

static size_t long_panel_size(size_t length)
{
    return (1 + length / LINE_TERMS) * LINE_SIZE;
}

static void long_pack(uint8_t *panel, size_t place, const int8_t *query, size_t length)
{
    uint8_t *head = panel + place * LINE_TERMS;
    int32_t start = 0;

    for (size_t j = 0; j < length; j++)
        start -= LONG_OFFSET * query[j];
    memcpy(head, &start, sizeof start);
    for (size_t j = 0; j < length; j += LINE_TERMS)
        memcpy(head + long_panel_size(j), query + j, LINE_TERMS);
}

LONG_TARGET static void long_multiply(struct tile *tile, const uint8_t *rows, const uint8_t *panel,
                                      size_t length)
{
    const integers *line = (const integers *)panel;
    long_sum sums[TILE_ROWS][PANEL_VECTORS];

    KERNEL_UNROLLED
    for (size_t r = 0; r < TILE_ROWS; r++) {
        KERNEL_UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            sums[r][v] = (long_sum)line[v];
    }
    for (const uint8_t *end = rows + length; rows < end; rows += LINE_TERMS) {
        line += PANEL_VECTORS;
        KERNEL_UNROLLED
        for (size_t r = 0; r < TILE_ROWS; r++) {
            integers row = repeat_terms(rows + r * length);

            KERNEL_UNROLLED
            for (size_t v = 0; v < PANEL_VECTORS; v++)
                sums[r][v] = (long_sum)ADD_PRODUCTS(sums[r][v], row, line[v]);
        }
    }
    KERNEL_UNROLLED
    for (size_t r = 0; r < TILE_ROWS; r++) {
        KERNEL_UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            ((integers *)tile->products[r])[v] = (integers)sums[r][v];
    }
}

/* The members of a struct search_kernels that this file defines. */
#define SEARCH_LONG_SUMS                                                          \
    .speed = 4, .format = {INT8_MAX, LONG_OFFSET}, .panel_size = long_panel_size, \
    .pack = long_pack, .multiply = long_multiply

#endif
