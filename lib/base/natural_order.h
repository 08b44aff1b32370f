/* The order of names in which numbers compare by value: see "Order" in tensorutils-folders(7). It
 * does not depend on the locale. */
#ifndef BASE_NATURAL_ORDER_H
#define BASE_NATURAL_ORDER_H

#include <stddef.h>

/* As strcmp, but 2.png comes before 10.png, and 0.25.png before 0.5.png. Numbers may have any
 * length. Leading and trailing zeros only break a tie. */
int natural_compare(const char *a, const char *b);

/* Sorts in that order. But if two names differ only as 3.1 and 3.10 do, the dots of all
 * names separate whole numbers. */
void natural_sort(char **names, size_t count);

#endif
