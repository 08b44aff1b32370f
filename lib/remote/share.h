/* A local worker's share of this machine. On a host, sh/run.sh does the same. */
#ifndef REMOTE_SHARE_H
#define REMOTE_SHARE_H

#include <stdbool.h>
#include <stddef.h>

/* The CPUs that this machine and its scheduler allow. */
unsigned share_cores(void);

/* The threads of one of `sharers` workers. The first slots get the remainder. */
unsigned share_threads(size_t slot, size_t sharers);

/* Whether there may be several GPUs to divide, which takes the script. The tools take turns by
 * themselves, so nvidia-smi, which may take seconds, is run only `for_any_program`. */
bool share_may_divide_cards(size_t sharers, bool for_any_program);

#endif
