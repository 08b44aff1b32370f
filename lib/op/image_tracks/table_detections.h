/* Reads tables of points in images: see "Tables" in vtriangulate(1). */
#ifndef OP_TABLE_DETECTIONS_H
#define OP_TABLE_DETECTIONS_H

#include "op/image_tracks/detections.h"

/* Makes the readers of files give such a table what it needs. */
void table_detections_prepare(struct read_options *options);

/* Reads the current record, and all that follow. `found` is empty. */
MUST_CHECK int table_detections_read(struct detections *found, struct source *in,
                                     const char *operand);

#endif
