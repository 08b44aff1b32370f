#include "io/file_kind.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/format.h"
#include "format/image/still.h"

static const char *const video_extensions[] = {
    "3gp",  "avi", "flv", "m2ts", "m4v",  "mkv", "mov", "mp4", "mpg",
    "mpeg", "mts", "mxf", "ogv",  "webm", "wmv", "y4m", NULL,
};

/* Most raw files begin as TIFF, whose reader would give a small preview or the sensor's mosaic. */
static const char *const unread_extensions[] = {
    "3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "iiq", "kdc", "mef", "mos", "mrw",
    "nef", "nrw", "orf", "pef", "raf", "rw2", "rwl", "sr2", "srf", "srw", "x3f", "dcm", "dds",
    "exr", "hdr", "ico", "j2k", "jp2", "pcx", "pfm", "psd", "qoi", "svg", "tga", "xcf", NULL,
};

/* There is often one for each image, so they are not opened. THM is a camera's preview of a video.
 */
static const char *const sidecar_extensions[] = {
    "aae", "csv", "db", "dop", "ini", "json", "npy", "pp3", "thm", "txt", "xml", "xmp", NULL,
};

bool path_suggests_video(const char *path)
{
    return path_has_extension(path, video_extensions);
}

/* Returns false if the extension is not known. */
static bool kind_by_name(const char *path, enum file_kind *kind)
{
    if (path_suggests_still(path))
        *kind = FILE_IMAGE;
    else if (path_suggests_video(path))
        *kind = FILE_VIDEO;
    else if (path_has_extension(path, unread_extensions))
        *kind = FILE_UNREAD_IMAGE;
    else
        *kind = FILE_OTHER;
    return *kind != FILE_OTHER || path_has_extension(path, sidecar_extensions);
}

int file_kind_find(const char *path, enum file_kind *kind)
{
    if (kind_by_name(path, kind))
        return 0;

    int is_still = path_is_still(path);
    if (is_still > 0)
        *kind = *path_extension(path) ? FILE_UNREAD_IMAGE : FILE_IMAGE;
    return is_still < 0 ? -1 : 0;
}

int path_is_still(const char *path)
{
    const struct format *format;
    struct stat status;

    if (path_suggests_still(path))
        return 1;
    if (strcmp(path, "-") == 0 || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size == 0 || access(path, R_OK) < 0)
        return 0;

    struct input *input = input_open(path);
    int detected = input ? format_detect(input, &format) : -1;
    input_close(input);
    if (detected < 0)
        return fail_at("%s", path);
    return format->reader == still_reader;
}
