/* Usage: products [CARD]
 * Holds gpu_multiply on CUDA to plain loops, for every type and layout. Values are small whole
 * numbers, so that every sum is exact in any order. */
#include <string.h>

#include "base/buffer.h"
#include "base/size.h"
#include "device/gpu/gpu.h"
#include "kernels/array/convert.h"
#include "kernels/array/random.h"
#include "kernels/matmul/gemm.h"
#include "tests/lib/check.h"

/* A matrix in C order, and its copy on the card. */
struct operand {
    double *values;
    struct gpu_matrix there;
};

struct trial {
    enum dtype a, b, c;
    size_t rows, depth, columns;
    bool a_transposed, b_transposed, accumulate, reduced;
    double a_value, b_value; /* of every element, unless 0 */
};

static double random_value(enum dtype dtype)
{
    static uint64_t count;
    double byte = (double)(random_bits(1, count++) % 256);

    return dtype == DTYPE_U8 ? byte : dtype == DTYPE_I8 ? byte - 128 : (double)((int)byte % 15 - 7);
}

/* A matrix of A or B is part of a wider one, whose other elements must not count. */
static struct operand send(struct gpu_queue *queue, unsigned slot, enum dtype dtype, size_t rows,
                           size_t columns, bool transposed, double value)
{
    size_t lines = transposed ? columns : rows;
    size_t length = transposed ? rows : columns;
    size_t padded = slot < 2 ? size_round_up(length, 16) : length;
    size_t stride = slot < 2 ? padded + 16 : length;
    size_t count = (lines - 1) * stride + padded;
    double *values = allocate(rows * columns, sizeof *values);
    double *laid = allocate(count, sizeof *laid);
    void *stored = allocate(count, dtype_size(dtype));
    struct gpu_region region = gpu_scratch(queue, slot, count * dtype_size(dtype));

    CHECK(values && laid && stored);
    for (size_t i = 0; i < count; i++)
        laid[i] = i % stride < padded ? 0 : 99;
    for (size_t i = 0; i < rows * columns; i++) {
        values[i] = value != 0 ? value : random_value(dtype);
        laid[transposed ? i % columns * stride + i / columns : i / columns * stride + i % columns] =
            values[i];
    }
    convert(ISA_PORTABLE, dtype, stored, DTYPE_F64, laid, count);
    gpu_write(queue, region, stored);
    free(laid);
    free(stored);
    return (struct operand){values, {region, dtype, stride, transposed}};
}

static void try_product(struct gpu_queue *queue, struct trial it)
{
    struct operand a = send(queue, 0, it.a, it.rows, it.depth, it.a_transposed, it.a_value);
    struct operand b = send(queue, 1, it.b, it.depth, it.columns, it.b_transposed, it.b_value);
    struct operand c = send(queue, 2, it.c, it.rows, it.columns, false, 0);
    void *stored = allocate(it.rows * it.columns, dtype_size(it.c));
    double *got = allocate(it.rows * it.columns, sizeof *got);

    CHECK(stored && got);
    gpu_multiply(queue, &(struct gpu_product){a.there, b.there, c.there, it.rows, it.depth,
                                              it.columns, it.accumulate, it.reduced});
    gpu_read(queue, c.there.region, stored);
    CHECK(gpu_finish(queue) == 0);
    convert(ISA_PORTABLE, DTYPE_F64, got, it.c, stored, it.rows * it.columns);
    for (size_t i = 0; i < it.rows * it.columns; i++) {
        double sum = it.accumulate ? c.values[i] : 0;

        for (size_t k = 0; k < it.depth; k++)
            sum +=
                a.values[i / it.columns * it.depth + k] * b.values[k * it.columns + i % it.columns];
        if (got[i] != sum)
            fprintf(stderr,
                    "%s by %s, %zux%zux%zu, transposed %d and %d: %zu is %.17g, not %.17g\n",
                    dtype_name(it.a), dtype_name(it.b), it.rows, it.depth, it.columns,
                    it.a_transposed, it.b_transposed, i, got[i], sum);
        CHECK(got[i] == sum);
    }
    free(a.values);
    free(b.values);
    free(c.values);
    free(stored);
    free(got);
}

/* Under a small cap the third shape is several tiles of bytes on each axis. The last is several
 * chains of floats. */
static void try_layouts(struct gpu_queue *queue, struct trial it)
{
    static const size_t shapes[][3] = {{1, 1, 1}, {32, 32, 31}, {65, 131, 35}, {2, 4099, 3}};

    for (size_t shape = 0; shape < COUNT_OF(shapes) - (it.c == DTYPE_I32); shape++) {
        for (unsigned way = 0; way < 8; way++) {
            it.rows = shapes[shape][0];
            it.depth = shapes[shape][1];
            it.columns = shapes[shape][2];
            it.a_transposed = way & 1;
            it.b_transposed = way & 2;
            it.accumulate = way & 4;
            try_product(queue, it);
        }
    }
}

static void try_bytes(struct gpu_queue *queue)
{
    for (unsigned mix = 0; mix < 4; mix++) {
        struct trial it = {mix & 1 ? DTYPE_I8 : DTYPE_U8,
                           mix & 2 ? DTYPE_I8 : DTYPE_U8,
                           DTYPE_I32,
                           .rows = 1,
                           .depth = GEMM_SPAN,
                           .columns = 2};

        try_layouts(queue, it);
        it.a_value = mix & 1 ? -128 : 255;
        it.b_value = mix & 2 ? -128 : 255;
        try_product(queue, it);
    }
}

static void try_floats(struct gpu_queue *queue)
{
    try_layouts(queue, (struct trial){DTYPE_F16, DTYPE_F16, DTYPE_F32});
    try_layouts(queue, (struct trial){DTYPE_BF16, DTYPE_BF16, DTYPE_F32, .reduced = true});
    try_layouts(queue, (struct trial){DTYPE_F32, DTYPE_F32, DTYPE_F32});
    try_layouts(queue, (struct trial){DTYPE_F32, DTYPE_F32, DTYPE_F32, .reduced = true});
    try_layouts(queue, (struct trial){DTYPE_F64, DTYPE_F64, DTYPE_F64, .reduced = true});

    /* TF32 would lose the last bit of A; partial sums in f16 would overflow. */
    try_product(queue, (struct trial){DTYPE_F32, DTYPE_F32, DTYPE_F32, 128, 128, 128,
                                      .a_value = 1 + 0x1p-14, .b_value = 1});
    try_product(queue, (struct trial){DTYPE_F16, DTYPE_F16, DTYPE_F32, 8, GEMM_SPAN, 8,
                                      .a_value = 256, .b_value = 3});

    /* In one long chain, the last bit of each term would be lost. */
    try_product(queue, (struct trial){DTYPE_F16, DTYPE_F16, DTYPE_F32, 8, 4096, 8,
                                      .a_value = 1 + 0x1p-10, .b_value = 1 + 0x1p-4});
}

int main(int argc, char **argv)
{
    struct device_facts facts[BACKEND_MAX_DEVICES];
    struct pool *pool = pool_new(1);
    size_t card = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    size_t count = 0;

    CHECK(pool && backend_cuda.enumerate(facts, &count) == 0 && card < count);
    for (uint64_t cap = 0; cap <= 256 * KIB; cap += 256 * KIB) {
        struct device device = {
            &backend_cuda, {ISA_PORTABLE, pool}, (unsigned)card, facts[card], cap};

        CHECK(backend_cuda.open(&device) == 0);
        try_bytes(gpu_queue_of(&device, 0));
        if (cap == 0)
            try_floats(gpu_queue_of(&device, 0));
        backend_cuda.close(&device);
    }
    pool_free(pool);
    return 0;
}
