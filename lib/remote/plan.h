/* What a run of trun is asked to do, and where. */
#ifndef REMOTE_PLAN_H
#define REMOTE_PLAN_H

#include "base/schedule.h"
#include "remote/sent_files.h"
#include "remote/host_list.h"

enum transport {
    TRANSPORT_SSH,
    TRANSPORT_LIBSSH2,
    TRANSPORT_UNCHOSEN,
    TRANSPORT_VIA,
    TRANSPORT_SRUN,
};

/* Of those that can be asked for by name, by value; then NULL. */
extern const char *const transport_names[];

/* Seconds that a host may take to answer, where no timeout is given. */
#define PLAN_CONNECT_SECONDS 30.0

struct plan {
    char *const *command; /* ends with NULL */
    struct hosts hosts;
    const char *hostfile;
    uint64_t local_workers;
    enum transport transport;
    const char *ssh_config;
    const char *via;
    struct cargo cargo;
    enum strategy strategy;
    uint64_t retries;
    double timeout; /* 0 if none was given */
    const char *resume_folder;
    struct resume *resume; /* during a run that has that folder */
    bool trusts_command;
    bool fresh;

    /* Is given each line that a worker prints, led by its host. */
    void (*relay)(const char *line);
};

/* Settles the hosts and the transport from what was given and from the environment. */
MUST_CHECK int plan_settle(struct plan *plan);

void plan_free(struct plan *plan);

#endif
