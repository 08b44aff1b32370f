/* The descriptor of colour conversion. */
#include "op/color/operation.h"

#include "base/size.h"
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
    for (unsigned plane = 0; plane < color->out.planes; plane++) {
        size_t rows = size_div_up(job->rows.count, 1U << (plane > 0 ? color->out.shift_y : 0));

        job->out[plane] = job_copy_output(copy, job->out[plane],
                                          rows * row_size(&color->out, plane, color->width));
    }
}

const struct operation color_operation = {
    .name = "color",
    .problem_size = sizeof(struct recolor_problem),
    .cost = cost_of,
    .throughputs = throughputs,
    .ref = &color_ref,
    .cpu = &color_cpu,
    .gpu = &color_gpu,
    .task = {sizeof(struct recolor_job), copy_job},
    .benchmarks = color_benchmarks,
};
