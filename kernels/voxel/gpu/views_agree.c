#include "kernels/voxel/gpu/views.h"

/* A candidate's evidence values, partitioned at a pivot. Their bits are ordered as the floats
 * are. */
STRUCT(views_split)
{
    uint in_view;
    uint above; /* those at least as great */
    uint least_above;
    uint greatest;
    uint greatest_below;
};

FUNCTION views_split views_split_at(views_ask_arguments arguments, region evidences, uint candidate,
                                    uint pivot)
{
    views_split split;

    split.in_view = 0U;
    split.above = 0U;
    split.least_above = VIEWS_OUT_OF_VIEW;
    split.greatest = 0U;
    split.greatest_below = 0U;
    for (uint view = 0U; view < arguments.quorum.views; view++) {
        uint evidence = load_word(evidences, view * arguments.count + candidate);

        if (evidence == VIEWS_OUT_OF_VIEW)
            continue;
        split.in_view++;
        split.greatest = uint_max(split.greatest, evidence);
        if (evidence >= pivot) {
            split.above++;
            split.least_above = uint_min(split.least_above, evidence);
        } else {
            split.greatest_below = uint_max(split.greatest_below, evidence);
        }
    }
    return split;
}

/* Finds the K-th largest by bisection. That needs no array, and at most 31 rounds. */
KERNEL(views_agree, views_ask_arguments)
{
    views_split split = views_split_at(arguments, REGION(0), index, 1U);
    uint needed = views_needed(arguments.quorum, split.in_view);
    uint low = split.above >= needed ? split.least_above : 0U;
    uint high = split.above > needed ? split.greatest : low;

    while (low < high) {
        split = views_split_at(arguments, REGION(0), index, high - (high - low) / 2U);
        if (split.above >= needed)
            low = split.least_above;
        else
            high = split.greatest_below;
    }
    store_word(REGION(1), arguments.first + index, low);
}
