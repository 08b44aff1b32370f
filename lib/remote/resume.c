#include "remote/resume.h"

#include <stdlib.h>
#include <string.h>

#include "remote/ping.h"
#include "remote/result_file.h"
#include "remote/script.h"

struct resume {
    const struct plan *plan;
    const struct command_key *key;
    struct phrase *host_environments; /* by host, at the start; "" if not known */
    struct environment_list workers;  /* of every worker that has started */
    bool has_unknown_inputs;          /* results saved from now on need --trust-command */
    bool has_warned;
};

static void warn_once(struct resume *resume, const struct worker_host *host, const char *reason)
{
    bool names_host = host && !host->is_local;

    if (!resume->has_warned && !resume->plan->trusts_command)
        warning("--resume runs shards again: %s%s%s%s; --trust-command reuses the kept results",
                names_host ? "on " : "", names_host ? host->name : "", names_host ? ", " : "",
                reason);
    resume->has_warned = true;
}

static void set_unknown(struct resume *resume, const struct worker_host *host, const char *reason)
{
    resume->has_unknown_inputs = true;
    warn_once(resume, host, reason);
}

static bool is_known(const char *environment)
{
    return strncmp(environment, SCRIPT_CHECKSUM, strlen(SCRIPT_CHECKSUM)) == 0;
}

static struct digest digest_environment(const char *environment)
{
    struct digest digest = {0};

    digest_text(&digest, environment);
    return digest;
}

static size_t host_index(const struct resume *resume, const struct worker_host *host)
{
    return (size_t)(host - host_list_at(&resume->plan->hosts, 0));
}

/* Asking another host costs a login, so it is done only if there are results to reuse. */
static int query_environments(struct resume *resume, bool has_results)
{
    const struct host_list *hosts = &resume->plan->hosts;
    bool asks_all = has_results && !resume->plan->trusts_command;
    const struct worker_host *first =
        asks_all ? host_list_at(hosts, 0) : host_list_find_local(hosts);
    size_t count = asks_all ? host_list_count(hosts) : 1;

    if (!first)
        return 0;

    struct phrase *environments = resume->host_environments + host_index(resume, first);
    if (ping_environments(resume->plan, resume->key, first, count, environments) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (environments[i].text[0] && !is_known(environments[i].text))
            warn_once(resume, &first[i], environments[i].text);
    }
    return 0;
}

struct resume *resume_open(const struct plan *plan, const struct command_key *key)
{
    struct resume *resume = allocate(1, sizeof *resume);
    bool has_results;

    if (!resume)
        return NULL;
    *resume = (struct resume){
        .plan = plan,
        .key = key,
        .host_environments =
            allocate(host_list_count(&plan->hosts), sizeof *resume->host_environments),
    };
    if (!resume->host_environments ||
        result_folder_prepare(plan->resume_folder, &has_results) < 0 ||
        (resume_complete_key(resume) && query_environments(resume, has_results) < 0)) {
        resume_free(resume);
        return NULL;
    }
    if (!resume_complete_key(resume))
        set_unknown(resume, NULL, key->inputs.unknown.text);
    return resume;
}

const struct command_key *resume_complete_key(const struct resume *resume)
{
    return resume->key->inputs.unknown.text[0] ? NULL : resume->key;
}

void resume_add_worker(struct resume *resume, const struct worker_host *host,
                       const char *environment)
{
    struct environment_list *workers = &resume->workers;

    environment =
        environment ? environment : resume->host_environments[host_index(resume, host)].text;
    if (!is_known(environment)) {
        set_unknown(resume, host, *environment ? environment : "the programs could not be checked");
        return;
    }

    struct digest digest = digest_environment(environment);
    for (size_t i = 0; i < workers->count; i++) {
        if (digest_equal(workers->environments[i], digest))
            return;
    }
    if (workers->count < RESULT_MAX_ENVIRONMENTS) {
        workers->environments[workers->count++] = digest;
        return;
    }
    set_unknown(resume, NULL, "too many hosts differ in their programs or TENSORUTILS_ variables");
}

static bool has_host_with(const struct resume *resume, struct digest environment)
{
    for (size_t i = 0; i < host_list_count(&resume->plan->hosts); i++) {
        if (digest_equal(digest_environment(resume->host_environments[i].text), environment))
            return true;
    }
    return false;
}

/* Why a result from these environments may not be reused, or NULL if it may. */
static const char *why_stale(const struct resume *resume, const struct environment_list *origin)
{
    if (origin->count == 0)
        return "the inputs of the earlier run were not all known";
    for (size_t i = 0; i < origin->count; i++) {
        if (!has_host_with(resume, origin->environments[i]))
            return "no host that answers has the programs and TENSORUTILS_ variables of the "
                   "earlier run";
    }
    return NULL;
}

int resume_load(struct resume *resume, struct task *task, struct shard_store *store)
{
    const struct plan *plan = resume->plan;
    struct environment_list origin;

    if (!plan->trusts_command && !resume_complete_key(resume))
        return 0;
    if (result_file_read(plan->resume_folder, task, store, &origin) < 0)
        return -1;
    if (task->result.size == 0 || plan->trusts_command)
        return 0;

    const char *reason = why_stale(resume, &origin);
    if (reason) {
        warn_once(resume, NULL, reason);
        stored_shard_free(&task->result);
    }
    return 0;
}

int resume_save(const struct resume *resume, const struct task *task)
{
    static const struct environment_list unknown;

    if (command_key_check_unchanged(resume->key) < 0)
        return -1;
    return result_file_write(resume->plan->resume_folder, task,
                             resume->has_unknown_inputs ? &unknown : &resume->workers);
}

void resume_free(struct resume *resume)
{
    if (resume)
        free(resume->host_environments);
    free(resume);
}
