/* Usage: conformance [--list] [--backend NAME] [--device LIST] [--strategy S] [--gpu-memory BYTES]
 *                    [CASE]...
 *
 * Without a backend it tries those of the processor. A GPU backend that is absent fails. Unless
 * --gpu-memory is given, a GPU is tried with all its memory and then with very little. --list
 * only names the cases that would be run. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/size.h"
#include "kernels/array/random.h"
#include "tests/conformance/suite.h"

enum {
    ON_HOST = 1,
    ON_GPU = 2,
    ON_MULTI = 4,
    ON_ANY = ON_HOST | ON_GPU | ON_MULTI
};

struct test_case {
    const char *name;
    size_t (*run)(const struct variant *variant); /* may be NULL for an operation */
    unsigned where;
    const struct operation *operation;
};

/* What lies beneath the operations. */
static const struct test_case basic_cases[] = {
    {"convert", conform_convert, ON_HOST},
    {"queue", conform_queue, ON_GPU},
};

/* The operations that have a file of edge cases, by name. */
static const struct test_case edge_cases[] = {
    {"matmul", conform_matmul}, {"scale", conform_scale}, {"color", conform_color},
    {"motion", conform_motion}, {"blur", conform_blur},   {"elementwise", conform_elementwise},
    {"views", conform_views},   {"rays", conform_rays},   {"search", conform_search},
};

/* Returns false if the index is one past the last case. */
static bool case_at(size_t index, struct test_case *found)
{
    if (index < COUNT_OF(basic_cases)) {
        *found = basic_cases[index];
        return true;
    }

    const struct operation *operation = operations[index - COUNT_OF(basic_cases)];
    if (!operation)
        return false;
    *found =
        (struct test_case){operation->name, NULL, operation->gpu ? ON_ANY : ON_HOST, operation};
    for (size_t i = 0; i < COUNT_OF(edge_cases); i++) {
        if (strcmp(edge_cases[i].name, operation->name) == 0)
            found->run = edge_cases[i].run;
    }
    return true;
}

struct op_plan *plan_on(struct engine *engine, const struct operation *operation,
                        const void *problem)
{
    struct choice choice;

    if (engine_choose(engine, operation, problem, operation->name, &choice) < 0)
        return NULL;

    struct op_plan *plan = op_plan_new(operation, choice.device, problem);
    CHECK(plan);
    return plan;
}

static uint64_t random_count;

uint64_t test_random(uint64_t below)
{
    return random_bits(1, random_count++) % below;
}

enum {
    MARGIN = 256,
    FILLER = 0xff
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *guarded_new(size_t size)
{
    size_t usable = size_round_up(MARGIN + size, page_size());
    char *pages = mmap(NULL, usable + page_size(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(pages != MAP_FAILED && mprotect(pages + usable, page_size(), PROT_NONE) == 0);
    memset(pages, FILLER, usable);
    return pages + usable - size;
}

void guarded_free(void *memory, size_t size)
{
    size_t usable = size_round_up(MARGIN + size, page_size());
    unsigned char *pages = (unsigned char *)memory + size - usable;

    CHECK(pages[0] == FILLER && memcmp(pages, pages + 1, usable - size - 1) == 0);
    munmap(pages, usable + page_size());
}

static size_t run_variant(const struct test_case *each, struct engine_options options, enum isa isa,
                          unsigned threads)
{
    const struct backend *backend = backend_named(options.backend, strlen(options.backend));
    struct pool *pool = pool_new(threads);

    CHECK(pool && setenv("TENSORUTILS_ISA", isa_name(isa), 1) == 0);
    struct variant variant = {
        .backend = backend->name,
        .isa = isa,
        .exact = backend == &backend_cpu,
        .is_gpu = backend_is_gpu(backend),
        .capped = options.gpu_memory != NULL,
        .engine = engine_new(&options, pool),
        .reference = engine_new(&(struct engine_options){.backend = "ref"}, pool),
    };
    CHECK(variant.engine && variant.reference);
    CHECK(!variant.is_gpu || engine_check_names(variant.engine) == 0);

    random_count = 0;
    printf("%s, %s, %s, %u threads: ", each->name, backend->name,
           !variant.is_gpu  ? isa_name(isa)
           : variant.capped ? options.gpu_memory
                            : "all memory",
           threads);
    fflush(stdout);
    size_t comparisons = each->run ? each->run(&variant) : 0;
    if (each->operation)
        comparisons += conform_benchmarks(&variant, each->operation);
    printf("%zu comparisons\n", comparisons);

    engine_free(variant.engine);
    engine_free(variant.reference);
    pool_free(pool);
    return comparisons;
}

static size_t run_on_gpu(const struct test_case *each, struct engine_options options)
{
    size_t comparisons = run_variant(each, options, isa_native(), 3);

    if (options.gpu_memory || each->where == ON_GPU)
        return comparisons;
    options.gpu_memory = "256K";
    return comparisons + run_variant(each, options, isa_native(), 3);
}

static size_t run_on_host(const struct test_case *each, const struct backend *backend)
{
    const struct engine_options options = {.backend = backend->name};
    size_t comparisons = 0;

    for (enum isa isa = ISA_PORTABLE; isa < ISA_COUNT; isa++) {
        /* Only our own kernels have ISAs. */
        if (backend == &backend_cpu ? !isa_allows(isa_native(), isa) : isa != isa_native())
            continue;
        comparisons += run_variant(each, options, isa, 1);
        comparisons += run_variant(each, options, isa, 3);
    }
    return comparisons;
}

static void run_case(const struct test_case *each, const struct backend *named,
                     struct engine_options options)
{
    size_t comparisons = 0;

    for (const struct backend *const *backend = backends; *backend; backend++) {
        if (named ? *backend != named : *backend == &backend_ref || backend_is_gpu(*backend))
            continue;
        comparisons +=
            backend_is_gpu(*backend) ? run_on_gpu(each, options) : run_on_host(each, *backend);
    }
    CHECK(comparisons > 0);
}

/* Returns the place of the first case. */
static int read_options(int argc, char **argv, int next, struct engine_options *options)
{
    for (; next + 1 < argc && argv[next][0] == '-'; next += 2) {
        const char **value = strcmp(argv[next], "--backend") == 0      ? &options->backend
                             : strcmp(argv[next], "--device") == 0     ? &options->devices
                             : strcmp(argv[next], "--strategy") == 0   ? &options->strategy
                             : strcmp(argv[next], "--gpu-memory") == 0 ? &options->gpu_memory
                                                                       : NULL;

        CHECK(value);
        *value = argv[next + 1];
    }
    return next;
}

int main(int argc, char **argv)
{
    struct engine_options options = {0};
    bool only_lists = argc > 1 && strcmp(argv[1], "--list") == 0;
    int first = read_options(argc, argv, only_lists ? 2 : 1, &options);
    const struct backend *named =
        options.backend ? backend_named(options.backend, strlen(options.backend)) : NULL;
    unsigned where = !named || !backend_is_gpu(named) ? ON_HOST
                     : options.strategy               ? ON_MULTI
                                                      : ON_GPU;
    int found = 0;
    struct test_case each;

    CHECK(named || !options.backend);
    for (size_t index = 0; case_at(index, &each); index++) {
        bool wanted = argc == first && each.where & where;

        for (int i = first; i < argc; i++)
            wanted |= strcmp(argv[i], each.name) == 0;
        if (wanted && only_lists)
            puts(each.name);
        else if (wanted)
            run_case(&each, named, options);
        found += wanted;
    }
    CHECK(argc == first || found == argc - first);
    return 0;
}
