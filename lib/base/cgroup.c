#include "base/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/size.h"
#include "base/text.h"

/* Leaves `text` empty if the file cannot be read. */
static void read_text(const char *path, char *text, size_t room)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);

    text[size > 0 ? size : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

/* Reads up to `most` numbers and counts them. No limit is written as "max" or as -1. */
static size_t read_numbers(const char *folder, const char *name, uint64_t *numbers, size_t most)
{
    char path[PATH_MAX];
    char text[64] = "";
    size_t count = 0;

    if (snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX)
        read_text(path, text, sizeof text);
    for (const char *at = text; count < most && text_scan_u64(&at, &numbers[count]); count++)
        at += *at == ' ';
    return count;
}

static uint64_t quota_in(const char *folder, bool is_unified)
{
    uint64_t times[2]; /* the quota and the period */
    bool limited = is_unified ? read_numbers(folder, "cpu.max", times, 2) == 2
                              : read_numbers(folder, "cpu.cfs_quota_us", &times[0], 1) == 1 &&
                                    read_numbers(folder, "cpu.cfs_period_us", &times[1], 1) == 1;

    return limited && times[1] > 0 ? size_div_up(times[0], times[1]) : UINT64_MAX;
}

/* A container may be told its group's path on the host, but have that group mounted as the root.
 * So folders that are missing are passed over. */
static uint64_t least_quota(const char *mount, const char *group, bool is_unified)
{
    char folder[PATH_MAX];
    const char *hierarchy = is_unified ? "" : "/cpu";
    uint64_t least = UINT64_MAX;

    if (snprintf(folder, sizeof folder, "%s%s%s", mount, hierarchy, group[1] ? group : "") >=
        PATH_MAX)
        return least;
    for (char *below = folder + strlen(mount) + strlen(hierarchy);;) {
        char *slash = strrchr(below, '/');

        least = size_min(least, quota_in(folder, is_unified));
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, "cpu") == 0)
            return true;
    }
    return false;
}

/* A line is NUMBER:CONTROLLERS:PATH. The unified hierarchy lists none, and has those that no other
 * has taken. */
uint64_t cgroup_cpus(const char *list, const char *mount)
{
    char text[8 * KIB];
    const char *unified = "/";

    read_text(list, text, sizeof text);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");

        char *controllers = strsep(&line, ":");
        if (!line || *line != '/')
            continue;
        if (!*controllers)
            unified = line;
        else if (lists_cpu(controllers))
            return least_quota(mount, line, false);
    }
    return least_quota(mount, unified, true);
}
