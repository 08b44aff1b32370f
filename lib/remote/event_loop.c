#include "remote/event_loop.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/size.h"
#include "remote/script.h"
#include "remote/signals.h"

/* The longest delay before a timeout or a straggler is noticed. */
#define TICK_MILLISECONDS 20
#define LONGEST_TICK_SECONDS 1.0

/* A worker needs three descriptors, and each shard that waits may need one. */
static int raise_descriptor_limit(size_t workers)
{
    uint64_t least = 16 + CONNECTION_POLL_COUNT * workers;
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
    *loop = (struct event_loop){
        .connections = allocate(count, sizeof *loop->connections),
        .count = count,
        .real_time = clock_seconds(),
        .poll_fds = allocate(count * CONNECTION_POLL_COUNT + 2, sizeof *loop->poll_fds),
    };
    loop->wake_fd = loop->connections && loop->poll_fds ? signals_defer() : -1;
    if (loop->wake_fd < 0) {
        free(loop->connections);
        free(loop->poll_fds);
        return -1;
    }
    return 0;
}

struct pollfd *event_loop_poll_fds(const struct event_loop *loop, size_t index)
{
    return loop->poll_fds + index * CONNECTION_POLL_COUNT;
}

static int await_events(struct event_loop *loop, int fd, bool *readable)
{
    struct pollfd *own = event_loop_poll_fds(loop, loop->count);
    eventfd_t wake_ups;

    own[0] = (struct pollfd){loop->wake_fd, POLLIN, 0};
    own[1] = (struct pollfd){fd, POLLIN, 0};
    if (poll(loop->poll_fds, loop->count * CONNECTION_POLL_COUNT + 2, TICK_MILLISECONDS) < 0 &&
        errno != EINTR)
        return fail_errno("cannot wait for the workers");
    *readable = own[1].revents != 0;

    double real_time = clock_seconds();
    loop->now += fmin(real_time - loop->real_time, LONGEST_TICK_SECONDS);
    loop->real_time = real_time;

    if (own[0].revents)
        eventfd_read(loop->wake_fd, &wake_ups);
    if (signals_take_child_exit()) {
        for (size_t i = 0; i < loop->count; i++)
            child_poll(&loop->connections[i].child);
    }
    return 0;
}

int event_loop_wait(struct event_loop *loop, int fd, bool *readable)
{
    if (await_events(loop, fd, readable) < 0)
        return -1;
    return signals_interrupted() ? fail("interrupted") : 0;
}

static bool close_connections(struct event_loop *loop)
{
    bool all_closed = true;

    for (size_t i = 0; i < loop->count; i++) {
        struct connection *connection = &loop->connections[i];

        connection_close(connection, loop->now);
        connection_set_poll_fds(connection, false, event_loop_poll_fds(loop, i));
        if (connection_serve(connection, event_loop_poll_fds(loop, i), loop->now) < 0 ||
            connection->state != CONNECTION_CLOSED)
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
    bool waits_for_hosts = signals_interrupted() && has_remote_commands(loop);
    double not_before = waits_for_hosts ? loop->now + SCRIPT_NOTICE_SECONDS : 0;
    bool readable;

    while ((!close_connections(loop) || loop->now < not_before) &&
           await_events(loop, -1, &readable) == 0)
        continue;
    for (size_t i = 0; i < loop->count; i++)
        connection_free(&loop->connections[i]);
    signals_resume();
    *error_last() = error;
}

void event_loop_free(struct event_loop *loop)
{
    close(loop->wake_fd);
    free(loop->connections);
    free(loop->poll_fds);
}
