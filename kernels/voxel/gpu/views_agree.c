#include "kernels/voxel/gpu/views.h"

/* How a candidate's evidences lie about a value. Their bits are in the order of the floats. */
STRUCT(views_split)
{
    uint in_view;
    uint reaching; /* those at least as great */
    uint least_reaching;
    uint greatest;
    uint greatest_short;
};

FUNCTION views_split views_split_at(views_ask_arguments arguments, region evidences, uint candidate,
                                    uint pivot)
{
    views_split split;

    split.in_view = 0U;
    split.reaching = 0U;
    split.least_reaching = VIEWS_OUT_OF_VIEW;
    split.greatest = 0U;
    split.greatest_short = 0U;
    for (uint view = 0U; view < arguments.quorum.views; view++) {
        uint evidence = load_word(evidences, view * arguments.count + candidate);

        if (evidence == VIEWS_OUT_OF_VIEW)
            continue;
        split.in_view++;
        split.greatest = uint_max(split.greatest, evidence);
        if (evidence >= pivot) {
            split.reaching++;
            split.least_reaching = uint_min(split.least_reaching, evidence);
        } else {
            split.greatest_short = uint_max(split.greatest_short, evidence);
        }
    }
    return split;
}

/* Closes in on the K-th largest by halves. That needs no array, and at most 31 rounds. */
KERNEL(views_agree, views_ask_arguments)
{
    views_split split = views_split_at(arguments, REGION(0), index, 1U);
    uint needed = views_needed(arguments.quorum, split.in_view);
    uint low = split.reaching >= needed ? split.least_reaching : 0U;
    uint high = split.reaching > needed ? split.greatest : low;

    while (low < high) {
        split = views_split_at(arguments, REGION(0), index, high - (high - low) / 2U);
        if (split.reaching >= needed)
            low = split.least_reaching;
        else
            high = split.greatest_short;
    }
    store_word(REGION(1), arguments.first + index, low);
}
