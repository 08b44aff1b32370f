/* Turns timings into rates, and saves them as this machine's profile. */
#ifndef CMD_TBENCH_CALIBRATION_H
#define CMD_TBENCH_CALIBRATION_H

#include "base/buffer.h"
#include "device/engine.h"

struct calibration;

/* Borrows the engine. Rates that are not measured again stay as the present profile has them. */
MUST_CHECK struct calibration *calibration_new(struct engine *engine);
void calibration_free(struct calibration *calibration);

/* These take a device from engine_open. A figure that is not above 0 is ignored. */

/* `run` is the seconds of the problem on all queues, with transfers, once its plan is ready.
 * `prepare` is the seconds that it took to make it ready: for a product, op_plan_new and the
 * upload. */
void calibration_add_run(struct calibration *calibration, const struct device *device,
                         const struct operation *operation, const void *problem, double prepare,
                         double run);

/* For a GPU: bytes a second each way, and the seconds of a round trip with nothing to do. */
void calibration_add_link(struct calibration *calibration, const struct device *device,
                          double upload, double download, double round_trip);

/* Adds how long each open device took to start, and replaces the file in one step. Gives its path,
 * as text. */
MUST_CHECK int calibration_save(struct calibration *calibration, struct buffer *path);

#endif
