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
    ON_POOL = 4,
    ON_ANY = ON_HOST | ON_GPU | ON_POOL
};

static const struct {
    const char *name;
    size_t (*run)(const struct variant *variant);
    unsigned where;
} cases[] = {
    {"convert", conform_convert, ON_HOST}, {"elementwise", conform_elementwise, ON_HOST},
    {"queue", conform_queue, ON_GPU},      {"matmul", conform_matmul, ON_ANY},
    {"motion", conform_motion, ON_ANY},    {"views", conform_views, ON_ANY},
    {"rays", conform_rays, ON_ANY},        {"scale", conform_scale, ON_ANY},
    {"color", conform_color, ON_ANY},      {"blur", conform_blur, ON_ANY},
};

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

    for (size_t i = 0; i < usable - size; i++)
        CHECK(pages[i] == FILLER);
    munmap(pages, usable + page_size());
}

static size_t run_variant(size_t index, struct engine_options options, enum isa isa,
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
    printf("%s, %s, %s, %u threads: ", cases[index].name, backend->name,
           !variant.is_gpu  ? isa_name(isa)
           : variant.capped ? options.gpu_memory
                            : "all memory",
           threads);
    fflush(stdout);
    size_t comparisons = cases[index].run(&variant);
    printf("%zu comparisons\n", comparisons);

    engine_free(variant.engine);
    engine_free(variant.reference);
    pool_free(pool);
    return comparisons;
}

static size_t run_on_gpu(size_t index, struct engine_options options)
{
    size_t comparisons = run_variant(index, options, isa_native(), 3);

    if (options.gpu_memory || cases[index].where == ON_GPU)
        return comparisons;
    options.gpu_memory = "256K";
    return comparisons + run_variant(index, options, isa_native(), 3);
}

static size_t run_on_host(size_t index, const struct backend *backend)
{
    const struct engine_options options = {.backend = backend->name};
    size_t comparisons = 0;

    for (enum isa isa = ISA_PORTABLE; isa < ISA_COUNT; isa++) {
        /* Only our own kernels have ISAs. */
        if (backend == &backend_cpu ? !isa_allows(isa_native(), isa) : isa != isa_native())
            continue;
        comparisons += run_variant(index, options, isa, 1);
        comparisons += run_variant(index, options, isa, 3);
    }
    return comparisons;
}

static void run_case(size_t index, const struct backend *named, struct engine_options options)
{
    size_t comparisons = 0;

    for (const struct backend *const *backend = backends; *backend; backend++) {
        if (named ? *backend != named : *backend == &backend_ref || backend_is_gpu(*backend))
            continue;
        comparisons +=
            backend_is_gpu(*backend) ? run_on_gpu(index, options) : run_on_host(index, *backend);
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
                     : options.strategy               ? ON_POOL
                                                      : ON_GPU;
    int found = 0;

    CHECK(named || !options.backend);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        bool wanted = argc == first && cases[index].where & where;

        for (int i = first; i < argc; i++)
            wanted |= strcmp(argv[i], cases[index].name) == 0;
        if (wanted && only_lists)
            puts(cases[index].name);
        else if (wanted)
            run_case(index, named, options);
        found += wanted;
    }
    CHECK(argc == first || found == argc - first);
    return 0;
}
