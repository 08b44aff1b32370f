#include "remote/resume.h"

#include <stdlib.h>
#include <string.h>

#include "remote/ping.h"
#include "remote/result_file.h"
#include "remote/script.h"

struct resume {
    const struct plan *plan;
    const struct recipe *recipe;
    struct phrase *host_setups; /* by host, as they were at the start; "" if not known */
    struct setup_list workers;  /* of all that have started */
    bool has_unknown_inputs;    /* so nothing that is kept from now on is known to be current */
    bool has_warned;
};

static void warn_once(struct resume *resume, const struct machine *host, const char *reason)
{
    bool names_host = host && !host->is_local;

    if (!resume->has_warned && !resume->plan->trusts_command)
        warning("--resume runs shards again: %s%s%s%s; --trust-command reuses the kept results",
                names_host ? "on " : "", names_host ? host->name : "", names_host ? ", " : "",
                reason);
    resume->has_warned = true;
}

static bool is_known(const char *setup)
{
    return strncmp(setup, SCRIPT_KNOWN, strlen(SCRIPT_KNOWN)) == 0;
}

static struct digest digest_setup(const char *setup)
{
    struct digest digest = {0};

    digest_text(&digest, setup);
    return digest;
}

static size_t host_index(const struct resume *resume, const struct machine *host)
{
    return (size_t)(host - hosts_at(&resume->plan->hosts, 0));
}

/* Other hosts cost a login, so they are asked only if a result depends on the answer. */
static int ask_for_setups(struct resume *resume, bool has_results)
{
    const struct hosts *hosts = &resume->plan->hosts;
    bool asks_all = has_results && !resume->plan->trusts_command;
    const struct machine *first = asks_all ? hosts_at(hosts, 0) : hosts_find_local(hosts);
    size_t count = asks_all ? hosts_count(hosts) : 1;

    if (!first)
        return 0;

    struct phrase *setups = resume->host_setups + host_index(resume, first);
    if (ping_for_setups(resume->plan, resume->recipe, first, count, setups) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (setups[i].text[0] && !is_known(setups[i].text))
            warn_once(resume, &first[i], setups[i].text);
    }
    return 0;
}

struct resume *resume_open(const struct plan *plan, const struct recipe *recipe)
{
    struct resume *resume = allocate(1, sizeof *resume);
    bool has_results;

    if (!resume)
        return NULL;
    *resume = (struct resume){
        .plan = plan,
        .recipe = recipe,
        .host_setups = allocate(hosts_count(&plan->hosts), sizeof *resume->host_setups),
        .has_unknown_inputs = recipe->inputs.unknown.text[0] != '\0',
    };
    if (!resume->host_setups || result_folder_prepare(plan->resume_folder, &has_results) < 0 ||
        (!resume->has_unknown_inputs && ask_for_setups(resume, has_results) < 0)) {
        resume_free(resume);
        return NULL;
    }
    if (resume->has_unknown_inputs)
        warn_once(resume, NULL, recipe->inputs.unknown.text);
    return resume;
}

const struct recipe *resume_known_recipe(const struct resume *resume)
{
    return resume->recipe->inputs.unknown.text[0] ? NULL : resume->recipe;
}

void resume_add_worker(struct resume *resume, const struct machine *host, const char *setup)
{
    struct setup_list *workers = &resume->workers;

    setup = setup ? setup : resume->host_setups[host_index(resume, host)].text;
    if (!is_known(setup)) {
        resume->has_unknown_inputs = true;
        warn_once(resume, host, *setup ? setup : "the programs could not be checked");
        return;
    }

    struct digest digest = digest_setup(setup);
    for (size_t i = 0; i < workers->count; i++) {
        if (digest_equal(workers->setups[i], digest))
            return;
    }
    if (workers->count < RESULT_MAX_SETUPS) {
        workers->setups[workers->count++] = digest;
        return;
    }
    resume->has_unknown_inputs = true;
    warn_once(resume, NULL, "too many hosts differ in their programs or TENSORUTILS_ variables");
}

static bool has_host_with(const struct resume *resume, struct digest setup)
{
    for (size_t i = 0; i < hosts_count(&resume->plan->hosts); i++) {
        if (digest_equal(digest_setup(resume->host_setups[i].text), setup))
            return true;
    }
    return false;
}

/* NULL if a result of that origin is current. */
static const char *find_objection(const struct resume *resume, const struct setup_list *origin)
{
    if (origin->count == 0)
        return "the inputs of the earlier run were not all known";
    for (size_t i = 0; i < origin->count; i++) {
        if (!has_host_with(resume, origin->setups[i]))
            return "no host that answers has the programs and TENSORUTILS_ variables of the "
                   "earlier run";
    }
    return NULL;
}

int resume_recall(struct resume *resume, struct task *task, struct store *store)
{
    const struct plan *plan = resume->plan;
    struct setup_list origin;

    if (!plan->trusts_command && !resume_known_recipe(resume))
        return 0;
    if (result_file_read(plan->resume_folder, task, store, &origin) < 0)
        return -1;
    if (task->result.size == 0 || plan->trusts_command)
        return 0;

    const char *objection = find_objection(resume, &origin);
    if (objection) {
        warn_once(resume, NULL, objection);
        parcel_free(&task->result);
    }
    return 0;
}

int resume_keep(const struct resume *resume, const struct task *task)
{
    static const struct setup_list unknown;

    if (recipe_check_unchanged(resume->recipe) < 0)
        return -1;
    return result_file_write(resume->plan->resume_folder, task,
                             resume->has_unknown_inputs ? &unknown : &resume->workers);
}

void resume_free(struct resume *resume)
{
    if (resume)
        free(resume->host_setups);
    free(resume);
}
