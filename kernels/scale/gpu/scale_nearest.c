#include "kernels/common/gpu/samples.h"
#include "kernels/scale/gpu/scale.h"

KERNEL(scale_nearest, scale_nearest_arguments)
{
    scale_rows rows = arguments.rows;
    uint position = index << samples_shift(rows.bits);
    uint word = 0U;

    for (uint at = 0U; at < 32U && position < arguments.pixels * rows.channels; at += rows.bits) {
        uint pixel = position / rows.channels;
        uint column = load_word(REGION(2), arguments.columns + pixel % rows.out_width);
        uint line = load_word(REGION(3), arguments.lines + pixel / rows.out_width);
        uint source =
            (line - arguments.first_line) * rows.in_width + column - arguments.first_column;

        word |= sample_load(REGION(0), rows.bits, source * rows.channels + position % rows.channels)
                << at;
        position++;
    }
    store_word(REGION(1), index, word);
}
