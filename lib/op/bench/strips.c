#include "op/bench/strips.h"

#include "base/size.h"

enum {
    SAMPLES = 8, /* rows that are checked, from the first of the first frame to the very last */
    THOROUGH_STRIP_ROWS = 13,
};

static size_t plane_size(const struct strips *strips, unsigned plane, size_t rows)
{
    return strips->row_sizes[plane] * size_div_up(rows, plane > 0 ? 1U << strips->shift : 1);
}

static size_t frame_size(const struct strips *strips, size_t rows)
{
    return plane_size(strips, 0, rows) + plane_size(strips, 1, rows) + plane_size(strips, 2, rows);
}

size_t strips_size(const struct strips *strips)
{
    return strips->frames * frame_size(strips, strips->rows);
}

static size_t choose_strip_rows(const struct strips *strips)
{
    size_t size = (strips->in.size + strips_size(strips)) / strips->frames;
    size_t rows = size_div_up(strips->rows, size_div_up(size, strips->trial.job_size));

    if (strips->trial.thorough)
        return (size_t)THOROUGH_STRIP_ROWS << strips->shift;
    return strips->strip_rows > 0 ? strips->strip_rows : size_round_up(rows, 1U << strips->shift);
}

int strips_start(struct trial *trial)
{
    struct strips *strips = (struct strips *)trial;

    if (trial->problem) {
        strips->plan = op_plan_new(trial->operation, trial->device, trial->problem);
        if (!strips->plan)
            return -1;
        strips->reference = op_plan_new(trial->operation, trial->reference, trial->problem);
        if (!strips->reference)
            return -1;
    }
    if (trial_random(trial, &strips->in, strips->in_dtype, strips->in_count, 0) < 0 ||
        trial_result(&strips->expected, frame_size(strips, 1U << strips->shift), 1) < 0)
        return -1;
    strips->strip_rows = choose_strip_rows(strips);
    return trial_result(&strips->out, strips_size(strips), 1);
}

static struct strips_job job_at(const struct strips *strips, size_t frame, size_t first,
                                size_t most)
{
    struct strips_job job = {.frame = frame, .rows = {first, size_min(most, strips->rows - first)}};
    unsigned char *start = strips->out.data + frame * frame_size(strips, strips->rows);

    for (unsigned plane = 0; plane < STRIPS_MAX_PLANES; plane++) {
        job.out[plane] = start + plane_size(strips, plane, first);
        start += plane_size(strips, plane, strips->rows);
    }
    return job;
}

static int run_strip(struct trial *trial, size_t index, unsigned queue)
{
    const struct strips *strips = (struct strips *)trial;
    size_t per_frame = size_div_up(strips->rows, strips->strip_rows);
    struct strips_job job = job_at(strips, index / per_frame,
                                   index % per_frame * strips->strip_rows, strips->strip_rows);

    job.plan = strips->plan;
    job.queue = queue;
    return strips->compute(trial, &job);
}

int strips_run(struct trial *trial)
{
    const struct strips *strips = (struct strips *)trial;

    return trial_parallel_for(trial, strips->frames * size_div_up(strips->rows, strips->strip_rows),
                              SIZE_MAX, run_strip);
}

static int check_rows(struct strips *strips, size_t frame, size_t first)
{
    const struct strips_job done = job_at(strips, frame, first, 1U << strips->shift);
    struct strips_job job = {true, strips->reference, .frame = frame, .rows = done.rows};
    unsigned char *place = strips->expected.data;

    for (unsigned plane = 0; plane < STRIPS_MAX_PLANES; plane++) {
        job.out[plane] = place;
        place += plane_size(strips, plane, job.rows.count);
    }
    if (strips->compute(&strips->trial, &job) < 0)
        return -1;
    for (unsigned plane = 0; plane < STRIPS_MAX_PLANES; plane++) {
        if (trial_compare(&strips->trial, strips->dtype, done.out[plane], job.out[plane],
                          plane_size(strips, plane, job.rows.count)) < 0)
            return fail_within("frame %zu, row %zu", frame, first);
    }
    return 0;
}

int strips_check(struct trial *trial)
{
    struct strips *strips = (struct strips *)trial;
    size_t samples = trial->thorough ? strips->frames * strips->rows : SAMPLES;

    for (size_t i = 0; i < samples; i++) {
        size_t frame =
            trial->thorough ? i / strips->rows : (strips->frames - 1) * i / (SAMPLES - 1);
        size_t row = trial->thorough ? i % strips->rows : (strips->rows - 1) * i / (SAMPLES - 1);

        if (check_rows(strips, frame, size_round_down(row, 1U << strips->shift)) < 0)
            return -1;
    }
    trial_poison(&strips->out);
    return 0;
}

void strips_stop(struct trial *trial)
{
    struct strips *strips = (struct strips *)trial;

    op_plan_free(strips->plan);
    op_plan_free(strips->reference);
    buffer_free(&strips->in);
    buffer_free(&strips->out);
    buffer_free(&strips->expected);
}
