/* What a calibration found, for the user. */
#ifndef OP_CALIB_REPORT_H
#define OP_CALIB_REPORT_H

#include "op/calib/scene.h"

/* A table has this line, and then one for each camera. With `before`, a camera as it was given, it
 * also says how far that was turned and moved. */
struct phrase report_header(const struct scene *scene, bool is_refined);
struct phrase report_row(const struct scene *scene, size_t index, const struct camera *before);

#endif
