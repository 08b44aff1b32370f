/* Preloaded, it makes the calls of one process go wrong. FAULT is "KIND POINT", and the fault
 * strikes at call number POINT, from 1, of those that KIND concerns. With POINT 0 nothing does,
 * and the process leaves their number in the file that FAULT_COUNT names. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/size.h"

enum kind {
    NONE,
    MEMORY,    /* one allocation, mapping or thread is refused */
    FAMINE,    /* all are, from there on */
    DISK,      /* it is full from there on */
    MEDIUM,    /* one read of a file fails */
    INTERRUPT, /* SIGINT comes */
    TERMINATE, /* SIGTERM comes, on a file system that has no unnamed files */
    HALVE,     /* a file that has been read from loses half its bytes */
    TRIM,      /* or its last few */
    STUTTER,   /* all transfers may be short or interrupted; POINT is the seed */
    KINDS
};

static const char *const names[KINDS] = {"none",      "memory",    "famine", "disk", "medium",
                                         "interrupt", "terminate", "halve",  "trim", "stutter"};

enum {
    TRIMMED_BYTES = 8,
    MOST_VICTIMS = 16
};

static enum kind kind;
static uint64_t point;
static _Atomic uint64_t calls;

static pthread_mutex_t victims_lock = PTHREAD_MUTEX_INITIALIZER;
static char victims[MOST_VICTIMS][PATH_MAX];
static size_t victim_count;

/* The function that ours stands in front of. */
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* dlsym allocates, so these are reached by their other names in glibc. */
void *next_malloc(size_t size) __asm__("__libc_malloc");
void *next_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *next_realloc(void *memory, size_t size) __asm__("__libc_realloc");
void *next_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

/* Children, such as ffmpeg and the workers of trun, are left in peace. */
__attribute__((constructor)) static void begin(void)
{
    const char *fault = getenv("FAULT");
    const char *blank = fault ? strchr(fault, ' ') : NULL;

    unsetenv("LD_PRELOAD");
    for (enum kind each = NONE; blank && each < KINDS; each++) {
        if (strncmp(fault, names[each], (size_t)(blank - fault)) == 0) {
            point = strtoull(blank, NULL, 10);
            kind = each;
        }
    }
    if (kind == NONE)
        abort();
}

__attribute__((destructor)) static void end(void)
{
    const char *path = getenv("FAULT_COUNT");

    kind = NONE;

    FILE *file = path && point == 0 ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%ju\n", (uintmax_t)calls);
        fclose(file);
    }
}

/* Counts a call. Returns whether it is the one, or with `lasting` a later one, and sets errno. */
static bool strikes(bool lasting, int error)
{
    uint64_t call = ++calls;

    if (point == 0 || call < point || (call > point && !lasting))
        return false;
    errno = error;
    return true;
}

/* The stand-in for CUDA has failures of its own. The loader ends a process for which it cannot
 * allocate the thread-local data of a library. */
static bool is_spared(const void *code)
{
    Dl_info place;

    return dladdr(code, &place) && place.dli_fname &&
           (strstr(place.dli_fname, "stand_in.so") || strstr(place.dli_fname, "ld-linux"));
}

static bool starves(const void *caller)
{
    return (kind == MEMORY || kind == FAMINE) && !is_spared(caller) &&
           strikes(kind == FAMINE, ENOMEM);
}

#define lacks_memory() starves(__builtin_return_address(0))

static bool has_type(int fd, mode_t type)
{
    struct stat status;

    return fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* Only files in the folder that FAULT_INPUTS names may shrink. */
static void note_victim(int fd)
{
    const char *folder = getenv("FAULT_INPUTS");
    char link[32];
    char path[PATH_MAX] = "";
    size_t index = 0;

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (!folder || readlink(link, path, sizeof path - 1) < 0 ||
        strncmp(path, folder, strlen(folder)) != 0)
        return;
    while (index < victim_count && strcmp(victims[index], path) != 0)
        index++;
    if (index == victim_count && index < MOST_VICTIMS)
        memcpy(victims[victim_count++], path, sizeof path);
}

static void shrink(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 ||
        truncate(path, kind == HALVE ? status.st_size / 2 : status.st_size - TRIMMED_BYTES) < 0)
        abort();
}

/* Lets things happen to the process at a system call, which reads `fd` unless that is -1. */
static void pass_time(int fd)
{
    if ((kind == INTERRUPT || kind == TERMINATE) && strikes(false, 0))
        kill(getpid(), kind == INTERRUPT ? SIGINT : SIGTERM);
    if (kind != HALVE && kind != TRIM)
        return;
    pthread_mutex_lock(&victims_lock);
    note_victim(fd);
    if (victim_count > 0 && strikes(false, 0))
        shrink(victims[point % victim_count]);
    pthread_mutex_unlock(&victims_lock);
}

/* Of a call that needs room on the disk: for a name if `fd` is -1, else for what it writes. */
static bool lacks_room(int fd)
{
    pass_time(-1);
    return kind == DISK && (fd < 0 || has_type(fd, S_IFREG)) && strikes(true, ENOSPC);
}

static bool is_unreadable(int fd)
{
    pass_time(fd);
    return kind == MEDIUM && has_type(fd, S_IFREG) && strikes(false, EIO);
}

/* Returns whether the call is interrupted, and may lower *size instead, but not below `least`. */
static bool stutters(size_t *size, size_t least)
{
    if (kind != STUTTER || point == 0)
        return false;

    uint64_t luck = (++calls + (point << 32)) * 0x9e3779b97f4a7c15;
    luck = (luck ^ luck >> 29) * 0xbf58476d1ce4e5b9 >> 24;
    if (luck % 4 == 0) {
        errno = EINTR;
        return true;
    }
    if (size && *size > least)
        *size = size_max(least, luck / 4 % size_min(*size, (size_t)4 << luck / 4 % 17));
    return false;
}

static bool is_stream_socket(int fd)
{
    int type;
    socklen_t size = sizeof type;

    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

/* A pipe takes up to PIPE_BUF bytes whole, an event descriptor moves 8, and a socket of packets
 * moves each whole. */
static size_t least_transfer(int fd, bool writing)
{
    if (has_type(fd, S_IFIFO))
        return writing ? PIPE_BUF : 1;
    return has_type(fd, S_IFREG) || is_stream_socket(fd) ? 1 : SIZE_MAX;
}

void *malloc(size_t size)
{
    return lacks_memory() ? NULL : next_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return lacks_memory() ? NULL : next_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return lacks_memory() ? NULL : next_realloc(memory, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = lacks_memory() ? NULL : next_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (lacks_memory())
        return MAP_FAILED;

    void *mapping = NEXT(mmap)(address, size, protection, flags, fd, offset);
    if (fd >= 0)
        pass_time(fd);
    return mapping;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument)
{
    return lacks_memory() ? EAGAIN : NEXT(pthread_create)(thread, attributes, start, argument);
}

pid_t fork(void)
{
    pid_t child = lacks_memory() ? -1 : NEXT(fork)();

    if (child == 0)
        kind = NONE;
    return child;
}

ssize_t read(int fd, void *data, size_t size)
{
    if (is_unreadable(fd) || stutters(&size, least_transfer(fd, false)))
        return -1;
    return NEXT(read)(fd, data, size);
}

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    return is_unreadable(fd) || stutters(&size, 1) ? -1 : NEXT(pread)(fd, data, size, offset);
}

ssize_t write(int fd, const void *data, size_t size)
{
    size_t least = least_transfer(fd, true);

    if (least != SIZE_MAX && (lacks_room(fd) || stutters(&size, least)))
        return -1;
    return NEXT(write)(fd, data, size);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return lacks_room(fd) || stutters(&size, 1) ? -1 : NEXT(pwrite)(fd, data, size, offset);
}

ssize_t sendfile(int to, int from, off_t *offset, size_t size)
{
    if (is_unreadable(from) || lacks_room(to) || stutters(&size, 1))
        return -1;
    return NEXT(sendfile)(to, from, offset, size);
}

ssize_t splice(int from, loff_t *from_offset, int to, loff_t *to_offset, size_t size,
               unsigned flags)
{
    if (is_unreadable(from) || stutters(&size, 1))
        return -1;
    return NEXT(splice)(from, from_offset, to, to_offset, size, flags);
}

ssize_t vmsplice(int fd, const struct iovec *parts, size_t count, unsigned flags)
{
    return stutters(&count, 1) ? -1 : NEXT(vmsplice)(fd, parts, count, flags);
}

int poll(struct pollfd *watched, nfds_t count, int milliseconds)
{
    return stutters(NULL, 0) ? -1 : NEXT(poll)(watched, count, milliseconds);
}

pid_t waitpid(pid_t child, int *status, int options)
{
    return stutters(NULL, 0) ? -1 : NEXT(waitpid)(child, status, options);
}

int open(const char *path, int flags, ...)
{
    bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;

    if (!unnamed && !(flags & O_CREAT))
        return NEXT(open)(path, flags);
    if (unnamed && kind == TERMINATE) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_start(rest, flags);

    int fd = lacks_room(-1) ? -1 : NEXT(open)(path, flags, va_arg(rest, mode_t));
    va_end(rest);
    return fd;
}

int mkdir(const char *path, mode_t mode)
{
    return lacks_room(-1) ? -1 : NEXT(mkdir)(path, mode);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return lacks_room(-1) ? -1 : NEXT(linkat)(from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
    return lacks_room(-1) ? -1 : NEXT(rename)(from, to);
}
