/* Pixeltovoxelprojector's metadata.json: a list of images, each with its camera's pose. */
#ifndef CAMERA_METADATA_H
#define CAMERA_METADATA_H

#include "base/text.h"
#include "camera/document.h"

struct metadata_image {
    int64_t camera;
    int64_t frame;
    const json_t *entry;
    size_t place; /* in the list */
};

/* Fills `images` with them, by camera and then by frame. Errors give the line. */
MUST_CHECK int metadata_list(const struct document *document, struct buffer *images);

/* What both the rig and the images call a camera. */
struct phrase metadata_camera_name(int64_t camera);

#endif
