/* Hashes that change when the machine does, so that rates measured before are known to be stale.
 * They load no library. */
#ifndef DEVICE_SELECT_FINGERPRINT_H
#define DEVICE_SELECT_FINGERPRINT_H

#include <stdint.h>

#include "base/cpu.h"

/* The model of processor, the ISA in force, and the choice of OpenBLAS. */
uint64_t processor_fingerprint(enum isa isa);

/* The cards, their drivers, the variables that hide or reorder them, and the backends built in. */
uint64_t drivers_fingerprint(void);

#endif
