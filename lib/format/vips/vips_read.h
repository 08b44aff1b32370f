/* Decodes a file through one named loader of libvips. The loader gets only the file's bytes, so no
 * file can reach another loader or open other files. */
#ifndef FORMAT_VIPS_READ_H
#define FORMAT_VIPS_READ_H

#include "format/image/cicp.h"
#include "format/image/pages.h"

/* What a format has found in a file's own header, which libvips does not report. */
struct vips_file {
    const char *title;  /* of the format, for messages */
    const char *loader; /* the name of an operation that takes a buffer */
    size_t size;        /* of the file, all of which the input has buffered */

    uint64_t most_pixels; /* that so many bytes can describe; 0 if the decoder sees to that */
    bool is_animation;    /* its frames are decoded in one pass */
    bool obeys_exif;      /* the loader leaves the EXIF orientation to be undone */
    bool is_premultiplied;
    bool may_hide_more;    /* its length is not known, so other files may be within `size` */
    bool has_spare_alpha;  /* RGBA of u8 that is opaque throughout is to be RGB */
    bool has_made_profile; /* the loader makes up a profile that says no more than `cicp` */
    struct cicp cicp;      /* counts if there is no profile */
    struct ratio aspect;

    size_t bit_to_set; /* in the bytes that the loader is given, counted from the lowest; or 0 */
    enum dtype srgb_dtype; /* if set, integers are converted to sRGB of this type, u8 or u16 */
};

/* Consumes the file. */
MUST_CHECK struct pages *vips_open_pages(struct input *input, const struct read_options *options,
                                         const struct vips_file *file);

/* Shows the first `size` bytes of the input, as input_peek does, and fails if it has fewer. */
MUST_CHECK int vips_peek_file(struct input *input, uint64_t size, const unsigned char **bytes);

#endif
