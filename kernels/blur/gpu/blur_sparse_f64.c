#define KERNEL_USES_F64
#include "kernels/blur/gpu/blur_f64.h"

KERNEL(blur_sparse_f64, blur_sparse_arguments)
{
    blur_search search = blur_sparse_search(arguments, REGION(5), index);
    double sum = DOUBLE(0.0);

    for (uint n = 0U; n < search.count; n++) {
        blur_terms term = blur_sparse_term(arguments, REGION(4), search, n);

        if (term.count > 0U)
            sum = blur_add_product(sum, load_double(REGION(2), term.weight),
                                   load_double(REGION(0), term.value));
    }
    store_double(REGION(1), index, blur_canonical(sum * load_double(REGION(3), search.scale)));
}
