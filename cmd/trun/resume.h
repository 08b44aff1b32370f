/* Saves results for --resume, and decides which of them may be reused.
 *
 * A result's key covers what can be seen from this machine: see command_key.h. The environment of
 * the host that computed it is saved with it. A result is reused if all its inputs were known and a
 * host of this run has the same environment, or with --trust-command. */
#ifndef CMD_TRUN_RESUME_H
#define CMD_TRUN_RESUME_H

#include "cmd/trun/command_key.h"
#include "remote/task.h"

struct resume;

/* Creates the folder. If it holds results, asks the hosts for their environments. Then becomes the
 * plan's observer, and so saves each result unless an input has changed during the run. Borrows
 * both arguments. No event loop may be running. Release the result with free(). */
MUST_CHECK struct resume *resume_open(struct plan *plan, const struct command_key *key);

/* Fills in task->result if a saved one may be reused. If it may not, warns once per run. */
MUST_CHECK int resume_load(struct resume *resume, struct task *task, struct shard_store *store);

#endif
