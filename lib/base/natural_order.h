/* The order of names in which numbers compare by value: see "Order" in tensorutils-folders(7). It
 * does not depend on the locale. */
#ifndef BASE_NATURAL_ORDER_H
#define BASE_NATURAL_ORDER_H

#include <stddef.h>

/* Sorts by text_compare_natural. But if two names differ only as 3.1 and 3.10 do, the dots of all
 * names separate whole numbers. */
void natural_sort(char **names, size_t count);

#endif
