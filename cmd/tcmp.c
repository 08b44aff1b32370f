/* tcmp: compare the values of two streams. */
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "io/operand.h"
#include "op/array/compare.h"
#include "op/array/steps.h"

static struct tolerance tolerance;
static bool silent;
static bool verbose;

static const struct cli_option options[] = {
    {"rtol", 0, CLI_NONNEGATIVE(&tolerance.relative), "R", "allow a difference of R * |b|"},
    {"atol", 0, CLI_NONNEGATIVE(&tolerance.absolute), "A", "allow a further difference of A"},
    {"silent", 's', CLI_FLAG(&silent), NULL, "print nothing; only set the exit status"},
    {"verbose", 'v', CLI_FLAG(&verbose), NULL, "print the largest difference even if they match"},
    {0},
};

static int check_operands(struct cli_run *run)
{
    if (run->operand_count < 1 || run->operand_count > 2)
        return fail_usage("expected A and B");
    if (strcmp(run->operands[0], "-") == 0 &&
        (run->operand_count == 1 || strcmp(run->operands[1], "-") == 0))
        return fail_usage("A and B cannot both be standard input");
    return 0;
}

static int compare_operands(struct cli_run *run)
{
    const char *first = run->operands[0];
    const char *second = run->operand_count == 2 ? run->operands[1] : "-";
    struct source *a = operand_open(first, &run->reading);
    struct source *b =
        a ? step_columns_like(operand_open(second, &run->reading), &a->record) : NULL;
    struct comparison result;
    int status = b ? compare(a, b, tolerance, verbose, &result) : -1;

    source_free(b);
    source_free(a);
    if (status < 0)
        return -1;
    if (!result.alike && !silent)
        printf("%s %s differ: %s\n", first, second, result.difference);
    if (verbose && !silent)
        printf("largest difference %.3g, relative norm %.3g\n", result.largest,
               result.relative_norm);
    run->exit_status = !result.alike;
    return 0;
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tcmp",
        .synopsis = "A [B]",
        .summary = "Compare values. Exits 0 if they match, 1 if they differ, and 2 on an error.",
        .examples = "tcmp got.npy expected.npy\n"
                    "tmatmul A.npy B.npy | tcmp --rtol 1e-5 --atol 1e-6 - C.npy",
        .options = options,
        .uses = CLI_READS,
        .common_in_help = "columns",
        .failure_status = 2,
        .start = check_operands,
    };
    return cli_main(&tool, compare_operands, argc, argv);
}
