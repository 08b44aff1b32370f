/* A calibration that is held in memory. */
#ifndef TESTS_LIB_RIG_BYTES_H
#define TESTS_LIB_RIG_BYTES_H

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "camera/rig.h"
#include "tests/lib/check.h"

/* As rig_load. */
static inline int rig_load_bytes(struct rig *rig, const void *data, size_t size)
{
    int fd = memfd_create("rig", 0);
    char path[32];

    CHECK(fd >= 0 && io_write_at(fd, data, size, 0) == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    int status = rig_load(rig, path, NULL);
    close(fd);
    return status;
}

#endif
