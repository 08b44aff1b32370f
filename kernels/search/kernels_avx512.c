/* With and without VNNI. */
#include <immintrin.h>

#define LOOPS_ISA ISA_AVX512
#define VECTOR_SIZE 64
#define PANEL_QUERIES 64
#include "kernels/search/loops.h"

#define MULTIPLY_BYTES(a, b) _mm512_maddubs_epi16((__m512i)(a), (__m512i)(b))
#define MULTIPLY_SHORTS(a, b) _mm512_madd_epi16((__m512i)(a), (__m512i)(b))
#include "kernels/search/short_sums.h"

enum {
    VNNI_OFFSET = 128
};

KERNEL_INLINE uint64_t lane_mask(integers lanes)
{
    return _mm512_movepi32_mask((__m512i)lanes);
}

/* As in short_sums.h, but sums have 32 bits, so all terms are one segment. */
static size_t vnni_panel_size(size_t length)
{
    return (1 + length / LINE_TERMS) * LINE_SIZE;
}

static void vnni_pack(uint8_t *panel, size_t place, const int8_t *query, size_t length)
{
    uint8_t *head = panel + place * LINE_TERMS;
    int32_t start = 0;

    for (size_t j = 0; j < length; j++)
        start -= VNNI_OFFSET * query[j];
    memcpy(head, &start, sizeof start);
    for (size_t j = 0; j < length; j += LINE_TERMS)
        memcpy(head + vnni_panel_size(j), query + j, LINE_TERMS);
}

__attribute__((target("avx512vnni"))) static void
vnni_multiply(struct tile *tile, const uint8_t *rows, const uint8_t *panel, size_t length)
{
    const integers *line = (const integers *)panel;
    integers sums[TILE_ROWS][PANEL_VECTORS];

    KERNEL_UNROLLED
    for (size_t r = 0; r < TILE_ROWS; r++) {
        KERNEL_UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            sums[r][v] = line[v];
    }
    for (const uint8_t *end = rows + length; rows < end; rows += LINE_TERMS) {
        line += PANEL_VECTORS;
        KERNEL_UNROLLED
        for (size_t r = 0; r < TILE_ROWS; r++) {
            __m512i row = (__m512i)repeat_terms(rows + r * length);

            KERNEL_UNROLLED
            for (size_t v = 0; v < PANEL_VECTORS; v++)
                sums[r][v] =
                    (integers)_mm512_dpbusd_epi32((__m512i)sums[r][v], row, (__m512i)line[v]);
        }
    }
    KERNEL_UNROLLED
    for (size_t r = 0; r < TILE_ROWS; r++) {
        KERNEL_UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            ((integers *)tile->products[r])[v] = sums[r][v];
    }
}

const struct search_kernels search_kernels_avx512 = {SEARCH_LOOPS, SEARCH_SHORT_SUMS};

const struct search_kernels search_kernels_vnni = {
    SEARCH_LOOPS,
    .speed = 4,
    .format = {INT8_MAX, VNNI_OFFSET},
    .panel_size = vnni_panel_size,
    .pack = vnni_pack,
    .multiply = vnni_multiply,
};
