/* Keeps integer products exact, and long sums accurate. */
#include <inttypes.h>
#include <string.h>

#include "op/matmul/matmul_state.h"

int matmul_check_operand(enum gemm_kind kind, enum dtype dtype, const void *data, size_t size)
{
    const uint64_t *values = data;

    for (size_t i = 0; kind == GEMM_I64 && dtype == DTYPE_U64 && i < size / sizeof *values; i++) {
        if (values[i] > INT64_MAX)
            return fail("found %" PRIu64 ", which overflows the i64 of an integer product: "
                        "convert with tcat --dtype f64",
                        values[i]);
    }
    return 0;
}

int matmul_begin_sums(const struct product *product, struct matmul_slot *slot)
{
    size_t count = slot->rows * product->columns;

    if (buffer_prepare(&slot->c, count, dtype_size(gemm_result_dtype(product->kind))) < 0)
        return -1;
    if (product->depth <= GEMM_SPAN)
        return 0;
    if (buffer_prepare(&slot->totals, count, sizeof(int64_t)) < 0)
        return -1;
    memset(slot->totals.data, 0, slot->totals.size);
    return 0;
}

int matmul_end_sums(const struct product *product, struct matmul_slot *slot)
{
    return matmul_narrow_sums(product, slot->c.data,
                              product->depth > GEMM_SPAN ? slot->totals.data : NULL,
                              slot->rows * product->columns, slot->first_row * product->columns);
}

int matmul_narrow_sums(const struct product *product, void *c, const void *totals, size_t count,
                       uint64_t first)
{
    const int64_t *results = c;
    size_t bad = totals ? gemm_end_spans(product->kind, c, totals, count) : count;

    for (size_t i = 0; product->kind == GEMM_I64 && i < bad; i++) {
        if (results[i] == GEMM_OVERFLOW)
            bad = i;
    }
    if (bad == count)
        return 0;
    return fail("element %s of the product overflows %s: convert A with tcat --dtype %s",
                shape_index_phrase(&product->shape, first + bad).text,
                dtype_name(gemm_result_dtype(product->kind)),
                product->kind == GEMM_I16 ? "i64" : "f64");
}
