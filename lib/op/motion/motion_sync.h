/* Puts the motion images of all cameras on the common clock, and writes them in order of frame and
 * then of camera, each as soon as nothing can come before it. See "Time" in vmotion(1). */
#ifndef OP_MOTION_SYNC_H
#define OP_MOTION_SYNC_H

#include "op/motion/image_queue.h"
#include "op/motion/interpolate.h"
#include "op/motion/motion_camera.h"
#include "stream/spans.h"

struct synced_camera {
    struct synced_camera *next; /* in the order of the input, by which vvoxel may pair them */
    char *tag;                  /* empty for untagged records */
    struct camera_clock clock;
    const struct camera *in_rig; /* if the clock is a rig's */
    double readout[2];           /* of its images, in seconds */
    uint64_t seen;               /* its frames so far */
    uint64_t taken;              /* of those, the ones that its offset did not drop */
    struct frame_stamp last;     /* of the last that was seen */
    bool gave_result;

    /* The rest belongs to motion_sync.c and motion_write.c. */
    struct motion_camera *frames; /* NULL with `only_retimes` */
    struct image_queue queue;     /* holds only images that are nearest to a frame after `done` */
    int64_t done;     /* the last common frame that it has been written for, or left out of */
    bool is_live;     /* more frames are expected soon */
    uint64_t absence; /* the moments that have begun since its last frame */
    double spacing;   /* the least number of its periods between two frames so far */
};

/* Set `work` and, for a shard, `in_shard`. Leave the rest zero. */
struct motion_sync {
    struct motion_work *work;
    bool in_shard;
    struct synced_camera *first;

    /* The rest belongs to motion_sync.c and motion_write.c. */
    struct synced_camera *current; /* was read last in this moment */
    struct common_clock clock;
    int64_t rate[2]; /* the clock's, as a tag has it */
    int64_t moment;  /* the common frame that is being read, before offsets */
    bool is_lead_in;
    bool is_finished;
    bool has_written;

    /* The frame that is being written, and the camera's image whose instant it shows. */
    bool is_writing;
    int64_t frame;
    double position;
    struct tags instant;

    struct motion_image spare;
    struct interpolator interpolator;
    struct spill spill;

    /* For reading with `only_retimes`. */
    struct spans spans;
    struct luma luma;
};

/* In frames of the common clock. It includes 0. */
struct offset_range {
    double earliest;
    double latest;
};

struct offset_range motion_sync_offsets(const struct motion_sync *sync);

/* NULL if there is none yet. */
struct synced_camera *motion_sync_find(const struct motion_sync *sync, const char *tag);

/* For the camera whose first frame is about to be taken. `mask` is as for motion_camera_new. */
MUST_CHECK struct synced_camera *motion_sync_add(struct motion_sync *sync, const char *tag,
                                                 struct camera_clock clock,
                                                 const struct luma *mask);

/* Takes the current record of `in`, which has a number above the camera's last. In a shard it fails
 * if the cameras are not in step. */
MUST_CHECK int motion_sync_take(struct motion_sync *sync, struct synced_camera *camera,
                                struct source *in, const struct motion_output *out);

/* Write what is due at the end of a shard, and at the end of the input. */
MUST_CHECK int motion_sync_pause(struct motion_sync *sync, const struct motion_output *out);
MUST_CHECK int motion_sync_finish(struct motion_sync *sync, const struct motion_output *out);

/* Frees the cameras and all that waits, and keeps only `work`. */
void motion_sync_reset(struct motion_sync *sync);

/* Between the two files. */

static inline double synced_position(const struct motion_sync *sync,
                                     const struct synced_camera *camera, struct frame_stamp stamp)
{
    return clock_position(sync->clock, camera->clock, stamp);
}

/* The common frames from one of its frames to the next, if it drops none. */
static inline double synced_interval(const struct motion_sync *sync,
                                     const struct synced_camera *camera)
{
    return clock_period(sync->clock, camera->last) * (1 + camera->clock.drift) *
           (camera->seen > 1 ? fmax(camera->spacing, 1) : 1);
}

MUST_CHECK int motion_write_due(struct motion_sync *sync, const struct motion_output *out);

#endif
