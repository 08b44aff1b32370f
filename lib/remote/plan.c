#include "remote/plan.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/version.h"
#include "format/format.h"
#include "remote/child.h"
#include "remote/launcher.h"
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

    if (plan->transport == TRANSPORT_UNCHOSEN)
        plan->transport = has_ssh || !has_libssh2 ? TRANSPORT_SSH : TRANSPORT_LIBSSH2;
    if (plan->transport == TRANSPORT_SSH && !has_ssh)
        return fail("found no ssh on PATH, expected the OpenSSH client");
    if (plan->transport == TRANSPORT_LIBSSH2 && !has_libssh2)
        return fail("this trun was built without libssh2: use --transport ssh");
    return 0;
}

/* Without hosts, a launcher that names none is started once for each of -n workers. */
static int choose_hosts_of_launcher(struct plan *plan)
{
    uint64_t workers = size_max(plan->local_workers, 1);

    plan->transport = TRANSPORT_VIA;
    if (hosts_count(&plan->hosts) > 0)
        return 0;
    if (strstr(plan->via, LAUNCHER_HOST))
        return slurm_has_allocation() ? slurm_add_allocation(&plan->hosts)
                                      : fail_usage("--via has " LAUNCHER_HOST ", but -H has none");
    plan->local_workers = 0;
    return hosts_add(&plan->hosts, "launcher", workers, false);
}

static int choose_transport(struct plan *plan)
{
    if (plan->via && plan->transport != TRANSPORT_UNCHOSEN)
        return fail_usage("expected only one of --via and --transport");
    if (plan->via)
        return choose_hosts_of_launcher(plan) < 0 ? -1 : launcher_check(plan);
    if (hosts_count(&plan->hosts) > 0)
        return choose_ssh(plan);
    if (plan->local_workers == 0 && slurm_has_allocation()) {
        plan->transport = TRANSPORT_SRUN;
        return slurm_add_allocation(&plan->hosts);
    }
    if (plan->local_workers == 0)
        plan->local_workers = size_min(cpu_count(), HOSTS_MAX_SLOTS);
    return 0;
}

int plan_settle(struct plan *plan)
{
    if (plan->local_workers > HOSTS_MAX_SLOTS)
        return fail_usage("--workers: expected at most %d", HOSTS_MAX_SLOTS);
    if (plan->hostfile && hosts_add_file(&plan->hosts, plan->hostfile) < 0)
        return -1;
    if (choose_transport(plan) < 0)
        return -1;
    return plan->local_workers ? hosts_add(&plan->hosts, "local", plan->local_workers, true) : 0;
}

/* A file that cannot be opened here may well be there on the hosts. */
static int digest_if_present(struct digest *digest, const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;

    int result = digest_file(digest, fd, 0, (uint64_t)status.st_size);
    close(fd);
    return result < 0 ? fail_at("%s", path) : 0;
}

/* An argument such as B.npy, model.safetensors:w or --cameras=rig.json is a side input even if it
 * is not sent. One such as log.txt is not, and changes with every run. */
static int digest_side_input(struct digest *digest, const char *argument)
{
    const char *value = strncmp(argument, "--", 2) == 0 ? strchr(argument, '=') : NULL;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s", value ? value + 1 : argument);
    if (access(path, F_OK) < 0)
        path[strcspn(path, ":")] = '\0';

    const char *extension = path_extension(path);
    if (format_named(extension) || strcmp(extension, "json") == 0 || strcmp(extension, "toml") == 0)
        return digest_if_present(digest, path);
    return 0;
}

int plan_digest(const struct plan *plan, struct digest *digest)
{
    char program[PATH_MAX];

    digest_text(digest, TENSORUTILS_VERSION);
    for (char *const *argument = plan->command; *argument; argument++)
        digest_text(digest, *argument);
    for (size_t i = 0; i < cargo_count(&plan->cargo); i++) {
        const struct cargo_file *file = cargo_at(&plan->cargo, i);

        digest_text(digest, file->names[1] ? file->names[1] : file->names[0]);
        digest_bytes(digest, &file->content, sizeof file->content);
    }
    if (!plan->resume)
        return 0;
    for (char *const *argument = plan->command + 1; *argument; argument++) {
        if (digest_side_input(digest, *argument) < 0)
            return -1;
    }
    if (!child_find_program(plan->command[0], program, sizeof program))
        return 0;
    return digest_if_present(digest, program);
}

void plan_free(struct plan *plan)
{
    hosts_free(&plan->hosts);
    cargo_free(&plan->cargo);
}
