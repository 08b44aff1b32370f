/* trun's main loop: runs a command on each shard of a stream. */
#ifndef CMD_TRUN_DISPATCH_H
#define CMD_TRUN_DISPATCH_H

#include "remote/plan.h"
#include "stream/sink.h"

/* Call plan_resolve first. `input` is NULL under --shards. Each result is written to `output`
 * whole, once, and in the order of the input. No child is left when it returns, or when a signal
 * ends this process. */
MUST_CHECK int dispatch_shards(struct plan *plan, struct input *input, struct sink *output);

#endif
