/* Positions in the world from tracks in the images of a rig's cameras: see vtriangulate(1). */
#ifndef OP_TRIANGULATE_TRACKS_H
#define OP_TRIANGULATE_TRACKS_H

#include "camera/rig.h"
#include "op/image_tracks/image_tracks.h"

/* Writes one table. `rate` is for cameras with only frame numbers and no rate in the rig, or 0. */
MUST_CHECK int triangulate_tracks(const struct image_tracks *tracks, const struct rig *rig,
                                  double rate, struct sink *out);

#endif
