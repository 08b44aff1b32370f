#define KERNEL_USES_F64
#include "kernels/blur/gpu/blur_f64.h"

KERNEL(blur_dense_f64, blur_dense_arguments)
{
    blur_terms terms = blur_dense_terms(arguments, index);
    double sum = arguments.is_first != 0U ? DOUBLE(0.0) : load_double(REGION(1), index);

    for (uint k = 0U; k < terms.count; k++)
        sum = blur_add_product(sum, load_double(REGION(2), terms.weight + k),
                               load_double(REGION(0), terms.value + k * arguments.inner));
    if (arguments.is_last != 0U)
        sum *= load_double(REGION(3), terms.scale);
    store_double(REGION(1), index, blur_canonical(sum));
}
