#include "format/image/exif.h"

#include <stdbool.h>
#include <string.h>

enum {
    HEADER_SIZE = 8,
    ENTRY_SIZE = 12,
    TYPE_SHORT = 3,
    TYPE_LONG = 4
};

static uint32_t number_at(const unsigned char *bytes, size_t size, bool big_endian)
{
    uint32_t number = 0;

    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[big_endian ? i : size - 1 - i];
    return number;
}

uint32_t exif_number(const unsigned char *tiff, size_t size, enum exif_tag tag)
{
    if (size < HEADER_SIZE || (memcmp(tiff, "MM\0*", 4) != 0 && memcmp(tiff, "II*\0", 4) != 0))
        return 0;

    bool big_endian = tiff[0] == 'M';
    size_t directory = number_at(tiff + 4, 4, big_endian);
    if (directory + 2 > size)
        return 0;

    size_t entries = number_at(tiff + directory, 2, big_endian);
    for (size_t at = directory + 2; entries-- > 0 && at + ENTRY_SIZE <= size; at += ENTRY_SIZE) {
        uint32_t type = number_at(tiff + at + 2, 2, big_endian);

        if (number_at(tiff + at, 2, big_endian) == tag && (type == TYPE_SHORT || type == TYPE_LONG))
            return number_at(tiff + at + 8, type == TYPE_SHORT ? 2 : 4, big_endian);
    }
    return 0;
}
