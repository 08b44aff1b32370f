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

/* Timeouts and stragglers are noticed this late at most. */
#define TICK_MILLISECONDS 20
#define LONGEST_TICK_SECONDS 1.0

/* A worker needs three descriptors, and each shard that waits may need one. */
static int allow_descriptors(size_t workers)
{
    uint64_t least = 16 + LINK_POLL_COUNT * workers;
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

int fleet_start(struct fleet *fleet, size_t count)
{
    if (allow_descriptors(count) < 0)
        return -1;
    *fleet = (struct fleet){
        .links = allocate(count, sizeof *fleet->links),
        .count = count,
        .real_time = clock_seconds(),
        .watched = allocate(count * LINK_POLL_COUNT + 2, sizeof *fleet->watched),
    };
    fleet->bell = fleet->links && fleet->watched ? signals_defer() : -1;
    if (fleet->bell < 0) {
        free(fleet->links);
        free(fleet->watched);
        return -1;
    }
    return 0;
}

struct pollfd *fleet_watched(const struct fleet *fleet, size_t index)
{
    return fleet->watched + index * LINK_POLL_COUNT;
}

static int await_events(struct fleet *fleet, int fd, bool *readable)
{
    struct pollfd *own = fleet_watched(fleet, fleet->count);
    eventfd_t rings;

    own[0] = (struct pollfd){fleet->bell, POLLIN, 0};
    own[1] = (struct pollfd){fd, POLLIN, 0};
    if (poll(fleet->watched, fleet->count * LINK_POLL_COUNT + 2, TICK_MILLISECONDS) < 0 &&
        errno != EINTR)
        return fail_errno("cannot wait for the workers");
    *readable = own[1].revents != 0;

    double real_time = clock_seconds();
    fleet->now += fmin(real_time - fleet->real_time, LONGEST_TICK_SECONDS);
    fleet->real_time = real_time;

    if (own[0].revents)
        eventfd_read(fleet->bell, &rings);
    if (signals_take_child_exit()) {
        for (size_t i = 0; i < fleet->count; i++)
            child_poll(&fleet->links[i].child);
    }
    return 0;
}

int fleet_wait(struct fleet *fleet, int fd, bool *readable)
{
    if (await_events(fleet, fd, readable) < 0)
        return -1;
    return signals_interrupted() ? fail("interrupted") : 0;
}

static bool close_links(struct fleet *fleet)
{
    bool all_closed = true;

    for (size_t i = 0; i < fleet->count; i++) {
        struct link *link = &fleet->links[i];

        link_dismiss(link, fleet->now);
        link_watch(link, false, fleet_watched(fleet, i));
        if (link_serve(link, fleet_watched(fleet, i), fleet->now) < 0 || link->state != LINK_CLOSED)
            all_closed = false;
    }
    return all_closed;
}

static bool has_remote_commands(const struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->count; i++) {
        if (fleet->links[i].state != LINK_CLOSED && !fleet->links[i].host->is_local)
            return true;
    }
    return false;
}

/* Whoever interrupts a run may start another at once, so let the hosts be free by then. */
void fleet_stop(struct fleet *fleet)
{
    struct error error = *error_last();
    bool lingers = signals_interrupted() && has_remote_commands(fleet);
    double not_before = lingers ? fleet->now + SCRIPT_NOTICE_SECONDS : 0;
    bool readable;

    while ((!close_links(fleet) || fleet->now < not_before) &&
           await_events(fleet, -1, &readable) == 0)
        continue;
    for (size_t i = 0; i < fleet->count; i++)
        link_free(&fleet->links[i]);
    signals_resume();
    *error_last() = error;
}

void fleet_free(struct fleet *fleet)
{
    close(fleet->bell);
    free(fleet->links);
    free(fleet->watched);
}
