/* The cache key of a command: everything besides the shard that determines a result, as far as it
 * can be seen from this machine. */
#ifndef CMD_TRUN_COMMAND_KEY_H
#define CMD_TRUN_COMMAND_KEY_H

#include "cmd/trun/side_inputs.h"
#include "cmd/trun/tool_words.h"
#include "remote/plan.h"
#include "stream/input.h"

/* All zero is empty. */
struct command_key {
    /* Covers the command and the sent files. With --fresh or --resume it also covers the side
     * inputs, and with --resume the local programs and TENSORUTILS_ variables. */
    struct digest digest;

    struct tool_words tools;
    struct side_inputs inputs; /* its `unknown` is "" if all local inputs are known */
    struct host_checks checks;
    const struct input *shards;
};

/* Load the sent files first. Borrows the plan and `shards`, which may be NULL. Free the key even
 * after a failure. */
MUST_CHECK int command_key_make(struct command_key *key, const struct plan *plan,
                                const struct input *shards);

/* Fails if a side input, a sent file or the file of shards has changed since the key was made. Call
 * it after a result arrives and before the result is used. */
MUST_CHECK int command_key_check_unchanged(const struct command_key *key);

void command_key_free(struct command_key *key);

#endif
