/* Decoding one block's part of a scan: annexes F.2 and G.2 of T.81. Term k of a block is at
 * block[k * DCT_LANES]. Each function returns false for codes that no encoder would write. */
#ifndef FORMAT_JPEG_BLOCK_H
#define FORMAT_JPEG_BLOCK_H

#include "format/jpeg/huffman.h"

struct ac_table {
    struct huffman_table codes;
    struct huffman_step steps[HUFFMAN_LOOKUPS];
};

/* Terms `first` to `last` of a block. */
struct band {
    size_t first;
    size_t last;
    unsigned shift;
    uint64_t nonzero;   /* a bit for each of the block's terms, if progressive */
    unsigned empty_run; /* EOBRUN: how many of the next blocks have no new term in the band */
};

KERNEL_INLINE bool block_dc(int16_t *block, struct bits *bits, const struct huffman_table *table,
                            int16_t *prediction, unsigned shift)
{
    bits_refill(bits);

    unsigned size = huffman_symbol(table, bits);
    if (size > 15)
        return false;
    *prediction = (int16_t)(*prediction + huffman_value(bits, size));
    *block = (int16_t)(*prediction * (1 << shift));
    return true;
}

KERNEL_INLINE void block_refine_dc(int16_t *block, struct bits *bits, unsigned shift)
{
    bits_refill(bits);
    *block = (int16_t)(*block | (int)bits_take(bits, 1) << shift);
}

KERNEL_INLINE void set_term(int16_t *block, size_t k, int16_t value, struct band *band,
                            bool progressive)
{
    block[k * DCT_LANES] = value;
    if (progressive)
        band->nonzero |= (uint64_t)(value != 0) << k;
}

/* The run includes the current block. */
KERNEL_INLINE unsigned take_empty_run(struct bits *bits, unsigned size)
{
    return (1U << size) + (unsigned)bits_take(bits, size);
}

/* For a symbol that has no step: a long one, or one near the end of the band. */
KERNEL_INLINE bool take_ac_symbol(int16_t *block, size_t *k, struct bits *bits,
                                  const struct huffman_table *table, struct band *band,
                                  bool progressive)
{
    bits_refill(bits);

    unsigned symbol = huffman_symbol(table, bits);
    unsigned run = symbol >> 4;
    unsigned size = symbol & 15;
    if (size == 0 && run < HUFFMAN_LONGEST_RUN) {
        band->empty_run = take_empty_run(bits, run) - 1;
        *k = DCT_TERMS;
        return progressive || run == 0;
    }
    *k += run;
    if (symbol == HUFFMAN_INVALID || *k > band->last)
        return false;
    set_term(block, (*k)++, (int16_t)(huffman_value(bits, size) * (1 << band->shift)), band,
             progressive);
    return true;
}

/* The band's terms must be zero. */
KERNEL_INLINE bool block_ac(int16_t *block, struct bits *bits, const struct ac_table *table,
                            struct band *band, bool progressive)
{
    if (progressive && band->empty_run > 0) {
        band->empty_run--;
        return true;
    }
    for (size_t k = band->first; k <= band->last;) {
        bits_refill(bits);
        KERNEL_UNROLLED
        for (size_t i = 0; i < BITS_AFTER_REFILL / HUFFMAN_LOOKUP_BITS; i++) {
            const struct huffman_step *step = &table->steps[huffman_index(bits)];
            size_t second = k + step->offsets[1];

            if (__builtin_expect(second > band->last, 0)) {
                if (!take_ac_symbol(block, &k, bits, &table->codes, band, progressive))
                    return false;
                break;
            }
            bits_drop(bits, step->length);
            set_term(block, k + step->offsets[0], step->values[0], band, progressive);
            set_term(block, second, step->values[1], band, progressive);
            k += step->advance;
            if (k > band->last)
                return true;
        }
    }
    return true;
}

/* Appends up to 63 bits to `queue`, given that 32 are at hand. */
KERNEL_INLINE void take_corrections(uint64_t *queue, struct bits *bits, unsigned count)
{
    if (__builtin_expect(count > 32, 0)) {
        *queue = *queue << 32 | bits_take(bits, 32);
        count -= 32;
        bits_refill(bits);
    }
    *queue = *queue << count | bits_take(bits, count);
}

/* Each of `terms` has a bit in `queue`, the last term the lowest. A 1 increases its magnitude. */
KERNEL_INLINE void correct_terms(int16_t *block, uint64_t terms, unsigned count, uint64_t queue,
                                 unsigned shift)
{
    for (queue = queue << 1 << (63 - count); terms; terms &= terms - 1, queue <<= 1) {
        int16_t *term = block + (size_t)__builtin_ctzll(terms) * DCT_LANES;
        int increase = (int)(queue >> 63) << shift;

        *term = (int16_t)(*term + (*term < 0 ? -increase : increase));
    }
}

/* Clears the lowest `count` bits that are set. Most counts are small, and take no branch. */
KERNEL_INLINE uint64_t without_lowest(uint64_t mask, unsigned count)
{
    const unsigned unrolled = 4;

    KERNEL_UNROLLED
    for (unsigned i = 0; i < unrolled; i++)
        mask &= mask - (i < count);
    for (unsigned i = unrolled; i < count; i++)
        mask &= mask - 1;
    return mask;
}

/* Runs count only terms that were zero, and each other term that a run passes has a correction bit.
 * With the zeros as a mask, neither needs a test of every term. */
KERNEL_INLINE bool block_refine_ac(int16_t *block, struct bits *bits,
                                   const struct huffman_table *table, struct band *band)
{
    uint64_t within = UINT64_MAX << band->first & UINT64_MAX >> (63 - band->last);
    uint64_t earlier = band->nonzero & within;
    uint64_t zeros = ~earlier & within;
    uint64_t queue = 0;
    unsigned queued = 0;

    for (size_t k = band->first; k <= band->last && band->empty_run == 0; k++) {
        bits_refill(bits);

        unsigned symbol = huffman_symbol(table, bits);
        unsigned run = symbol >> 4;
        unsigned size = symbol & 15;
        if (size == 0 && run < HUFFMAN_LONGEST_RUN) {
            band->empty_run = take_empty_run(bits, run);
            break;
        }
        zeros = without_lowest(zeros, run);
        if (symbol == HUFFMAN_INVALID || size > 1 || zeros == 0)
            return false;

        size_t next = (size_t)__builtin_ctzll(zeros);
        unsigned passed = (unsigned)(next - k) - run;
        set_term(block, next, (int16_t)(huffman_value(bits, size) * (1 << band->shift)), band,
                 true);
        take_corrections(&queue, bits, passed);
        queued += passed;
        zeros &= zeros - 1;
        k = next;
    }
    band->empty_run -= band->empty_run > 0;

    unsigned count = (unsigned)__builtin_popcountll(earlier);
    bits_refill(bits);
    take_corrections(&queue, bits, count - queued);
    correct_terms(block, earlier, count, queue, band->shift);
    return true;
}

#endif
