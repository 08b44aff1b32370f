/* Cuts a tool's operands into shards. */
#ifndef OP_CUT_H
#define OP_CUT_H

#include "format/deferral.h"
#include "format/format.h"
#include "op/shard/input_files.h"

#define CUT_EVERY_SHARD UINT64_MAX

/* At most one of `shards`, `rows` and `frames` is not 0. None is a cut by rows of default size. */
struct cut_plan {
    uint64_t shards;
    uint64_t rows;
    uint64_t frames;
    uint64_t overlap;
    bool decodes;  /* images and video, instead of deferring that */
    uint64_t only; /* the index of the one shard to write, or CUT_EVERY_SHARD */
};

struct cut_input {
    char *const *operands;
    size_t count;
    const struct read_options *options;

    /* The rest is for the cutters, and is filled in by cut(). */
    int (*cutter)(const struct cut_plan *plan, struct cut_input input, struct sink *out);
    struct input_files files;
    uint32_t *checksum; /* if set, all the input is read, and folded into it */
};

MUST_CHECK int cut(const struct cut_plan *plan, struct cut_input input, struct sink *out);

/* The cutters, and what they share. */

MUST_CHECK int cut_by_rows(const struct cut_plan *plan, struct cut_input input, struct sink *out);
MUST_CHECK int cut_by_frames(const struct cut_plan *plan, struct cut_input input, struct sink *out);
MUST_CHECK int cut_by_files(const struct cut_plan *plan, struct cut_input input, struct sink *out);

/* Wraps the input's source as `checksum` demands. Owns `in`, which may be NULL after a failure. */
MUST_CHECK struct source *cut_add_checksum(struct cut_input input, struct source *in);

/* Sets the shard's fingerprint and input state, which identify this job. `first` stands at the
 * first record, unread, or is NULL if there is none. */
MUST_CHECK int cut_identify(const struct cut_plan *plan, struct cut_input input,
                            struct source *first, struct shard *shard);

bool cut_input_is_files(struct cut_input input);

/* Whether an operand is a whole folder, and not one image of it. */
bool cut_is_folder(const char *operand);

static inline bool cut_wants(const struct cut_plan *plan, uint64_t index)
{
    return plan->only == CUT_EVERY_SHARD || plan->only == index;
}

/* Fails if the one shard asked for lies past the last. */
MUST_CHECK int cut_check_reached(const struct cut_plan *plan, uint64_t last_index);

#endif
