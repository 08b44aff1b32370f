/* The one file in C++. The little that it needs of the C++ library is linked statically. */
#include "base/charconv.h"

#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>

template <typename Float> static char *print_float(char *out, Float value)
{
    Float magnitude = std::fabs(value);
    bool is_fixed = value == 0 || (magnitude >= Float(1e-4) && magnitude < Float(1e16));
    auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;

    return std::to_chars(out, out + CHARCONV_LONGEST, std::isnan(value) ? magnitude : value, format)
        .ptr;
}

const char *charconv_scan_f64(const char *text, const char *end, char mark, double *value)
{
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    auto result = fast_float::from_chars_advanced(text, end, *value, options);

    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *charconv_print_f64(char *out, double value)
{
    return print_float(out, value);
}

char *charconv_print_f32(char *out, float value)
{
    /* The shortest digits of this one float give its neighbour if they are read as a double and
     * then narrowed. */
    const float rounds_twice = 7.038531e-26F;

    return std::fabs(value) == rounds_twice ? print_float<double>(out, value)
                                            : print_float(out, value);
}

char *charconv_print_i64(char *out, int64_t value)
{
    return std::to_chars(out, out + CHARCONV_LONGEST, value).ptr;
}

char *charconv_print_u64(char *out, uint64_t value)
{
    return std::to_chars(out, out + CHARCONV_LONGEST, value).ptr;
}
