/* Gives a calibrated scene its axes, origin and unit: see "The world" in vcalib(1). */
#ifndef OP_CALIB_WORLD_H
#define OP_CALIB_WORLD_H

#include "op/calib/scene.h"
#include "op/track/track_plot.h"

struct known_distance {
    char *cameras[2];
    double metres;
};

struct known_position {
    char *camera;
    struct vector at;
};

/* What the command line says of the world. All zero is nothing. */
struct world_request {
    struct known_distance *distances;
    size_t distance_count;
    struct known_position *positions;
    size_t position_count;
    bool gravity;
};

/* Take the values A,B=METRES and NAME=X,Y,Z. Free the request even after a failure. */
MUST_CHECK int world_request_add_distance(struct world_request *request, const char *text);
MUST_CHECK int world_request_add_position(struct world_request *request, const char *text);
void world_request_free(struct world_request *request);

bool world_request_has_unit(const struct world_request *request);

/* Fails for options that exclude each other, and for too few positions or ones on a line. */
MUST_CHECK int world_request_check(const struct world_request *request);

/* Fails if it names a camera that is not among these. */
MUST_CHECK int world_request_check_names(const struct world_request *request,
                                         const char *const *names, size_t count);

struct world {
    bool is_upright; /* `up` is known to be up; else it is a guess */
    enum up_axis up; /* z, unless given positions have it otherwise */
    bool has_unit;

    /* For the user: where each comes from, and how well it fits. */
    struct phrase axes;
    struct phrase unit;
};

/* Applies a similarity to the cameras, of which there are at least two, and to the paths. The
 * request has passed both checks. A failure leaves the scene as it was. */
MUST_CHECK int world_place(struct scene *scene, const struct world_request *request,
                           struct world *world);

#endif
