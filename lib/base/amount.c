#include "base/amount.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool amount_parse(const char *text, bool bytes, double *amount)
{
    static const char prefixes[] = "kKmMgGtT";
    char *unit;
    double base = bytes ? 1024 : 1000;

    *amount = strtod(text, &unit);
    if (unit == text || strspn(text, "0123456789.eE+") < (size_t)(unit - text) || *text == '+')
        return false;

    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (prefix) {
        long power = (prefix - prefixes) / 2 + 1;

        unit++;
        *amount *= pow(strcasecmp(unit, "B") == 0 ? 1000 : base, (double)power);
    }
    return isfinite(*amount) && (!*unit || (bytes && strcasecmp(unit, "B") == 0) ||
                                 (bytes && prefix && strcasecmp(unit, "iB") == 0));
}
