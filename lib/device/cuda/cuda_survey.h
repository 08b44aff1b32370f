/* What can be known of NVIDIA's cards without a context: the two functions of struct backend. */
#ifndef DEVICE_CUDA_CUDA_SURVEY_H
#define DEVICE_CUDA_CUDA_SURVEY_H

#include "device/backend.h"

const char *cuda_rules_out(void);

/* Free memory is left unknown: only a context can tell. */
MUST_CHECK int cuda_survey(struct device_facts facts[BACKEND_MAX_DEVICES], size_t *count);

#endif
