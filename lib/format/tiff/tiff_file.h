/* A TIFF file that libtiff reads through an input. */
#ifndef FORMAT_TIFF_FILE_H
#define FORMAT_TIFF_FILE_H

#include "format/tiff/tiff.h"
#include "format/tiff/tiff_api.h"

/* It must not move while it is open. */
struct tiff_file {
    struct tiff *tiff;
    struct input *input;
    uint64_t origin; /* of the file, in the input */
    uint64_t size;   /* of all that the input has from there */
    uint64_t offset; /* of the next read */
    uint64_t extent; /* the end of the last bytes that are known to belong to the file */

    bool is_decoding; /* pixels, of which libtiff makes up what is damaged and returns success */
    bool has_failed;  /* whatever libtiff returns */
    bool has_error;
    struct error error; /* the first since the last check */
};

/* Stands at the first directory. Close it even if this fails. */
MUST_CHECK int tiff_file_open(struct tiff_file *file, struct input *input);
void tiff_file_close(struct tiff_file *file);

/* Call it after libtiff has read something, with whether it has returned success. */
MUST_CHECK int tiff_file_check(struct tiff_file *file, bool succeeded);

/* Counts bytes as part of the file, and fails if it ends before them. */
MUST_CHECK int tiff_file_claim(struct tiff_file *file, uint64_t offset, uint64_t size);

/* Tags of the current directory that have one value of 16 or of 32 bits. */
uint16_t tiff_short(const struct tiff_file *file, enum tiff_tag tag, uint16_t otherwise);
uint32_t tiff_long(const struct tiff_file *file, enum tiff_tag tag, uint32_t otherwise);

#endif
