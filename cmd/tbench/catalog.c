#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "camera/rig.h"
#include "cmd/tbench/bench.h"
#include "op/matmul/operation.h"
#include "op/voxel/bench.h"

/* With these, no size in bytes can overflow. */
enum {
    MOST_ROWS = 1 << 28,
    LONGEST_SIDE = 1 << 15,
    MOST_FRAMES = 1 << 20,
};

/* Shrinking stops at this. */
enum {
    SHORTEST_SIDE = 32
};

/* Case number *index of a table; or NULL, after taking the table's length off *index. */
static const struct bench_case *case_in(const struct bench_case *table, size_t *index)
{
    for (; table->name; table++, --*index) {
        if (*index == 0)
            return table;
    }
    return NULL;
}

const struct bench_case *catalog_at(size_t index)
{
    static const struct bench_case *const own[] = {limit_cases, link_cases, pipe_cases,
                                                   matmul_resident_benchmarks};
    const struct bench_case *found = NULL;

    for (size_t i = 0; !found && i < COUNT_OF(own); i++)
        found = case_in(own[i], &index);
    for (size_t i = 0; !found && operations[i]; i++)
        found = case_in(operations[i]->benchmarks, &index);
    return found ? found : case_in(voxel_pipeline_benchmarks, &index);
}

static bool is_called(const struct bench_case *each, const char *name)
{
    size_t family = strcspn(each->name, "/");

    return strcmp(each->name, name) == 0 ||
           (strlen(name) == family && strncmp(each->name, name, family) == 0);
}

static int check_name(const struct bench_options *options, const char *name)
{
    const struct bench_case *each;
    bool known = false;

    for (size_t i = 0; (each = catalog_at(i)); i++) {
        if (is_called(each, name) && (each->calibrates || !options->calibrate))
            return 0;
        known |= is_called(each, name);
    }
    return fail_usage("found the case %s, expected one that tbench %s--list shows",
                      text_quote(name, strlen(name)).text, known ? "--calibrate " : "");
}

static int check_sizes(const struct bench_sizes *sizes)
{
    const struct {
        const char *name;
        double value;
        int most;
    } bounds[] = {
        {"--shape", (double)size_max(sizes->product[0], sizes->product[2]), MOST_ROWS},
        {"K of --shape", (double)sizes->product[1], GEMM_SPAN},
        {"--size", (double)size_max(sizes->image[0], sizes->image[1]), LONGEST_SIDE},
        {"--frames", (double)sizes->frames, MOST_FRAMES},
        {"--grid", (double)sizes->grid, LONGEST_SIDE},
        {"--cameras", (double)sizes->cameras, RIG_MAX_CAMERAS},
        {"--moving", sizes->moving, 1},
    };

    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        if (bounds[i].value > bounds[i].most)
            return fail_usage("%s: found %.15g, expected at most %d", bounds[i].name,
                              bounds[i].value, bounds[i].most);
    }
    return 0;
}

int catalog_check(const struct bench_options *options)
{
    for (size_t i = 0; i < options->name_count; i++) {
        if (check_name(options, options->names[i]) < 0)
            return -1;
    }
    return check_sizes(&options->sizes);
}

bool catalog_chooses(const struct bench_options *options, const struct bench_case *each)
{
    if (options->calibrate && !each->calibrates)
        return false;
    for (size_t i = 0; i < options->name_count; i++) {
        if (is_called(each, options->names[i]))
            return true;
    }
    return options->name_count == 0 && each->iterations == 0;
}

static uint64_t side_of(uint64_t own, uint64_t given, struct shrinking shrinking)
{
    uint64_t side = own > 0 && given > 0 ? given : own;

    return size_max(side / (given > 0 ? shrinking.given : shrinking.own),
                    size_min(side, SHORTEST_SIDE));
}

struct bench_sizes catalog_sizes(const struct bench_options *options, const struct bench_case *each,
                                 struct shrinking shrinking)
{
    const struct bench_sizes given = each->measures ? (struct bench_sizes){0} : options->sizes;
    const struct shrinking never = {1, 1};
    struct bench_sizes sizes = each->sizes;

    for (size_t i = 0; i < COUNT_OF(sizes.product); i++)
        sizes.product[i] = side_of(sizes.product[i], given.product[i], shrinking);
    for (size_t i = 0; i < COUNT_OF(sizes.image); i++)
        sizes.image[i] = side_of(sizes.image[i], given.image[i], shrinking);
    sizes.grid = side_of(sizes.grid, given.grid, shrinking);
    sizes.frames = side_of(sizes.frames, given.frames, never);
    sizes.cameras = side_of(sizes.cameras, given.cameras, never);
    if (sizes.moving > 0 && given.moving > 0)
        sizes.moving = given.moving;
    return sizes;
}
