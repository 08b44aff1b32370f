/* The descriptor of colour conversion. */
#include "op/color/operation.h"

#include "base/size.h"
#include "device/check/sample.h"
#include "device/multi/job_copy.h"
#include "device/select/rates.h"

static double estimate(const struct device *device)
{
    return device_flops(device) / (device_is_gpu(device) ? 16 : 2);
}

static const struct throughput throughputs[] = {{"color", estimate}, {0}};

static double pixel_bytes(const struct pixel_layout *layout)
{
    double chroma = layout->planes > 1 ? 2.0 / (1U << (layout->shift_x + layout->shift_y)) : 0;

    return (layout->channels + chroma) * (double)dtype_size(layout->dtype);
}

static struct cost cost_of(const void *problem)
{
    const struct recolor_problem *color = problem;
    double pixels = (double)color->width * (double)color->height;
    double arithmetic = pixels * 2 * RECOLOR_TERMS * 3;
    bool bytewise = color->in.dtype == DTYPE_U8 && color->out.dtype == DTYPE_U8;

    return (struct cost){
        .arithmetic = arithmetic,
        .throughput = throughputs,
        .effort = arithmetic * (bytewise ? 1 : 2),
        .bytes_in = pixels * pixel_bytes(&color->in),
        .bytes_out = pixels * pixel_bytes(&color->out),
    };
}

static size_t row_size(const struct pixel_layout *layout, unsigned plane, size_t width)
{
    struct place place = place_of(layout, plane);

    return size_div_up(width, 1U << place.grid * layout->shift_x) * place.channels *
           dtype_size(layout->dtype);
}

/* The bytes of so many rows of pixels, in one plane of the result. */
static size_t result_size(const struct recolor_problem *color, unsigned plane, size_t rows)
{
    return size_div_up(rows, 1U << (plane > 0 ? color->out.shift_y : 0)) *
           row_size(&color->out, plane, color->width);
}

static void copy_job(const void *problem, void *task, struct job_copy *copy)
{
    const struct recolor_problem *color = problem;
    struct recolor_job *job = task;

    for (unsigned plane = 0; plane < color->in.planes; plane++) {
        struct span rows = recolor_reach(color, plane, job->rows);

        rows.first -= job->top;
        job->in[plane] =
            job_copy_rows(copy, job->in[plane], row_size(&color->in, plane, color->width), rows);
    }
    for (unsigned plane = 0; plane < color->out.planes; plane++)
        job->out[plane] =
            job_copy_output(copy, job->out[plane], result_size(color, plane, job->rows.count));
}

/* `lines` are rows of the result's chroma. */
static int compare_lines(struct check *check, const void *data, struct span lines, unsigned queue)
{
    const struct recolor_problem *color = check->plan.problem;
    const struct recolor_job *job = data;
    size_t above = lines.first << color->out.shift_y;
    size_t rows = size_min(lines.count << color->out.shift_y, job->rows.count - above);
    struct buffer *expected = &check->scratch[queue];
    struct recolor_job piece = *job;
    size_t offsets[RECOLOR_PLANES + 1] = {0};

    for (unsigned plane = 0; plane < color->out.planes; plane++)
        offsets[plane + 1] = offsets[plane] + result_size(color, plane, rows);
    if (buffer_prepare(expected, offsets[color->out.planes], 1) < 0)
        return -1;
    piece.rows = (struct span){job->rows.first + above, rows};
    for (unsigned plane = 0; plane < color->out.planes; plane++)
        piece.out[plane] = expected->data + offsets[plane];

    int status = check_run_on_processor(check, &piece, queue);
    for (unsigned plane = 0; status == 0 && plane < color->out.planes; plane++)
        status = sample_compare(check, color->out.dtype,
                                (const char *)job->out[plane] + result_size(color, plane, above),
                                piece.out[plane], result_size(color, plane, rows));
    return status;
}

static int run_checked(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct recolor_problem *color = plan->problem;
    const struct recolor_job *job = data;
    const struct sample_space lines = {
        .length = size_div_up(job->rows.count, 1U << color->out.shift_y),
        .margin = 1,
        .share = (double)job->rows.count / (double)color->height,
        .compare = compare_lines,
    };

    return sample_run((struct check *)plan, job, queue, lines);
}

static const struct implementation color_check = {.run = run_checked};

const struct operation color_operation = {
    .name = "color",
    .problem_size = sizeof(struct recolor_problem),
    .cost = cost_of,
    .throughputs = throughputs,
    .ref = &color_ref,
    .cpu = &color_cpu,
    .gpu = &color_gpu,
    .check = &color_check,
    .task = {sizeof(struct recolor_job), copy_job},
    .benchmarks = color_benchmarks,
};
