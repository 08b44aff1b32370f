/* Writes a TIFF page by page. The directories come last, once it is known whether the file must be
 * a BigTIFF; libtiff would have to be told that before the first page. */
#ifndef FORMAT_TIFF_WRITE_H
#define FORMAT_TIFF_WRITE_H

#include "format/tiff/tiff.h"
#include "stream/spill.h"

/* Set the first two members; the rest starts at zero. */
struct tiff_writer {
    struct output *output;
    bool compresses;

    struct spill spill;   /* holds the pages if the output's header cannot be patched */
    uint64_t size;        /* of the file so far */
    struct buffer pages;  /* of struct written_page */
    struct buffer strips; /* their sizes in all pages, as uint64_t */
};

/* Takes a packed image of any type but bool and bf16, whose pixfmt may have any number of channels.
 * May change the pixels. */
MUST_CHECK int tiff_writer_add(struct tiff_writer *writer, struct bitmap *bitmap);

/* There must be a page. */
MUST_CHECK int tiff_writer_finish(struct tiff_writer *writer);

void tiff_writer_free(struct tiff_writer *writer);

#endif
