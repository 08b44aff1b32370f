/* Numbers to and from decimal text, correctly rounded and many times as fast as the C library. */
#ifndef BASE_DECIMAL_H
#define BASE_DECIMAL_H

#include <stdint.h>

enum {
    DECIMAL_READ_AHEAD = 8, /* decimal_scan may look at this many bytes past a number */
    DECIMAL_LONGEST = 24,   /* the most characters that a number prints as */
    DECIMAL_ROOM = 48,      /* the bytes that printing one may overwrite */
};

/* Reads a number such as -12.5e3, with `mark` for its decimal point, and returns where it ends.
 * Returns NULL if there is none, and for what needs more care: over 19 significant digits, a whole
 * number past 2^53, a result that is subnormal or overflows, and a few near-ties. */
const char *decimal_scan(const char *text, char mark, double *value);

/* These return the end of what they print, and add no NUL. A float has the fewest digits that read
 * back as it, except that a whole number below 1e16 has all of its own. */
char *decimal_print_u64(char *out, uint64_t value);
char *decimal_print_i64(char *out, int64_t value);
char *decimal_print_f32(char *out, float value);
char *decimal_print_f64(char *out, double value);

#endif
