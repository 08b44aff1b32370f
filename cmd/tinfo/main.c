/* tinfo: print a line about each record, or describe the devices of this machine. */
#include <stdio.h>

#include "cli/cli.h"
#include "cli/message.h"
#include "cmd/tinfo/devices.h"
#include "cmd/tinfo/requirement.h"
#include "op/array/describe.h"

static struct describe_options wanted;
static bool lists_devices;
static struct shape sizes; /* of --plan */
static enum dtype dtype;
static struct requirements requirements;

static int parse_sizes(const struct cli_value *value, const char *text)
{
    struct shape *shape = value->target;

    if (shape_parse(text, shape, NULL) < 0 || shape->rank != 3 || shape->dims[0] == 0 ||
        shape->dims[1] == 0 || shape->dims[2] == 0)
        return fail_usage("found '%s', expected three sizes above 0, such as 4096x128x64", text);
    return 0;
}

static int parse_requirement(const struct cli_value *value, const char *text)
{
    return requirements_add(value->target, text);
}

static const struct cli_option options[] = {
    {"stats", 0, CLI_FLAG(&wanted.statistics), NULL, "add min, max, mean, std and counts"},
    {"json", 0, CLI_FLAG(&wanted.json), NULL, "write JSON Lines"},
    {"devices", 0, CLI_FLAG(&lists_devices), NULL, "list the backends and their devices"},
    {"plan", 0, CLI_CUSTOM(parse_sizes, &sizes), "MxKxN",
     "say where this matrix product would run, and why"},
    {"dtype", 0, CLI_DTYPE(&dtype), "T", "the type of that product's operands (default f32)"},
    {"require", 0, CLI_CUSTOM(parse_requirement, &requirements), "WHAT",
     "fail without such a device: gpu, blas, cuda:8.0..."},
    {0},
};

static int describe_all(struct source *in, struct buffer *line)
{
    uint64_t number = 0;

    for (enum item item; source_next(in, &item) == 0;) {
        if (item == ITEM_END)
            return 0;
        if (item != ITEM_RECORD)
            continue;
        if (describe_record(in, number++, wanted, line) < 0)
            break;
        puts((const char *)line->data);
        if (message_flush_output() < 0)
            break;
    }
    return source_locate(in);
}

static int describe_input(struct cli_run *run)
{
    run->reading.accepted = CONTENT_ANY;

    struct source *in = cli_open_input(run);
    struct buffer line = {0};
    int status = in ? describe_all(in, &line) : -1;

    buffer_free(&line);
    source_free(in);
    return status;
}

static int forecast(struct cli_run *run, struct buffer *text)
{
    run->computing.explain = NULL; /* that line is the output */
    run->engine = engine_new(&run->computing, run->pool);
    if (!run->engine)
        return -1;
    return forecast_product(run->engine, &sizes, dtype == DTYPE_NONE ? DTYPE_F32 : dtype,
                            wanted.json, text);
}

static int describe_machine(struct cli_run *run)
{
    struct buffer text = {0};
    int status = requirements_check(&requirements, run->pool);

    if (status == 0 && lists_devices)
        status = devices_describe(run->computing, run->pool, wanted.json, &text);
    if (status == 0 && sizes.rank > 0)
        status = forecast(run, &text);
    if (status == 0 && text.size > 0)
        fputs((const char *)text.data, stdout);
    buffer_free(&text);
    return status;
}

static bool is_device_query(void)
{
    return lists_devices || sizes.rank > 0 || requirements.count > 0;
}

static int check_usage(struct cli_run *run)
{
    if (is_device_query() && run->operand_count > 0)
        return fail_usage("found '%s', expected no file with --devices, --plan or --require",
                          run->operands[0]);
    if (is_device_query() && wanted.statistics)
        return fail_usage("--stats is for files, not for --devices, --plan or --require");
    if (dtype != DTYPE_NONE && sizes.rank == 0)
        return fail_usage("--dtype is for --plan; tcat --dtype converts");
    return 0;
}

static int describe(struct cli_run *run)
{
    return is_device_query() ? describe_machine(run) : describe_input(run);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tinfo",
        .synopsis = "[FILE]...",
        .summary = "Print each record's type, shape and tags, or describe the devices.",
        .examples = "tinfo model.safetensors\n"
                    "tmatmul A.npy B.npy | tinfo --stats\n"
                    "tinfo --json A.npy | jq .shape\n"
                    "tinfo --devices\n"
                    "tinfo --plan 100000x4096x4096 --dtype f16\n"
                    "tinfo --require cuda:8.0 && tmatmul --backend cuda A.npy B.npy -o C.npy",
        .options = options,
        .uses = CLI_READS | CLI_BACKEND_OPTIONS,
        .common_in_help = "skip-bad columns backend device",
        .start = check_usage,
    };
    return cli_main(&tool, describe, argc, argv);
}
