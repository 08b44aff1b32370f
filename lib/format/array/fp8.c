#include "format/array/fp8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/array/convert.h"

#define STEP_SIZE (64 * KIB)

/* Which codes are not finite. */
enum specials {
    SPECIALS_IEEE,          /* the largest exponent, as in f16 */
    SPECIALS_ALL_ONES,      /* NaN has all bits set, with either sign */
    SPECIALS_NEGATIVE_ZERO, /* NaN takes its place */
};

struct fp8_type {
    const char *name;
    unsigned mantissa_bits; /* a type with none has no sign and no zero either */
    int bias;
    enum specials specials;
};

/* The widened values of part of a file. */
struct widened {
    struct virtual_file file;
    struct input *stored;
    struct fp8_table table;
};

const struct fp8_type *fp8_type_named(const char *name)
{
    static const struct fp8_type types[] = {
        {"F8_E4M3", 3, 7, SPECIALS_ALL_ONES},
        {"F8_E5M2", 2, 15, SPECIALS_IEEE},
        {"F8_E4M3FNUZ", 3, 8, SPECIALS_NEGATIVE_ZERO},
        {"F8_E5M2FNUZ", 2, 16, SPECIALS_NEGATIVE_ZERO},
        {"F8_E8M0", 0, 127, SPECIALS_ALL_ONES},
    };

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(name, types[i].name) == 0)
            return &types[i];
    }
    return NULL;
}

enum dtype fp8_widened_dtype(const struct fp8_type *type)
{
    return type->mantissa_bits > 0 ? DTYPE_F16 : DTYPE_F32;
}

static float value_of(const struct fp8_type *type, unsigned code)
{
    if (type->mantissa_bits == 0)
        return code == 0xff ? NAN : ldexpf(1, (int)code - type->bias);

    unsigned one = 1U << type->mantissa_bits;
    unsigned exponent = (code & 0x7f) / one;
    unsigned mantissa = code % one;
    float sign = code & 0x80 ? -1 : 1;
    int scale = (int)size_max(exponent, 1) - type->bias - (int)type->mantissa_bits;

    if (type->specials == SPECIALS_IEEE && exponent == 0x7f / one)
        return mantissa == 0 ? sign * INFINITY : NAN;
    if ((type->specials == SPECIALS_ALL_ONES && (code & 0x7f) == 0x7f) ||
        (type->specials == SPECIALS_NEGATIVE_ZERO && code == 0x80))
        return NAN;
    return sign * ldexpf((float)(exponent > 0 ? one + mantissa : mantissa), scale);
}

static void fill_table(struct fp8_table *table, const struct fp8_type *type)
{
    float values[COUNT_OF(table->singles)];

    for (unsigned code = 0; code < COUNT_OF(values); code++)
        values[code] = value_of(type, code);
    table->size = dtype_size(fp8_widened_dtype(type));
    convert(ISA_PORTABLE, fp8_widened_dtype(type), table->singles, DTYPE_F32, values,
            COUNT_OF(values));
}

/* `out` need not be aligned. */
static void widen(const struct fp8_table *table, unsigned char *restrict out,
                  const unsigned char *codes, size_t count)
{
    if (table->size == sizeof(uint16_t)) {
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * sizeof(uint16_t), &table->halves[codes[i]], sizeof(uint16_t));
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * sizeof(float), &table->singles[codes[i]], sizeof(float));
    }
}

static int read_widened(struct virtual_file *file, void *data, size_t size, uint64_t offset)
{
    const struct widened *widened = (struct widened *)file;
    size_t unit = widened->table.size;
    unsigned char codes[STEP_SIZE];
    unsigned char value[sizeof(float)];

    for (size_t done = 0, step; done < size; done += step) {
        unsigned char *to = (unsigned char *)data + done;
        size_t within = (offset + done) % unit;
        size_t count = within ? 0 : size_min((size - done) / unit, sizeof codes);

        if (input_read_at(widened->stored, codes, size_max(count, 1), (offset + done) / unit) < 0)
            return -1;
        widen(&widened->table, count > 0 ? to : value, codes, size_max(count, 1));
        step = count > 0 ? count * unit : size_min(size - done, unit - within);
        if (count == 0)
            memcpy(to, value + within, step);
    }
    return 0;
}

static void free_widened(struct virtual_file *file)
{
    input_close(((struct widened *)file)->stored);
    free(file);
}

int fp8_reader_start(struct fp8_reader *reader, const struct fp8_type *type, struct input *stored,
                     uint64_t count)
{
    input_close(reader->widened);
    reader->widened = NULL;
    reader->stored = stored;
    reader->left = count;
    fill_table(&reader->table, type);
    if (!stored->is_file)
        return 0;

    struct widened *widened = allocate(1, sizeof *widened);
    if (!widened)
        return -1;
    *widened =
        (struct widened){{read_widened, free_widened}, input_part(stored, count), reader->table};
    if (!widened->stored) {
        free(widened);
        return -1;
    }
    reader->widened = input_virtual(&widened->file, count * reader->table.size, stored->name);
    return reader->widened ? 0 : -1;
}

int fp8_reader_piece(struct fp8_reader *reader, struct piece *piece)
{
    size_t unit = reader->table.size;
    size_t count = reader->widened ? reader->left : size_min(reader->left, STEP_SIZE);
    unsigned char codes[STEP_SIZE];

    reader->left -= count;
    if (reader->widened) {
        *piece = piece_of_input(reader->widened, count * unit);
        return 0;
    }
    if (input_read(reader->stored, codes, count) < 0 ||
        buffer_prepare(&reader->batch, count, unit) < 0)
        return -1;
    widen(&reader->table, reader->batch.data, codes, count);
    *piece = piece_of_memory(reader->batch.data, reader->batch.size);
    piece->input = reader->stored;
    return 0;
}

void fp8_reader_free(struct fp8_reader *reader)
{
    input_close(reader->widened);
    buffer_free(&reader->batch);
}
