#include "stream/pipe_flag.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/io.h"

/* A FIFO keeps its mode from one use to the next, but not its capacity. A writer enlarges the pipe
 * before it sets the flag, so on a small one the flag is that of an earlier use. */
static bool has_old_flag(int fd)
{
    struct statfs system;

    return pipe_flag_is_set(fd) && fstatfs(fd, &system) == 0 && system.f_type != PIPEFS_MAGIC &&
           fcntl(fd, F_GETPIPE_SZ) < (int)IO_PIPE_SIZE;
}

bool pipe_flag_prepare(int fd)
{
    if (has_old_flag(fd) && !pipe_flag_change(fd, false) && pipe_flag_is_set(fd))
        return false;
    io_grow_pipe(fd);
    return true;
}

bool pipe_flag_is_set(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && (status.st_mode & S_ISVTX);
}

bool pipe_flag_change(int fd, bool set)
{
    struct stat status;

    if (fstat(fd, &status) < 0 || ((status.st_mode & S_ISVTX) != 0) == set)
        return false;
    return fchmod(fd, (status.st_mode & ALLPERMS) ^ S_ISVTX) == 0;
}
