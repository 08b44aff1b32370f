#include "remote/event_loop.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "base/cpu.h"
#include "base/ending.h"
#include "base/size.h"
#include "remote/script.h"

/* The longest delay before a timeout or a straggler is noticed. */
#define TICK_MILLISECONDS 20
#define LONGEST_TICK_SECONDS 1.0

enum {
    PIPES = 3 /* of a child: its input, output and errors */
};

static const int signal_numbers[] = {SIGCHLD, ENDING_SIGNALS};
static struct sigaction old_actions[COUNT_OF(signal_numbers)];
static atomic_int pending_signal;
static atomic_bool child_exited;
static int wake_fd = -1; /* an eventfd that is never closed, so any thread may write at any time */

void event_loop_wake(void)
{
    /* This fails only if the eventfd is readable already. */
    eventfd_write(wake_fd, 1);
}

static void on_signal(int number)
{
    int saved = errno;

    if (number == SIGCHLD)
        child_exited = true;
    else
        pending_signal = number;
    event_loop_wake();
    errno = saved;
}

static void defer_signals(void)
{
    const struct sigaction action = {.sa_handler = on_signal,
                                     .sa_flags = SA_RESTART | SA_NOCLDSTOP};

    for (size_t i = 0; i < COUNT_OF(signal_numbers); i++) {
        sigaction(signal_numbers[i], NULL, &old_actions[i]);
        if (old_actions[i].sa_handler != SIG_IGN || signal_numbers[i] == SIGCHLD)
            sigaction(signal_numbers[i], &action, NULL);
    }
}

int event_loop_check_interrupt(void)
{
    return pending_signal ? fail("interrupted") : 0;
}

/* A worker needs three descriptors, and each shard that waits may need one. */
static int raise_descriptor_limit(size_t workers)
{
    uint64_t least = 16 + PIPES * workers;
    uint64_t wanted = 512 + 32 * workers;
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= wanted)
        return 0;
    if (limit.rlim_max < least) {
        errno = EMFILE;
        return fail_errno("found ulimit -n %" PRIu64 ", expected %" PRIu64
                          " or more for %zu worker%s",
                          (uint64_t)limit.rlim_max, least, workers, workers == 1 ? "" : "s");
    }
    limit.rlim_cur = size_min(wanted, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
    return 0;
}

int event_loop_start(struct event_loop *loop, size_t count)
{
    if (raise_descriptor_limit(count) < 0)
        return -1;
    if (wake_fd < 0)
        wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return fail_errno("cannot make an event descriptor");
    *loop = (struct event_loop){
        .connections = allocate(count, sizeof *loop->connections),
        .count = count,
        .real_time = clock_seconds(),
        .poll_fds = allocate(count * PIPES + 2, sizeof *loop->poll_fds),
    };
    if (!loop->connections || !loop->poll_fds) {
        free(loop->connections);
        free(loop->poll_fds);
        return -1;
    }
    defer_signals();
    return 0;
}

static int await_events(struct event_loop *loop, int fd, bool *readable)
{
    struct pollfd *own = loop->poll_fds + loop->count * PIPES;
    eventfd_t wake_ups;

    for (size_t i = 0; i < loop->count; i++) {
        const struct connection *connection = &loop->connections[i];
        struct child child =
            connection->state == CONNECTION_CLOSED ? CHILD_NONE : connection->child;
        struct pollfd *pipes = loop->poll_fds + i * PIPES;

        pipes[0] = (struct pollfd){connection_has_input(connection) ? child.input : -1, POLLOUT, 0};
        pipes[1] = (struct pollfd){child.output, POLLIN, 0};
        pipes[2] = (struct pollfd){child.errors, POLLIN, 0};
    }
    own[0] = (struct pollfd){wake_fd, POLLIN, 0};
    own[1] = (struct pollfd){fd, POLLIN, 0};
    if (poll(loop->poll_fds, loop->count * PIPES + 2, TICK_MILLISECONDS) < 0 && errno != EINTR)
        return fail_errno("cannot wait for the workers");
    if (own[0].revents)
        eventfd_read(wake_fd, &wake_ups);
    *readable = own[1].revents != 0;

    double real_time = clock_seconds();
    loop->now += fmin(real_time - loop->real_time, LONGEST_TICK_SECONDS);
    loop->real_time = real_time;

    bool any_exited = atomic_exchange(&child_exited, false);
    for (size_t i = 0; i < loop->count; i++) {
        struct connection *connection = &loop->connections[i];
        const struct pollfd *pipes = loop->poll_fds + i * PIPES;

        connection->can_write = pipes[0].revents != 0;
        connection->can_read = pipes[1].revents != 0;
        connection->has_messages = pipes[2].revents != 0;
        if (any_exited)
            child_poll(&connection->child);
    }
    return 0;
}

int event_loop_wait(struct event_loop *loop, int fd, bool *readable)
{
    return await_events(loop, fd, readable) < 0 ? -1 : event_loop_check_interrupt();
}

static bool close_connections(struct event_loop *loop)
{
    bool all_closed = true;

    for (size_t i = 0; i < loop->count; i++) {
        struct connection *connection = &loop->connections[i];

        connection_close(connection, loop->now);
        if (connection_serve(connection, loop->now) < 0 || connection->state != CONNECTION_CLOSED)
            all_closed = false;
    }
    return all_closed;
}

static bool has_remote_commands(const struct event_loop *loop)
{
    for (size_t i = 0; i < loop->count; i++) {
        if (loop->connections[i].state != CONNECTION_CLOSED && !loop->connections[i].host->is_local)
            return true;
    }
    return false;
}

/* After an interrupt the user may start another run at once, so wait until the remote commands have
 * been told to end. */
void event_loop_stop(struct event_loop *loop)
{
    struct error error = *error_last();
    bool waits_for_hosts = pending_signal && has_remote_commands(loop);
    double not_before = waits_for_hosts ? loop->now + SCRIPT_NOTICE_SECONDS : 0;
    bool readable;

    while ((!close_connections(loop) || loop->now < not_before) &&
           await_events(loop, -1, &readable) == 0)
        continue;
    for (size_t i = 0; i < loop->count; i++)
        connection_free(&loop->connections[i]);
    free(loop->connections);
    free(loop->poll_fds);
    for (size_t i = 0; i < COUNT_OF(signal_numbers); i++)
        sigaction(signal_numbers[i], &old_actions[i], NULL);
    if (pending_signal)
        raise(pending_signal);
    *error_last() = error;
}
