/* Where a track is in the image between its points. */
#ifndef OP_RESAMPLE_H
#define OP_RESAMPLE_H

#include "op/image_tracks/image_tracks.h"

/* For a time from points[index] to the next point, which exists. It is a cubic through four points,
 * unless the path has a corner there or a neighbour is far off. */
void resample_pixel(const struct image_point *points, size_t count, size_t index, double time,
                    double pixel[2]);

#endif
