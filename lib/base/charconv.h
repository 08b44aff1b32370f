/* Numbers to and from decimal text, correctly rounded, by fast_float and std::to_chars. They
 * are several times as fast as strtod and snprintf. */
#ifndef BASE_CHARCONV_H
#define BASE_CHARCONV_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CHARCONV_LONGEST = 24 /* characters that a number prints as */
};

/* Reads a number such as -12.5e3, inf or nan, with `mark` for its decimal point. Returns where it
 * ends, or NULL if there is none. One that is out of range gives NULL, infinity or zero. */
const char *charconv_scan_f64(const char *text, const char *end, char mark, double *value);

/* These return the end of what they print, and add no NUL. A float has the fewest digits that read
 * back as it, in Python's layout; but a whole number below 1e16 has all its digits and no point. */
char *charconv_print_f64(char *out, double value);
char *charconv_print_f32(char *out, float value);
char *charconv_print_i64(char *out, int64_t value);
char *charconv_print_u64(char *out, uint64_t value);

#ifdef __cplusplus
}
#endif

#endif
