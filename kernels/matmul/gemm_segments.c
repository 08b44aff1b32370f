#include "kernels/matmul/gemm_segments.h"

#include "base/size.h"

/* The sums of the chains of one call, by segment. */
union sums {
    float f32[GEMM_SEGMENTS][GEMM_DOTS_SIZE / GEMM_SEGMENTS / sizeof(float)];
    double f64[GEMM_SEGMENTS][GEMM_DOTS_SIZE / GEMM_SEGMENTS / sizeof(double)];
};

static void add_segment(enum gemm_kind kind, void *c, const union sums *sums, size_t segment,
                        bool accumulate)
{
    if (kind == GEMM_F32) {
        const float *chains = sums->f32[segment];
        float sum = accumulate ? *(float *)c + chains[0] : chains[0];

        for (size_t i = 1; i < COUNT_OF(sums->f32[0]); i++)
            sum += chains[i];
        *(float *)c = sum;
    } else {
        const double *chains = sums->f64[segment];
        double sum = accumulate ? *(double *)c + chains[0] : chains[0];

        for (size_t i = 1; i < COUNT_OF(sums->f64[0]); i++)
            sum += chains[i];
        *(double *)c = sum;
    }
}

/* A segment of each of GEMM_SEGMENTS rows at a time. */
static void run_rows(const struct gemm_packing *packing, const char *b, const struct gemm_job *job,
                     size_t top, size_t length)
{
    size_t size = packed_element_size(packing);
    size_t stride = job->a_stride * size;
    union sums sums;
    struct gemm_tile tile = {.a_stride = job->a_stride, .c = &sums};

    for (size_t at = 0; at < length; at += GEMM_SEGMENT_SIZE) {
        tile.a = (const char *)job->a + top * stride + at;
        tile.b = b + at;
        tile.ahead =
            at + GEMM_SEGMENT_SIZE < length ? GEMM_SEGMENT_SIZE : GEMM_SEGMENTS * stride - at;
        packing->kernel.thin.segments(&tile);
        for (size_t i = 0; i < GEMM_SEGMENTS; i++)
            add_segment(packing->kind, (char *)job->c + (top + i) * size, &sums, i,
                        job->accumulate || at > 0);
    }
}

/* Consecutive segments of one row at a time. The last few are done singly, with strides of 0. */
static void run_row(const struct gemm_packing *packing, const char *b, const struct gemm_job *job,
                    size_t row, size_t length)
{
    const size_t whole = (size_t)GEMM_SEGMENTS * GEMM_SEGMENT_SIZE;
    size_t size = packed_element_size(packing);
    union sums sums;
    struct gemm_tile tile = {.c = &sums, .ahead = whole};

    for (size_t at = 0, count; at < length; at += count * GEMM_SEGMENT_SIZE) {
        count = length - at >= whole ? GEMM_SEGMENTS : 1;
        tile.a = (const char *)job->a + row * job->a_stride * size + at;
        tile.b = b + at;
        tile.a_stride = tile.b_stride = count > 1 ? GEMM_SEGMENT_SIZE / size : 0;
        packing->kernel.thin.segments(&tile);
        for (size_t i = 0; i < count; i++)
            add_segment(packing->kind, (char *)job->c + row * size, &sums, i,
                        job->accumulate || at + i > 0);
    }
}

void gemm_segments(const struct gemm_packing *packing, const char *b, struct gemm_job *job)
{
    size_t size = packed_element_size(packing);
    size_t length = size_round_down(job->depth * size, GEMM_SEGMENT_SIZE);
    size_t row = 0;

    b += job->first * size;
    for (; row + GEMM_SEGMENTS <= job->rows; row += GEMM_SEGMENTS)
        run_rows(packing, b, job, row, length);
    for (; row < job->rows; row++)
        run_row(packing, b, job, row, length);
    job->a = (const char *)job->a + length;
    job->first += length / size;
    job->depth -= length / size;
    job->accumulate |= length > 0;
}
