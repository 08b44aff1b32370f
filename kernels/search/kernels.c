/* The portable kernels, and the choice among all. */
#include <sys/auxv.h>

#define LOOPS_ISA ISA_PORTABLE
#define VECTOR_SIZE 16
#define PANEL_QUERIES 8
#include "kernels/search/loops.h"

KERNEL_INLINE uint64_t lane_mask(integers lanes)
{
    integers bits = lanes & (integers){1, 2, 4, 8};

    return (uint64_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

/* The queries follow one another, as i16: compilers know dot products of those for every ISA. */
static size_t panel_size(size_t length)
{
    return PANEL_QUERIES * length * sizeof(int16_t);
}

static void pack(uint8_t *panel, size_t place, const int8_t *query, size_t length)
{
    int16_t *out = (int16_t *)(void *)panel + place * length;

    for (size_t j = 0; j < length; j++)
        out[j] = (int16_t)query[j];
}

static void multiply(struct tile *tile, const uint8_t *rows, const uint8_t *panel, size_t length)
{
    const int16_t *queries = (const void *)panel;

    for (size_t r = 0; r < TILE_ROWS; r++) {
        const int8_t *row = (const int8_t *)rows + r * length;
        int32_t sums[PANEL_QUERIES] = {0};

        for (size_t j = 0; j < length; j++) {
            KERNEL_UNROLLED
            for (size_t q = 0; q < PANEL_QUERIES; q++)
                sums[q] += (int16_t)row[j] * queries[q * length + j];
        }
        memcpy(tile->products[r], sums, sizeof sums);
    }
}

const struct search_kernels search_kernels_portable = {
    SEARCH_LOOPS, .speed = 2,           .format = {.largest = INT8_MAX}, .panel_size = panel_size,
    .pack = pack, .multiply = multiply,
};

const struct search_kernels *search_kernels_for(enum isa isa)
{
#if defined(__x86_64__)
    if (isa == ISA_AVX512)
        return __builtin_cpu_supports("avx512vnni") ? &search_kernels_vnni : &search_kernels_avx512;
    if (isa == ISA_AVX2)
        return &search_kernels_avx2;
#elif defined(__aarch64__)
    if (isa == ISA_NEON && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP))
        return &search_kernels_dotprod;
#endif
    (void)isa;
    return &search_kernels_portable;
}
