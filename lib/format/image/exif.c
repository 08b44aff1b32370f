#include "format/image/exif.h"

#include <string.h>

#include "base/size.h"
#include "format/image/bytes.h"

enum {
    HEADER_SIZE = 8,
    ENTRY_SIZE = 12,
    TYPE_SHORT = 3,
    TYPE_LONG = 4,
    LISTED_IMAGE_SIZE = 16
};

static uint32_t number_at(const unsigned char *bytes, size_t size, bool big_endian)
{
    return (uint32_t)(big_endian ? load_big_endian : load_little_endian)(bytes, size);
}

/* The entry of the first directory that has `tag`, or NULL. */
static const unsigned char *find_entry(const unsigned char *tiff, size_t size, enum exif_tag tag)
{
    if (size < HEADER_SIZE || (memcmp(tiff, "MM\0*", 4) != 0 && memcmp(tiff, "II*\0", 4) != 0))
        return NULL;

    bool big_endian = tiff[0] == 'M';
    size_t directory = number_at(tiff + 4, 4, big_endian);
    if (directory + 2 > size)
        return NULL;

    size_t entries = number_at(tiff + directory, 2, big_endian);
    for (size_t at = directory + 2; entries-- > 0 && at + ENTRY_SIZE <= size; at += ENTRY_SIZE) {
        if (number_at(tiff + at, 2, big_endian) == tag)
            return tiff + at;
    }
    return NULL;
}

uint32_t exif_number(const unsigned char *tiff, size_t size, enum exif_tag tag)
{
    const unsigned char *entry = find_entry(tiff, size, tag);
    uint32_t type = entry ? number_at(entry + 2, 2, tiff[0] == 'M') : 0;

    if (type != TYPE_SHORT && type != TYPE_LONG)
        return 0;
    return number_at(entry + 8, type == TYPE_SHORT ? 2 : 4, tiff[0] == 'M');
}

uint32_t exif_image_size(const unsigned char *tiff, size_t size, size_t index)
{
    const unsigned char *entry = find_entry(tiff, size, EXIF_IMAGE_LIST);

    if (!entry || index >= number_at(entry + 4, 4, tiff[0] == 'M') / LISTED_IMAGE_SIZE)
        return 0;

    size_t at = number_at(entry + 8, 4, tiff[0] == 'M') + index * LISTED_IMAGE_SIZE;
    return at + LISTED_IMAGE_SIZE <= size ? number_at(tiff + at + 4, 4, tiff[0] == 'M') : 0;
}

struct exif_transform exif_transform(uint32_t orientation)
{
    static const struct exif_transform transforms[] = {
        [2] = {true, false, false}, [3] = {true, true, false}, [4] = {false, true, false},
        [5] = {false, false, true}, [6] = {false, true, true}, [7] = {true, true, true},
        [8] = {true, false, true},
    };

    return transforms[orientation < COUNT_OF(transforms) ? orientation : 0];
}
