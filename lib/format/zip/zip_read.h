/* Reads a zip file by its central directory, zip64 included. */
#ifndef FORMAT_ZIP_READ_H
#define FORMAT_ZIP_READ_H

#include "stream/input.h"

struct zip_entry {
    struct buffer name; /* a NUL follows it */
    unsigned flags;
    unsigned method;
    uint32_t checksum;
    uint64_t size;
    uint64_t stored_size;
    uint64_t offset; /* of its local header */
};

/* All zero is closed. */
struct zip_reader {
    const struct input *file;
    struct input *directory;
    uint64_t entries_left;
    struct zip_entry entry; /* the current one */
};

/* Borrows a file that stands at the start of the archive, and does not move it. */
MUST_CHECK int zip_reader_open(struct zip_reader *zip, const struct input *file);
void zip_reader_close(struct zip_reader *zip);

/* Moves to the next entry. Returns whether there is one, or -1. */
MUST_CHECK int zip_reader_next(struct zip_reader *zip);

/* The contents of the current entry, which do not depend on `zip` afterwards. The read that
 * completes them fails if their checksum is wrong. */
MUST_CHECK struct input *zip_reader_open_entry(const struct zip_reader *zip);

#endif
