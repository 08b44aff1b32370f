#define KERNEL_USES_F64
#include "kernels/color/gpu/color_paint.h"

#include "kernels/common/gpu/dialect_f64.h"
#include "kernels/common/gpu/samples.h"

FUNCTION double color_paint_value(region from, uint bits, uint index)
{
    if (bits == 64U)
        return load_double(from, index);
    return to_double(sample_value(bits, sample_load(from, bits, index)));
}

KERNEL(color_paint, color_paint_arguments)
{
    double value = color_paint_value(REGION(0), arguments.bits, index);
    double place = arguments.is_reversed != 0U ? -value : value;
    uint color = 0U;

    for (uint step = COLOR_PALETTE / 2U; step > 0U; step /= 2U)
        color += place > load_double(REGION(3), color + step) ? step : 0U;
    store_word(REGION(1), index,
               double_is_nan(value) ? 0U : load_word(REGION(2), arguments.palette + color));
}
