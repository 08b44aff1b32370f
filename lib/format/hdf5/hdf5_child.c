#include "format/hdf5/hdf5_child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "format/hdf5/hdf5_lzf.h"

#define FILE_PATH "/proc/self/fd/1"

enum {
    /* In the child. */
    SOCKET_FD = 0,
    FILE_FD = 1,

    LEAST_SECONDS = 10,
};

/* Each message of a child follows one of these. */
enum {
    MESSAGE_FOLLOWS,
    ERROR_FOLLOWS,
};

static int send_whole(int socket, const void *message, size_t size)
{
    while (send(socket, message, size, MSG_NOSIGNAL) < 0) {
        if (errno == EPIPE || errno == ECONNRESET)
            return 0;
        if (errno != EINTR)
            return fail_errno("cannot reach the process that reads HDF5");
    }
    return 0;
}

/* Returns whether a message came, or -1. */
static int receive_whole(int socket, void *message, size_t size)
{
    size_t count;

    return io_read(socket, message, size, &count) < 0 ? -1 : count == size;
}

static int send_marked(char mark, const void *message, size_t size)
{
    return send_whole(SOCKET_FD, &mark, 1) < 0 ? -1 : send_whole(SOCKET_FD, message, size);
}

int hdf5_parent_send(const void *message, size_t size)
{
    return send_marked(MESSAGE_FOLLOWS, message, size);
}

int hdf5_parent_receive(void *message, size_t size)
{
    return receive_whole(SOCKET_FD, message, size) > 0 ? 0 : fail("the parent has ended");
}

void hdf5_limit_time(uint64_t size)
{
    struct itimerval limit = {.it_value.tv_sec = LEAST_SECONDS + (time_t)(size / MIB)};

    setitimer(ITIMER_PROF, &limit, NULL);
}

/* The parent's handlers would remove its files, and its pipes must close when it closes them. */
static int detach(int socket, int fd)
{
    static const struct rlimit no_core;
    sigset_t none;

    for (int number = 1; number < NSIG; number++) {
        if (signal(number, SIG_DFL) == SIG_IGN && number != SIGPROF)
            signal(number, SIG_IGN);
    }
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &no_core);
    io_cancel_bind(NULL);
    if (dup2(socket, SOCKET_FD) < 0 || dup2(fd, FILE_FD) < 0)
        return -1;
    if (syscall(SYS_close_range, FILE_FD + 1, ~0U, 0) < 0) {
        for (long other = sysconf(_SC_OPEN_MAX) - 1; other > FILE_FD; other--)
            close((int)other);
    }
    return 0;
}

static int refuse_link(const char *parent_file, const char *parent_group, const char *file,
                       const char *object, const unsigned *flags, hid_t file_access, void *context)
{
    (void)parent_file, (void)parent_group, (void)file, (void)object;
    (void)flags, (void)file_access, (void)context;
    return -1;
}

/* The default driver has better messages, but needs the path of the file, which a temporary one
 * lacks. */
static int open_file(struct hdf5_file *file)
{
    char path[PATH_MAX];
    bool has_path = realpath(FILE_PATH, path);

    if (libhdf5.open() < 0 || libhdf5.Eset_auto2(H5E_DEFAULT, NULL, NULL) < 0 ||
        libhdf5.Zregister(&hdf5_lzf) < 0)
        return hdf5_fail();

    hid_t access = libhdf5.Pcreate(*libhdf5.P_CLS_FILE_ACCESS_ID_g);
    file->access = libhdf5.Pcreate(*libhdf5.P_CLS_DATASET_ACCESS_ID_g);
    if ((!has_path && libhdf5.Pset_fapl_stdio(access) < 0) ||
        libhdf5.Pset_elink_cb(file->access, refuse_link, NULL) < 0)
        return hdf5_fail();
    file->id = libhdf5.Fopen(FILE_PATH, H5F_ACC_RDONLY, access);
    return file->id < 0 ? hdf5_fail() : 0;
}

/* It waits to be stopped: closing a socket with unread messages would discard those that it has
 * sent. */
static _Noreturn void run_child(int socket, int fd, hdf5_job *job, const void *context)
{
    struct hdf5_file file;
    char unread;

    if (detach(socket, fd) < 0)
        _exit(1);
    hdf5_limit_time(0);
    if ((open_file(&file) < 0 || job(&file, context) < 0) &&
        send_marked(ERROR_FOLLOWS, error_last(), sizeof(struct error)) < 0)
        _exit(1);
    while (receive_whole(SOCKET_FD, &unread, 1) > 0)
        continue;
    _exit(0);
}

int hdf5_child_start(struct hdf5_child *child, int fd, hdf5_job *job, const void *context)
{
    int sockets[2];

    if (hdf5_load() < 0)
        return -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
        return fail_errno("cannot start a process to read HDF5");

    pid_t pid = fork();
    if (pid == 0)
        run_child(sockets[1], fd, job, context);
    if (pid < 0) {
        error_set_errno("cannot start a process to read HDF5");
        close(sockets[0]);
    } else {
        *child = (struct hdf5_child){pid, sockets[0]};
    }
    close(sockets[1]);
    return pid < 0 ? -1 : 0;
}

/* Returns the status with which it has ended. */
static int reap(struct hdf5_child *child)
{
    int status = 0;

    close(child->socket);
    kill(child->pid, SIGKILL);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    *child = (struct hdf5_child){0};
    return status;
}

void hdf5_child_stop(struct hdf5_child *child)
{
    if (child->pid > 0)
        reap(child);
}

int hdf5_child_send(const struct hdf5_child *child, const void *message, size_t size)
{
    return send_whole(child->socket, message, size);
}

static int fail_ended(struct hdf5_child *child)
{
    int status = reap(child);

    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
        error_set(ERROR_RESOURCE, "the process that reads HDF5 was killed, perhaps for its memory");
        return -1;
    }
    return fail("found damaged HDF5 data, on which libhdf5 %s",
                WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF ? "does not finish" : "crashes");
}

int hdf5_child_receive(struct hdf5_child *child, void *message, size_t size)
{
    struct error error;
    char mark;
    int came = receive_whole(child->socket, &mark, 1);

    if (came > 0)
        came = mark == MESSAGE_FOLLOWS ? receive_whole(child->socket, message, size)
                                       : receive_whole(child->socket, &error, sizeof error);
    if (came == 0 || (came < 0 && errno == ECONNRESET))
        return fail_ended(child);
    if (came > 0 && mark == ERROR_FOLLOWS)
        *error_last() = error;
    return came > 0 && mark == MESSAGE_FOLLOWS ? 0 : -1;
}
