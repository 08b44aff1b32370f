#include "remote/ping.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "base/version.h"
#include "remote/event_loop.h"

struct verdict {
    bool settled;
    bool usable;
    struct phrase answer;
    struct error text;
};

/* Who is asked, and for what. */
struct ping {
    const struct machine *hosts;
    size_t count;
    const struct recipe *recipe;
};

static void judge_answer(const char *answer, struct verdict *verdict)
{
    static const char label[] = "(tensorutils) ";
    const char *version = strstr(answer, label);
    uint64_t cores = 0;

    text_scan_u64(&answer, &cores);
    verdict->usable = version != NULL;
    if (!version) {
        error_set(ERROR_DATA,
                  "reachable, %" PRIu64 " cores, but tensorutils is not installed or not on PATH",
                  cores);
        return;
    }
    version += strlen(label);
    error_set(ERROR_DATA, "ok, tensorutils %s%s, %" PRIu64 " core%s", version,
              strcmp(version, TENSORUTILS_VERSION) == 0 ? "" : " (this is " TENSORUTILS_VERSION ")",
              cores, cores == 1 ? "" : "s");
}

static void judge(struct link *link, struct verdict *verdict, double now)
{
    if (link->answer.text[0]) {
        verdict->answer = link->answer;
        judge_answer(link->answer.text, verdict);
    } else if (link_has_ended(link) || link_has_timed_out(link, now)) {
        if (link_has_ended(link))
            link_blame_exit(link);
        link_quote_messages(link);
        error_prefix("unreachable");
    } else {
        return;
    }
    verdict->settled = true;
    verdict->text = *error_last();
    link_dismiss(link, now);
}

static int ask_all(const struct plan *plan, const struct ping *ping, struct fleet *fleet,
                   struct verdict *verdicts)
{
    for (size_t i = 0; i < fleet->count; i++) {
        fleet->links[i] = (struct link){.plan = plan, .host = &ping->hosts[i]};
        if (link_open_ping(&fleet->links[i], ping->recipe, fleet->now) < 0)
            return -1;
    }
    for (size_t left = fleet->count; left > 0;) {
        bool readable;

        for (size_t i = 0; i < fleet->count; i++)
            link_watch(&fleet->links[i], false, fleet_watched(fleet, i));
        if (fleet_wait(fleet, -1, &readable) < 0)
            return -1;
        for (size_t i = 0; i < fleet->count; i++) {
            if (link_serve(&fleet->links[i], fleet_watched(fleet, i), fleet->now) < 0)
                return -1;
            if (verdicts[i].settled)
                continue;
            judge(&fleet->links[i], &verdicts[i], fleet->now);
            left -= verdicts[i].settled;
        }
    }
    return 0;
}

static int write_report(const struct hosts *hosts, struct verdict *verdicts, struct buffer *report)
{
    size_t width = 0;

    for (size_t i = 0; i < hosts_count(hosts); i++)
        width = size_max(width, strlen(hosts_at(hosts, i)->name));
    for (size_t i = 0; i < hosts_count(hosts); i++) {
        for (char *at = verdicts[i].text.text; *at; at++)
            *at = iscntrl((unsigned char)*at) ? '?' : *at;
        if (buffer_print(report, "%-*s  %s\n", (int)width, hosts_at(hosts, i)->name,
                         verdicts[i].text.text) < 0)
            return -1;
    }
    return 0;
}

/* Returns a verdict for each host, for the caller to free. */
static struct verdict *run_ping(const struct plan *plan, const struct ping *ping)
{
    struct verdict *verdicts = allocate(ping->count, sizeof *verdicts);
    struct plan quiet = *plan;
    struct fleet fleet;
    int status = verdicts ? fleet_start(&fleet, ping->count) : -1;

    quiet.relay = NULL;
    if (status == 0) {
        status = ask_all(&quiet, ping, &fleet, verdicts);
        fleet_stop(&fleet);
        fleet_free(&fleet);
    }
    if (status == 0)
        return verdicts;
    free(verdicts);
    return NULL;
}

int ping_hosts(const struct plan *plan, struct buffer *report, bool *all_usable)
{
    const struct ping ping = {hosts_at(&plan->hosts, 0), hosts_count(&plan->hosts), NULL};
    struct verdict *verdicts = run_ping(plan, &ping);

    if (!verdicts)
        return -1;

    int status = write_report(&plan->hosts, verdicts, report);
    *all_usable = true;
    for (size_t i = 0; i < ping.count; i++)
        *all_usable &= verdicts[i].usable;
    free(verdicts);
    return status;
}

int ping_for_setups(const struct plan *plan, const struct recipe *recipe,
                    const struct machine *hosts, size_t count, struct phrase *answers)
{
    struct verdict *verdicts = run_ping(plan, &(struct ping){hosts, count, recipe});

    if (!verdicts)
        return -1;
    for (size_t i = 0; i < count; i++)
        answers[i] = verdicts[i].answer;
    free(verdicts);
    return 0;
}
