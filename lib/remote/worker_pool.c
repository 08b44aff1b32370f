#include "remote/worker_pool.h"

#include <math.h>
#include <stdlib.h>

#include "remote/worker_pool_state.h"
#include "remote/launcher.h"

/* sshd drops connections at random once ten have not logged in yet. */
#define MAX_LOGINS 8

/* Enough work in flight to cover the round trip across a continent. */
#define LOOKAHEAD_SECONDS 0.05

/* With no result from anyone for this long, the command may be waiting for more input. */
#define HOARDING_SECONDS 2.0

#define FAREWELL_SECONDS 5.0

/* Hosts take turns, so that a few shards are spread over all of them. */
static void enrol(struct crew *crew, size_t *groups)
{
    const struct plan *plan = crew->shop->plan;

    for (size_t slot = 0, index = 0; index < crew->count; slot++) {
        for (size_t site = 0; site < hosts_count(&plan->hosts); site++) {
            const struct machine *host = hosts_at(&plan->hosts, site);
            struct link *link = &crew->fleet->links[index];

            if (slot >= host->slots)
                continue;
            *link = (struct link){.plan = plan, .host = host, .slot = slot};
            crew->members[index] = (struct member){{crew->shop, index, link}, site};
            crew->sites[site].active++;
            groups[index++] = site;
        }
    }
}

struct crew *crew_new(struct workshop *shop, struct fleet *fleet)
{
    const struct plan *plan = shop->plan;
    const struct schedule_options options = {
        .strategy = plan->strategy,
        .retries = plan->retries,
        .depth = plan->fresh ? 1 : 2,
        .lookahead = plan->fresh ? 0 : LOOKAHEAD_SECONDS,
    };
    size_t *groups = allocate(fleet->count, sizeof *groups);
    struct crew *crew = groups ? allocate(1, sizeof *crew) : NULL;

    if (crew) {
        crew->shop = shop;
        crew->fleet = fleet;
        crew->sites = allocate(hosts_count(&plan->hosts), sizeof *crew->sites);
        crew->members = allocate(fleet->count, sizeof *crew->members);
    }
    if (crew && crew->sites && crew->members) {
        crew->count = crew->active = fleet->count;
        enrol(crew, groups);
        shop->schedule = schedule_new(options, groups, crew->count);
    }
    free(groups);
    if (shop->schedule)
        return crew;
    crew_free(crew);
    return NULL;
}

static size_t load_of(const struct crew *crew, const struct member *member)
{
    return schedule_load(crew->shop->schedule, member->worker.index);
}

static bool has_answered_all(const struct crew *crew, const struct member *member)
{
    const struct exchange *exchange = &member->worker.exchange;

    return !crew->shop->plan->fresh && exchange->ending && exchange->tasks_sent == 0;
}

/* The results are sealed, so trouble after them matters only if it is the command's everywhere. */
static void note_bad_ending(struct crew *crew, struct member *member)
{
    struct link *link = member->worker.link;
    bool was_cut_off = launcher_is_ssh(link->plan, link->host) && link->child.status == 255;

    error_prefix("%s: after its last result", link->host->name);
    warning("%s", error_last()->text);
    link_quote_messages(link);
    if (link->child.status > 0 && !was_cut_off) {
        crew->bad_endings++;
        crew->bad_ending = *error_last();
    }
}

static int serve_member(struct crew *crew, struct member *member)
{
    struct worker *worker = &member->worker;
    struct site *site = &crew->sites[member->site];
    enum outcome outcome;

    if (worker_serve(worker, fleet_watched(crew->fleet, worker->index), crew->fleet->now,
                     &outcome) < 0)
        return -1;
    if (worker->link->state == LINK_READY) {
        site->reached = true;
        site->outages = member->refusals = 0;
    }
    if (outcome == OUTCOME_NONE)
        return 0;
    if (outcome == OUTCOME_FAILED && !has_answered_all(crew, member))
        return crew_handle_failure(crew, member);
    if (outcome == OUTCOME_FAILED)
        note_bad_ending(crew, member);
    crew->good_endings += outcome == OUTCOME_ENDED;
    worker_stop(worker, crew->fleet->now);
    if (member->retired)
        schedule_fail(crew->shop->schedule, worker->index, true);
    return 0;
}

int crew_serve(struct crew *crew)
{
    for (size_t i = 0; i < crew->count; i++) {
        if (serve_member(crew, &crew->members[i]) < 0)
            return -1;
    }
    return 0;
}

static bool may_start(const struct crew *crew, const struct member *member)
{
    const struct link *link = member->worker.link;
    const struct site *site = &crew->sites[member->site];

    if (link->state != LINK_CLOSED || load_of(crew, member) == 0 ||
        crew->fleet->now < site->not_before)
        return false;

    /* The first to connect takes the cargo for all. */
    if (!site->reached && !link->host->is_local && cargo_count(&link->plan->cargo) > 0)
        return crew_count_links(crew, member->site, LINK_CONNECTING) == 0;
    return !launcher_is_ssh(link->plan, link->host) ||
           crew_count_links(crew, member->site, LINK_CONNECTING) < MAX_LOGINS;
}

/* A command that buffers answers only once more input comes, or its end. From here it looks like
 * one that is computing, so do what harms neither: give more to each worker that has swallowed all
 * it has, and the end marker if there is no more. */
static void coax(struct crew *crew, bool draining)
{
    struct workshop *shop = crew->shop;
    double now = crew->fleet->now;

    if (now - shop->result_at < fmax(HOARDING_SECONDS, 4 * schedule_longest(shop->schedule)) ||
        now - crew->coaxed_at < HOARDING_SECONDS / 2)
        return;
    crew->coaxed_at = now;
    for (struct member *member = crew->members; member < crew->members + crew->count; member++) {
        struct exchange *exchange = &member->worker.exchange;

        if (exchange->tasks_sent == 0 || exchange->tasks_sent < load_of(crew, member) ||
            exchange->ending || now - exchange->progress_at < HOARDING_SECONDS)
            continue;
        /* If it had room already, then nothing more was there for it. */
        if (!schedule_stretch(shop->schedule, member->worker.index) && draining)
            exchange->ending = true;
    }
}

static void watch(struct crew *crew)
{
    for (size_t i = 0; i < crew->count; i++) {
        const struct worker *worker = &crew->members[i].worker;

        link_watch(worker->link, worker_has_input(worker), fleet_watched(crew->fleet, i));
    }
}

int crew_assign(struct crew *crew, bool draining)
{
    coax(crew, draining);
    return schedule_assign(crew->shop->schedule, crew->fleet->now, draining);
}

int crew_prepare(struct crew *crew)
{
    double now = crew->fleet->now;

    for (struct member *member = crew->members; member < crew->members + crew->count; member++) {
        /* One that has had to wait may find its tasks done by others. */
        if (member->worker.link->state == LINK_CLOSED)
            worker_stop(&member->worker, now);
        member->worker.link->checks_cache = !crew->sites[member->site].reached;
        if (may_start(crew, member) && worker_start(&member->worker, now) < 0 &&
            crew_handle_false_start(crew, member) < 0)
            return -1;
    }
    watch(crew);
    return 0;
}

static bool is_anyone_ready(const struct crew *crew)
{
    for (size_t i = 0; i < crew->count; i++) {
        if (crew->fleet->links[i].state == LINK_READY)
            return true;
    }
    return false;
}

int crew_disband(struct crew *crew)
{
    double deadline = crew->fleet->now + FAREWELL_SECONDS;
    bool readable;

    for (struct member *member = crew->members; member < crew->members + crew->count; member++) {
        struct worker *worker = &member->worker;

        if (load_of(crew, member) > 0 || worker->link->state != LINK_READY)
            worker_stop(worker, crew->fleet->now);
        else
            worker->exchange.ending = true;
    }
    while (is_anyone_ready(crew) && crew->fleet->now < deadline) {
        watch(crew);
        if (fleet_wait(crew->fleet, -1, &readable) < 0 || crew_serve(crew) < 0)
            return -1;
    }
    if (crew->good_endings > 0 || crew->bad_endings == 0)
        return 0;
    *error_last() = crew->bad_ending;
    return -1;
}

void crew_free(struct crew *crew)
{
    if (!crew)
        return;
    for (size_t i = 0; crew->shop->schedule && i < crew->count; i++)
        worker_stop(&crew->members[i].worker, crew->fleet->now);
    schedule_free(crew->shop->schedule);
    crew->shop->schedule = NULL;
    free(crew->members);
    free(crew->sites);
    free(crew);
}
