/* Gathers the images of one frame, and matches each with its camera of a rig. */
#ifndef OP_FRAME_SET_H
#define OP_FRAME_SET_H

#include "camera/rig.h"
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
};

/* Set the first three, and leave the rest zero. */
struct frame_set {
    const struct rig *rig;
    const struct host *host;
    void (*note)(const char *text);

    int64_t frame;
    bool lead_in;
    size_t present; /* inputs in the current frame; 0 once it is closed */
    size_t input_count;
    struct camera_input inputs[RIG_MAX_CAMERAS];

    /* The rest belongs to frame_set.c. */
    bool started;
    bool by_order;
    bool warned_of_size[RIG_MAX_CAMERAS];
    struct luma luma;
    struct block scratch;
};

/* Whether the record belongs to a later frame, so that the current one must be closed first. */
bool frame_set_is_past(const struct frame_set *set, const struct record *record);

/* Reads the current record of `in` into the set. */
MUST_CHECK int frame_set_add(struct frame_set *set, struct source *in);

/* Gives the inputs of the current frame in the order of the rig. They last until the next add. */
MUST_CHECK int frame_set_close(struct frame_set *set, const struct camera_input **inputs,
                               size_t *count);

/* Frames may now begin again, as they do in a new shard. */
void frame_set_restart(struct frame_set *set);

void frame_set_free(struct frame_set *set);

#endif
