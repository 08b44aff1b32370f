/* A result that outlives its run: a file, named by its task's key, that holds the shard, the setups
 * of the hosts that may have made it, and a digest of all three. */
#ifndef REMOTE_RESULT_FILE_H
#define REMOTE_RESULT_FILE_H

#include "remote/task.h"

enum {
    RESULT_MAX_SETUPS = 15
};

/* Digests of the answers that script.h describes. */
struct setup_list {
    struct digest setups[RESULT_MAX_SETUPS];
    uint64_t count; /* 0 if the result's inputs were not all known */
};

/* Makes the folder, for its owner alone, if it is not there; and says whether it holds results. */
MUST_CHECK int result_folder_prepare(const char *folder, bool *has_results);

/* Fills in task->result and `origin` if there is such a file. For a damaged one it warns instead.
 */
MUST_CHECK int result_file_read(const char *folder, struct task *task, struct store *store,
                                struct setup_list *origin);

MUST_CHECK int result_file_write(const char *folder, const struct task *task,
                                 const struct setup_list *origin);

#endif
