/* A result saved for --resume. The file is named by the task's key. It holds the shard, the
 * environments of the hosts that may have computed it, and a digest of all three. */
#ifndef REMOTE_RESULT_FILE_H
#define REMOTE_RESULT_FILE_H

#include "remote/task.h"

enum {
    RESULT_MAX_ENVIRONMENTS = 15
};

/* Digests of host environments: see script.h. */
struct environment_list {
    struct digest environments[RESULT_MAX_ENVIRONMENTS];
    uint64_t count; /* 0 if the result's inputs were not all known */
};

/* Creates the folder with mode 700 if it is missing, and reports whether it holds results. */
MUST_CHECK int result_folder_prepare(const char *folder, bool *has_results);

/* Fills in task->result and `origin` if the file exists. For a damaged file it only warns. */
MUST_CHECK int result_file_read(const char *folder, struct task *task, struct shard_store *store,
                                struct environment_list *origin);

MUST_CHECK int result_file_write(const char *folder, const struct task *task,
                                 const struct environment_list *origin);

#endif
