/* Everything but the shard that decides a result, as far as can be told from this machine. */
#ifndef REMOTE_COMMAND_KEY_H
#define REMOTE_COMMAND_KEY_H

#include "remote/plan.h"
#include "remote/side_inputs.h"
#include "remote/tool_words.h"
#include "stream/input.h"

/* All zero is empty. */
struct recipe {
    /* Of the command and the sent files; under --fresh or --resume, of the side inputs too; and
     * under --resume, of the local programs and TENSORUTILS_ variables. */
    struct digest digest;

    struct tool_words tools;
    struct side_inputs inputs; /* its `unknown` is "" if nothing else here can change a result */
    struct buffer host_paths;  /* see tool_inputs.h */
    const struct input *shards;
};

/* The cargo has been loaded. Borrows the plan and `shards`. Free the recipe even after a failure.
 */
MUST_CHECK int recipe_make(struct recipe *recipe, const struct plan *plan,
                           const struct input *shards);

/* Fails if a side input, a sent file or the file of shards has changed since then. A result may be
 * used only if this has passed after it came. */
MUST_CHECK int recipe_check_unchanged(const struct recipe *recipe);

void recipe_free(struct recipe *recipe);

#endif
