/* tmatmul: multiply each record of A by B. */
#include <string.h>

#include "cli/cli.h"
#include "io/operand.h"
#include "op/matmul/matmul.h"

static struct matmul_options settings;
static struct matmul *matmul;

static const struct cli_option options[] = {
    {"transpose-a", 0, CLI_FLAG(&settings.transpose_a), NULL, "swap the last two axes of A"},
    {"transpose-b", 0, CLI_FLAG(&settings.transpose_b), NULL, "swap the last two axes of B"},
    {"tf32", 0, CLI_FLAG(&settings.tf32), NULL, "let a GPU round f32 operands to 11 bits"},
    {0},
};

static int load_b(struct cli_run *run)
{
    if (run->operand_count != 2)
        return fail_usage("expected A and B; - is standard input");

    const char *operand = run->operands[--run->operand_count];
    const struct read_options plain = {.threads = run->reading.threads};
    if (strcmp(operand, "-") == 0 && strcmp(run->operands[0], "-") == 0)
        return fail_usage("A and B cannot both be standard input");

    struct source *b = operand_open(operand, &plain);
    if (b && operand_lone_record(b) == 0)
        matmul = matmul_new(run->engine, b, settings);
    int status = matmul ? operand_lone_end(b) : -1;
    source_free(b);
    return status;
}

static struct source *open_a(struct cli_run *run)
{
    return matmul_open_a(matmul, cli_open_input(run));
}

static int mark_shard(struct cli_run *run, struct shard *shard)
{
    (void)run;
    return matmul_mark(matmul, shard);
}

static int multiply_record(struct cli_run *run, struct source *in)
{
    return matmul_record(matmul, in, run->output);
}

static void free_b(void)
{
    matmul_free(matmul);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tmatmul",
        .synopsis = "A B",
        .summary = "Multiply each record of A by B, as NumPy's A @ B does. A may exceed memory.",
        .examples = "tmatmul embeddings.npy projection.npy -o out.npy\n"
                    "tmatmul --transpose-b queries.npy model.safetensors:keys --to csv\n"
                    "tshard -n 8 A.npy | ssh big tmatmul - B.npy | tgather -o C.npy",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES | CLI_MAPS_SOURCES,
        .common_in_help = "columns backend device explain",
        .start = load_b,
        .stop = free_b,
        .cuts = CUT_ANY,
        .open = open_a,
        .mark = mark_shard,
        .each = multiply_record,
    };
    return cli_filter(&tool, argc, argv);
}
