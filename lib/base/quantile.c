#include "base/quantile.h"

/* Hoare's selection. */
float quantile(float *values, size_t count, double share)
{
    const ptrdiff_t rank = (ptrdiff_t)(share * (double)(count - 1));
    ptrdiff_t low = 0;
    ptrdiff_t high = (ptrdiff_t)count - 1;

    while (low < high) {
        const float pivot = values[rank];
        ptrdiff_t left = low;
        ptrdiff_t right = high;

        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left > right)
                break;

            float held = values[left];
            values[left++] = values[right];
            values[right--] = held;
        }
        low = right < rank ? left : low;
        high = left > rank ? right : high;
    }
    return values[rank];
}
