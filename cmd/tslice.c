/* tslice: take part of each record, or some of the records. */
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "cli/cli.h"
#include "io/operand.h"
#include "op/array/slice.h"
#include "op/array/step_pick.h"

static struct subscripts records;
static struct subscripts spec;
static bool quit;
static struct slicer *slicer;

static int parse_records(const struct cli_value *value, const char *text)
{
    if (subscripts_parse(text, value->target) < 0 || records.count > 1 ||
        records.items[0].kind > SUBSCRIPT_INDEX)
        return fail_usage("found '%s', expected N or A:B:STEP, such as 100:200 or ::5", text);
    return 0;
}

static const struct cli_option options[] = {
    {"records", 0, CLI_CUSTOM(parse_records, &records), "A:B:STEP",
     "take only these records, counted from 0"},
    {"quit", 0, CLI_FLAG(&quit), NULL, "stop reading a pipe after the last record taken"},
    {0},
};

/* With --records the slices are optional, so the first operand may be a file. */
static int take_spec(struct cli_run *run)
{
    if (run->operand_count == 0)
        return records.count ? 0 : fail_usage("expected slices, such as '100:200, ::2'");
    if (records.count && access(run->operands[0], F_OK) == 0)
        return 0;
    if (subscripts_parse(run->operands[0], &spec) < 0)
        return records.count && !strpbrk(run->operands[0], ",[") ? 0 : -1;
    run->settings_hash = hash_text(run->settings_hash, run->operands[0]);
    run->operands++;
    run->operand_count--;
    slicer = slicer_new(&spec, run->pool);
    return slicer ? 0 : -1;
}

/* Leaving a pipe unread would fail its writer, and hide a failure further on. */
static struct source *open_records(struct cli_run *run)
{
    bool all_files = run->operand_count > 0;

    for (size_t i = 0; i < run->operand_count; i++)
        all_files &= operand_file_size(run->operands[i]) > 0;
    if (records.count == 0)
        return cli_open_input(run);
    run->passthrough = !slicer;
    return step_pick(cli_open_input(run), records.items, quit || all_files);
}

static int slice_record(struct cli_run *run, struct source *in)
{
    return slicer ? slicer_record(slicer, in, run->output) : sink_copy_record(run->output, in);
}

static void free_slicer(void)
{
    slicer_free(slicer);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tslice",
        .synopsis = "SLICES [FILE]...",
        .summary = "Take part of each record, as NumPy's slices do, or some of the records.",
        .examples = "tslice '100:200, ::2' matrix.npy -o part.npy\n"
                    "tslice '..., 0' photo.png -o red.png\n"
                    "tslice --records 0:300:10 clip.mp4 -o every-tenth.y4m",
        .options = options,
        .uses = CLI_READS | CLI_WRITES,
        .common_in_help = "skip-bad columns",
        .start = take_spec,
        .stop = free_slicer,
        .cuts = CUT_ANY,
        .open = open_records,
        .each = slice_record,
    };
    return cli_filter(&tool, argc, argv);
}
