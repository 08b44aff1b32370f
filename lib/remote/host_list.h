/* The machines of a run, and how many workers each gets. */
#ifndef REMOTE_HOST_LIST_H
#define REMOTE_HOST_LIST_H

#include <stdint.h>

#include "base/buffer.h"

enum {
    HOSTS_MAX_SLOTS = 1024 /* of all hosts together */
};

struct machine {
    char *name;
    size_t slots;
    bool is_local; /* its workers are started directly, whatever the transport */
};

/* All zero is no hosts. */
struct hosts {
    struct buffer list;
    size_t slots;
};

static inline size_t hosts_count(const struct hosts *hosts)
{
    return hosts->list.size / sizeof(struct machine);
}

static inline struct machine *hosts_at(const struct hosts *hosts, size_t index)
{
    return (struct machine *)(void *)hosts->list.data + index;
}

static inline bool hosts_are_local(const struct hosts *hosts)
{
    return hosts_count(hosts) == 1 && hosts_at(hosts, 0)->is_local;
}

/* This machine, if it has workers; or NULL. */
const struct machine *hosts_find_local(const struct hosts *hosts);

/* A name that is there already gets more slots. */
MUST_CHECK int hosts_add(struct hosts *hosts, const char *name, uint64_t slots, bool is_local);

/* HOST[:SLOTS],... */
MUST_CHECK int hosts_add_list(struct hosts *hosts, const char *list);

/* The text of a host file, which is cut up in place; and the file itself. */
MUST_CHECK int hosts_add_lines(struct hosts *hosts, char *text);
MUST_CHECK int hosts_add_file(struct hosts *hosts, const char *path);

void hosts_free(struct hosts *hosts);

#endif
