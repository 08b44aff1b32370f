#include "remote/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/ending.h"
#include "base/size.h"

static const int numbers[] = {SIGCHLD, ENDING_SIGNALS};
static struct sigaction old_actions[COUNT_OF(numbers)];
static atomic_int pending_signal;
static atomic_bool child_exited;
static int wake_fd = -1;

static void on_signal(int number)
{
    const uint64_t one = 1;
    int saved = errno;

    if (number == SIGCHLD)
        child_exited = true;
    else
        pending_signal = number;
    /* This fails only if the eventfd is readable already. */
    ssize_t written = write(wake_fd, &one, sizeof one);
    (void)written;
    errno = saved;
}

int signals_defer(void)
{
    const struct sigaction action = {.sa_handler = on_signal,
                                     .sa_flags = SA_RESTART | SA_NOCLDSTOP};

    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return fail_errno("cannot make an event descriptor");
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        sigaction(numbers[i], NULL, &old_actions[i]);
        if (old_actions[i].sa_handler != SIG_IGN || numbers[i] == SIGCHLD)
            sigaction(numbers[i], &action, NULL);
    }
    return wake_fd;
}

bool signals_interrupted(void)
{
    return pending_signal != 0;
}

bool signals_take_child_exit(void)
{
    return atomic_exchange(&child_exited, false);
}

void signals_resume(void)
{
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &old_actions[i], NULL);
    if (pending_signal)
        raise(pending_signal);
}
