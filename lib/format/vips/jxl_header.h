/* What the header of a JPEG XL codestream says about showing it, and libvips drops. */
#ifndef FORMAT_JXL_HEADER_H
#define FORMAT_JXL_HEADER_H

#include <stdbool.h>

#include "format/image/cicp.h"

struct jxl_header {
    bool is_animation;
    bool is_premultiplied;
    bool has_other_channels; /* than colour and one alpha; then the rest is not known */
    bool has_cicp;           /* else only a profile can describe the colours */
    struct cicp cicp;

    /* Lossy coding with a profile, for which libjxl gives linear sRGB instead. */
    bool decodes_to_linear;

    /* If the samples have 8 bits: the bit of the codestream that, if set, makes that 12. Else 0. */
    size_t depth_bit;
};

/* Bytes past the end count as zeros: the decoder reports damage. */
struct jxl_header jxl_header_parse(const unsigned char *codestream, size_t size);

#endif
