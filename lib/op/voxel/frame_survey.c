#include "op/voxel/frame_survey.h"

#include <inttypes.h>

#include "op/voxel/voxel_choice.h"

/* Published calibrations are off by up to this share of the image's longer side. */
#define MOST_SLACK 0.01

enum {
    MOST_SIGHTINGS = 16384, /* of a frame, which bounds the time of matching in heavy noise */
    FRAMES_OUTSIDE = 8      /* in a row, which lines of sight to different things seldom last */
};

static bool chooses_box(const struct voxel_options *options)
{
    return !options->grid.has_box && options->grid.side == 0;
}

static bool chooses_slack(const struct voxel_options *options)
{
    return options->method == VOXEL_VIEWS && options->slack < 0;
}

int frame_survey_start(struct frame_survey *survey, const struct voxel_options *options,
                       const struct rig *rig, size_t views, size_t needed)
{
    survey->options = options;
    if (grid_choose(&options->grid, rig, views, needed, &survey->region) < 0)
        return -1;
    survey->part = survey->region;
    survey->grid = survey->region.grid;
    survey->slack = options->slack < 0 ? SLACK_LEAST : options->slack;
    return sample_window_init(&survey->window, rig);
}

/* Prints the first frame's values, unless the region and the voxel were given. */
static int note_choice(struct frame_survey *survey)
{
    const struct voxel_options *options = survey->options;
    double voxel = survey->grid.voxel;
    struct buffer line = {0};

    if (!chooses_box(options) && options->grid.voxel > 0)
        return 0;
    if (survey->has_printed) {
        survey->voxels =
            (struct range){fmin(survey->voxels.low, voxel), fmax(survey->voxels.high, voxel)};
        survey->slacks = (struct range){fmin(survey->slacks.low, survey->slack),
                                        fmax(survey->slacks.high, survey->slack)};
        return 0;
    }
    survey->has_printed = true;
    survey->voxels = (struct range){voxel, voxel};
    survey->slacks = (struct range){survey->slack, survey->slack};

    bool ok = buffer_print(&line, "using ") == 0 &&
              grid_print_options(&line, &survey->part, voxel) == 0 &&
              (options->method == VOXEL_RAYS ||
               buffer_print(&line, " --slack %.10g", survey->slack) == 0);
    if (ok)
        options->note((const char *)line.data);
    buffer_free(&line);
    return ok ? 0 : -1;
}

static int find_patches(void *context, size_t index, unsigned worker)
{
    struct camera_input *const *const *inputs = context;

    (void)worker;
    return camera_input_find_patches((*inputs)[index]);
}

static int find_sightings(struct frame_survey *survey, struct pool *pool,
                          struct camera_input *const *inputs, size_t count)
{
    size_t share = MOST_SIGHTINGS / count * sizeof(struct sighting);
    struct buffer *all = &survey->sightings;

    if (pool_run(pool, count, find_patches, &inputs) < 0)
        return -1;
    all->size = 0;
    for (size_t i = 0; i < count; i++) {
        const struct camera_input *input = inputs[i];
        size_t limit = all->size + share;

        if (sightings_append(all, &input->camera, input->member, &input->patches, input->noise) < 0)
            return -1;
        all->size = size_min(all->size, limit);
    }
    return 0;
}

static int choose_slack(struct frame_survey *survey, int64_t frame, const struct voxel_job *job)
{
    const struct voxel_options *options = survey->options;
    struct slack_choice *choice = &survey->slack_choice;
    size_t side = 0;

    for (size_t i = 0; chooses_slack(options) && i < job->count; i++)
        side = size_max(side, size_max(job->views[i].camera.width, job->views[i].camera.height));
    if (slack_choose(choice, &survey->sightings, job->least, ceil(MOST_SLACK * (double)side),
                     &survey->region.grid) < 0)
        return -1;
    if (chooses_slack(options))
        survey->slack = choice->slack;
    sightings_change_slack(&survey->sightings, 0, survey->slack);
    if (survey->frames_outside == FRAMES_OUTSIDE || !chooses_box(options))
        return 0;
    survey->frames_outside = choice->all_outside ? survey->frames_outside + 1 : 0;
    if (survey->frames_outside == FRAMES_OUTSIDE)
        warning("frame %" PRId64 ": found an object beyond the chosen region: give a larger --box",
                frame);
    return 0;
}

static int choose_grid(struct frame_survey *survey, const struct voxel_job *job)
{
    const struct voxel_options *options = survey->options;
    double voxel;

    /* The frames of a sum need one grid, and whoever gives the voxel may count on one. */
    if (options->grid.voxel > 0 || options->accumulate)
        return 0;
    if (chooses_box(options))
        survey->part = grid_near_part(&survey->region, survey->slack_choice.objects,
                                      survey->slack_choice.all_matched);
    if (voxel_choose(&survey->part.grid, survey->slack, job, &survey->scratch, &voxel) < 0)
        return -1;
    survey->grid = grid_with_voxel(&survey->part, voxel);
    return 0;
}

int frame_survey_check(struct frame_survey *survey)
{
    int status = rig_check_run(&survey->check, &survey->window);

    sample_window_clear(&survey->window);
    return status;
}

int frame_survey_add(struct frame_survey *survey, const struct frame_set *set,
                     struct camera_input *const *inputs, const struct voxel_job *job)
{
    if (survey->options->method == VOXEL_RAYS)
        return note_choice(survey);
    if (find_sightings(survey, set->host->pool, inputs, job->count) < 0 ||
        choose_slack(survey, set->frame, job) < 0 || choose_grid(survey, job) < 0 ||
        note_choice(survey) < 0)
        return -1;
    for (size_t i = 0; i < job->count; i++)
        camera_input_sample(inputs[i], &survey->window, inputs[i]->member);
    survey->check.is_guessed = set->is_paired;
    return sample_window_end_frame(&survey->window, set->frame) ? frame_survey_check(survey) : 0;
}

static int print_range(struct buffer *line, const char *name, struct range range)
{
    if (buffer_print(line, " %s %.10g", name, range.low) < 0)
        return -1;
    return range.high > range.low ? buffer_print(line, " to %.10g", range.high) : 0;
}

int frame_survey_finish(struct frame_survey *survey)
{
    struct buffer line = {0};

    if (note_choice(survey) < 0)
        return -1;
    if (survey->voxels.low == survey->voxels.high && survey->slacks.low == survey->slacks.high)
        return 0;

    bool ok = buffer_print(&line, "the frames had") == 0 &&
              print_range(&line, "voxels of", survey->voxels) == 0 &&
              print_range(&line, "and a slack of", survey->slacks) == 0;
    if (ok)
        survey->options->note((const char *)line.data);
    buffer_free(&line);
    return ok ? 0 : -1;
}

void frame_survey_free(struct frame_survey *survey)
{
    buffer_free(&survey->sightings);
    slack_choice_free(&survey->slack_choice);
    buffer_free(&survey->scratch);
    sample_window_free(&survey->window);
}
