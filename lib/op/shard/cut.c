#include "op/shard/cut.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "io/operand.h"
#include "op/shard/input_checksum.h"
#include "stream/spool.h"
#include "stream/tsr.h"

/* Small, so that a live pipe is hardly delayed. */
#define FINGERPRINT_DATA (64 * KIB)

/* In a shard's marks, all pipes are one input, whose state is the checksum of what it gave. */
enum {
    ANY_PIPE = 1
};

static int cut_as_planned(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    return (plan->frames > 0 ? cut_by_frames : cut_by_rows)(plan, input, out);
}

static int cut_one_from_files(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    struct input_files after;

    if (cut_as_planned(plan, input, out) < 0 ||
        input_files_examine(&after, input.operands, input.count) < 0)
        return -1;
    if (memcmp(after.state[0], input.files.state[0], sizeof after.state[0]) != 0)
        return fail("an input file changed while it was being read");
    return 0;
}

static int spool_one(const struct cut_plan *plan, struct cut_input input, struct spill *spill,
                     struct spill_range *range)
{
    struct sink *sink = spill_begin(spill, range) == 0 ? tsr_writer(&spill->output) : NULL;
    int status = sink && cut_as_planned(plan, input, sink) == 0 ? sink_finish(sink) : -1;

    sink_free(sink);
    return status < 0 ? -1 : spill_end(spill, range);
}

/* A pipe has no times and cannot be sampled, but is read to its end anyway. The shard waits for
 * that. */
static int cut_one_from_pipe(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    struct spill spill = {0};
    struct spill_range range;
    struct source *shard = NULL;
    uint32_t checksum = 0;

    input.checksum = &checksum;
    if (spool_one(plan, input, &spill, &range) == 0)
        shard = spool_open_shard(&spill, range, spill.output.name);
    spill_free(&spill);
    if (!shard)
        return -1;
    shard->shard.input[0][0] = ANY_PIPE;
    shard->shard.input[0][1] = checksum;

    int status = sink_copy_shard(out, shard);
    source_free(shard);
    return status;
}

int cut(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    if (input_files_examine(&input.files, input.operands, input.count) < 0)
        return -1;
    if (plan->only == CUT_EVERY_SHARD)
        return cut_as_planned(plan, input, out);
    return (input.files.has_pipe ? cut_one_from_pipe : cut_one_from_files)(plan, input, out);
}

struct source *cut_add_checksum(struct cut_input input, struct source *in)
{
    return input.checksum ? input_checksum_step(in, input.checksum) : in;
}

/* The shards of one run are of one version of the input, so only a lone shard carries its times.
 * The others then depend on the data alone, as trun --resume needs. */
int cut_identify(const struct cut_plan *plan, struct cut_input input, struct source *first,
                 struct shard *shard)
{
    const uint64_t job[] = {plan->shards,  plan->rows,  plan->frames,
                            plan->overlap, input.count, input.files.samples};
    const void *data;
    size_t size;

    if (plan->only != CUT_EVERY_SHARD && !input.files.has_pipe)
        memcpy(shard->input, input.files.state, sizeof shard->input);
    shard->fingerprint = hash_bytes(0, job, sizeof job);
    if (!first)
        return 0;
    if (source_peek(first, FINGERPRINT_DATA, &data, &size) < 0)
        return -1;
    shard->fingerprint = hash_text(shard->fingerprint, record_phrase(&first->record).text);
    shard->fingerprint = hash_bytes(shard->fingerprint, data, size);
    return 0;
}

bool cut_input_is_files(struct cut_input input)
{
    for (size_t i = 0; i < input.count; i++) {
        if (operand_file_size(input.operands[i]) == 0)
            return false;
    }
    return true;
}

int cut_check_reached(const struct cut_plan *plan, uint64_t last_index)
{
    if (plan->only != CUT_EVERY_SHARD && plan->only > last_index)
        return fail("there is no shard %" PRIu64 ": the last is %" PRIu64, plan->only, last_index);
    return 0;
}
