#include "device/gpu/marks.h"

#include "base/size.h"
#include "kernels/voxel/gpu/marks.h"

enum {
    PAIR_SIZE = 2 * sizeof(uint32_t),
    MOST_LEVELS = 7 /* that 2^31 items need */
};

struct tree {
    unsigned count;
    size_t pairs;
    struct level {
        marks_arguments arguments;
        size_t broods;
    } levels[MOST_LEVELS]; /* from the leaves up */
};

static struct tree tree_for(size_t items)
{
    struct tree tree = {.pairs = MARKS_FIRST_LEAF};
    size_t broods = size_max(size_div_up(items, MARKS_A_LEAF), 1);

    do {
        size_t children = tree.pairs;

        broods = size_div_up(broods, MARKS_BROOD);
        tree.pairs += broods * MARKS_BROOD;
        tree.levels[tree.count++] =
            (struct level){{(uint)children, broods > 1 ? (uint)tree.pairs : 0}, broods};
    } while (broods > 1);
    return tree;
}

size_t gpu_marks_size(size_t items)
{
    return size_round_up(tree_for(items).pairs * PAIR_SIZE, GPU_ALIGNMENT);
}

static void visit(struct gpu_queue *queue, const char *kernel, const struct level *level,
                  struct gpu_region marks)
{
    const struct gpu_launch launch = {
        kernel, level->broods, &level->arguments, sizeof level->arguments, {marks}};

    gpu_launch(queue, &launch);
}

void gpu_marks_rank(struct gpu_queue *queue, struct gpu_region marks, size_t items, uint32_t *total)
{
    const struct tree tree = tree_for(items);

    for (unsigned level = 0; level < tree.count; level++)
        visit(queue, "marks_count", &tree.levels[level], marks);
    for (unsigned level = tree.count; level-- > 0;)
        visit(queue, "marks_rank", &tree.levels[level], marks);
    gpu_read(queue, gpu_part(marks, 0, sizeof *total), total);
}

void gpu_marks_gather(struct gpu_queue *queue, const struct gpu_gather *gather)
{
    const marks_gather_arguments arguments = {(uint)(gpu_marks_size(gather->items) / sizeof(quad))};
    const struct gpu_launch launch = {
        .kernel = "marks_gather",
        .threads = gather->items,
        .arguments = &arguments,
        .arguments_size = sizeof arguments,
        .regions = {gather->from, gather->to, gather->numbers},
    };

    gpu_launch(queue, &launch);
}
