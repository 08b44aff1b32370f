/* The options of a run of trun. */
#ifndef REMOTE_PLAN_H
#define REMOTE_PLAN_H

#include <wordexp.h>

#include "base/schedule.h"
#include "remote/host_list.h"
#include "remote/sent_files.h"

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

struct plan {
    char *const *command; /* ends with NULL */
    struct host_list hosts;
    const char *hostfile;
    uint64_t local_workers;
    enum transport transport;
    const char *ssh_config;
    const char *via;
    wordexp_t via_words; /* `via`, split by plan_resolve */
    struct sent_files sent_files;
    enum strategy strategy;
    uint64_t retries;
    double timeout; /* 0 if none was given */
    const char *resume_folder;
    struct resume *resume; /* set during a run with --resume */
    bool trusts_command;
    bool fresh;

    /* Is called with each line that a worker prints, prefixed by its host. */
    void (*relay)(const char *line);
};

/* Chooses the hosts and the transport, from the options and the environment. */
MUST_CHECK int plan_resolve(struct plan *plan);

void plan_free(struct plan *plan);

#endif
