#include "kernels/matmul/project.h"

#include "base/size.h"
#include "kernels/array/convert.h"

enum {
    STEP = 256, /* elements that are converted at a time */
    LANES = 8   /* sums that run side by side, for the vectoriser */
};

static void add_dot(const double *row, size_t count, struct projection by, struct projection into)
{
    double values[LANES] = {0};
    double squares[LANES] = {0};
    size_t i = 0;

    for (; i + LANES <= count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            values[lane] += row[i + lane] * by.values[i + lane];
            squares[lane] += row[i + lane] * row[i + lane] * by.squares[i + lane];
        }
    }
    for (; i < count; i++) {
        values[0] += row[i] * by.values[i];
        squares[0] += row[i] * row[i] * by.squares[i];
    }
    for (size_t lane = 1; lane < LANES; lane++) {
        values[0] += values[lane];
        squares[0] += squares[lane];
    }
    *into.values += values[0];
    *into.squares += squares[0];
}

static void add_multiple(const double *row, size_t count, struct projection by,
                         struct projection into)
{
    double value = *by.values;
    double square = *by.squares;

    for (size_t i = 0; i < count; i++) {
        into.values[i] += row[i] * value;
        into.squares[i] += row[i] * row[i] * square;
    }
}

/* At most STEP elements of one row. */
static void project_part(enum isa isa, struct stored_rows part, bool transposed,
                         struct projection by, struct projection into)
{
    double reals[STEP];
    uint64_t words[STEP];

    convert(isa, DTYPE_F64, reals, part.dtype, part.data, part.length);
    (transposed ? add_multiple : add_dot)(reals, part.length, by, into);
    if (!into.words || !by.words)
        return;
    convert(isa, DTYPE_I64, words, part.dtype, part.data, part.length);
    for (size_t i = 0; i < part.length; i++)
        into.words[transposed ? i : 0] += words[i] * by.words[transposed ? 0 : i];
}

void project(enum isa isa, struct stored_rows rows, bool transposed, struct projection by,
             struct projection into)
{
    size_t size = dtype_size(rows.dtype);
    size_t done = 0;

#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2) && !into.words)
        done = project_avx2(rows, transposed, by, into);
#endif
    for (size_t row = 0; row < rows.count; row++) {
        for (size_t at = done; at < rows.length; at += STEP) {
            struct stored_rows part = {(const char *)rows.data + (row * rows.stride + at) * size,
                                       rows.dtype, .length = size_min(rows.length - at, STEP)};

            project_part(isa, part, transposed, projection_from(by, transposed ? row : at),
                         projection_from(into, transposed ? at : row));
        }
    }
}
