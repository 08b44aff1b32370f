/* Saves results for --resume, and decides which of them may be reused.
 *
 * A result's key covers what can be seen from this machine: see command_key.h. The environment of
 * the host that computed it is saved with it. A result is reused if all its inputs were known and a
 * host of this run has the same environment, or with --trust-command. */
#ifndef REMOTE_RESUME_H
#define REMOTE_RESUME_H

#include "remote/command_key.h"
#include "remote/task.h"

struct resume;

/* Creates the folder. If it holds results, asks the hosts for their environments. Borrows both
 * arguments. No event loop may be running. Release the result with free(). */
MUST_CHECK struct resume *resume_open(const struct plan *plan, const struct command_key *key);

/* The key if all local inputs are known, or else NULL. Workers report their environments only if
 * they are known. */
const struct command_key *resume_complete_key(const struct resume *resume);

/* Call it for each worker before its first result, with the environment that it has reported. For a
 * worker that was started without a script, that is NULL. */
void resume_add_worker(struct resume *resume, const struct worker_host *host,
                       const char *environment);

/* Fills in task->result if a saved one may be reused. If it may not, warns once per run. */
MUST_CHECK int resume_load(struct resume *resume, struct task *task, struct shard_store *store);

/* Fails, and saves nothing, if an input has changed during the run. */
MUST_CHECK int resume_save(const struct resume *resume, const struct task *task);

#endif
