/* libvips, loaded on first use. Its ABI is stable and its objects are opaque here, so these
 * declarations stand in for headers that would need 145 packages to be installed. */
#ifndef FORMAT_VIPS_API_H
#define FORMAT_VIPS_API_H

#include <stddef.h>

#include "base/error.h"

struct vips_image;
struct vips_region;
struct vips_blob;

/* Values of libvips's enumerations. Through `call` they are passed as int. */
enum {
    VIPS_FORMAT_UCHAR = 0,
    VIPS_FORMAT_USHORT = 2,
    VIPS_FORMAT_FLOAT = 6,

    VIPS_INTERPRETATION_B_W = 1,
    VIPS_INTERPRETATION_SRGB = 22,
    VIPS_INTERPRETATION_RGB16 = 25,
    VIPS_INTERPRETATION_GREY16 = 26,

    VIPS_ACCESS_SEQUENTIAL = 1,
    VIPS_FAIL_ON_ERROR = 2,

    VIPS_HEIF_COMPRESSION_HEVC = 1,
    VIPS_HEIF_COMPRESSION_AV1 = 4,
};

#define VIPS_META_ICC "icc-profile-data"

/* Each is the function of that name after "vips_", or is GLib's if it begins with "g_". */
struct vips_api {
    int (*init)(const char *program);
    int (*version)(int part);
    void (*cache_set_max)(int operations);
    void (*concurrency_set)(int threads);
    char *(*error_buffer_copy)(void);
    void (*error_clear)(void);
    size_t (*type_find)(const char *base, const char *nickname);

    /* The required arguments, then pairs of a name and a value, then NULL. */
    int (*call)(const char *operation, ...);

    struct vips_blob *(*blob_new)(int (*release)(void *, void *), const void *data, size_t size);
    const void *(*blob_get)(struct vips_blob *blob, size_t *size);
    void (*area_unref)(struct vips_blob *blob);

    struct vips_image *(*image_new_from_memory)(const void *data, size_t size, int width,
                                                int height, int bands, int format);
    int (*image_get_width)(const struct vips_image *image);
    int (*image_get_bands)(const struct vips_image *image);
    int (*image_get_format)(const struct vips_image *image);
    int (*image_get_page_height)(struct vips_image *image);
    size_t (*image_get_typeof)(const struct vips_image *image, const char *name);
    int (*image_get_int)(const struct vips_image *image, const char *name, int *value);
    int (*image_get_array_int)(struct vips_image *image, const char *name, int **values,
                               int *count);
    int (*image_get_blob)(const struct vips_image *image, const char *name, const void **data,
                          size_t *size);
    void (*image_set_int)(struct vips_image *image, const char *name, int value);
    void (*image_set_array_int)(struct vips_image *image, const char *name, const int *values,
                                int count);
    void (*image_set_blob_copy)(struct vips_image *image, const char *name, const void *data,
                                size_t size);

    struct vips_region *(*region_new)(struct vips_image *image);
    unsigned char *(*region_fetch)(struct vips_region *region, int left, int top, int width,
                                   int height, size_t *size);

    void (*g_free)(void *memory);
    void (*g_object_unref)(void *object);
    void *(*g_log_set_default_handler)(void (*handler)(const char *domain, int level,
                                                       const char *message, void *context),
                                       void *context);
};

extern struct vips_api vips;

/* Loads the library, and fails unless it has the operation. `title` names the format in errors.
 * Any thread may call it. */
MUST_CHECK int vips_require(const char *operation, const char *title);

/* Call these around the work on one image. Images that are in progress at once share `threads`. */
void vips_work_begin(unsigned threads);
void vips_work_end(void);

/* Sets the error to "`action` `title`: " and libvips's own message. Returns -1. */
int vips_fail(const char *action, const char *title);

/* Drops a reference to an image or a region, which may be NULL. */
void vips_release(void *object);

#endif
