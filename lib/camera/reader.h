/* For the readers of calibrations. A format is a file with one struct rig_reader, and a row in
 * calibration.c. */
#ifndef CAMERA_READER_H
#define CAMERA_READER_H

#include "base/text.h"
#include "camera/document.h"
#include "camera/rig.h"

/* To load one, set `encoding` and leave the rest zero. */
struct rig_file {
    char *path;
    const char *encoding; /* of the file, or NULL for UTF-8 */

    /* It has no byte order mark, no carriage return, and no NUL but the one that follows it. */
    const char *text;
    size_t size;

    const struct document *document; /* the text parsed, if it is JSON; else NULL */
    bool one_of_many;                /* it holds one camera, which has the file's name */
    struct buffer bytes;             /* holds the text */
};

static inline const json_t *rig_json(const struct rig_file *file)
{
    return file->document ? file->document->root : NULL;
}

struct rig_reader {
    const char *form; /* what it looks like, for messages */
    bool (*recognises)(const struct rig_file *file);
    int (*read)(const struct rig_file *file, struct rig *rig); /* errors give the line */
};

extern const struct rig_reader rig_reader_native;
extern const struct rig_reader rig_reader_nerf;
extern const struct rig_reader rig_reader_metadata;
extern const struct rig_reader rig_reader_anipose;
extern const struct rig_reader rig_reader_colmap;
extern const struct rig_reader rig_reader_matrices;

/* The folder is the first `length` bytes of `folder`, and may be empty. Errors name the file. Free
 * it even after a failure. */
MUST_CHECK int rig_file_load(struct rig_file *file, const char *folder, size_t length,
                             const char *name);
void rig_file_free(struct rig_file *file);

/* A name for the next camera, whose file gives it none. No video is likely to have it. */
struct phrase rig_unnamed(const struct rig *rig);

#endif
