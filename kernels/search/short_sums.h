/* Products of bytes by vpmaddubsw, whose results are added in 16 bits for a whole segment. That
 * halves the multiplications of the usual way, which widens each result by vpmaddwd.
 *
 * Rows are offset to be unsigned. With bytes up to 90, a pair of products is at most 2 * 180 * 90,
 * so the instruction does not saturate. A sum starts at minus the offset's share, and may wrap on
 * the way. It ends as the dot product of two vectors with norms up to 181, which fits.
 *
 * A panel has, for each segment, a line of those starts and then a line for each 4 terms.
 * Include loops.h and define MULTIPLY_BYTES and MULTIPLY_SHORTS first. */
#ifndef KERNELS_SEARCH_SHORT_SUMS_H
#define KERNELS_SEARCH_SHORT_SUMS_H

typedef uint16_t shorts UNALIGNED_VECTOR(VECTOR_SIZE);

enum {
    SHORT_LARGEST = 90,
};

static size_t short_panel_size(size_t length)
{
    return (size_div_up(length, TILE_SEGMENT) + length / LINE_TERMS) * LINE_SIZE;
}

static void short_pack(uint8_t *panel, size_t place, const int8_t *query, size_t length)
{
    uint8_t *line = panel + place * LINE_TERMS;

    for (size_t first = 0; first < length; first += TILE_SEGMENT) {
        uint8_t *head = line;
        uint16_t starts[2] = {0};

        line += LINE_SIZE;
        for (size_t j = first; j < size_min(first + TILE_SEGMENT, length); j += LINE_TERMS) {
            starts[0] -= (uint16_t)(SHORT_LARGEST * (query[j] + query[j + 1]));
            starts[1] -= (uint16_t)(SHORT_LARGEST * (query[j + 2] + query[j + 3]));
            memcpy(line, query + j, LINE_TERMS);
            line += LINE_SIZE;
        }
        memcpy(head, starts, sizeof starts);
    }
}

/* Adds the products of one segment to the tile's. */
KERNEL_INLINE void add_segment(struct tile *tile, const uint8_t *rows, size_t stride,
                               const shorts *line, size_t terms)
{
    shorts sums[TILE_ROWS][PANEL_VECTORS];

    KERNEL_UNROLLED
    for (size_t r = 0; r < TILE_ROWS; r++) {
        KERNEL_UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            sums[r][v] = line[v];
    }
    KERNEL_ROLLED
    for (const uint8_t *end = rows + terms; rows < end; rows += LINE_TERMS) {
        line += PANEL_VECTORS;
        KERNEL_UNROLLED
        for (size_t r = 0; r < TILE_ROWS; r++) {
            integers row = repeat_terms(rows + r * stride);

            KERNEL_UNROLLED
            for (size_t v = 0; v < PANEL_VECTORS; v++)
                sums[r][v] += (shorts)MULTIPLY_BYTES(row, line[v]);
        }
    }
    KERNEL_UNROLLED
    for (size_t r = 0; r < TILE_ROWS; r++) {
        KERNEL_UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            ((integers *)tile->products[r])[v] +=
                (integers)MULTIPLY_SHORTS(sums[r][v], (shorts){0} + 1);
    }
}

static void short_multiply(struct tile *tile, const uint8_t *rows, const uint8_t *panel,
                           size_t length)
{
    for (size_t r = 0; r < TILE_ROWS; r++) {
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            ((integers *)tile->products[r])[v] = (integers){0};
    }
    for (size_t first = 0; first < length; first += TILE_SEGMENT) {
        add_segment(tile, rows + first, length, (const shorts *)(panel + short_panel_size(first)),
                    size_min(length - first, TILE_SEGMENT));
    }
}

/* The members of a struct search_kernels that this file defines. */
#define SEARCH_SHORT_SUMS                                                                       \
    .speed = 3, .format = {SHORT_LARGEST, SHORT_LARGEST, true}, .panel_size = short_panel_size, \
    .pack = short_pack, .multiply = short_multiply

#endif
