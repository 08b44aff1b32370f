/* Warns of a rig that does not fit the footage, with the camera and the likely cause.
 *
 * Each camera is tried with its clock shifted, its image flipped and its axis turned, and the
 * cameras are tried in each other's places. A cause is named only if the motion then agrees clearly
 * better, so clutter that no geometry explains gives no alarm. */
#ifndef OP_RIG_CHECK_H
#define OP_RIG_CHECK_H

#include "op/rig_fit/epipolar.h"

/* All zero is ready for use. */
struct rig_check {
    bool is_guessed; /* no names say which camera is which, so swapped cameras are an error */
    bool warned[RIG_MAX_CAMERAS];
};

/* Camera i of the window is member i of its rig. */
MUST_CHECK int rig_check_run(struct rig_check *check, struct sample_window *window);

#endif
