#include "op/shard/cut.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/folder_options.h"
#include "io/operand.h"
#include "stream/spool.h"
#include "stream/tsr.h"

/* Small, so that a live pipe is hardly delayed. */
#define FINGERPRINT_DATA (64 * KIB)

/* Elements that are checksummed at a time. They stay in the level 2 cache. */
#define PIECE_LENGTH (32 * KIB)

/* In a shard's marks, all pipes are one input, whose state is the checksum of what it gave. */
enum {
    ANY_PIPE = 1
};

static int check_unchanged(struct cut_input input)
{
    struct input_files now;

    if (input_files_examine_state(&now, input.operands, input.count, input.options) < 0)
        return -1;
    if (memcmp(now.state[0], input.files.state[0], sizeof now.state[0]) != 0)
        return fail("an input file changed while it was being read");
    return 0;
}

static int cut_one_from_files(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    return input.cutter(plan, input, out) < 0 ? -1 : check_unchanged(input);
}

static int spool_one(const struct cut_plan *plan, struct cut_input input, struct spill *spill,
                     struct spill_range *range)
{
    struct sink *sink = spill_begin(spill, range) == 0 ? tsr_writer(&spill->output) : NULL;
    int status = sink && input.cutter(plan, input, sink) == 0 ? sink_finish(sink) : -1;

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

bool cut_is_folder(const char *operand)
{
    struct stat status;

    return stat(operand, &status) == 0 && S_ISDIR(status.st_mode);
}

/* An error is left to the reader. */
static bool is_video_file(const char *operand)
{
    const struct format *format;
    struct stat status;
    bool is_stdin = strcmp(operand, "-") == 0;

    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(operand, &status)) < 0 ||
        !S_ISREG(status.st_mode))
        return false;

    struct input *input = input_open(operand);
    bool is_video = input && format_detect(input, &format) == 0 && format->is_video;
    input_close(input);
    return is_video;
}

/* -n cuts folders and lists by files, video and all that needs lead-in by time, and the rest by
 * rows. */
static void choose_cutter(const struct cut_plan *plan, struct cut_input *input)
{
    bool has_many_files = input->count > 0 && folder_options_of(input->options).from_list;
    bool has_only_videos = input->count > 0;

    input->cutter = plan->frames > 0 || plan->overlap > 0 ? cut_by_frames : cut_by_rows;
    if (plan->shards == 0 || plan->overlap > 0 || input->options->raw)
        return;
    for (size_t i = 0; i < input->count && !has_many_files; i++) {
        has_many_files = cut_is_folder(input->operands[i]);
        has_only_videos = has_only_videos && is_video_file(input->operands[i]);
    }
    if (has_many_files || has_only_videos)
        input->cutter = has_many_files ? cut_by_files : cut_by_frames;
}

int cut(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    choose_cutter(plan, &input);
    if (input_files_examine(&input.files, input.operands, input.count, input.options) < 0)
        return -1;
    if (plan->shards > 0 && input.cutter != cut_by_rows && input.files.has_pipe)
        return fail("found a pipe, whose frames cannot be counted for -n: use --frames");
    if (plan->only == CUT_EVERY_SHARD)
        return input.cutter(plan, input, out);
    return (input.files.has_pipe ? cut_one_from_pipe : cut_one_from_files)(plan, input, out);
}

/* A step that changes nothing, but reads even what is skipped. The checksum does not depend on how
 * payloads are divided. */
struct checksum_step {
    struct source source;
    uint32_t *checksum;
    uint64_t elements; /* of this record, so far */
    struct block block;
};

static int next(struct source *source, enum item *item)
{
    struct checksum_step *step = (struct checksum_step *)source;

    if (source_pass_next(source, item) < 0)
        return -1;

    struct phrase shape = record_phrase(&source->record);
    *step->checksum = wire_checksum(*step->checksum, shape.text, strlen(shape.text));
    /* These give the elements their meaning. */
    static const char *const keys[] = {"columns", "text-list", "packet-list"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct tag tag;

        if (tags_find(&source->record.tags, keys[i], &tag))
            *step->checksum = wire_checksum(*step->checksum, tag.value, tag.size);
    }
    step->elements = 0;
    return 0;
}

/* Runs may be divided anywhere and may hold zeros, so only the other elements count, each with its
 * index. */
static void fold_runs(struct checksum_step *step, const struct piece *piece)
{
    const char *value = piece->data;

    for (const struct run *run = piece->runs; run < piece->runs + piece->run_count; run++) {
        for (uint64_t i = 0; i < run->length; i++, value += piece->element_size) {
            uint64_t entry[] = {step->elements + run->offset + i, 0};

            memcpy(&entry[1], value, piece->element_size);
            if (entry[1] != 0)
                *step->checksum = wire_checksum(*step->checksum, entry, sizeof entry);
        }
    }
    step->elements += piece->size / piece->element_size;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct checksum_step *step = (struct checksum_step *)source;

    if (source_take_piece(source->inner, PIECE_LENGTH, &step->block, piece) < 0)
        return -1;
    if (piece->kind == PIECE_RUNS && piece->size > 0)
        fold_runs(step, piece);
    else
        *step->checksum = wire_checksum(*step->checksum, piece->data, piece->size);
    return 0;
}

static void release(struct source *source)
{
    block_free(&((struct checksum_step *)source)->block);
}

struct source *cut_add_checksum(struct cut_input input, struct source *in)
{
    static const struct source_ops ops = {next, next_piece, release};

    if (!in || !input.checksum)
        return in;

    struct checksum_step *step = source_new(&ops, sizeof *step, NULL, in);
    if (!step)
        return NULL;
    step->checksum = input.checksum;
    return &step->source;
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

    /* The samples were taken before the reader opened the file, and must be of the same version. */
    if (source_peek(first, FINGERPRINT_DATA, &data, &size) < 0 || check_unchanged(input) < 0)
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
