/* What a worker's failure means for its task and its host. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "remote/worker_pool_state.h"

#define FIRST_BACKOFF_SECONDS 0.1
#define LONGEST_BACKOFF_SECONDS 10.0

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
    bool any_ready = crew_count_links(crew, member->site, LINK_READY) > 0;

    if (++member->refusals > retries || hopeless)
        retire(crew, member);
    site->outages += !any_ready && crew_count_links(crew, member->site, LINK_CONNECTING) == 0;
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

static int handle_fault(struct crew *crew, struct member *member, enum fault fault)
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

int crew_handle_failure(struct crew *crew, struct member *member)
{
    return handle_fault(crew, member, classify(crew, member));
}

int crew_handle_false_start(struct crew *crew, struct member *member)
{
    return handle_fault(crew, member, FAULT_HOPELESS);
}
