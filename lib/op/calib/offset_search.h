/* Finds the offsets between two clocks at which the cameras' paths fit one epipolar geometry.
 *
 * It slides a probe of the second camera along the timeline of the first. At each offset, RANSAC
 * over pairs of segments looks for a fundamental matrix. The work for an offset is bounded, so the
 * search takes time in step with the length of the footage. */
#ifndef OP_CALIB_OFFSET_SEARCH_H
#define OP_CALIB_OFFSET_SEARCH_H

#include "base/pool.h"
#include "op/calib/probe.h"

enum {
    MOST_CANDIDATES = 5
};

struct correspondence {
    const struct segment *segments[2];
    double time; /* on the rig's clock, once the offset is applied */
};

struct offset_candidate {
    double offset;         /* seconds to add to the second camera's times */
    double fundamental[9]; /* for the normalised coordinates of the lenses as they are */
    struct correspondence inliers[PROBE_POINTS];
    size_t count;
    bool is_planar; /* they are most of the probe, and a homography fits them too */
};

struct offset_candidates {
    struct offset_candidate items[MOST_CANDIDATES]; /* the best first */
    size_t count;
};

/* The probe comes from that span of the second camera. `effort` multiplies the trials at
 * each offset; with 0, only the geometry of the cameras' own poses is tried. The result does not
 * depend on the threads. */
MUST_CHECK int offset_search(const struct model_camera cameras[2], struct time_span span,
                             unsigned effort, struct pool *pool, struct offset_candidates *found);

#endif
