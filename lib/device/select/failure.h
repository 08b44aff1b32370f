/* GPUs that have given a wrong result. Each has a file in the cache, named after the card, its
 * driver and this build, so that a change of any of them gives the card another chance. */
#ifndef DEVICE_SELECT_FAILURE_H
#define DEVICE_SELECT_FAILURE_H

#include "device/backend.h"

/* Records the thread's error as the reason, and leaves that error alone. Does nothing if the cache
 * cannot be written. */
void failure_remember(const struct device *device);

/* Makes a recorded failure the device's obstacle, unless it has one. Returns whether it did. */
bool failure_recall(struct device *device);

#endif
