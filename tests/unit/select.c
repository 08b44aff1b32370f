/* The selector's decisions and reasons, on machines that are made up. */
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "device/select/decision.h"
#include "op/matmul/operation.h"
#include "tests/lib/check.h"

/* Round figures, so that each prediction below can be checked in the head. */
static const struct model {
    const struct backend *backend;
    const char *label;
    double flops;
    double startup;
    enum device_kind kind;
    unsigned lacks;
    unsigned char uuid;
    char letter;
} models[] = {
    {&backend_cpu, "cpu", 100e9, 0, DEVICE_HOST, .letter = 'c'},
    {&backend_blas, "blas", 105e9, 0.004, DEVICE_HOST, .letter = 'b'},
    {&backend_blas, "blas", 200e9, 0.004, DEVICE_HOST, .letter = 'B'},
    {&backend_cuda, "cuda:0", 10e12, 0.5, DEVICE_DISCRETE, .uuid = 1, .letter = 'N'},
    {&backend_cuda, "cuda:1", 5e12, 0.5, DEVICE_DISCRETE, .uuid = 1, .letter = 'n'},
    {&backend_vulkan, "vulkan:0", 5e12, 0.1, DEVICE_DISCRETE, .uuid = 1, .letter = 'V'},
    {&backend_vulkan, "vulkan:1", 1e12, 0.1, DEVICE_INTEGRATED, .uuid = 2, .letter = 'i'},
    {&backend_vulkan, "vulkan:2", 100e12, 0, DEVICE_SOFTWARE, .letter = 's'},
    {&backend_vulkan, "vulkan:3", 5e12, 0.1, DEVICE_DISCRETE, FEATURE_F64, .letter = 'x'},
};

#define LINK_RATE 10e9
#define DISPATCH_SECONDS 10e-6

static const struct row {
    const char *machine; /* a letter for each candidate */
    size_t sizes[3];     /* M, K and N of a product of f32 */
    const char *chosen;
    const char *reason; /* a part of it */
    struct engine_options options;
    double repeats;
    const char *is_open;
    bool is_measured;
} rows[] = {
    /* By cost. 1000^3 takes the processor 20 ms, and 10000^3 takes it 20 s. To check a GPU's
     * results takes 1 ms and 0.1 s. */
    {"cN", {1000, 1000, 1000}, "c", "predicted 20 ms; cuda:0 502 ms with start-up"},
    {"cN", {10000, 10000, 10000}, "N", "the least predicted time; predicted 801 ms; cpu 20 s"},
    {"cN", {1000, 1000, 1000}, "c", "400 ms for 20 such records", .repeats = 20},
    {"cN", {1000, 1000, 1000}, "N", "for 100 such records; cpu 2 s", .repeats = 100},
    {"cN", {1000, 1000, 1000}, "N", "predicted 1.81 ms", .is_open = "N"},
    {"cN", {1000000, 16, 16}, "c", "cuda:0 29 ms", .is_open = "N"}, /* the link is too slow */
    {"cN", {1000, 1000, 1000}, "c", "cuda:0 31.8 ms", {.gpu_overhead = "30000"}, .is_open = "N"},
    {"cN", {10000, 10000, 10000}, "N", "predicted 4.68 s", {.gpu_memory = "256M"}},
    {"cNV", {4000, 4000, 4000}, "N", "vulkan:0: another backend has this card"},
    {"cNV", {4000, 4000, 4000}, "V", "cuda:0 529 ms with start-up", .is_measured = true},
    {"cNV", {20000, 20000, 20000}, "N", "vulkan:0 3.7 s with start-up", .is_measured = true},
    {"cnN", {10000, 10000, 10000}, "N", "cuda:1 1 s with start-up"},
    {"cnN", {10000, 10000, 10000}, "N", "a GPU is preferred", {.select = "prefer-gpu"}},
    {"cNi", {3500, 3500, 3500}, "N", "vulkan:1 198 ms"}, /* discrete comes first */
    {"cNi", {2500, 2500, 2500}, "i", "cuda:0 511 ms"},   /* but only if it pays */
    {"cs", {10000, 10000, 10000}, "c", "vulkan:2: auto never picks a software device"},
    {"cx", {10000, 10000, 10000}, "c", "vulkan:3: it has no f64"},

    /* OpenBLAS must be clearly ahead, with its loading. */
    {"cb", {10000, 10000, 10000}, "c", "predicted 20 s; blas 19.1 s"},
    {"cB", {10000, 10000, 10000}, "B", "predicted 10 s; cpu 20 s"},
    {"cB", {500, 500, 500}, "c", "predicted 2.5 ms; blas 5.25 ms with start-up"},

    /* By preference. */
    {"cNV", {2, 2, 2}, "N", "a GPU is preferred; predicted", {.select = "prefer-gpu"}},
    {"ciV", {2, 2, 2}, "V", "a GPU is preferred;", {.select = "prefer-gpu"}},
    {"c", {2, 2, 2}, "c", "a GPU is preferred, but none is usable", {.select = "prefer-gpu"}},
    {"cs", {2, 2, 2}, "c", "a software device is used only by name", {.select = "prefer-gpu"}},
    {"cBN", {10000, 10000, 10000}, "B", "the CPU is preferred", {.select = "prefer-cpu"}},

    /* By threshold. A product has 2MKN operations. */
    {"cN",
     {49, 50, 20},
     "c",
     "98000 operations are below the threshold of 100000",
     {.select = "threshold"}},
    {"cN",
     {50, 50, 20},
     "N",
     "100000 operations reach the threshold of 100000",
     {.select = "threshold"}},
    {"c", {50, 50, 20}, "c", "for a GPU, but none is usable", {.select = "threshold"}},
    {"cN",
     {50, 50, 20},
     "c",
     "threshold of 1000000",
     {.select = "threshold", .preset = "inference"}},
    {"cN",
     {50, 50, 20},
     "N",
     "threshold of 2000",
     {.select = "threshold", .preset = "inference", .gpu_threshold = "2k"}},
    {"cN",
     {10000, 10000, 10000},
     "c",
     "below the threshold of 3000000000000",
     {.gpu_threshold = "3T"}},
    {"cN", {50, 50, 20}, "c", "the least predicted time", {.preset = "default"}},

    /* By name. */
    {"s", {2, 2, 2}, "s", "asked for by name", {.backend = "vulkan"}},
    {"six", {2, 2, 2}, "i", "by name; vulkan:3: it has no f64", {.backend = "vulkan"}},
    {"x", {2, 2, 2}, "", "it has no f64", {.backend = "vulkan"}},
    {"", {2, 2, 2}, "", "it lacks the operation", {.backend = "blas"}},

    /* Several. Alone, these two cards would work for 2 and 3.6 s. */
    {"cNnVi", {2, 2, 2}, "Nni", "vulkan:0: another backend has this card", {.devices = "all"}},
    {"cNV", {2, 2, 2}, "NV", "a GPU is preferred", {.devices = "cuda:0,vulkan:0"}},
    {"cNn", {20000, 20000, 20000}, "Nn", "predicted 2.29 s", {.devices = "all"}},
    {"cNn",
     {20000, 20000, 20000},
     "Nn",
     "predicted 2.8 s",
     {.devices = "all", .strategy = "round-robin"}},
    {"cNn",
     {20000, 20000, 20000},
     "Nn",
     "predicted 3 s",
     {.devices = "all", .strategy = "first-complete"}},
    {"cNn",
     {3500, 3500, 3500},
     "c",
     "the least predicted time",
     {.devices = "all", .select = "auto"}},
};

static struct candidate candidate_of(const struct row *row, char letter)
{
    const struct model *model = models;

    while (model->letter != letter)
        model++;

    struct candidate candidate = {
        .backend = model->backend,
        .lacks = model->lacks,
        .kind = model->kind,
        .uuid = {model->uuid},
        .named = row->options.backend != NULL,
        .is_open = row->is_open && strchr(row->is_open, letter),
    };
    double *rate = candidate.rates.of;

    snprintf(candidate.label, sizeof candidate.label, "%s", model->label);
    for (unsigned i = 0; i < RATE_HOLD; i++) {
        rate[i] = model->flops;
        candidate.rates.measured[i] = row->is_measured;
    }
    rate[RATE_HOLD] = INFINITY;
    rate[RATE_UPLOAD] = LINK_RATE;
    rate[RATE_DOWNLOAD] = LINK_RATE;
    rate[RATE_DISPATCH] = DISPATCH_SECONDS;
    rate[RATE_STARTUP] = model->startup;
    return candidate;
}

static bool row_passes(const struct row *row)
{
    static struct selection_input input;
    static struct decision decision;
    static struct policy policy;
    const struct matmul_problem problem = {
        .kind = GEMM_F32,
        .matrices = 1,
        .rows = row->sizes[0],
        .depth = row->sizes[1],
        .columns = row->sizes[2],
        .a_dtype = DTYPE_F32,
        .b_dtype = DTYPE_F32,
    };
    struct buffer reason = {0};
    char chosen[MULTI_MAX_DEVICES + 1] = "";

    CHECK(policy_read(&policy, &row->options) == 0);
    input = (struct selection_input){
        .policy = &policy,
        .cost = work_cost(&(struct work){&matmul_operation, {&problem}}),
        .repeats = fmax(row->repeats, 1),
        .threads = 1,
    };
    for (const char *letter = row->machine; *letter; letter++)
        input.candidates[input.count++] = candidate_of(row, *letter);
    decide(&input, &decision);
    CHECK(decision_print(&input, &decision, &reason) == 0);
    for (size_t i = 0; i < decision.count; i++)
        chosen[i] = row->machine[decision.chosen[i]];

    bool right = strcmp(chosen, row->chosen) == 0 && strstr((const char *)reason.data, row->reason);
    if (!right)
        fprintf(stderr, "row %td: chose '%s' (%s), expected '%s' (%s)\n", row - rows, chosen,
                (const char *)reason.data, row->chosen, row->reason);
    buffer_free(&reason);
    return right;
}

static void presets_have_their_figures(void)
{
    struct policy policy;

    CHECK(policy_read(&policy, &(struct engine_options){0}) == 0);
    CHECK(policy.threshold == 0 && policy.memory == 0 && policy.overhead < 0);
    CHECK(policy_read(&policy, &(struct engine_options){.preset = "default"}) == 0);
    CHECK(policy.threshold == 1e5 && policy.memory == 256 * MIB && policy.overhead == 100e-6);
    CHECK(policy_read(&policy, &(struct engine_options){.preset = "inference"}) == 0);
    CHECK(policy.threshold == 1e6 && policy.memory == GIB && policy.overhead == 50e-6);
}

static void sizes_are_read_as_in_gnu_tools(void)
{
    static const struct {
        const char *text;
        uint64_t bytes; /* 0 if it is refused */
    } sizes[] = {
        {"4096", 4096}, {"1e3", 1000}, {"2k", 2048},
        {"2KiB", 2048}, {"2kB", 2000}, {"1.5G", 3 * GIB / 2},
        {"0"},          {"-1"},        {""},
        {"G"},          {"1X"},        {"1iB"},
        {"0x10"},       {"inf"},       {"nan"},
        {"1e30"},       {" 1"},
    };
    struct policy policy;

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int status = policy_read(&policy, &(struct engine_options){.gpu_memory = sizes[i].text});

        CHECK(sizes[i].bytes > 0 ? status == 0 && policy.memory == sizes[i].bytes
                                 : status < 0 && error_last()->kind == ERROR_USAGE);
    }
}

/* Fails if the table of rates has become too short, or if two rates have one name. */
static void every_throughput_has_its_own_rate(void)
{
    for (const struct operation *const *operation = operations; *operation; operation++) {
        for (const struct throughput *each = (*operation)->throughputs; each && each->name;
             each++) {
            for (unsigned rate = 0; rate < RATE_COUNT; rate++) {
                bool has_name = rate_name(rate) && strcmp(rate_name(rate), each->name) == 0;

                CHECK(has_name == (rate == rate_index(each)));
            }
        }
    }
}

int main(void)
{
    size_t wrong = 0;

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        wrong += !row_passes(&rows[i]);
    CHECK(wrong == 0);
    every_throughput_has_its_own_rate();
    presets_have_their_figures();
    sizes_are_read_as_in_gnu_tools();
    return 0;
}
