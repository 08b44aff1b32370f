#include "remote/command_key.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/child.h"
#include "base/version.h"
#include "remote/guessed_inputs.h"
#include "remote/tool_inputs.h"

/* Their digests are taken from the cargo, so they are only watched. */
static int add_sent_files(struct recipe *recipe, const struct cargo *cargo)
{
    for (size_t i = 0; i < cargo_count(cargo); i++) {
        const struct cargo_file *file = cargo_at(cargo, i);

        digest_text(&recipe->digest, file->names[1] ? file->names[1] : file->names[0]);
        digest_bytes(&recipe->digest, &file->content, sizeof file->content);
        if (side_inputs_add(&recipe->inputs, file->path, false) < 0 ||
            cargo_check_unchanged(file) < 0)
            return -1;

        /* Another may have taken its place while it was hashed. */
        struct stat now;
        if (stat(file->path, &now) < 0 || now.st_ino != file->state.status.st_ino)
            return fail("%s: the file was replaced during the run", file->path);
    }
    return 0;
}

static int add_program(struct recipe *recipe, const char *name)
{
    char path[PATH_MAX];

    return child_find_program(name, path, sizeof path)
               ? side_inputs_add(&recipe->inputs, path, false)
               : 0;
}

static int add_programs(struct recipe *recipe, const struct plan *plan)
{
    const struct tool_words *tools = &recipe->tools;

    if (tools->count == 0)
        return add_program(recipe, plan->command[0]);
    for (size_t i = 0; i < tools->count; i++) {
        if (tools->words[i].role == WORD_PROGRAM && add_program(recipe, tools->words[i].text) < 0)
            return -1;
    }
    return 0;
}

/* The sum does not depend on their order. */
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

static int add_named_files(struct recipe *recipe, const struct plan *plan)
{
    if (recipe->tools.count > 0)
        return tool_inputs_find(&recipe->tools, plan, &recipe->inputs, &recipe->host_paths);
    if (recipe->tools.uses_shell)
        side_inputs_set_unknown(&recipe->inputs,
                                "the script is not a pipeline of tensorutils' tools with literal "
                                "words, and may read any file or variable");
    else
        side_inputs_set_unknown(&recipe->inputs, "%s may read any file or variable",
                                plan->command[0]);
    return guessed_inputs_find(plan->command, &recipe->inputs);
}

int recipe_make(struct recipe *recipe, const struct plan *plan, const struct input *shards)
{
    struct side_inputs *inputs = &recipe->inputs;

    recipe->shards = shards;
    digest_text(&recipe->digest, TENSORUTILS_VERSION);
    for (char *const *argument = plan->command; *argument; argument++)
        digest_text(&recipe->digest, *argument);
    if (tool_words_parse(&recipe->tools, plan->command) < 0 ||
        add_sent_files(recipe, &plan->cargo) < 0)
        return -1;

    inputs->hashes = plan->resume_folder || plan->fresh;
    if (add_named_files(recipe, plan) < 0)
        return -1;
    inputs->hashes = plan->resume_folder != NULL;
    if (add_programs(recipe, plan) < 0)
        return -1;
    digest_bytes(&recipe->digest, &inputs->content, sizeof inputs->content);
    if (plan->resume_folder)
        digest_variables(&recipe->digest);
    return 0;
}

int recipe_check_unchanged(const struct recipe *recipe)
{
    if (input_check_unchanged(recipe->shards) < 0)
        return fail_at("%s", recipe->shards->name);
    return watch_check(&recipe->inputs.watch);
}

void recipe_free(struct recipe *recipe)
{
    tool_words_free(&recipe->tools);
    side_inputs_free(&recipe->inputs);
    buffer_free(&recipe->host_paths);
}
