/* Whether this machine has a device that a script needs. */
#ifndef CMD_TINFO_REQUIREMENT_H
#define CMD_TINFO_REQUIREMENT_H

#include "device/backend.h"

struct requirement {
    const struct backend *backend; /* NULL is any GPU that is not software */
    unsigned major;                /* the least version */
    unsigned minor;
};

enum {
    MAX_REQUIREMENTS = 8
};

/* All zero is none. */
struct requirements {
    size_t count;
    struct requirement each[MAX_REQUIREMENTS];
};

/* Reads "gpu", a backend's name, or that of a GPU backend with ":MAJOR[.MINOR]". Failure is a usage
 * error. */
MUST_CHECK int requirements_add(struct requirements *requirements, const char *text);

/* Succeeds if for each some such device opens, and else fails with the reason. */
MUST_CHECK int requirements_check(const struct requirements *requirements, struct pool *pool);

#endif
