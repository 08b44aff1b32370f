/* Every layout to every other at odd sizes, whole by `ref` and in uneven jobs by the variant. */
#include <string.h>

#include "base/size.h"
#include "op/color/operation.h"
#include "tests/conformance/samples.h"

/* Type, depth, planes and channels first. Those that are no output come last. */
static const struct pixel_layout layouts[] = {
    {DTYPE_U8, 8, 1, 1},
    {DTYPE_U8, 8, 1, 2},
    {DTYPE_U8, 8, 1, 3},
    {DTYPE_U8, 8, 1, 4},
    {DTYPE_U8, 8, 2, 1, .shift_x = 1, .shift_y = 1},
    {DTYPE_U8, 8, 3, 1, .shift_x = 1, .shift_y = 1},
    {DTYPE_U8, 8, 3, 1, .shift_x = 1},
    {DTYPE_U8, 8, 3, 1},
    {DTYPE_U16, 12, 1, 1},
    {DTYPE_U16, 16, 1, 2},
    {DTYPE_U16, 16, 1, 3},
    {DTYPE_U16, 16, 1, 4},
    {DTYPE_U16, 10, 3, 1, .shift_x = 1, .shift_y = 1},
    {DTYPE_U16, 16, 3, 1},
    {DTYPE_F32, 0, 1, 1},
    {DTYPE_F32, 0, 1, 3},
    {DTYPE_F32, 0, 1, 4},
    {DTYPE_F16, 0, 1, 2},
    {DTYPE_F64, 0, 1, 4},
};

enum {
    OUTPUTS = COUNT_OF(layouts) - 2,
    BYTE_TRIALS = 8 /* where there are kernels for each siting and order of channels */
};

static struct pixel_layout random_variety(struct pixel_layout layout)
{
    static const double weights[][2] = {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}};
    const double *weight = weights[test_random(COUNT_OF(weights))];

    layout.is_bgr = layout.channels >= 3 && test_random(2);
    layout.limited = layout.channels < 3 && test_random(2);
    layout.red_weight = weight[0];
    layout.blue_weight = weight[1];
    layout.cosited_x = test_random(2);
    layout.cosited_y = test_random(2);
    return layout;
}

static size_t row_size(const struct pixel_layout *layout, unsigned plane, size_t width)
{
    struct place place = place_of(layout, plane);

    return size_div_up(width, 1U << place.grid * layout->shift_x) * place.channels *
           dtype_size(layout->dtype);
}

/* The bytes of a plane that go with this many rows of pixels. */
static size_t plane_size(const struct pixel_layout *layout, unsigned plane, size_t width,
                         size_t rows)
{
    return row_size(layout, plane, width) *
           size_div_up(rows, plane > 0 ? 1U << layout->shift_y : 1);
}

struct trial {
    struct recolor_problem problem;
    void *in[RECOLOR_PLANES];
};

static void run_job(struct op_plan *plan, const struct trial *trial, struct span rows,
                    char *const *result)
{
    const struct recolor_problem *problem = &trial->problem;
    struct recolor_job job = {.rows = rows, .limits = {0.1, problem->in.depth ? 200 : 0.9}};
    void *within[RECOLOR_PLANES] = {0};

    for (unsigned plane = 0; plane < problem->in.planes; plane++)
        job.in[plane] = within[plane] =
            samples_within(trial->in[plane], row_size(&problem->in, plane, problem->width),
                           recolor_reach(problem, plane, rows));
    for (unsigned plane = 0; plane < problem->out.planes; plane++)
        job.out[plane] = guarded_new(plane_size(&problem->out, plane, problem->width, rows.count));
    CHECK(op_plan_run(plan, &job, 0) == 0);

    for (unsigned plane = 0; plane < RECOLOR_PLANES && within[plane]; plane++) {
        struct span reach = recolor_reach(problem, plane, rows);

        guarded_free(within[plane],
                     (reach.first + reach.count) * row_size(&problem->in, plane, problem->width));
    }
    for (unsigned plane = 0; plane < RECOLOR_PLANES && job.out[plane] && result[plane]; plane++) {
        size_t size = plane_size(&problem->out, plane, problem->width, rows.count);

        memcpy(result[plane] + plane_size(&problem->out, plane, problem->width, rows.first),
               job.out[plane], size);
        guarded_free(job.out[plane], size);
    }
}

/* Returns false if the backend does not support the problem. */
static bool recolor(struct engine *engine, const struct trial *trial, bool in_parts, char *result)
{
    const struct recolor_problem *problem = &trial->problem;
    char *planes[RECOLOR_PLANES] = {0};
    struct op_plan *plan = plan_on(engine, &color_operation, problem);

    if (!plan)
        return false;
    for (unsigned plane = 0; plane < problem->out.planes; plane++) {
        planes[plane] = result;
        result += plane_size(&problem->out, plane, problem->width, problem->height);
    }

    for (struct span rows = {0}; rows.first < problem->height; rows.first += rows.count) {
        size_t wanted =
            in_parts ? (1 + test_random(problem->height)) << problem->out.shift_y : SIZE_MAX;

        rows.count = size_min(wanted, problem->height - rows.first);
        run_job(plan, trial, rows, planes);
    }
    op_plan_free(plan);
    return true;
}

static bool try_layouts(const struct variant *variant, const struct pixel_layout *in,
                        const struct pixel_layout *out, enum colormap colormap)
{
    /* Some exceed a GPU's little memory, both across and down. */
    size_t least = variant->capped && test_random(40) == 0 ? 130 : 1;
    size_t width = least + test_random(test_random(8) ? 140 : 4);
    size_t height = least + test_random(11);
    struct trial trial = {
        {width, height, random_variety(*in), random_variety(*out), test_random(3) == 0, colormap}};
    size_t size = 0;

    for (unsigned plane = 0; plane < in->planes; plane++)
        trial.in[plane] = samples_new(in->dtype, (1U << in->depth) - 1,
                                      plane_size(in, plane, width, height) / dtype_size(in->dtype));
    for (unsigned plane = 0; plane < out->planes; plane++)
        size += plane_size(out, plane, width, height);

    char *got = guarded_new(2 * size);
    bool compared = recolor(variant->engine, &trial, true, got);
    CHECK(compared || !variant->exact);
    if (compared) {
        struct conversion conversion;

        conversion_init(&conversion, &trial.problem);
        CHECK(recolor(variant->reference, &trial, false, got + size));
        samples_compare(variant->exact || conversion.fixed_point, out->dtype, got, got + size,
                        size);
    }
    guarded_free(got, 2 * size);
    for (unsigned plane = 0; plane < in->planes; plane++)
        guarded_free(trial.in[plane], plane_size(in, plane, width, height));
    return compared;
}

size_t conform_color(const struct variant *variant)
{
    size_t byte_trials = variant->is_gpu ? 2 : BYTE_TRIALS;
    size_t comparisons = 0;

    for (const struct pixel_layout *in = layouts; in < layouts + COUNT_OF(layouts); in++) {
        for (const struct pixel_layout *out = layouts; out < layouts + OUTPUTS; out++) {
            for (size_t i = 0; i < (in->depth == 8 && out->depth == 8 ? byte_trials : 1); i++)
                comparisons += try_layouts(variant, in, out, COLORMAP_NONE);
            if (in->planes == 1 && in->channels == 1)
                comparisons += try_layouts(variant, in, out,
                                           test_random(2) ? COLORMAP_VIRIDIS : COLORMAP_GRAY);
        }
    }
    return comparisons;
}
