/* The images that Pixeltovoxelprojector's metadata.json lists, by frame and then by camera. */
#ifndef IO_IMAGE_LIST_H
#define IO_IMAGE_LIST_H

#include "io/numbering.h"
#include "stream/input.h"

/* All zero is empty. */
struct image_list {
    size_t count;
    char **paths;
    struct frame_label *labels;
    struct buffer text; /* of the paths */
};

/* The images are in `folder`, or if that is NULL beside the list or in its subfolder `images` or
 * `motionimages`. Opens none of them. Free the list even after a failure. */
MUST_CHECK int image_list_read(struct image_list *list, struct input *input, const char *folder);

void image_list_free(struct image_list *list);

#endif
