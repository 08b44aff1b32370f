#include "cmd/trun/resume.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "io/outfile.h"
#include "remote/ping.h"
#include "remote/script.h"

enum {
    MAX_ENVIRONMENTS = 15
};

/* Digests of host environments: see script.h. A result's file is named by the task's key. It holds
 * the shard, this list for the hosts that may have computed it, and a digest of all three. */
struct environment_list {
    struct digest environments[MAX_ENVIRONMENTS];
    uint64_t count; /* 0 if the result's inputs were not all known */
};

struct resume {
    struct run_observer observer;
    const struct plan *plan;
    const struct command_key *key;
    struct environment_list workers; /* of every worker that has started */
    bool has_unknown_inputs;         /* results saved from now on need --trust-command */
    bool has_warned;
    struct ping_result hosts[]; /* their environments at the start; "" if not known */
};

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const char *folder, const struct task *task)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s.shard", folder, digest_phrase(task->key).text);
    return path;
}

static int fail_folder(const char *folder)
{
    error_set_errno("cannot keep results there");
    return fail_at("%s", folder);
}

/* Creates the folder with mode 700 if it is missing, and reports whether it holds results. */
static int prepare_folder(const char *folder, bool *has_results)
{
    struct path path;
    size_t length = strlen(folder);

    errno = ENAMETOOLONG;
    if (length + sizeof(struct phrase) > sizeof path.text)
        return fail_folder(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    snprintf(path.text, sizeof path.text, "%.*s", (int)length, folder);
    if (io_make_folders(path.text) < 0)
        return fail_at("%s", folder);
    if ((mkdir(folder, 0700) < 0 && errno != EEXIST) || access(folder, W_OK) < 0)
        return fail_folder(folder);

    DIR *directory = opendir(folder);
    if (!directory)
        return fail_folder(folder);
    *has_results = false;
    for (const struct dirent *entry; !*has_results && (entry = readdir(directory));)
        *has_results = strcmp(path_extension(entry->d_name), "shard") == 0;
    closedir(directory);
    return 0;
}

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
    return (size_t)(host - resume->plan->hosts.items);
}

/* Asking another host costs a login, so it is done only if there are results to reuse. */
static int query_environments(struct resume *resume, bool has_results)
{
    const struct host_list *hosts = &resume->plan->hosts;
    bool asks_all = has_results && !resume->plan->trusts_command;
    const struct worker_host *first = asks_all ? &hosts->items[0] : host_list_find_local(hosts);
    size_t count = asks_all ? hosts->count : 1;

    if (!first)
        return 0;

    struct ping_result *results = resume->hosts + host_index(resume, first);
    if (ping_ask(resume->plan, &resume->key->checks, first, count, results) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (results[i].answer.text[0] && !is_known(results[i].answer.text))
            warn_once(resume, &first[i], results[i].answer.text);
    }
    return 0;
}

static void add_worker(struct run_observer *observer, const struct worker_host *host,
                       const char *environment)
{
    struct resume *resume = (struct resume *)observer;
    struct environment_list *workers = &resume->workers;

    environment = environment ? environment : resume->hosts[host_index(resume, host)].answer.text;
    if (!is_known(environment)) {
        set_unknown(resume, host, *environment ? environment : "the programs could not be checked");
        return;
    }

    struct digest digest = digest_environment(environment);
    for (size_t i = 0; i < workers->count; i++) {
        if (digest_equal(workers->environments[i], digest))
            return;
    }
    if (workers->count < MAX_ENVIRONMENTS) {
        workers->environments[workers->count++] = digest;
        return;
    }
    set_unknown(resume, NULL, "too many hosts differ in their programs or TENSORUTILS_ variables");
}

static bool has_host_with(const struct resume *resume, struct digest environment)
{
    for (size_t i = 0; i < resume->plan->hosts.count; i++) {
        if (digest_equal(digest_environment(resume->hosts[i].answer.text), environment))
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

/* The digest covers the key too, so a file that has been renamed counts as damaged. */
static int digest_result(const struct task *task, const struct environment_list *origin,
                         struct digest *digest)
{
    *digest = task->key;
    digest_bytes(digest, origin, sizeof *origin);
    return digest_file(digest, task->result.fd, task->result.offset, task->result.size);
}

static int read_result(struct input *input, struct task *task, struct shard_store *store,
                       struct environment_list *origin, bool *intact)
{
    unsigned char bytes[64 * KIB];
    struct digest stated;
    struct digest found;

    *intact = false;
    if (input->end <= sizeof *origin + sizeof stated)
        return 0;
    for (uint64_t left = input->end - sizeof *origin - sizeof stated, step; left > 0;
         left -= step) {
        step = size_min(left, sizeof bytes);
        if (input_read(input, bytes, step) < 0 ||
            stored_shard_append(&task->result, store, bytes, step) < 0)
            return -1;
    }
    stored_shard_complete(&task->result);
    if (input_read(input, origin, sizeof *origin) < 0 ||
        input_read(input, &stated, sizeof stated) < 0 || digest_result(task, origin, &found) < 0)
        return -1;
    *intact = digest_equal(stated, found) && origin->count <= MAX_ENVIRONMENTS;
    return 0;
}

int resume_load(struct resume *resume, struct task *task, struct shard_store *store)
{
    const struct plan *plan = resume->plan;
    struct path path = path_of(plan->resume_folder, task);
    struct environment_list origin;
    bool intact;

    if ((!plan->trusts_command && !resume->observer.checks) || access(path.text, F_OK) < 0)
        return 0;

    struct input *input = input_open(path.text);
    int status = input ? read_result(input, task, store, &origin, &intact) : -1;
    input_close(input);
    if (status < 0)
        return fail_at("%s", path.text);

    const char *stale = intact && !plan->trusts_command ? why_stale(resume, &origin) : NULL;
    if (stale)
        warn_once(resume, NULL, stale);
    if (!intact)
        warning("%s: it is damaged, so its shard is run again", path.text);
    if (stale || !intact)
        stored_shard_free(&task->result);
    return 0;
}

static int save(struct run_observer *observer, const struct task *task)
{
    const struct resume *resume = (const struct resume *)observer;
    static const struct environment_list unknown;
    const struct environment_list *origin =
        resume->has_unknown_inputs ? &unknown : &resume->workers;
    const struct stored_shard *result = &task->result;
    struct digest digest;
    int status = -1;

    if (command_key_check_unchanged(resume->key) < 0)
        return -1;

    struct outfile *file = outfile_open(path_of(resume->plan->resume_folder, task).text);
    if (!file)
        return -1;

    /* Others may be able to read the folder but not the final output. fchmod fails on a file system
     * without modes, which is ignored. */
    struct output *output = outfile_output(file);
    fchmod(output->fd, 0600);

    struct input *input = input_range(result->fd, result->offset, result->size, "");
    if (input && digest_result(task, origin, &digest) == 0 &&
        output_copy(output, input, result->size) == 0 &&
        output_write(output, origin, sizeof *origin) == 0 &&
        output_write(output, &digest, sizeof digest) == 0)
        status = outfile_commit(file);
    input_close(input);
    outfile_free(file);
    return status;
}

struct resume *resume_open(struct plan *plan, const struct command_key *key)
{
    struct resume *resume = allocate(1, sizeof *resume + plan->hosts.count * sizeof *resume->hosts);
    bool knows_inputs = !key->inputs.unknown.text[0];
    bool has_results;

    if (!resume)
        return NULL;
    resume->observer = (struct run_observer){knows_inputs ? &key->checks : NULL, add_worker, save};
    resume->plan = plan;
    resume->key = key;
    if (prepare_folder(plan->resume_folder, &has_results) < 0 ||
        (knows_inputs && query_environments(resume, has_results) < 0)) {
        free(resume);
        return NULL;
    }
    if (!knows_inputs)
        set_unknown(resume, NULL, key->inputs.unknown.text);
    plan->observer = &resume->observer;
    return resume;
}
