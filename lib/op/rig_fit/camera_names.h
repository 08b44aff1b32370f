/* Which camera of a rig each name means. */
#ifndef OP_CAMERA_NAMES_H
#define OP_CAMERA_NAMES_H

#include "camera/rig.h"

/* For names that the rig does not have, as many as its cameras. If both are numbered alike (cam01
 * and cam_1), or both count up by one (c0, c1 and #1, #2), sets each name's place in the rig. */
bool camera_names_pair_by_number(const struct rig *rig, const char *const *names, size_t *members);

/* Fails with a message that lists the names that the rig lacks, and its own. `tool` is the one
 * whose --camera can rename them. */
int camera_names_refuse(const struct rig *rig, const char *const *names, size_t count,
                        const char *tool);

/* Appends "left is cam1, right is cam2". */
MUST_CHECK int camera_names_print(struct buffer *text, const struct rig *rig,
                                  const char *const *names, const size_t *members, size_t count);

#endif
