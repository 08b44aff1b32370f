/* tcat: convert and concatenate tensors. */
#include "base/hash.h"
#include "cli/cli.h"
#include "io/manifest.h"
#include "op/array/steps.h"

enum {
    MAX_STEPS = 32
};

enum kind {
    DTYPE,
    STACK,
    UNSTACK,
    CONCAT,
    BATCH,
    PERMUTE,
    RESHAPE,
    SPARSE,
    DENSE,
    KINDS
};

static enum kind kinds[KINDS] = {DTYPE,   STACK,   UNSTACK, CONCAT, BATCH,
                                 PERMUTE, RESHAPE, SPARSE,  DENSE};

/* The options, in the order given. */
static struct step {
    enum kind kind;
    enum dtype dtype;
    uint64_t count;
    struct shape shape;
    unsigned unknown;
    unsigned axes[MAX_RANK];
} steps[MAX_STEPS];
static size_t step_count;
static bool saturate;

static int parse_axes(const char *text, struct step *step)
{
    unsigned seen = 0;

    if (shape_parse(text, &step->shape, NULL) < 0)
        step->shape.rank = 0;
    for (unsigned i = 0; i < step->shape.rank; i++) {
        step->axes[i] = (unsigned)size_min(step->shape.dims[i], MAX_RANK);
        seen |= 1U << step->axes[i];
    }
    if (seen == 0 || seen != (1U << step->shape.rank) - 1)
        return fail_usage("found '%s', expected each axis once, such as 2,0,1", text);
    return 0;
}

static int add_step(const struct cli_value *value, const char *text)
{
    if (step_count == MAX_STEPS)
        return fail_usage("at most %d steps fit in one run", MAX_STEPS);

    struct step *step = &steps[step_count++];
    step->kind = *(enum kind *)value->target;
    switch (step->kind) {
    case DTYPE:
        return dtype_parse(text, &step->dtype);
    case BATCH:
        return cli_parse_count(&(struct cli_value){.target = &step->count}, text);
    case PERMUTE:
        return parse_axes(text, step);
    case RESHAPE:
        return shape_parse(text, &step->shape, &step->unknown);
    default:
        return 0;
    }
}

#define STEP(kind) CLI_CUSTOM(add_step, &kinds[kind])

static const struct cli_option options[] = {
    {"dtype", 0, CLI_OFFERING(add_step, &kinds[DTYPE], .suggest = cli_dtype_names), "T",
     "convert to type T, rounding; only pixels are clamped"},
    {"saturate", 0, CLI_FLAG(&saturate), NULL,
     "clamp values that do not fit T, instead of failing"},
    {"stack", 0, STEP(STACK), NULL, "join all records on a new first axis"},
    {"unstack", 0, STEP(UNSTACK), NULL, "split each record into frames"},
    {"concat", 0, STEP(CONCAT), NULL, "join all records by rows"},
    {"batch", 0, STEP(BATCH), "N", "stack every N records"},
    {"permute", 0, STEP(PERMUTE), "AXES", "reorder the axes, as in 2,0,1"},
    {"reshape", 0, STEP(RESHAPE), "SHAPE", "give the elements a new shape; one axis may be -1"},
    {"sparse", 0, STEP(SPARSE), NULL, "store only the nonzero elements"},
    {"dense", 0, STEP(DENSE), NULL, "store every element"},
    {0},
};

static struct source *apply(const struct step *step, struct source *in, enum isa isa)
{
    switch (step->kind) {
    case DTYPE:
        return step_dtype(in, step->dtype, saturate, isa);
    case STACK:
        return step_stack(in, UINT64_MAX);
    case UNSTACK:
        return step_unstack(in);
    case CONCAT:
        return step_concat(in);
    case BATCH:
        return step_stack(in, step->count);
    case PERMUTE:
        return step_permute(in, step->axes, step->shape.rank);
    case RESHAPE:
        return step_reshape(in, &step->shape, step->unknown);
    default:
        return step_sparse(in, step->kind == SPARSE);
    }
}

static size_t find_first_join(void)
{
    size_t i = 0;

    while (i < step_count && steps[i].kind != STACK && steps[i].kind != BATCH &&
           steps[i].kind != CONCAT)
        i++;
    return i;
}

static struct source *open_steps(struct cli_run *run)
{
    size_t first_join = find_first_join();
    enum isa isa;

    run->maps_sources = first_join == step_count;
    run->passthrough = step_count == 0;
    if (step_count > 0 && steps[0].kind == DTYPE && !saturate)
        run->reading.table_dtype = steps[0].dtype;

    struct source *in = isa_choose(&isa) == 0 ? cli_open_input(run) : NULL;

    for (size_t i = 0; i < step_count; i++) {
        /* Joined records have no source. */
        if (i == first_join && run->manifest)
            in = manifest_step(run->manifest, in, steps[i].kind == CONCAT);
        in = apply(&steps[i], in, isa);
        run->settings_hash = hash_number(run->settings_hash, steps[i].kind);
    }
    return in;
}

static int copy_record(struct cli_run *run, struct source *in)
{
    return sink_copy_record(run->output, in);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tcat",
        .synopsis = "[FILE]...",
        .summary = "Convert and concatenate tensors. Steps apply in the order given.",
        .examples = "tcat table.csv --dtype f32 -o table.npy\n"
                    "tcat model.safetensors:embed --permute 1,0 -o embed.npy\n"
                    "tcat --unstack frames.npy -o 'frame%05d.npy'",
        .options = options,
        .uses = CLI_READS | CLI_WRITES,
        .common_in_help = "recursive files-from null skip-bad columns delimiter encoding header "
                          "skip-lines raw update manifest fps codec crf audio background quality",
        .cuts = CUT_ANY,
        .open = open_steps,
        .each = copy_record,
    };
    return cli_filter(&tool, argc, argv);
}
