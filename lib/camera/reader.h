/* For the readers of calibrations. A format is a file with one struct rig_reader, and a row in
 * calibration.c. Any further file that it opens is named in side_files.h. */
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
    char *text;
    size_t size;

    struct document document; /* the text parsed, if it is JSON, YAML or XML; else empty */
    bool one_of_many;         /* it holds one camera, which has the file's name */
    struct buffer bytes;      /* holds the text */
};

static inline const json_t *rig_json(const struct rig_file *file)
{
    return file->document.root;
}

struct rig_reader {
    const char *form; /* what it looks like, for messages */
    bool (*recognises)(const struct rig_file *file);
    int (*read)(const struct rig_file *file, struct rig *rig); /* errors give the line */
};

extern const struct rig_reader rig_reader_native;
extern const struct rig_reader rig_reader_nerf;
extern const struct rig_reader rig_reader_metadata;
extern const struct rig_reader rig_reader_kalibr;
extern const struct rig_reader rig_reader_opencv;
extern const struct rig_reader rig_reader_anipose;
extern const struct rig_reader rig_reader_dlt;
extern const struct rig_reader rig_reader_colmap;
extern const struct rig_reader rig_reader_matrices;

/* OpenCV's files, parsed, that together describe a rig. */
MUST_CHECK int opencv_read_files(const struct rig_file *files, size_t count, struct rig *rig);

/* COLMAP's binary files have no signature, and are known by their names. */
bool colmap_is_binary(const char *path);
MUST_CHECK int colmap_read_binary(const char *path, struct rig *rig);

/* The steps from a name to a document. Errors name the file. Free it even after a failure. */

/* Sets the path. The folder is the first `length` bytes of `folder`, and may be empty. */
MUST_CHECK int rig_file_locate(struct rig_file *file, const char *folder, size_t length,
                               const char *name);

/* The same in the folder of another file. */
MUST_CHECK int rig_file_locate_beside(struct rig_file *file, const char *other, const char *name);

/* Each sets the next of `bytes`, `text` and `document`. */
MUST_CHECK int rig_file_read(struct rig_file *file);
MUST_CHECK int rig_file_decode(struct rig_file *file);
MUST_CHECK int rig_file_parse(struct rig_file *file);

void rig_file_free(struct rig_file *file);

/* Whether the folder of `other` has a file of that name. */
bool rig_file_is_beside(const char *other, const char *name);

/* A name for the next camera, whose file gives it none. No video is likely to have it. */
struct phrase rig_unnamed(const struct rig *rig);

#endif
