/* The hosts of a run, and how many workers each gets. */
#ifndef REMOTE_HOST_LIST_H
#define REMOTE_HOST_LIST_H

#include <stdint.h>

#include "base/buffer.h"

enum {
    HOST_LIST_MAX_SLOTS = 1024 /* of all hosts together */
};

struct worker_host {
    char *name;
    size_t slots;
    bool is_local;          /* its workers are started directly, whatever the transport */
    uint64_t allowed_cores; /* by a Slurm allocation, or 0 */
};

/* All zero is no hosts. */
struct host_list {
    size_t count;
    size_t slots; /* each host has at least one */
    struct worker_host items[HOST_LIST_MAX_SLOTS];
};

static inline bool host_list_is_local(const struct host_list *hosts)
{
    return hosts->count == 1 && hosts->items[0].is_local;
}

/* The local host, or NULL if it has no workers. */
const struct worker_host *host_list_find_local(const struct host_list *hosts);

/* If the name is in the list already, that host gets more slots. */
MUST_CHECK int host_list_add(struct host_list *hosts, const char *name, uint64_t slots,
                             bool is_local);

/* HOST[:SLOTS],... */
MUST_CHECK int host_list_parse(struct host_list *hosts, const char *list);

/* Both read a host file. The first is given its text, which it modifies. */
MUST_CHECK int host_list_add_lines(struct host_list *hosts, char *text);
MUST_CHECK int host_list_add_file(struct host_list *hosts, const char *path);

void host_list_free(struct host_list *hosts);

#endif
