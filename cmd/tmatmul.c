/* tmatmul: multiply each record of A by B, or by itself. */
#include <string.h>

#include "cli/cli.h"
#include "io/operand.h"
#include "io/outfile.h"
#include "op/array/steps.h"
#include "op/matmul/gram.h"
#include "op/matmul/matmul.h"

static struct matmul_options settings;
static bool wants_gram;
static bool wants_covariance;
static struct matmul *matmul; /* one of these two is used */
static struct gram *gram;

static const struct cli_option options[] = {
    {"transpose-a", 0, CLI_FLAG(&settings.transpose_a), NULL, "swap the last two axes of A"},
    {"transpose-b", 0, CLI_FLAG(&settings.transpose_b), NULL, "swap the last two axes of B"},
    {"gram", 0, CLI_FLAG(&wants_gram), NULL, "give X'X for each record X, in constant memory"},
    {"cov", 0, CLI_FLAG(&wants_covariance), NULL, "give the covariance of the columns, likewise"},
    {"tf32", 0, CLI_FLAG(&settings.tf32), NULL, "let a GPU round f32 operands to 11 bits"},
    {0},
};

static int start_gram(struct cli_run *run)
{
    gram = gram_new(run->engine, (struct gram_options){wants_covariance, settings.tf32});
    return gram ? 0 : -1;
}

/* Whether the product is X'X. --columns applies to A alone, and so makes it differ from B. */
static bool is_gram(const struct cli_run *run, const char *b)
{
    const char *a = run->operands[0];

    return settings.transpose_a && !settings.transpose_b && !run->reading.columns &&
           (strcmp(a, b) == 0 || outfile_is_same(a, b));
}

static int load_b(struct cli_run *run, const char *operand)
{
    const struct read_options plain = {.threads = run->reading.threads};
    struct source *b = operand_open(operand, &plain);

    if (b && operand_lone_record(b) == 0)
        matmul = matmul_new(run->engine, b, settings);

    int status = matmul ? operand_lone_end(b) : -1;
    source_free(b);
    return status;
}

/* For X'X of a file. If X is wide, it takes less memory to hold X than to hold the result. */
static int start_by_shape(struct cli_run *run, const char *operand)
{
    struct source *x = operand_open(operand, &run->reading);
    bool is_wide = false;
    enum item item;

    if (!x)
        return -1;

    int status = source_next(x, &item) < 0 || (item == ITEM_RECORD && gram_is_wide(x, &is_wide) < 0)
                     ? source_locate(x)
                     : 0;
    source_free(x);
    if (status < 0)
        return -1;
    return is_wide ? load_b(run, operand) : start_gram(run);
}

static int start(struct cli_run *run)
{
    if (wants_gram + wants_covariance + (settings.transpose_a || settings.transpose_b) > 1)
        return fail_usage("expected only one of --gram, --cov and transposing");
    if (wants_gram || wants_covariance)
        return start_gram(run);
    if (run->operand_count != 2)
        return fail_usage("expected A and B; - is standard input");

    const char *b = run->operands[--run->operand_count];
    if (is_gram(run, b))
        return operand_file_size(b) > 0 ? start_by_shape(run, b) : start_gram(run);
    if (strcmp(b, "-") == 0 && strcmp(run->operands[0], "-") == 0)
        return fail_usage("A and B cannot both be standard input");
    return load_b(run, b);
}

static struct source *open_a(struct cli_run *run)
{
    struct source *a = cli_open_input(run);

    if (matmul)
        return matmul_open_a(matmul, a);
    return wants_covariance ? step_require_f64(a) : a;
}

static int mark_shard(struct cli_run *run, struct shard *shard)
{
    (void)run;
    return matmul ? matmul_mark(matmul, shard) : 0;
}

static int multiply_record(struct cli_run *run, struct source *in)
{
    return matmul ? matmul_record(matmul, in, run->output) : gram_record(gram, in, run->output);
}

static void stop(void)
{
    matmul_free(matmul);
    gram_free(gram);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tmatmul",
        .synopsis = "A B | --gram|--cov [FILE]...",
        .summary = "Multiply each record of A by B, as NumPy's A @ B does. A may exceed memory.",
        .examples = "tmatmul embeddings.npy projection.npy -o out.npy\n"
                    "tmatmul --transpose-b queries.npy model.safetensors:keys --to csv\n"
                    "tmatmul --cov table.csv --to csv\n"
                    "tshard -n 8 A.npy | ssh big tmatmul - B.npy | tgather -o C.npy",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES | CLI_MAPS_SOURCES,
        .common_in_help = "columns backend device explain",
        .start = start,
        .stop = stop,
        .cuts = CUT_ANY,
        .open = open_a,
        .mark = mark_shard,
        .each = multiply_record,
    };
    return cli_filter(&tool, argc, argv);
}
