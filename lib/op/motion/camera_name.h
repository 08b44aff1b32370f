/* The name by which options and rigs refer to the camera of an image. */
#ifndef OP_CAMERA_NAME_H
#define OP_CAMERA_NAME_H

#include "base/text.h"
#include "stream/tags.h"

/* Its tag, or else the stem of its file, which is then held in `stem`. */
static inline const char *camera_name_of(const struct tags *tags, struct phrase *stem)
{
    const char *camera = tags_text(tags, "camera");
    const char *source = tags_text(tags, "source");

    if (camera)
        return camera;
    *stem = path_stem(source ? source : "-");
    return stem->text;
}

#endif
