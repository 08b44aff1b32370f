/* tinfo: describe each record in a line. */
#include <stdio.h>

#include "cli/cli.h"
#include "cli/message.h"
#include "op/array/describe.h"

static struct describe_options wanted;

static const struct cli_option options[] = {
    {"stats", 0, CLI_FLAG(&wanted.statistics), NULL, "add min, max, mean, std and counts"},
    {"json", 0, CLI_FLAG(&wanted.json), NULL, "write JSON Lines"},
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
    struct source *in = cli_open_input(run);
    struct buffer line = {0};
    int status = in ? describe_all(in, &line) : -1;

    buffer_free(&line);
    source_free(in);
    return status;
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tinfo",
        .synopsis = "[FILE]...",
        .summary = "Describe each record in a line: its type, shape and tags.",
        .examples = "tinfo model.safetensors\n"
                    "tmatmul A.npy B.npy | tinfo --stats\n"
                    "tinfo --json A.npy | jq .shape",
        .options = options,
        .uses = CLI_READS,
    };
    return cli_main(&tool, describe_input, argc, argv);
}
