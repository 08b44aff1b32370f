/* Keeps results for --resume, and decides which of them may be used again.
 *
 * A result's key covers what can be seen from this machine: see recipe.h. The rest is the setup of
 * the host that made it, which is kept with it. It is used again if all its inputs were known and a
 * host of this run has that setup; or under --trust-command. */
#ifndef REMOTE_RESUME_H
#define REMOTE_RESUME_H

#include "remote/command_key.h"
#include "remote/task.h"

struct resume;

/* Makes the folder, and asks the hosts for their setups if it holds results. Borrows both. Call it
 * while no fleet is running. */
MUST_CHECK struct resume *resume_open(const struct plan *plan, const struct recipe *recipe);

/* The recipe, if workers must report their setups for it; or NULL. */
const struct recipe *resume_known_recipe(const struct resume *resume);

/* Call it for each worker, before its first result, with the setup that it has reported; or with
 * NULL for one that was started directly. */
void resume_add_worker(struct resume *resume, const struct machine *host, const char *setup);

/* Fills in task->result if one has been kept and may be used. Warns, once a run, if it may not. */
MUST_CHECK int resume_recall(struct resume *resume, struct task *task, struct store *store);

/* Fails, and keeps nothing, if an input has changed during the run. */
MUST_CHECK int resume_keep(const struct resume *resume, const struct task *task);

void resume_free(struct resume *resume);

#endif
