/* The options of a run of trun. */
#ifndef REMOTE_PLAN_H
#define REMOTE_PLAN_H

#include <wordexp.h>

#include "base/schedule.h"
#include "remote/host_list.h"
#include "remote/sent_program.h"

enum transport {
    TRANSPORT_SSH,
    TRANSPORT_LIBSSH2,
    TRANSPORT_UNSET,
    TRANSPORT_VIA,
    TRANSPORT_SRUN,
};

/* The names for --transport, indexed by value; then NULL. */
extern const char *const transport_names[];

/* Seconds that a host may take to answer, unless --timeout is given. */
#define PLAN_CONNECT_SECONDS 30.0

/* What a host's cache is pruned to, unless --cache-size is given. */
#define PLAN_CACHE_SIZE (UINT64_C(4) << 30)

struct task;

/* What a host checks before it reports its environment: see script.h. Each name and each path ends
 * with a NUL. */
struct host_checks {
    bool uses_shell;
    struct buffer programs; /* must be tools of this version */
    struct buffer paths;    /* must not exist on another host, or with --shards be the same files */
};

/* Follows the workers and results of a run. An implementation has this as its first member. */
struct run_observer {
    const struct host_checks *checks; /* if set, workers report their environments */

    /* Before a worker's first result. `environment` is NULL if it was started without a script. */
    void (*add_worker)(struct run_observer *observer, const struct worker_host *host,
                       const char *environment);

    /* A failure ends the run. */
    int (*add_result)(struct run_observer *observer, const struct task *task);
};

struct plan {
    char *const *command; /* ends with NULL */
    uint64_t shard_count; /* of --shards, or 0 if shards come on standard input */
    struct host_list hosts;
    const char *hostfile;
    uint64_t local_workers;
    enum transport transport;
    const char *ssh_config;
    const char *via;
    wordexp_t via_words; /* `via`, split by plan_resolve */
    struct sent_files sent_files;
    struct sent_program *program; /* set by plan_resolve if there are other hosts; may be NULL */
    const char *tool_names;       /* of the tools in the program, separated by blanks */
    bool needs_tools;             /* the command names one of them */
    bool runs_only_tools;         /* set during a run */
    uint64_t cache_size;
    enum strategy strategy;
    uint64_t retries;
    double timeout; /* 0 if none was given */
    const char *resume_folder;
    struct run_observer *observer; /* set during a run with --resume */
    bool trusts_command;
    bool fresh;

    /* Is called with each line that a worker prints, prefixed by its host. */
    void (*relay)(const char *line);
};

/* Whether one process of the command handles many shards. */
static inline bool plan_streams_shards(const struct plan *plan)
{
    return !plan->fresh && plan->shard_count == 0;
}

/* Chooses the hosts and the transport, from the options and the environment. */
MUST_CHECK int plan_resolve(struct plan *plan);

void plan_free(struct plan *plan);

#endif
