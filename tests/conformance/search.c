/* Searches in awkward data. Each cutoff is the score of some row, so a bound that is too low by the
 * least amount loses a match. */
#include "kernels/array/convert.h"
#include "op/search/rounded_queries.h"
#include "op/search/vector_set.h"
#include "tests/conformance/suite.h"

enum awkwardness {
    PLAIN,
    SIGNS, /* all bytes are as large as they may be */
    OFFSET,
    COPIES,
    NEAR_TIES,
    HUGE_COLUMNS,
    ANY_MAGNITUDE, /* of each row */
    SPECIAL_VALUES,
    AWKWARDNESSES,
};

struct data {
    enum dtype dtype;
    size_t width;
    size_t rows; /* the last of which are also the queries */
    void *elements;
    struct vector_set queries;
    struct vector_set sample;
    struct search_problem problem;
};

static double uniform(void)
{
    return (double)test_random(1ULL << 53) * 0x1p-52 - 1;
}

static double element(enum awkwardness kind, size_t column, double of_row, double of_data)
{
    static const double special[] = {0, NAN, INFINITY, -INFINITY, 1e30, -3e38, 1e-40, 1e300};

    switch (kind) {
    case SIGNS:
        return of_row < 0.5 ? copysign(3, of_row) : copysign(3, uniform());
    case OFFSET:
        return uniform() + ldexp(1, (int)(fabs(of_data) * 50));
    case COPIES:
        return (double)((column + (size_t)(2 * of_row + 2)) % 5);
    case NEAR_TIES:
        return (double)(column % 5) - (of_row < 0) + ldexp(uniform(), -(int)(fabs(of_data) * 56));
    case HUGE_COLUMNS:
        return ldexp(uniform(), column % 29 == 2 ? (int)(fabs(of_data) * 60) : 0);
    case ANY_MAGNITUDE:
        return ldexp(uniform(), (int)(of_row * of_data * 1000));
    case SPECIAL_VALUES:
        return of_row < -0.8                          ? 0
               : of_row > 0.5 && test_random(16) == 0 ? special[test_random(COUNT_OF(special))]
                                                      : uniform();
    default:
        return 100 * uniform();
    }
}

static struct search_rows rows_of(const struct data *data, size_t first, size_t count)
{
    return search_rows_part((struct search_rows){data->elements, data->dtype}, data->width, first,
                            count);
}

static size_t size_of(const struct data *data)
{
    return data->rows * data->width * dtype_size(data->dtype);
}

static void make_data(struct data *data, enum isa isa, enum metric metric, enum awkwardness kind)
{
    static const enum dtype dtypes[] = {DTYPE_F64, DTYPE_F64,  DTYPE_F64, DTYPE_F32, DTYPE_F32,
                                        DTYPE_F16, DTYPE_BF16, DTYPE_U8,  DTYPE_I8,  DTYPE_I32};
    static const size_t widths[] = {1, 3, 9, 16, 33, 64, 70, 150};
    size_t queries = 1 + test_random(test_random(4) ? 24 : 70);
    double of_data = uniform();

    *data = (struct data){dtypes[test_random(COUNT_OF(dtypes))],
                          widths[test_random(COUNT_OF(widths))], queries + test_random(20)};
    data->elements = guarded_new(size_of(data));
    for (size_t row = 0; row < data->rows; row++) {
        char *out = (char *)data->elements + row * data->width * dtype_size(data->dtype);
        double of_row = uniform();

        for (size_t j = 0; j < data->width; j++) {
            double value = element(kind, j, of_row, of_data);

            convert(isa, data->dtype, out + j * dtype_size(data->dtype), DTYPE_F64, &value, 1);
        }
    }
    data->queries = data->sample =
        (struct vector_set){search_kernels_for(isa), metric, data->width};
    CHECK(vector_set_reset(&data->queries, queries) == 0);
    vector_set_add(&data->queries, rows_of(data, data->rows - queries, queries));
    CHECK(vector_set_sample(&data->sample, rows_of(data, 0, test_random(data->rows + 1))) == 0);
    data->problem = (struct search_problem){
        metric,
        data->width,
        data->queries.vectors,
        queries,
        test_random(2) ? data->rows - queries : SEARCH_NO_ROW,
        {data->sample.vectors, data->sample.count},
        data->rows,
    };
}

static void free_data(struct data *data)
{
    guarded_free(data->elements, size_of(data));
    vector_set_free(&data->queries);
    vector_set_free(&data->sample);
}

static void compare_jobs(struct op_plan *plan, struct op_plan *reference, struct search_job job)
{
    struct search_result found;
    struct search_result expected;
    struct match *right = allocate(job.capacity, sizeof *right);
    struct search_job defined = {job.rows, job.cutoffs, right, job.capacity, &expected};

    job.result = &found;
    CHECK(right && op_plan_run(plan, &job, 0) == 0 && op_plan_run(reference, &defined, 0) == 0);
    CHECK(!found.overflowed && found.count == expected.count);
    CHECK(memcmp(&found.undefined, &expected.undefined, sizeof found.undefined) == 0);
    matches_sort(job.matches, found.count);
    matches_sort(right, expected.count);
    for (size_t i = 0; i < found.count; i++) {
        CHECK(job.matches[i].query == right[i].query && job.matches[i].row == right[i].row &&
              job.matches[i].score == right[i].score);
    }
    free(right);
}

/* First every pair, and then those that are as good as a pair drawn from them. */
static void compare_searches(const struct variant *variant, const struct data *data)
{
    size_t queries = data->problem.query_count;
    size_t pairs = queries * data->rows;
    struct op_plan *plan = plan_on(variant->engine, &search_operation, &data->problem);
    struct op_plan *reference = plan_on(variant->reference, &search_operation, &data->problem);
    struct match *cutoffs = allocate(queries, sizeof *cutoffs);
    struct search_result result;
    struct search_job job = {rows_of(data, 0, data->rows), cutoffs,
                             guarded_new(pairs * sizeof(struct match)), pairs, &result};

    CHECK(plan && reference && cutoffs);
    for (size_t q = 0; q < queries; q++)
        cutoffs[q] = match_cutoff(-INFINITY);
    compare_jobs(plan, reference, job);
    CHECK(op_plan_run(reference, &job, 0) == 0);
    for (size_t i = 0; result.count > 0 && i < 3 * queries; i++) {
        struct match drawn = job.matches[test_random(result.count)];

        cutoffs[drawn.query] = (struct match){drawn.score, drawn.row + 1};
    }
    compare_jobs(plan, reference, job);

    struct search_job tight = job;
    CHECK(op_plan_run(plan, &job, 0) == 0);
    tight.capacity = result.count - 1;
    CHECK(result.count == 0 || (op_plan_run(plan, &tight, 0) == 0 && result.overflowed));
    guarded_free(job.matches, pairs * sizeof(struct match));
    free(cutoffs);
    op_plan_free(plan);
    op_plan_free(reference);
}

/* No sum of bytes may saturate or overflow. This also runs AVX-512 as it is without VNNI. */
static void check_products(const struct search_kernels *kernels, const struct data *data)
{
    size_t length = search_length(data->width);
    size_t count = size_min(data->problem.query_count, kernels->panel_queries);
    uint8_t *panel = allocate(1, kernels->panel_size(length));
    uint8_t *rows = allocate(TILE_ROWS, length);
    float *scratch = allocate(length, sizeof *scratch);
    struct rounded_queries queries = {0};
    struct search_bound bound;
    struct tile tile;

    CHECK(panel && rows && scratch && count > 0);
    CHECK(rounded_queries_init(&queries, &data->problem, kernels, kernels->format) == 0);
    for (size_t q = 0; q < count; q++)
        kernels->pack(panel, q, queries.bytes + q * length, length);
    for (size_t r = 0; r < TILE_ROWS; r++)
        bound_row(&queries.model, data->queries.vectors[r % count], rows + r * length, &bound,
                  scratch);
    kernels->multiply(&tile, rows, panel, length);
    for (size_t pair = 0; pair < TILE_ROWS * count; pair++) {
        size_t r = pair / count;
        size_t q = pair % count;
        int32_t sum = 0;

        for (size_t j = 0; j < length; j++)
            sum += (int8_t)(rows[r * length + j] - kernels->format.row_offset) *
                   queries.bytes[q * length + j];
        CHECK(tile.products[r][q] == sum);
    }
    rounded_queries_free(&queries);
    free(panel);
    free(rows);
    free(scratch);
}

size_t conform_search(const struct variant *variant)
{
    size_t count = (size_t)AWKWARDNESSES * (METRIC_L2 + 1) * (variant->is_gpu ? 1 : 8);

    if (!variant->exact && !variant->is_gpu)
        return 0;
    for (size_t i = 0; i < count; i++) {
        struct data data;

        make_data(&data, variant->isa, i % (METRIC_L2 + 1), i / (METRIC_L2 + 1) % AWKWARDNESSES);
        compare_searches(variant, &data);
        check_products(search_kernels_for(variant->isa), &data);
#if defined(__x86_64__)
        if (variant->isa == ISA_AVX512)
            check_products(&search_kernels_avx512, &data);
#endif
        free_data(&data);
    }
    return count;
}
