/* Decodes the current directory of a TIFF file. */
#ifndef FORMAT_TIFF_PAGE_H
#define FORMAT_TIFF_PAGE_H

#include "format/tiff/tiff_file.h"

struct tiff_page {
    struct tiff_file *file;
    struct pixfmt samples;             /* has no name: only the number of samples in a pixel */
    unsigned bits;                     /* of a stored sample */
    enum tiff_photometric photometric; /* of the decoded samples */
};

/* Fails if the file ends before the page's strips or tiles do. */
MUST_CHECK int tiff_claim_blocks(struct tiff_file *file);

/* Fills the bitmap with the samples as they are stored, interleaved, and sets the rest of `page`.
 * Samples of odd sizes become u8 or u16, in full range unless they are indices of a palette. */
MUST_CHECK int tiff_read_samples(struct tiff_page *page, struct bitmap *bitmap);

/* Makes grey or RGB of those samples, if they are colours and at most one alpha, and tags them
 * with their profile. */
MUST_CHECK int tiff_interpret_samples(const struct tiff_page *page, struct bitmap *bitmap);

#endif
