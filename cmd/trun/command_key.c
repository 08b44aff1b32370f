#include "cmd/trun/command_key.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/version.h"
#include "cmd/trun/guessed_inputs.h"
#include "cmd/trun/tool_inputs.h"
#include "remote/child.h"

/* They have been hashed already, so they only need to be watched. */
static int add_sent_files(struct command_key *key, const struct sent_files *sent_files)
{
    for (size_t i = 0; i < sent_files_count(sent_files); i++) {
        const struct sent_file *file = sent_files_at(sent_files, i);

        digest_text(&key->digest, file->names[1] ? file->names[1] : file->names[0]);
        digest_bytes(&key->digest, &file->content, sizeof file->content);
        if (side_inputs_add(&key->inputs, file->path, false) < 0 ||
            sent_file_check_unchanged(file) < 0)
            return -1;

        /* The file may have been replaced while it was hashed. */
        struct stat now;
        if (stat(file->path, &now) < 0 || now.st_ino != file->state.status.st_ino)
            return fail("%s: the file was replaced during the run", file->path);
    }
    return 0;
}

static int add_program(struct command_key *key, const char *name)
{
    char path[PATH_MAX];

    return child_find_program(name, path, sizeof path) ? side_inputs_add(&key->inputs, path, false)
                                                       : 0;
}

static int add_programs(struct command_key *key, const struct plan *plan)
{
    const struct tool_words *tools = &key->tools;

    if (tools->count == 0)
        return add_program(key, plan->command[0]);
    key->checks.uses_shell = tools->uses_shell;
    for (size_t i = 0; i < tools->count; i++) {
        const char *name = tools->words[i].text;

        if (tools->words[i].role == WORD_PROGRAM &&
            (add_program(key, name) < 0 ||
             buffer_append(&key->checks.programs, name, strlen(name) + 1) < 0))
            return -1;
    }
    return 0;
}

/* A sum, so that the order of the variables does not matter. */
static void digest_variables(struct digest *digest)
{
    struct digest sum = {0};

    for (char **variable = environ; *variable; variable++) {
        struct digest each = {0};

        if (strncmp(*variable, "TENSORUTILS_", strlen("TENSORUTILS_")) != 0)
            continue;
        digest_text(&each, *variable);
        sum = (struct digest){sum.low + each.low, sum.high + each.high};
    }
    digest_bytes(digest, &sum, sizeof sum);
}

static int add_named_files(struct command_key *key, const struct plan *plan)
{
    if (key->tools.count > 0)
        return tool_inputs_find(&key->tools, plan, &key->inputs, &key->checks.paths);
    if (key->tools.uses_shell)
        side_inputs_set_unknown(&key->inputs,
                                "the script is not a pipeline of tensorutils' tools with literal "
                                "words, and may read any file or variable");
    else
        side_inputs_set_unknown(&key->inputs, "%s may read any file or variable", plan->command[0]);
    return guessed_inputs_find(plan->command, &key->inputs);
}

int command_key_make(struct command_key *key, const struct plan *plan, const struct input *shards)
{
    struct side_inputs *inputs = &key->inputs;

    key->shards = shards;
    digest_text(&key->digest, TENSORUTILS_VERSION);
    for (char *const *argument = plan->command; *argument; argument++)
        digest_text(&key->digest, *argument);
    if (tool_words_parse(&key->tools, plan->command, plan->shard_count > 0) < 0 ||
        add_sent_files(key, &plan->sent_files) < 0)
        return -1;

    if (plan->shard_count > 0)
        digest_bytes(&key->digest, &plan->shard_count, sizeof plan->shard_count);
    inputs->hashes = plan->resume_folder || plan->fresh;
    inputs->hashes_status = plan->shard_count > 0;
    if (add_named_files(key, plan) < 0)
        return -1;
    inputs->hashes = plan->resume_folder != NULL;
    inputs->hashes_status = false;
    if (add_programs(key, plan) < 0)
        return -1;
    digest_bytes(&key->digest, &inputs->content, sizeof inputs->content);
    if (plan->resume_folder)
        digest_variables(&key->digest);
    return 0;
}

int command_key_check_unchanged(const struct command_key *key)
{
    if (key->shards && input_check_unchanged(key->shards) < 0)
        return fail_at("%s", key->shards->name);
    return watch_check(&key->inputs.watch);
}

void command_key_free(struct command_key *key)
{
    tool_words_free(&key->tools);
    side_inputs_free(&key->inputs);
    buffer_free(&key->checks.programs);
    buffer_free(&key->checks.paths);
}
