#include "kernels/picture/squeeze.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    END_OF_BLOCK = 256,
    SYMBOLS = 286,
    LONGEST_MATCH = 258,
    LONGEST_CODE = 14, /* four of them fit in a word, after the 7 bits that may be waiting */
    WORD = 8,
    HEADER_ROOM = 256
};

void squeeze_paeth(unsigned char *restrict to, const unsigned char *row, const unsigned char *above,
                   size_t size, size_t pixel_size)
{
    for (size_t i = 0; i < pixel_size; i++)
        to[i] = (unsigned char)(row[i] - above[i]);

    /* All in 16 bits and without branches, for the vectoriser. */
    for (size_t i = pixel_size; i < size; i++) {
        int16_t left = row[i - pixel_size];
        int16_t up = above[i];
        int16_t corner = above[i - pixel_size];
        int16_t down = (int16_t)(left - corner);
        int16_t across = (int16_t)(up - corner);
        int16_t both = (int16_t)(down + across);
        int16_t left_miss = (int16_t)abs(across);
        int16_t up_miss = (int16_t)abs(down);
        int16_t corner_miss = (int16_t)abs(both);
        int16_t other_miss = (int16_t)(up_miss < corner_miss ? up_miss : corner_miss);
        int16_t other = (int16_t)(up_miss <= corner_miss ? up : corner);

        to[i] = (unsigned char)(row[i] - (left_miss <= other_miss ? left : other));
    }
}

static inline uint64_t load_word(const unsigned char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

/* How many bytes at `at`, where a word of zeros begins, go as a run. */
static inline size_t run_at(const unsigned char *from, size_t at, size_t size)
{
    size_t end = at + WORD;

    while (end + WORD <= size && load_word(from + end) == 0)
        end += WORD;
    return end - at;
}

/* A run is one zero, then matches at a distance of 1, which are at least 3 long. */
struct match {
    unsigned length;
    unsigned symbol;
    unsigned extra_bits;
    unsigned extra;
};

static inline struct match next_match(size_t rest)
{
    if (rest == LONGEST_MATCH || rest >= LONGEST_MATCH + 3)
        return (struct match){LONGEST_MATCH, SYMBOLS - 1, 0, 0};

    unsigned length = (unsigned)(rest > LONGEST_MATCH ? rest - 3 : rest);
    unsigned excess = length - 3;
    unsigned extra_bits = excess < 8 ? 0 : 29 - (unsigned)__builtin_clz(excess);
    return (struct match){length, END_OF_BLOCK + 1 + 4 * extra_bits + (excess >> extra_bits),
                          extra_bits, excess & ((1U << extra_bits) - 1)};
}

static void count_symbols(const unsigned char *from, size_t size, uint32_t counts[SYMBOLS])
{
    /* A table for each place in a word, or each count would wait for the one before. */
    uint32_t partial[WORD][256] = {{0}};
    size_t at = 0;

    while (at + WORD <= size) {
        if (load_word(from + at) != 0) {
            for (size_t i = 0; i < WORD; i++)
                partial[i][from[at + i]]++;
            at += WORD;
            continue;
        }

        size_t run = run_at(from, at, size);
        counts[0]++;
        for (size_t rest = run - 1; rest > 0; rest -= next_match(rest).length)
            counts[next_match(rest).symbol]++;
        at += run;
    }
    for (; at < size; at++)
        counts[from[at]]++;
    for (size_t i = 0; i < WORD; i++) {
        for (size_t byte = 0; byte < 256; byte++)
            counts[byte] += partial[i][byte];
    }
    /* A code needs two symbols. */
    counts[0] += size == 0;
    counts[END_OF_BLOCK] = 1;
}

struct node {
    uint32_t weight;
    uint16_t symbol; /* of a leaf */
    uint16_t parent;
};

static int by_weight(const void *left, const void *right)
{
    const struct node *a = left;
    const struct node *b = right;

    return a->weight != b->weight ? (a->weight > b->weight) - (a->weight < b->weight)
                                  : a->symbol - b->symbol;
}

/* Huffman's method on sorted leaves, none weighing less than `least`. Inner nodes are made in
 * order of weight, so the lightest node is always at the head of one of two queues. */
static bool try_lengths(struct node *nodes, unsigned leaves, uint32_t least, uint8_t *lengths)
{
    uint8_t depths[2 * SYMBOLS];
    unsigned root = 2 * leaves - 2;
    bool fits = true;

    for (unsigned i = 0; i < leaves && nodes[i].weight < least; i++)
        nodes[i].weight = least;
    for (unsigned made = leaves, leaf = 0, inner = leaves; made <= root; made++) {
        nodes[made].weight = 0;
        for (int child = 0; child < 2; child++) {
            bool is_leaf =
                leaf < leaves && (inner == made || nodes[leaf].weight <= nodes[inner].weight);
            struct node *lightest = &nodes[is_leaf ? leaf++ : inner++];

            lightest->parent = (uint16_t)made;
            nodes[made].weight += lightest->weight;
        }
    }
    depths[root] = 0;
    for (unsigned i = root; i-- > 0;) {
        depths[i] = (uint8_t)(depths[nodes[i].parent] + 1);
        fits &= depths[i] <= LONGEST_CODE;
        if (i < leaves)
            lengths[nodes[i].symbol] = depths[i];
    }
    return fits;
}

struct code {
    uint8_t lengths[SYMBOLS];
    uint16_t bits[SYMBOLS]; /* in the order in which they are written: the first is the lowest */
};

static unsigned reversed(unsigned bits, unsigned length)
{
    unsigned result = 0;

    for (unsigned i = 0; i < length; i++)
        result = result << 1 | (bits >> i & 1);
    return result;
}

static void make_code(const uint32_t counts[SYMBOLS], struct code *code)
{
    struct node nodes[2 * SYMBOLS] = {{0}};
    unsigned leaves = 0;
    uint32_t total = 0;

    for (unsigned symbol = 0; symbol < SYMBOLS; symbol++) {
        if (counts[symbol] > 0)
            nodes[leaves++] = (struct node){counts[symbol], (uint16_t)symbol, 0};
        total += counts[symbol];
    }
    qsort(nodes, leaves, sizeof *nodes, by_weight);
    /* Rare symbols are taken to be less rare until no code is too long. */
    for (uint32_t least = (total >> LONGEST_CODE) + 1;
         !try_lengths(nodes, leaves, least, code->lengths);)
        least *= 2;

    for (unsigned length = 1, next = 0; length <= LONGEST_CODE; length++, next <<= 1) {
        for (unsigned symbol = 0; symbol < SYMBOLS; symbol++) {
            if (code->lengths[symbol] == length)
                code->bits[symbol] = (uint16_t)reversed(next++, length);
        }
    }
}

struct bit_writer {
    unsigned char *at;
    uint64_t waiting;
    unsigned count; /* below 8 */
};

/* At most 56 bits. It stores a whole word, whatever part of that is final. */
static inline void put_bits(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->waiting |= bits << writer->count;
    writer->count += count;
    memcpy(writer->at, &writer->waiting, WORD);
    writer->at += writer->count / 8;
    writer->waiting >>= writer->count & ~7U;
    writer->count %= 8;
}

static inline void put_symbol(struct bit_writer *writer, const struct code *code, unsigned symbol)
{
    put_bits(writer, code->bits[symbol], code->lengths[symbol]);
}

static inline void put_four(struct bit_writer *writer, const struct code *code,
                            const unsigned char *bytes)
{
    uint64_t bits = 0;
    unsigned count = 0;

    for (int i = 3; i >= 0; i--) {
        bits = bits << code->lengths[bytes[i]] | code->bits[bytes[i]];
        count += code->lengths[bytes[i]];
    }
    put_bits(writer, bits, count);
}

/* The lengths are sent plainly, in four bits each. The only distance has a code of one bit. */
static inline void put_header(struct bit_writer *writer, const struct code *code)
{
    enum {
        DYNAMIC_BLOCK = 2 << 1,
        REPEAT_CODES = 3, /* which come first, and are not used */
        LENGTH_CODES = 19
    };

    put_bits(writer, DYNAMIC_BLOCK, 3);
    put_bits(writer, SYMBOLS - (END_OF_BLOCK + 1), 5);
    put_bits(writer, 0, 5);
    put_bits(writer, LENGTH_CODES - 4, 4);
    for (unsigned i = 0; i < LENGTH_CODES; i++)
        put_bits(writer, i < REPEAT_CODES ? 0 : 4, 3);
    for (unsigned symbol = 0; symbol < SYMBOLS; symbol++)
        put_bits(writer, reversed(code->lengths[symbol], 4), 4);
    put_bits(writer, reversed(1, 4), 4);
}

static inline void put_run(struct bit_writer *writer, const struct code *code, size_t run)
{
    put_symbol(writer, code, 0);
    for (size_t rest = run - 1; rest > 0;) {
        struct match match = next_match(rest);

        put_symbol(writer, code, match.symbol);
        put_bits(writer, match.extra, match.extra_bits + 1);
        rest -= match.length;
    }
}

size_t squeeze_bound(size_t size)
{
    return size / WORD * LONGEST_CODE + HEADER_ROOM;
}

size_t squeeze_deflate(unsigned char *to, const unsigned char *from, size_t size, bool is_last)
{
    uint32_t counts[SYMBOLS] = {0};
    struct code code = {{0}, {0}};
    struct bit_writer writer = {0};
    size_t at = 0;

    count_symbols(from, size, counts);
    make_code(counts, &code);
    writer.at = to;
    put_header(&writer, &code);
    while (at + WORD <= size) {
        if (load_word(from + at) != 0) {
            put_four(&writer, &code, from + at);
            put_four(&writer, &code, from + at + 4);
            at += WORD;
        } else {
            size_t run = run_at(from, at, size);

            put_run(&writer, &code, run);
            at += run;
        }
    }
    for (; at < size; at++)
        put_symbol(&writer, &code, from[at]);
    put_symbol(&writer, &code, END_OF_BLOCK);

    /* An empty stored block ends on a whole byte. */
    put_bits(&writer, is_last, 3);
    put_bits(&writer, 0, (8 - writer.count) % 8);
    put_bits(&writer, 0xffff0000, 32);
    return (size_t)(writer.at - to);
}
