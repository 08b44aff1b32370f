/* What a calibration adjusts: cameras, and the positions of objects at instants of the rig's clock.
 *
 * A camera has no frame at such an instant, so its observation is sampled from its segment. The
 * velocity there says how the observation changes with the camera's clock. So the points are
 * independent of each other, as in a bundle adjustment of photos. */
#ifndef OP_CALIB_MODEL_H
#define OP_CALIB_MODEL_H

#include "camera/camera.h"
#include "op/calib/segments.h"

enum {
    CALIB_MAX_CAMERAS = 64
};

enum parameter {
    PARAMETER_TURN,                            /* three: radians about the camera's axes */
    PARAMETER_POSITION = PARAMETER_TURN + 3,   /* three */
    PARAMETER_OFFSET = PARAMETER_POSITION + 3, /* seconds, at the middle of the camera's footage */
    PARAMETER_DRIFT,
    PARAMETER_READOUT,
    PARAMETER_FOCAL, /* its logarithm */
    PARAMETER_K1,
    PARAMETER_K2,
    PARAMETER_CENTER, /* two: the principal point */
    PARAMETERS = PARAMETER_CENTER + 2
};

struct model_camera {
    const char *name;
    const struct segments *segments;
    struct camera camera; /* if its own unit of time is a frame, 1 + drift is that frame's length */
    bool placed;          /* others are left out of the model */
    bool lens_is_known;
    bool rate_is_known;

    /* How far each parameter is expected to change: 0 fixes it, and INFINITY leaves it free. */
    double prior[PARAMETERS];
    double change[PARAMETERS]; /* so far */
};

struct observation {
    size_t camera;
    const struct segment *segment;
    double time; /* the camera's own */
    struct segment_sample sample;
    double tolerance; /* its expected error in pixels, if the model's `noise` is 1 */
    double error[2];  /* the point's projection minus the observation, in pixels */
};

struct model_point {
    double time;
    struct vector position;
    struct observation *observations; /* two or more, by ascending camera */
    size_t count;
};

struct model {
    struct model_camera *cameras; /* borrowed */
    size_t camera_count;
    struct model_point *points; /* by ascending time, within a second or so */
    size_t point_count;
    struct observation *observations; /* of all points */
    size_t observation_count;
    double noise;      /* see `tolerance` */
    double loss_scale; /* the error, in tolerances, that has half the weight of a small one */

    /* Errors of neighbouring points are alike, so this many count as one independent point. */
    double correlation;

    /* If they differ, the distance between these two cameras stays as it is. */
    size_t baseline[2];
};

/* Removes the points, and makes room for this many observations. */
MUST_CHECK int model_reset(struct model *model, size_t capacity);
void model_free(struct model *model);

/* Samples a segment at the rig's time. False if it has nothing there. */
bool model_observe(const struct model *model, size_t camera, const struct segment *segment,
                   double time, struct observation *observation);

/* The unit vector in the world along which the camera saw it. False if the lens gives none. */
bool model_ray(const struct model *model, const struct observation *observation,
               struct vector *ray);

/* Adds a point where the rays meet, unless that is behind a camera or they are nearly parallel. */
bool model_add_point(struct model *model, double time, const struct observation *observations,
                     const struct vector *rays, size_t count);

/* NULL if the camera has no part in the point. */
const struct observation *model_observation_by(const struct model_point *point, size_t camera);

/* An estimate, in pixels, of the error of one coordinate of an observation. It allows for the share
 * that the point has absorbed. */
double model_error(const struct model_point *point, const struct observation *observation);

/* The rig's seconds in one of a camera's own units of time. */
static inline double model_time_scale(const struct model_camera *camera)
{
    return 1 + camera->camera.timing.drift;
}

static inline double model_rig_time(const struct model_camera *camera, double own)
{
    return camera->camera.timing.offset + model_time_scale(camera) * own;
}

static inline double model_own_time(const struct model_camera *camera, double rig)
{
    return (rig - camera->camera.timing.offset) / model_time_scale(camera);
}

/* A frame's length in the rig's seconds. */
static inline double model_period(const struct model_camera *camera)
{
    return camera->segments->period * model_time_scale(camera);
}

/* The longest of the placed cameras. */
double model_longest_period(const struct model *model);

/* A sensor is read across its short side, which is the width of an upright portrait video. */
unsigned model_readout_axis(const struct model_camera *camera);

/* Adds a step to the parameters. Call lens_complete before the lens undistorts again. */
void model_camera_step(struct model_camera *camera, const double step[PARAMETERS]);

void model_camera_place(struct model_camera *camera, const double rotation[9],
                        struct vector position);

/* Lets an unknown lens vary: its focal length and k1, or if `wholly` also k2 and its centre. */
void model_camera_free_lens(struct model_camera *camera, bool wholly);

/* Gives an unknown lens OpenCV's fisheye model once it has shown much barrel distortion, which a
 * pinhole's polynomial would fold back before the corners. */
void model_camera_choose_lens(struct model_camera *camera);

#endif
