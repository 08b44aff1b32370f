/* Cameras from a reconstruction, which knows each only by the path of one image that it took. */
#ifndef CAMERA_SHOTS_H
#define CAMERA_SHOTS_H

#include "camera/words.h"

/* Whether the images lie in a folder each, as left/0001.png and right/0001.png do. */
bool shots_have_own_folders(const struct words *paths, size_t count);

/* The folder of an image, or else its stem: what its camera's video or folder will be called. */
struct phrase shots_name(struct words path, bool by_folder);

#endif
