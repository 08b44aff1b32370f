#include "remote/plan.h"

#include <limits.h>
#include <string.h>

#include "base/size.h"
#include "remote/child.h"
#include "remote/launcher.h"
#include "remote/share.h"
#include "remote/slurm.h"

const char *const transport_names[] = {"ssh", "libssh2", NULL};

#ifdef HAVE_LIBSSH2
static const bool has_libssh2 = true;
#else
static const bool has_libssh2 = false;
#endif

static int choose_ssh(struct plan *plan)
{
    char path[PATH_MAX];
    bool has_ssh = child_find_program("ssh", path, sizeof path);

    if (plan->transport == TRANSPORT_UNSET)
        plan->transport = has_ssh || !has_libssh2 ? TRANSPORT_SSH : TRANSPORT_LIBSSH2;
    if (plan->transport == TRANSPORT_SSH && !has_ssh)
        return fail("found no ssh on PATH, expected the OpenSSH client");
    if (plan->transport == TRANSPORT_LIBSSH2 && !has_libssh2)
        return fail("this trun was built without libssh2: use --transport ssh");
    return 0;
}

/* Without hosts, a launcher that has no {host} is started once for each of the -n workers. */
static int choose_hosts_of_launcher(struct plan *plan)
{
    uint64_t workers = size_max(plan->local_workers, 1);

    plan->transport = TRANSPORT_VIA;
    if (plan->hosts.count > 0)
        return 0;
    if (strstr(plan->via, LAUNCHER_HOST))
        return slurm_has_allocation() ? slurm_add_allocation(&plan->hosts)
                                      : fail_usage("--via has " LAUNCHER_HOST ", but -H has none");
    plan->local_workers = 0;
    return host_list_add(&plan->hosts, "launcher", workers, false);
}

static int choose_transport(struct plan *plan)
{
    if (plan->via && plan->transport != TRANSPORT_UNSET)
        return fail_usage("expected only one of --via and --transport");
    if (plan->via)
        return choose_hosts_of_launcher(plan) < 0 ? -1 : launcher_parse(plan);
    if (plan->hosts.count > 0)
        return choose_ssh(plan);
    if (plan->local_workers == 0 && slurm_has_allocation()) {
        if (plan->transport == TRANSPORT_UNSET)
            plan->transport = TRANSPORT_SRUN;
        else if (choose_ssh(plan) < 0)
            return -1;
        return slurm_add_allocation(&plan->hosts);
    }
    if (plan->local_workers == 0)
        plan->local_workers = size_min(share_cores(), HOST_LIST_MAX_SLOTS);
    return 0;
}

int plan_resolve(struct plan *plan)
{
    if (plan->local_workers > HOST_LIST_MAX_SLOTS)
        return fail_usage("--workers: expected at most %d", HOST_LIST_MAX_SLOTS);
    if (plan->hostfile && host_list_add_file(&plan->hosts, plan->hostfile) < 0)
        return -1;
    if (choose_transport(plan) < 0)
        return -1;
    if (plan->local_workers && host_list_add(&plan->hosts, "local", plan->local_workers, true) < 0)
        return -1;
    return host_list_is_local(&plan->hosts) ? 0 : sent_program_load(&plan->program);
}

void plan_free(struct plan *plan)
{
    host_list_free(&plan->hosts);
    wordfree(&plan->via_words);
    sent_files_free(&plan->sent_files);
    sent_program_free(plan->program);
}
