/* Runs a command on each shard of a stream, wherever the plan says. */
#ifndef REMOTE_DISPATCH_H
#define REMOTE_DISPATCH_H

#include "remote/plan.h"
#include "stream/sink.h"

/* The plan has been settled. Results reach `output` whole, once each, and in the order of the
 * input. No process is left when it returns, or when a signal ends us meanwhile. */
MUST_CHECK int spread(struct plan *plan, struct input *input, struct sink *output);

#endif
