#include "kernels/blur/gpu/blur_terms.h"
#include "kernels/common/gpu/samples.h"

KERNEL(blur_sparse_f32, blur_sparse_arguments)
{
    blur_search search = blur_sparse_search(arguments, REGION(5), index);
    float sum = 0.0F;

    for (uint n = 0U; n < search.count; n++) {
        blur_terms term = blur_sparse_term(arguments, REGION(4), search, n);

        if (term.count > 0U)
            sum = sample_add_product(sum, load_float(REGION(2), term.weight),
                                     load_float(REGION(0), term.value));
    }
    store_word(REGION(1), index, sample_canonical(sum * load_float(REGION(3), search.scale)));
}
