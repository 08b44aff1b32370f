#include "format/jpeg/huffman.h"

bool huffman_table_init(struct huffman_table *table, const struct huffman_spec *spec)
{
    uint32_t code = 0;
    uint32_t index = 0;

    memset(table->codes, 0, sizeof table->codes);
    memcpy(table->symbols, spec->symbols, sizeof table->symbols);
    for (unsigned length = 1; length <= JPEG_LONGEST_CODE; length++, code *= 2) {
        unsigned count = spec->counts[length - 1];

        /* No code is all ones. */
        if (code + count >= 1U << length || index + count > COUNT_OF(spec->symbols))
            return false;
        table->offsets[length] = index - code;
        table->ends[length] = code + count;
        for (; code < table->ends[length]; code++, index++) {
            size_t repeats = HUFFMAN_LOOKUPS >> length;

            for (size_t i = 0; i < repeats; i++)
                table->codes[code * repeats + i] =
                    (struct huffman_code){(uint8_t)length, spec->symbols[index]};
        }
    }
    return true;
}

/* Appends the next symbol to a step, if it lies within the bits. The end of the band stores a zero
 * in the next term, so that it is checked against the band's last term as others are. */
static bool extend(struct huffman_step *step, size_t place, const struct huffman_table *table,
                   struct bits *bits, unsigned shift)
{
    struct huffman_code code = table->codes[huffman_index(bits)];
    unsigned run = code.symbol >> 4;
    unsigned size = code.symbol & 15U;
    bool ends_several_bands = size == 0 && run > 0 && run < HUFFMAN_LONGEST_RUN;

    if (code.length == 0 || code.length + size > bits->count || ends_several_bands)
        return false;
    bits_drop(bits, code.length);
    step->values[place] = step->values[1] = (int16_t)(huffman_value(bits, size) * (1 << shift));
    step->offsets[place] = step->offsets[1] = (uint8_t)(step->advance + run);
    step->advance = code.symbol == 0 ? DCT_TERMS : (uint8_t)(step->advance + run + 1);
    step->length = (uint8_t)(HUFFMAN_LOOKUP_BITS - bits->count);
    return code.symbol != 0;
}

void huffman_steps_init(struct huffman_step steps[HUFFMAN_LOOKUPS],
                        const struct huffman_table *table, unsigned shift)
{
    for (uint64_t i = 0; i < HUFFMAN_LOOKUPS; i++) {
        struct bits bits = {i << (64 - HUFFMAN_LOOKUP_BITS), HUFFMAN_LOOKUP_BITS};

        steps[i] = (struct huffman_step){.offsets = {DCT_TERMS, DCT_TERMS}};
        if (extend(&steps[i], 0, table, &bits, shift))
            extend(&steps[i], 1, table, &bits, shift);
    }
}
