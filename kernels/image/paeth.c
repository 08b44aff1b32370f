#include "kernels/image/paeth.h"

#include <stdint.h>
#include <stdlib.h>

void paeth_filter(unsigned char *restrict to, const unsigned char *row, const unsigned char *above,
                  size_t size, size_t pixel_size)
{
    for (size_t i = 0; i < pixel_size; i++)
        to[i] = (unsigned char)(row[i] - above[i]);

    /* All in 16 bits and without branches, for the vectoriser. */
    for (size_t i = pixel_size; i < size; i++) {
        int16_t left = row[i - pixel_size];
        int16_t up = above[i];
        int16_t corner = above[i - pixel_size];
        int16_t down = (int16_t)(left - corner);
        int16_t across = (int16_t)(up - corner);
        int16_t both = (int16_t)(down + across);
        int16_t left_error = (int16_t)abs(across);
        int16_t up_error = (int16_t)abs(down);
        int16_t corner_error = (int16_t)abs(both);
        int16_t other_error = (int16_t)(up_error < corner_error ? up_error : corner_error);
        int16_t other = (int16_t)(up_error <= corner_error ? up : corner);

        to[i] = (unsigned char)(row[i] - (left_error <= other_error ? left : other));
    }
}
