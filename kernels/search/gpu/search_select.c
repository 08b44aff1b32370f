/* kernels/search/loops.h has the same formula. Its margins allow for any order and any fusing. */
#include "kernels/search/gpu/search_select.h"

FUNCTION float search_column_bound(float query, float row, bool is_distance)
{
    float gap = float_abs(query - row) - (float_abs(query) + float_abs(row)) * BOUND_MARGIN;

    if (!is_distance)
        return query * row + float_abs(query * row) * BOUND_MARGIN;
    return gap > 0.0F ? gap * gap * -0.5F : 0.0F;
}

/* The step, norm, error and bias are the first quad of a bound. */
FUNCTION float search_pair_bound(uint product, quad query, quad row)
{
    return to_float(to_int(product)) * (float_from_bits(query.x) * float_from_bits(row.x)) +
           (float_from_bits(query.y) * float_from_bits(row.z) +
            (float_from_bits(query.z) * float_from_bits(row.y) + float_from_bits(row.w)));
}

KERNEL(search_select, search_select_arguments)
{
    uint row = index % arguments.rows;
    uint first = index / arguments.rows * SELECT_GROUP;
    uint end = uint_min(first + SELECT_GROUP, arguments.queries);
    quad of_row = load_quad(REGION(2), row * (BOUND_WORDS / 4U));
    uint mask = 0U;
    uint sum = 0U;

    for (uint query = first; query < end; query++) {
        uint product = load_word(REGION(0), query * arguments.rows + row);
        quad of_query = load_quad(REGION(1), query * (BOUND_WORDS / 4U));
        float bound = search_pair_bound(product, of_query, of_row);

        for (uint c = 0U; c < arguments.float_columns; c++) {
            bound += search_column_bound(load_float(REGION(1), query * BOUND_WORDS + 4U + c),
                                         load_float(REGION(2), row * BOUND_WORDS + 4U + c),
                                         arguments.is_distance != 0U);
        }
        if (bound >= float_from_bits(of_query.w))
            mask |= 1U << (query - first);
        sum += product;
    }
    atomic_add(REGION(3), 1U + index % (SELECT_HEAD - 1U), sum);
    if (mask != 0U) {
        uint at = SELECT_HEAD + 2U * atomic_add(REGION(3), 0U, 1U);

        store_word(REGION(3), at, index);
        store_word(REGION(3), at + 1U, mask);
    }
}
