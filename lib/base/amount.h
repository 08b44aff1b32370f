/* Amounts in options, such as 256M or 1e9. */
#ifndef BASE_AMOUNT_H
#define BASE_AMOUNT_H

#include <stdbool.h>

/* A number from 0 up, and perhaps K, M, G or T. As in GNU's tools, K and KiB are 1024 bytes, and KB
 * is 1000. */
bool amount_parse(const char *text, bool bytes, double *amount);

#endif
