#include "kernels/blur/gpu/blur_terms.h"
#include "kernels/common/gpu/samples.h"

KERNEL(blur_dense_f32, blur_dense_arguments)
{
    blur_terms terms = blur_dense_terms(arguments, index);
    float sum = arguments.is_first != 0U ? 0.0F : load_float(REGION(1), index);

    for (uint k = 0U; k < terms.count; k++)
        sum = sample_add_product(sum, load_float(REGION(2), terms.weight + k),
                                 load_float(REGION(0), terms.value + k * arguments.inner));
    if (arguments.is_last != 0U)
        sum *= load_float(REGION(3), terms.scale);
    store_word(REGION(1), index, sample_canonical(sum));
}
