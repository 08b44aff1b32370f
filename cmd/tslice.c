/* tslice: take part of each record, or some of the records. */
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "cli/cli.h"
#include "io/file_list.h"
#include "io/operand.h"
#include "op/array/slice.h"
#include "op/array/slice_frames.h"
#include "op/array/slice_times.h"
#include "op/array/step_pick.h"
#include "op/array/step_take.h"

static struct subscripts records;
static struct subscripts spec;
static const char *take;
static struct row_list row_list;
static bool quit;
static bool has_times;
static struct frame_slice by_time = {.times = {INT64_MIN, INT64_MAX}};
static struct frame_slice by_position;
static struct frame_selection selection;
static struct slicer *slicer;

static int parse_records(const struct cli_value *value, const char *text)
{
    if (subscripts_parse(text, value->target) < 0 || records.count > 1 ||
        records.items[0].kind > SUBSCRIPT_INDEX)
        return fail_usage("found '%s', expected N or A:B:STEP, such as 100:200 or ::5", text);
    return 0;
}

static int parse_time(const struct cli_value *value, const char *text)
{
    has_times = true;
    return time_range_parse(text, value->target);
}

static int parse_every(const struct cli_value *value, const char *text)
{
    has_times = true;
    return time_range_parse_period(text, value->target);
}

static const struct cli_option options[] = {
    {"take", 0, CLI_TEXT(&take), "FILE",
     "take the rows that FILE lists, or that its column row does"},
    {"records", 0, CLI_CUSTOM(parse_records, &records), "A:B:STEP",
     "take only these records, counted from 0"},
    {"time", 0, CLI_CUSTOM(parse_time, &by_time.times), "A:B",
     "take the frames from A up to B seconds, or as in 1:30-2:00"},
    {"every", 0, CLI_CUSTOM(parse_every, &by_time.times), "SECONDS",
     "take one frame in so many seconds"},
    {"quit", 0, CLI_FLAG(&quit), NULL, "stop reading a pipe after the last record taken"},
    {0},
};

/* If records or rows are chosen, the slices are optional, so the first operand may be a file. */
static int take_spec(struct cli_run *run)
{
    bool chooses = records.count > 0 || has_times || take;

    if (run->operand_count == 0)
        return chooses ? 0 : fail_usage("expected slices, such as '100:200, ::2'");
    if (chooses && access(run->operands[0], F_OK) == 0)
        return 0;
    if (subscripts_parse(run->operands[0], &spec) < 0)
        return chooses && !strpbrk(run->operands[0], ",[") ? 0 : -1;
    run->settings_hash = hash_text(run->settings_hash, run->operands[0]);
    run->operands++;
    run->operand_count--;
    slicer = slicer_new(&spec, run->pool);
    return slicer ? 0 : -1;
}

static bool reads_standard_input(const struct cli_run *run)
{
    bool reads = run->operand_count == 0;

    for (size_t i = 0; i < run->operand_count; i++)
        reads |= strcmp(run->operands[i], "-") == 0;
    return reads;
}

static int start(struct cli_run *run)
{
    if (take_spec(run) < 0)
        return -1;
    if (!take)
        return 0;
    if (records.count > 0 || has_times || quit)
        return fail_usage("--take picks rows, and goes with no option that picks records");
    if (strcmp(take, "-") == 0 && reads_standard_input(run))
        return fail_usage("--take and the data cannot both be standard input");
    return row_list_read(&row_list, take, run->reading.threads);
}

static bool reads_only_files(const struct cli_run *run)
{
    bool all_files = run->operand_count > 0;

    for (size_t i = 0; i < run->operand_count; i++)
        all_files &= operand_file_size(run->operands[i]) > 0;
    return all_files;
}

/* Leaving a pipe unread would fail its writer, and hide a failure further on. */
static bool may_stop(const struct cli_run *run)
{
    return quit || reads_only_files(run);
}

/* Files can be measured and then read, so that they need not be copied to learn their length. */
static struct source *open_rows(struct cli_run *run)
{
    struct read_options unmetered = run->reading;

    unmetered.meter = NULL;
    if (row_list_needs_length(&row_list) && reads_only_files(run) && !run->reading.skip_bad &&
        step_take_resolve(files_in_turn(run->operands, run->operand_count, &unmetered), &row_list) <
            0)
        return NULL;
    return step_take(cli_open_input(run), &row_list, run->pool);
}

static struct position_range positions_of(const struct subscript *choice)
{
    uint64_t first = (uint64_t)choice->start;

    if (choice->kind == SUBSCRIPT_INDEX)
        return (struct position_range){first, first + 1, 1};
    return (struct position_range){first, choice->has_stop ? (uint64_t)choice->stop : INT64_MAX,
                                   (uint64_t)choice->step};
}

/* The times come first, and --records counts what they leave. */
static struct source *open_forward(struct cli_run *run, const struct subscript *choice)
{
    by_time.positions = choice ? positions_of(choice) : ALL_POSITIONS;
    by_time.requires_first = choice && choice->kind == SUBSCRIPT_INDEX;
    by_time.stops_by_position = may_stop(run);
    by_time.stops_by_time = quit && run->operand_count <= 1;
    /* --skip-bad reads each file twice, and would have its frames counted twice. */
    if (time_range_is_all(by_time.times) && !run->reading.skip_bad) {
        selection.positions = by_time.positions;
        selection.position = &by_time.position;
    }
    return slice_frames(cli_open_input(run), &by_time);
}

static struct source *open_from_end(struct cli_run *run, const struct subscript *choice)
{
    bool is_tail = choice->step > 0 && choice->start < 0 && (!choice->has_stop || choice->stop < 0);

    if (is_tail && !has_times)
        selection.last = size_min((uint64_t)-choice->start + PICK_LEAD, SIZE_LIMIT);

    struct source *in = has_times ? open_forward(run, NULL) : cli_open_input(run);
    by_position.times = ALL_TIMES;
    return slice_frames(step_pick(in, choice, &by_position.positions), &by_position);
}

static struct source *open_records(struct cli_run *run)
{
    const struct subscript *choice = records.count > 0 ? records.items : NULL;

    if (take)
        return open_rows(run);
    run->maps_sources = !choice;
    if (!choice && !has_times)
        return cli_open_input(run);
    run->passthrough = !slicer;
    selection = (struct frame_selection){by_time.times, ALL_POSITIONS};
    run->reading.frames = &selection;
    return !choice || subscript_runs_forward(choice) ? open_forward(run, choice)
                                                     : open_from_end(run, choice);
}

static int slice_record(struct cli_run *run, struct source *in)
{
    return slicer ? slicer_record(slicer, in, run->output) : sink_copy_record(run->output, in);
}

static void stop(void)
{
    row_list_free(&row_list);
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
                    "tslice --take matches.csv embeddings.npy -o neighbours.npy\n"
                    "tslice --records 0:300:10 clip.mp4 -o every-tenth.y4m\n"
                    "tslice --time 0:30 clip.mp4 -o part.mp4",
        .options = options,
        .uses = CLI_READS | CLI_WRITES,
        .common_in_help = "skip-bad columns recursive manifest",
        .start = start,
        .stop = stop,
        .cuts = CUT_ANY,
        .open = open_records,
        .each = slice_record,
    };
    return cli_filter(&tool, argc, argv);
}
