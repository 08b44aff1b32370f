/* Lists the pairs of a tile whose bound reaches the query's limit. A thread takes one row and
 * SELECT_GROUP queries, and its index is group * rows + row.
 *
 * Regions 0 to 2 are the products of bytes, as i32 [queries, rows], and the bounds of the queries
 * and of the rows. Region 3 is the result, whose first SELECT_HEAD words start as zeros: the number
 * of entries, and parts of the sum of all products. An entry is two words: the index of a thread,
 * and a bit for each of its queries that is selected. There is room for an entry of each thread. */
#ifndef KERNELS_SEARCH_GPU_SEARCH_SELECT_H
#define KERNELS_SEARCH_GPU_SEARCH_SELECT_H

#include "kernels/search/gpu/search_bound.h"

#define SELECT_GROUP 32U
#define SELECT_HEAD 256U

STRUCT(search_select_arguments)
{
    uint rows;
    uint queries;
    uint float_columns;
    uint is_distance;
};

#endif
