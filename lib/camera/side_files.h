/* The names of the files that a calibration may open besides the one that was given. */
#ifndef CAMERA_SIDE_FILES_H
#define CAMERA_SIDE_FILES_H

#include "base/text.h"

/* Where a folder may keep its calibration, in the order of search. NULL ends it. If it has none of
 * these, any of its files may be read. */
extern const char *const side_usual_names[];

/* What may lie beside DLT coefficients. */
enum dlt_side_file {
    DLT_ARGUS_PROFILE,
    DLT_ARGUS_SBA_PROFILE,
    DLT_PROFILE,
    DLT_EASYWAND_TRANSFORM,
    DLT_EASYWAND_DATA,
    DLT_SIDE_FILES
};

enum {
    SIDE_MOST_FILES = 5 + DLT_SIDE_FILES
};

/* These give names in the folder of `path`. */

/* extri.yml for intri.yml, right.yaml for left.yaml, and the reverse. Empty if there is none. */
struct phrase side_counterpart(const char *path);

/* trial-sba-profile.txt for trial-dlt-coefficients.csv, and so on. */
struct phrase side_of_dlt(const char *path, enum dlt_side_file which);

/* All that any reader may open. Returns their number. */
size_t side_files(const char *path, struct phrase names[SIDE_MOST_FILES]);

#endif
