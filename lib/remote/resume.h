/* Results that outlive a run. Each is a file named by its task's key: the shard, then its digest.
 */
#ifndef REMOTE_RESUME_H
#define REMOTE_RESUME_H

#include "remote/task.h"

/* Makes the folder, if it is not there. */
MUST_CHECK int resume_prepare(const char *folder);

/* Fills in task->result if it has been kept. One that is damaged earns a warning instead. */
MUST_CHECK int resume_recall(const char *folder, struct task *task, struct store *store);

MUST_CHECK int resume_keep(const char *folder, const struct task *task);

#endif
