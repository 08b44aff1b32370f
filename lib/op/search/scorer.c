#include "op/search/scorer.h"

#include <string.h>

#include "kernels/common/vector.h"
#include "op/search/vector_set.h"

/* A row is worked on for longer than the processor's own prefetching reaches. */
#define PREFETCH_DISTANCE (4 * KIB)

struct known_score {
    double score;
    size_t original; /* SIZE_MAX if there is none */
};

int scorer_begin(struct scorer *scorer, const struct search_problem *problem,
                 const struct search_kernels *kernels, const struct search_job *job)
{
    size_t length = search_length(problem->width);
    size_t vectors = problem->width <= BOUND_LONGEST ? TILE_ROWS : 1;
    size_t size = length * (vectors * sizeof(double) + sizeof(float)) +
                  problem->query_count * sizeof(struct known_score) +
                  job->rows.count * sizeof(uint32_t);

    if (buffer_prepare(&scorer->memory, size, 1) < 0)
        return -1;
    scorer->problem = problem;
    scorer->kernels = kernels;
    scorer->job = job;

    double *values = (double *)(void *)scorer->memory.data;
    for (size_t i = 0; i < vectors; i++, values += length) {
        scorer->vectors[i].values = values;
        memset(values + problem->width, 0, (length - problem->width) * sizeof *values);
    }
    scorer->centered = (float *)(void *)values;
    scorer->known_scores = (struct known_score *)(void *)(scorer->centered + length);
    scorer->originals = (uint32_t *)(void *)(scorer->known_scores + problem->query_count);
    for (size_t q = 0; q < problem->query_count; q++)
        scorer->known_scores[q].original = SIZE_MAX;
    memset(scorer->known_rows, 0, sizeof scorer->known_rows);
    *job->result = (struct search_result){0};
    return 0;
}

static struct search_rows row_at(const struct scorer *scorer, size_t row)
{
    return search_rows_part(scorer->job->rows, scorer->problem->width, row, 1);
}

static size_t row_size(const struct scorer *scorer)
{
    return scorer->problem->width * dtype_size(scorer->job->rows.dtype);
}

static void load_row(const struct scorer *scorer, size_t row, struct score_vector *vector)
{
    const struct search_problem *problem = scorer->problem;

    vector_load(scorer->kernels, problem->metric, problem->width, row_at(scorer, row), vector);
}

/* Loads a row for the first time, as the first vector. Returns whether it is defined. */
static bool read_row(struct scorer *scorer, size_t row)
{
    const struct search_job *job = scorer->job;
    size_t size = row_size(scorer);
    size_t end = size_min((row + 1) * size + PREFETCH_DISTANCE, job->rows.count * size);

    for (size_t at = row * size + PREFETCH_DISTANCE; at < end; at += CACHE_LINE)
        __builtin_prefetch((const char *)job->rows.data + at);
    load_row(scorer, row, scorer->vectors);
    if (!score_is_undefined(scorer->problem->metric, scorer->vectors[0]))
        return true;
    undefined_rows_add(&job->result->undefined, (struct undefined_rows){1, job->rows.first + row});
    return false;
}

static inline void offer(const struct scorer *scorer, size_t row, size_t query, double score)
{
    search_offer(scorer->problem, scorer->job, query, scorer->job->rows.first + row, score);
}

void scorer_score_all(struct scorer *scorer, size_t row)
{
    const struct search_problem *problem = scorer->problem;
    const double *values[TILE_ROWS];
    double sums[TILE_ROWS];

    if (!read_row(scorer, row))
        return;
    for (size_t first = 0; first < problem->query_count; first += TILE_ROWS) {
        const struct score_vector *queries = problem->queries + first;
        size_t count = size_min(problem->query_count - first, TILE_ROWS);

        for (size_t i = 0; i < count; i++)
            values[i] = queries[i].values;
        scorer->kernels->sums(sums, scorer->vectors[0].values, values, count,
                              search_length(problem->width), problem->metric == METRIC_L2);
        for (size_t i = 0; i < count; i++)
            offer(scorer, row, first + i,
                  score_of(problem->metric, sums[i], queries[i], scorer->vectors[0]));
    }
}

/* For the row that has just been read. Its sum of squares will do as a hash. */
static void find_original(struct scorer *scorer, size_t row)
{
    const uint32_t golden_ratio = 0x9e3779b9;
    double squares = scorer->vectors[0].squares;
    uint32_t hash = (double_low(squares) ^ double_high(squares)) * golden_ratio;
    struct known_row *known = &scorer->known_rows[hash >> (32 - SCORER_KNOWN_BITS)];

    if (known->end == 0 || known->hash != hash ||
        memcmp(row_at(scorer, known->end - 1).data, row_at(scorer, row).data, row_size(scorer)) !=
            0)
        *known = (struct known_row){hash, (uint32_t)row + 1};
    scorer->originals[row] = known->end - 1;
}

void scorer_round(struct scorer *scorer, const struct bound_model *model, size_t row,
                  uint8_t *bytes, struct search_bound *bound)
{
    read_row(scorer, row);
    find_original(scorer, row);
    bound_row(model, scorer->vectors[0], bytes, bound, scorer->centered);
}

/* Scores one query against its rows together, so that it is read from the cache only once. `loaded`
 * has a bit for each row that is among the vectors. */
static void score_query(struct scorer *scorer, const struct selected_pairs *pairs, unsigned bit,
                        unsigned *loaded)
{
    const struct search_problem *problem = scorer->problem;
    size_t index = pairs->first_query + bit;
    struct score_vector query = problem->queries[index];
    struct known_score *known = &scorer->known_scores[index];
    const double *values[TILE_ROWS];
    unsigned places[TILE_ROWS];
    double sums[TILE_ROWS];
    unsigned selected = 0;
    size_t count = 0;

    for (unsigned r = 0; r < TILE_ROWS; r++)
        selected |= (unsigned)(pairs->masks[r] >> bit & 1) << r;
    for (; selected != 0; selected &= selected - 1) {
        unsigned r = (unsigned)__builtin_ctz(selected);

        if (known->original == scorer->originals[pairs->rows[r]]) {
            offer(scorer, pairs->rows[r], index, known->score);
            continue;
        }
        if (!(*loaded >> r & 1))
            load_row(scorer, pairs->rows[r], &scorer->vectors[r]);
        *loaded |= 1U << r;
        values[count] = scorer->vectors[r].values;
        places[count++] = r;
    }
    if (count > 0)
        scorer->kernels->sums(sums, query.values, values, count, search_length(problem->width),
                              problem->metric == METRIC_L2);
    for (size_t i = 0; i < count; i++) {
        size_t row = pairs->rows[places[i]];

        *known = (struct known_score){
            score_of(problem->metric, sums[i], query, scorer->vectors[places[i]]),
            scorer->originals[row]};
        offer(scorer, row, index, known->score);
    }
}

void scorer_score_selected(struct scorer *scorer, const struct selected_pairs *pairs)
{
    uint64_t queries = 0;
    unsigned loaded = 0;

    for (size_t r = 0; r < TILE_ROWS; r++)
        queries |= pairs->masks[r];
    for (; queries != 0; queries &= queries - 1)
        score_query(scorer, pairs, (unsigned)__builtin_ctzll(queries), &loaded);
}

void scorer_free(struct scorer *scorer)
{
    buffer_free(&scorer->memory);
}
