#include "format/signature.h"

static enum sniff match(const unsigned char *head, size_t size, const struct signature *signature)
{
    for (size_t i = 0; i < size_min(size, signature->size); i++) {
        if (signature->pattern[i] != '?' && (unsigned char)signature->pattern[i] != head[i])
            return SNIFF_NO;
    }
    return size < signature->size ? SNIFF_MORE : SNIFF_YES;
}

enum sniff signature_find(const unsigned char *head, size_t size, const struct signature *table,
                          size_t count, const char **meaning)
{
    enum sniff best = SNIFF_NO;

    for (size_t i = 0; i < count && best != SNIFF_YES; i++) {
        enum sniff result = match(head, size, &table[i]);

        if (result == SNIFF_YES && meaning)
            *meaning = table[i].meaning;
        if (result > best)
            best = result;
    }
    return best;
}
