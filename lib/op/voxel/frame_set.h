/* Gathers the images of one frame, and matches each with its camera of a rig. */
#ifndef OP_FRAME_SET_H
#define OP_FRAME_SET_H

#include "op/motion/motion_image.h"
#include "op/rig_fit/sample_window.h"
#include "op/voxel/spans_read.h"

/* The images with one camera name. */
struct camera_input {
    char *name;
    size_t member; /* of the rig, or its count if there is none yet */
    uint64_t images;

    /* Its part in the current frame. */
    bool present;
    struct tags tags;
    struct framing framing;
    struct spans image;
    struct camera camera; /* once the set is closed: fitted to the image */

    /* Once camera_input_find_patches has been called for that image. */
    struct patches patches;
    double noise; /* its tag, or 0 */
};

MUST_CHECK int camera_input_find_patches(struct camera_input *input);

/* Adds those to the window's next frame, as its camera `index`. */
void camera_input_sample(const struct camera_input *input, struct sample_window *window,
                         size_t index);

/* Set the first two, and leave the rest zero. */
struct frame_set {
    const struct rig *rig;
    const struct host *host;

    int64_t frame;
    bool lead_in;
    size_t present; /* inputs in the current frame; 0 once it is closed */
    size_t input_count;
    struct camera_input inputs[RIG_MAX_CAMERAS];
    bool is_paired; /* by frame_set_pair, and not by name */

    /* The rest belongs to frame_set.c. */
    bool started;
    bool warned_of_time;
    bool warned_of_size[RIG_MAX_CAMERAS];
    struct luma luma;
    struct block scratch;
};

/* Whether the record is the first, and of a camera that the rig does not name. */
bool frame_set_needs_pairing(const struct frame_set *set, const struct record *record);

/* Before the first record: says which camera each name means, for all cameras of the rig. */
MUST_CHECK int frame_set_pair(struct frame_set *set, const char *const *names,
                              const size_t *members);

/* Whether the record belongs to a later frame, so that the current one must be closed first. */
bool frame_set_is_past(const struct frame_set *set, const struct record *record);

/* Reads the current record of `in` into the set. */
MUST_CHECK int frame_set_add(struct frame_set *set, struct source *in);

/* The same for an image of f32. */
MUST_CHECK int frame_set_add_motion(struct frame_set *set, const struct motion_image *motion);

/* Gives the inputs of the current frame in the order of the rig. They last until the next add. */
MUST_CHECK int frame_set_close(struct frame_set *set, struct camera_input **inputs, size_t *count);

/* Ends the current frame without closing it, which inputs that have no camera cannot be. */
void frame_set_skip(struct frame_set *set);

/* Frames may now begin again, as they do in a new shard. */
void frame_set_restart(struct frame_set *set);

void frame_set_free(struct frame_set *set);

#endif
