/* Checks samples of a GPU's blur, by planes. */
#include "device/check/sample.h"
#include "op/blur/operation.h"

static int compare_dense(struct check *check, const void *data, struct span planes, unsigned queue)
{
    const struct gaussian *gaussian = check->plan.problem;
    const struct gaussian_job *job = &((const struct blur_job *)data)->dense;
    struct buffer *expected = &check->scratch[queue];

    if (buffer_prepare(expected, planes.count, gaussian->plane_size) < 0)
        return -1;

    struct blur_job piece = {.dense = *job};
    piece.dense.planes = (struct span){job->planes.first + planes.first, planes.count};
    piece.dense.out = expected->data;
    if (check_run_on_processor(check, &piece, queue) < 0)
        return -1;
    return sample_compare(check, gaussian->problem.dtype,
                          job->out + planes.first * gaussian->plane_size, expected->data,
                          expected->size);
}

static uint64_t tiles_per_plane(const struct gaussian *gaussian)
{
    return gaussian->problem.lengths[1] * tiles_per_line(gaussian->line_size);
}

/* The values of a tile, which are zeros if it is absent. Moves `next` past it. */
static const void *take_tile(const struct tiles *tiles, size_t *next, uint64_t number)
{
    static const double zeros[TILE_SIZE / sizeof(double)];

    if (*next == tiles_count(tiles) || tiles_numbers(tiles)[*next] != number)
        return zeros;
    return tiles->values.data + (*next)++ * TILE_SIZE;
}

static uint64_t number_at(const struct tiles *tiles, size_t place)
{
    return place < tiles_count(tiles) ? tiles_numbers(tiles)[place] : UINT64_MAX;
}

static int compare_sparse(struct check *check, const void *data, struct span planes, unsigned queue)
{
    const struct gaussian *gaussian = check->plan.problem;
    const struct gaussian_sparse_job *job = &((const struct blur_job *)data)->sparse;
    size_t first = job->planes.first + planes.first;
    uint64_t end = (first + planes.count) * tiles_per_plane(gaussian);
    struct tiles expected = {0};
    const struct blur_job piece = {.sparse = {job->in, {first, planes.count}, &expected}};
    size_t next_found = tiles_seek(job->out, first * tiles_per_plane(gaussian));
    size_t next_expected = 0;
    int status = check_run_on_processor(check, &piece, queue);

    while (status == 0) {
        uint64_t number =
            size_min(number_at(job->out, next_found), number_at(&expected, next_expected));

        if (number >= end)
            break;
        status =
            sample_compare(check, gaussian->problem.dtype, take_tile(job->out, &next_found, number),
                           take_tile(&expected, &next_expected, number), TILE_SIZE);
    }
    tiles_free(&expected);
    return status;
}

/* A plane of the job that has input, as its result is then not empty. */
static struct span lit_plane(struct check *check, const struct gaussian_sparse_job *job)
{
    uint64_t per_plane = tiles_per_plane(check->plan.problem);
    size_t first = tiles_seek(job->in, job->planes.first * per_plane);
    size_t end = tiles_seek(job->in, (job->planes.first + job->planes.count) * per_plane);

    if (first == end)
        return (struct span){0};

    uint64_t number = tiles_numbers(job->in)[first + sample_random(check, end - first)];
    return (struct span){number / per_plane - job->planes.first, 1};
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    struct check *check = (struct check *)plan;
    const struct gaussian *gaussian = plan->problem;
    const struct blur_job *job = data;
    bool is_sparse = job->sparse.in != NULL;
    size_t count = is_sparse ? job->sparse.planes.count : job->dense.planes.count;
    struct span lit = is_sparse ? lit_plane(check, &job->sparse) : (struct span){0};
    const struct sample_space planes = {
        .length = count,
        .share = (double)count / (double)gaussian->problem.lengths[0],
        .focus = lit,
        .is_blank = is_sparse && lit.count == 0,
        .compare = is_sparse ? compare_sparse : compare_dense,
    };

    return sample_run(check, job, queue, planes);
}

const struct implementation blur_check = {.run = run};
