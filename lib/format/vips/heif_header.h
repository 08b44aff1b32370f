/* What the header of a HEIF or AVIF file says about showing its primary image, and libvips drops.
 */
#ifndef FORMAT_HEIF_HEADER_H
#define FORMAT_HEIF_HEADER_H

#include "format/format.h"
#include "format/image/cicp.h"
#include "format/vips/boxes.h"

struct heif_header {
    struct cicp cicp;
    struct ratio aspect; /* of a pixel, once the image is upright */
    bool is_premultiplied;
};

/* What is absent or damaged stays zero: the decoder reports damage. */
struct heif_header heif_header_parse(struct box_data file);

/* Changes the first colour property of a file. Returns false unless that holds code points. */
bool heif_header_set_cicp(struct buffer *file, struct cicp cicp);

#endif
