/* What vvoxel learns from a frame's patches of motion before it fills the grid: the sightings, the
 * slack and the voxel size, and whether the rig fits.
 *
 * The choices depend on that frame alone. So shards agree with the whole run, and nothing that the
 * first frames show, or fail to show, can harm the later ones. */
#ifndef OP_FRAME_SURVEY_H
#define OP_FRAME_SURVEY_H

#include "op/rig_fit/rig_check.h"
#include "op/voxel/frame_set.h"
#include "op/voxel/slack_choice.h"
#include "op/voxel/voxel.h"

/* All zero is ready to be started. */
struct frame_survey {
    /* For the last frame. */
    struct voxel_grid grid;
    double slack;
    struct buffer sightings;

    /* The rest belongs to frame_survey.c. */
    const struct voxel_options *options;
    struct grid_choice region;
    struct grid_choice part; /* of that, for the last frame */
    struct slack_choice slack_choice;
    struct buffer scratch;
    struct sample_window window;
    struct rig_check check;
    uint64_t frames_outside; /* in a row, with all objects outside the region */
    bool has_printed;
    struct range {
        double low;
        double high;
    } voxels, slacks; /* of the frames so far */
};

/* Chooses the region, as grid_choose does. Borrows the options and the rig. */
MUST_CHECK int frame_survey_start(struct frame_survey *survey, const struct voxel_options *options,
                                  const struct rig *rig, size_t views, size_t needed);

/* For a set that has just been closed. The job has a view for each of its inputs. */
MUST_CHECK int frame_survey_add(struct frame_survey *survey, const struct frame_set *set,
                                struct camera_input *const *inputs, const struct voxel_job *job);

/* Checks the rig against the frames since the last check, as is due at the end of a shard. */
MUST_CHECK int frame_survey_check(struct frame_survey *survey);

/* At the end of the input: says how far the values have varied. */
MUST_CHECK int frame_survey_finish(struct frame_survey *survey);

void frame_survey_free(struct frame_survey *survey);

#endif
