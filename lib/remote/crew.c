#include "remote/crew.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "remote/launcher.h"

/* sshd drops connections at random once ten have not logged in yet. */
#define MAX_LOGINS 8

#define FIRST_BACKOFF_SECONDS 0.1
#define LONGEST_BACKOFF_SECONDS 10.0

/* Enough work in flight to cover the round trip across a continent. */
#define LOOKAHEAD_SECONDS 0.05

/* With no result from anyone for this long, the command may be waiting for more input. */
#define HOARDING_SECONDS 2.0

#define FAREWELL_SECONDS 5.0

struct site {
    bool reached;      /* a worker has been ready there, so it holds the cargo */
    uint64_t outages;  /* times in a row that none of its workers could connect */
    double not_before; /* of the next connection */
    size_t active;     /* workers that are not retired */
};

struct member {
    struct worker worker;
    size_t site;
    uint64_t refusals; /* times in a row that it could not connect */
    bool retired;
};

struct crew {
    struct workshop *shop;
    struct fleet *fleet;
    struct site *sites; /* by host */
    struct member *members;
    size_t count;
    size_t active;
    double coaxed_at;

    /* Of processes that had been sent the end of their input and had answered all before it. */
    size_t good_endings;
    size_t bad_endings;
    struct error bad_ending;
};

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

static size_t count_links(const struct crew *crew, size_t site, enum link_state state)
{
    size_t count = 0;

    for (size_t i = 0; i < crew->count; i++)
        count += crew->members[i].site == site && crew->fleet->links[i].state == state;
    return count;
}

static void retire(struct crew *crew, struct member *member)
{
    if (member->retired)
        return;
    member->retired = true;
    crew->sites[member->site].active--;
    crew->active--;
    schedule_retire(crew->shop->schedule, member->worker.index);
}

/* Workers that are running may finish what they hold. */
static void retire_site(struct crew *crew, size_t site)
{
    for (struct member *member = crew->members; member < crew->members + crew->count; member++) {
        if (member->site != site)
            continue;
        retire(crew, member);
        if (member->worker.link->state == LINK_READY)
            continue;
        worker_stop(&member->worker, crew->fleet->now);
        schedule_fail(crew->shop->schedule, member->worker.index, true);
    }
}

/* Trying again would not help, and a server may ban those who do. */
static bool is_refusal(const char *text)
{
    return strstr(text, "Permission denied") || strstr(text, "Host key verification failed");
}

static void judge_connection(struct crew *crew, struct member *member, bool hopeless)
{
    struct site *site = &crew->sites[member->site];
    uint64_t retries = crew->shop->plan->retries;
    bool any_ready = count_links(crew, member->site, LINK_READY) > 0;

    if (++member->refusals > retries || hopeless)
        retire(crew, member);
    site->outages += !any_ready && count_links(crew, member->site, LINK_CONNECTING) == 0;
    if (site->outages > retries || (hopeless && !any_ready))
        retire_site(crew, member->site);
    site->not_before =
        crew->fleet->now +
        fmin(FIRST_BACKOFF_SECONDS * pow(3, (double)member->refusals - 1), LONGEST_BACKOFF_SECONDS);
}

/* A host is given up for crashing only in favour of a sound one. Otherwise the retries decide. */
static void judge_crash(struct crew *crew, const struct member *member)
{
    const struct schedule *schedule = crew->shop->schedule;

    if (schedule_strikes(schedule, member->site) <= 2 * member->worker.link->host->slots)
        return;
    for (size_t site = 0; site < hosts_count(&crew->shop->plan->hosts); site++) {
        if (crew->sites[site].active > 0 && schedule_strikes(schedule, site) == 0) {
            retire_site(crew, member->site);
            return;
        }
    }
}

enum fault {
    FAULT_CRASH,
    FAULT_CONNECTION,
    FAULT_HOPELESS, /* the command cannot be started there */
};

/* The error says what has happened. */
static int handle_failure(struct crew *crew, struct member *member, enum fault fault)
{
    struct worker *worker = &member->worker;
    struct schedule *schedule = crew->shop->schedule;
    const struct task *task = (const struct task *)schedule_held(schedule, worker->index, 0);
    bool suspect = fault == FAULT_CRASH && task && !task->job.done;
    struct error brief = *error_last();

    link_quote_messages(worker->link);
    if (fault == FAULT_CONNECTION && is_refusal(error_last()->text))
        fault = FAULT_HOPELESS;
    error_prefix("%s", worker->link->host->name);
    worker_stop(worker, crew->fleet->now);
    if (schedule_fail(schedule, worker->index, !suspect) && task)
        return fail_within("shard %" PRIu64 " failed %" PRIu64 " time%s, last", task->marks.index,
                           task->job.failures, task->job.failures == 1 ? "" : "s");
    if (fault == FAULT_CRASH)
        judge_crash(crew, member);
    else
        judge_connection(crew, member, fault == FAULT_HOPELESS);
    if (crew->active == 0)
        return hosts_count(&crew->shop->plan->hosts) > 1 ? fail_within("no host is left") : -1;

    const char *name = worker->link->host->name;
    const char *verdict = crew->sites[member->site].active == 0 ? "; giving up on this host" : "";
    if (suspect)
        warning("%s: %s; shard %" PRIu64 " will run again%s", name, brief.text, task->marks.index,
                verdict);
    else
        warning("%s: %s%s", name, brief.text, verdict);
    return 0;
}

static enum fault classify(const struct crew *crew, const struct member *member)
{
    const struct link *link = member->worker.link;

    if (link->state == LINK_CONNECTING)
        return link->child.exited || crew->sites[member->site].reached ? FAULT_CONNECTION
                                                                       : FAULT_HOPELESS;
    /* The shell's statuses for a command that cannot be run, and for one that is not found. */
    if (link->child.exited && (link->child.status == 126 || link->child.status == 127))
        return FAULT_HOPELESS;
    return FAULT_CRASH;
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
        return handle_failure(crew, member, classify(crew, member));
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
        return count_links(crew, member->site, LINK_CONNECTING) == 0;
    return !launcher_is_ssh(link->plan, link->host) ||
           count_links(crew, member->site, LINK_CONNECTING) < MAX_LOGINS;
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
        if (may_start(crew, member) && worker_start(&member->worker, now) < 0 &&
            handle_failure(crew, member, FAULT_HOPELESS) < 0)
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
