/* Which terms a thread of a blur adds, whatever their type. */
#ifndef KERNELS_BLUR_GPU_BLUR_TERMS_H
#define KERNELS_BLUR_GPU_BLUR_TERMS_H

#include "kernels/blur/gpu/blur.h"

/* Term k of them is weight + k, times value + k * inner. */
STRUCT(blur_terms)
{
    uint count;
    uint weight;
    uint value;
    uint scale;
};

FUNCTION blur_terms blur_dense_terms(blur_dense_arguments job, uint index)
{
    uint line = index / job.inner;
    uint place = line % job.outputs;
    uint first = job.missing - uint_min(job.missing, place);
    uint end = job.inputs + job.missing - uint_min(job.inputs + job.missing, place);
    uint source = line / job.outputs * job.inputs + place + first - job.missing;
    blur_terms terms;

    terms.count = uint_max(uint_min(end, job.taps), first) - first;
    terms.weight = job.weights + first;
    terms.value = source * job.inner + index % job.inner;
    terms.scale = job.scales + blur_scale_index(job.axis, job.before + place,
                                                job.after + job.outputs - 1U - place);
    return terms;
}

/* An element of a sparse result. It looks at `count` elements of the input, in ascending order. */
STRUCT(blur_search)
{
    uint count; /* 0 for what fills up a line's last tile */
    uint first_input;
    uint element;
    uint place; /* in elements */
    uint scale;
};

FUNCTION blur_search blur_sparse_search(blur_sparse_arguments job, region targets, uint index)
{
    quad target = load_quad(targets, index / job.tile_length);
    uint width = job.is_along != 0U ? job.tile_length : 1U;
    uint within = index % width;
    uint left = target.w >> 16U;
    blur_search search;

    search.count = within < left ? target.y * width : 0U;
    search.first_input = target.x - job.first_input;
    search.element = index % job.tile_length;
    search.place = target.z * width + within;
    search.scale =
        job.scales + blur_scale_index(job.axis, (target.w & 0xffffU) + within, left - 1U - within);
    return search;
}

/* The nth of those elements, as one term or none. */
FUNCTION blur_terms blur_sparse_term(blur_sparse_arguments job, region places, blur_search search,
                                     uint n)
{
    uint width = job.is_along != 0U ? job.tile_length : 1U;
    uint tile = search.first_input + n / width;
    uint tap = load_word(places, tile) * width + n % width + job.axis.radius - search.place;
    blur_terms term;

    term.count = tap <= 2U * job.axis.radius ? 1U : 0U;
    term.weight = job.weights + tap;
    term.value = tile * job.tile_length + (job.is_along != 0U ? n % width : search.element);
    term.scale = search.scale;
    return term;
}

#endif
