#include "remote/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"

enum {
    READ_END,
    WRITE_END
};

static bool is_changed(const char *variable, const char *const *changes)
{
    size_t length = strcspn(variable, "=");

    for (; changes && *changes; changes++) {
        if (strcspn(*changes, "=") == length && strncmp(variable, *changes, length) == 0)
            return true;
    }
    return false;
}

/* Free the array, but not its strings. */
static const char **make_environment(const char *const *changes)
{
    size_t count = 1;

    for (const char *const *change = changes; change && *change; change++)
        count++;
    for (char **variable = environ; *variable; variable++)
        count++;

    const char **environment = allocate(count, sizeof *environment);
    if (!environment)
        return NULL;
    count = 0;
    for (const char *const *change = changes; change && *change; change++)
        environment[count++] = *change;
    for (char **variable = environ; *variable; variable++) {
        if (!is_changed(*variable, changes))
            environment[count++] = *variable;
    }
    return environment;
}

/* Runs in the new process, where nothing may be allocated. It fails with a shell's statuses. */
static _Noreturn void execute(const char *path, char *const *arguments, const char **environment,
                              const int descriptors[3], pid_t parent)
{
    static const char message[] = "the program cannot be executed\n";
    bool ready = prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent;

    signal(SIGTERM, SIG_DFL);
    for (int fd = 0; fd < 3; fd++)
        ready &= dup2(descriptors[fd], fd) == fd && fcntl(fd, F_SETFD, 0) == 0;
    if (ready)
        execvpe(path, arguments, (char *const *)environment);
    _exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? 127 : 126);
}

/* Returns an errno value, or 0. It uses fork because posix_spawn cannot ask for a signal at the
 * parent's death, and waits for the exec, which is slow when many workers are starting. */
static int spawn(struct child *child, char *const *arguments, const char **environment,
                 const int descriptors[3], bool own_group)
{
    pid_t parent = getpid();
    char path[PATH_MAX];

    if (!child_find_program(arguments[0], path, sizeof path))
        return strchr(arguments[0], '/') && access(arguments[0], F_OK) == 0 ? EACCES : ENOENT;

    pid_t pid = fork();
    if (pid < 0)
        return errno;

    /* Both processes set the group, because either may run first. */
    if (own_group)
        setpgid(pid, pid);
    if (pid == 0)
        execute(path, arguments, environment, descriptors, parent);
    child->pid = pid;
    child->has_group = own_group;
    return 0;
}

static int make_pipe(int *ours, int *theirs, int our_end)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    *ours = ends[our_end];
    *theirs = ends[!our_end];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) < 0 ? errno : 0;
}

int child_start(struct child *child, char *const *arguments, struct child_options options)
{
    int *const ours[] = {&child->input, &child->output, &child->errors};
    int theirs[] = {-1, -1, -1};
    const char **environment = make_environment(options.variables);
    int error = environment ? 0 : ENOMEM;

    *child = CHILD_NONE;
    for (int fd = 0; fd < 3 && !error; fd++)
        error = make_pipe(ours[fd], &theirs[fd], fd == STDIN_FILENO ? WRITE_END : READ_END);
    if (!error)
        error = spawn(child, arguments, environment, theirs, options.own_group);
    free(environment);
    for (int fd = 0; fd < 3; fd++)
        child_close(&theirs[fd]);
    if (!error)
        return 0;
    child_reap(child);
    errno = error;
    return fail_errno("cannot run %s", arguments[0]);
}

static int update_status(struct child *child, int flags)
{
    siginfo_t info = {0};

    if (child->pid == 0 || child->exited)
        return 0;
    while (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOWAIT | flags) < 0) {
        if (errno != EINTR)
            return -1;
    }
    child->exited = info.si_pid != 0;
    if (child->exited)
        child->status = info.si_code == CLD_EXITED ? info.si_status : -info.si_status;
    return 0;
}

void child_poll(struct child *child)
{
    update_status(child, WNOHANG);
}

int child_wait(struct child *child)
{
    return update_status(child, 0) < 0 ? fail_errno("cannot wait for a child process") : 0;
}

void child_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void send_signal(const struct child *child, int number)
{
    if (child->pid > 0)
        kill(child->has_group ? -child->pid : child->pid, number);
}

void child_terminate(struct child *child)
{
    send_signal(child, SIGTERM);
    send_signal(child, SIGCONT);
    child_close(&child->input);
    child_close(&child->output);
    child_close(&child->errors);
}

void child_reap(struct child *child)
{
    send_signal(child, SIGKILL);
    while (child->pid > 0 && waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    child->pid = 0;
    child_terminate(child);
    *child = CHILD_NONE;
}

struct phrase child_phrase(const struct child *child)
{
    struct phrase phrase;

    if (child->status < 0)
        snprintf(phrase.text, sizeof phrase.text, "was killed by signal %d (%s)", -child->status,
                 strsignal(-child->status));
    else
        snprintf(phrase.text, sizeof phrase.text, "exited with status %d", child->status);
    return phrase;
}

static bool is_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool child_find_program(const char *name, char *path, size_t size)
{
    const char *folders = getenv("PATH");

    if (strchr(name, '/'))
        return (size_t)snprintf(path, size, "%s", name) < size && is_program(path);
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        int length = (int)strcspn(folders, ":");

        if ((size_t)snprintf(path, size, "%.*s%s%s", length, folders, length ? "/" : "", name) <
                size &&
            is_program(path))
            return true;
        folders += length;
        if (!*folders)
            return false;
    }
}
