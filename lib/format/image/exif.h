/* The little that is needed of EXIF, which is laid out as a TIFF file. */
#ifndef FORMAT_EXIF_H
#define FORMAT_EXIF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum exif_tag {
    EXIF_ORIENTATION = 0x0112,
    EXIF_IMAGE_COUNT = 0xb001, /* of the Multi-Image Format, which has the same layout */
    EXIF_IMAGE_LIST = 0xb002
};

/* The whole number that the first directory has under `tag`; 0 if it has none or is damaged. */
uint32_t exif_number(const unsigned char *tiff, size_t size, enum exif_tag tag);

/* The bytes of an image in the list of the Multi-Image Format, from 0; 0 if it does not say. */
uint32_t exif_image_size(const unsigned char *tiff, size_t size, size_t index);

/* Which of the stored axes run backwards in the upright image, and whether they are swapped. */
struct exif_transform {
    bool from_right;
    bool from_bottom;
    bool transposes;
};

/* Orientations other than 2 to 8 are upright. */
struct exif_transform exif_transform(uint32_t orientation);

#endif
