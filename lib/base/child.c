#include "base/child.h"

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

static bool is_overridden(const char *variable, char *const *variables)
{
    for (; *variables; variables++) {
        if (strncmp(variable, *variables, strcspn(*variables, "=") + 1) == 0)
            return true;
    }
    return false;
}

static char **merge_environment(char *const *variables)
{
    size_t count = 1;

    for (char *const *each = variables; *each; each++)
        count++;
    for (char **each = environ; *each; each++)
        count++;

    char **merged = allocate(count, sizeof *merged);
    if (!merged)
        return NULL;
    count = 0;
    for (char *const *each = variables; *each; each++)
        merged[count++] = *each;
    for (char **each = environ; *each; each++) {
        if (!is_overridden(*each, variables))
            merged[count++] = *each;
    }
    return merged;
}

/* Runs in the new process, where nothing may be allocated. It fails as a shell would. */
static _Noreturn void become(const char *path, char *const *arguments, char *const *environment,
                             const int theirs[3], pid_t parent)
{
    static const char complaint[] = "the program cannot be executed\n";
    bool ready = prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent;

    signal(SIGTERM, SIG_DFL);
    for (int fd = 0; fd < 3; fd++)
        ready &= dup2(theirs[fd], fd) == fd;
    if (ready)
        execvpe(path, arguments, environment);
    _exit(write(STDERR_FILENO, complaint, sizeof complaint - 1) < 0 ? 127 : 126);
}

/* Returns an errno value, or 0. posix_spawn cannot ask for a signal at the parent's death, and
 * waits for the exec, which takes long when many workers are starting. */
static int spawn(struct child *child, char *const *arguments, char *const *environment,
                 const int theirs[3])
{
    pid_t parent = getpid();
    char path[PATH_MAX];

    if (!child_find_program(arguments[0], path, sizeof path))
        return strchr(arguments[0], '/') && access(arguments[0], F_OK) == 0 ? EACCES : ENOENT;

    pid_t pid = fork();
    if (pid < 0)
        return errno;

    /* Both do it, as either may run first. */
    if (child->has_group)
        setpgid(pid, pid);
    if (pid == 0)
        become(path, arguments, environment, theirs, parent);
    child->pid = pid;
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

int child_start(struct child *child, char *const *arguments, char *const *variables, bool own_group)
{
    int *const ours[] = {&child->input, &child->output, &child->errors};
    int theirs[] = {-1, -1, -1};
    char **environment = merge_environment(variables);
    int error = environment ? 0 : ENOMEM;

    *child = CHILD_NONE;
    child->has_group = own_group;
    for (int fd = 0; fd < 3 && !error; fd++)
        error = make_pipe(ours[fd], &theirs[fd], fd == STDIN_FILENO ? WRITE_END : READ_END);
    if (!error)
        error = spawn(child, arguments, environment, theirs);
    free(environment);
    for (int fd = 0; fd < 3; fd++)
        child_close(&theirs[fd]);
    if (!error)
        return 0;
    child_reap(child);
    errno = error;
    return fail_errno("cannot run %s", arguments[0]);
}

void child_check(struct child *child)
{
    siginfo_t info = {0};

    if (child->pid == 0 || child->exited ||
        waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid == 0)
        return;
    child->exited = true;
    child->status = info.si_code == CLD_EXITED ? info.si_status : -info.si_status;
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

void child_dismiss(struct child *child)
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
    child_dismiss(child);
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
