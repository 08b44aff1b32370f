/* Tables for decoding the Huffman codes of a JPEG. */
#ifndef FORMAT_JPEG_HUFFMAN_H
#define FORMAT_JPEG_HUFFMAN_H

#include "format/jpeg/bits.h"
#include "format/jpeg/frame.h"

enum {
    /* The steps of luma and chroma then share the level 1 cache with the blocks. */
    HUFFMAN_LOOKUP_BITS = 11,
    HUFFMAN_LOOKUPS = 1 << HUFFMAN_LOOKUP_BITS,
    HUFFMAN_INVALID = 256,   /* the symbol of bits that are no code */
    HUFFMAN_LONGEST_RUN = 15 /* with a size of 0 it is 16 zeros, and others end the band */
};

struct huffman_table {
    struct huffman_code {
        uint8_t length; /* 0 if the code is longer than the look-up */
        uint8_t symbol;
    } codes[HUFFMAN_LOOKUPS];

    /* For each length: the first code that is too great, and from a code to its symbol's index. */
    uint32_t ends[JPEG_LONGEST_CODE + 1];
    uint32_t offsets[JPEG_LONGEST_CODE + 1];
    uint8_t symbols[256];
};

/* What the next HUFFMAN_LOOKUP_BITS do to a band of AC terms: one or two whole symbols with their
 * values. Decoding is a chain of dependent look-ups, so this nearly halves its time. */
struct huffman_step {
    uint8_t length;     /* in bits */
    uint8_t advance;    /* in terms; DCT_TERMS or more after the end of the band */
    uint8_t offsets[2]; /* from the next term; the second is DCT_TERMS if no symbol fits */
    int16_t values[2];
};

/* False if the codes do not fit their lengths. */
bool huffman_table_init(struct huffman_table *table, const struct huffman_spec *spec);

/* The values are shifted left by `shift`. */
void huffman_steps_init(struct huffman_step steps[HUFFMAN_LOOKUPS],
                        const struct huffman_table *table, unsigned shift);

KERNEL_INLINE size_t huffman_index(const struct bits *bits)
{
    return bits->word >> (64 - HUFFMAN_LOOKUP_BITS);
}

/* Takes up to JPEG_LONGEST_CODE bits. */
KERNEL_INLINE unsigned huffman_symbol(const struct huffman_table *table, struct bits *bits)
{
    struct huffman_code known = table->codes[huffman_index(bits)];

    if (__builtin_expect(known.length > 0, 1)) {
        bits_drop(bits, known.length);
        return known.symbol;
    }
    for (unsigned length = HUFFMAN_LOOKUP_BITS + 1; length <= JPEG_LONGEST_CODE; length++) {
        uint32_t code = (uint32_t)(bits->word >> (64 - length));

        if (code < table->ends[length]) {
            bits_drop(bits, length);
            return table->symbols[(uint8_t)(code + table->offsets[length])];
        }
    }
    return HUFFMAN_INVALID;
}

/* Takes a value of `size` bits, up to 15, which is negative if its first bit is 0. */
KERNEL_INLINE int huffman_value(struct bits *bits, unsigned size)
{
    int is_negative = (int)(~bits->word >> 63);

    return (int)bits_take(bits, size) - (-is_negative & ((1 << size) - 1));
}

#endif
