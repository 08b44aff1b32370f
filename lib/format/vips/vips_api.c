#include "format/vips/vips_api.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/library.h"
#include "base/size.h"

#define VIPS(function)                    \
    {                                     \
        "vips_" #function, &vips.function \
    }
#define GLIB(function)            \
    {                             \
#function, &vips.function \
    }

/* The first release of libvips 8 that has fail_on and writes GIF. */
#define OLDEST_MINOR_VERSION 12

#define HARMLESS_MESSAGE "source: bad seek"

struct vips_api vips;

static const struct library_symbol symbols[] = {
    VIPS(init),
    VIPS(version),
    VIPS(cache_set_max),
    VIPS(concurrency_set),
    VIPS(error_buffer_copy),
    VIPS(error_clear),
    VIPS(type_find),
    VIPS(call),
    VIPS(blob_new),
    VIPS(blob_get),
    VIPS(area_unref),
    VIPS(image_new_from_memory),
    VIPS(image_get_width),
    VIPS(image_get_bands),
    VIPS(image_get_format),
    VIPS(image_get_page_height),
    VIPS(image_get_typeof),
    VIPS(image_get_int),
    VIPS(image_get_array_int),
    VIPS(image_get_blob),
    VIPS(image_set_int),
    VIPS(image_set_array_int),
    VIPS(image_set_blob_copy),
    VIPS(region_new),
    VIPS(region_fetch),
    GLIB(g_free),
    GLIB(g_object_unref),
    GLIB(g_log_set_default_handler),
    {0},
};

static atomic_uint images_in_progress;

static void ignore_log(const char *domain, int level, const char *message, void *context)
{
    (void)domain;
    (void)level;
    (void)message;
    (void)context;
}

/* Debian's libjxl prints a trace of each error. Our own messages do not go through stdio, so its
 * stderr is replaced by a stream that discards what it is given. */
static int silence_codecs(void)
{
    FILE *discarding = fopencookie(NULL, "w", (cookie_io_functions_t){0});

    if (!discarding)
        return fail_memory();
    stderr = discarding;
    return 0;
}

static int start(void)
{
    if (vips.version(0) == 8 && vips.version(1) < OLDEST_MINOR_VERSION)
        return fail("found version 8.%d, expected 8.%d or later", vips.version(1),
                    OLDEST_MINOR_VERSION);
    vips.g_log_set_default_handler(ignore_log, NULL);
    if (vips.init("tensorutils") != 0)
        return vips_fail("cannot start", "libvips");
    /* A cached operation would keep its image, and a pointer to the bytes that it was given. */
    vips.cache_set_max(0);
    return silence_codecs();
}

int vips_require(const char *operation, const char *title)
{
    static struct library library = {symbols, .start = start};

    if (library_load(&library, "libvips.so.42") == 0) {
        if (vips.type_find("VipsOperation", operation) != 0)
            return 0;
        error_set(ERROR_RESOURCE, "this libvips has no %s, or lacks the module for it", operation);
    }
    return fail_within("%s needs libvips: install the package libvips42", title);
}

void vips_work_begin(unsigned threads)
{
    unsigned images = atomic_fetch_add(&images_in_progress, 1) + 1;

    vips.concurrency_set((int)size_max(threads / images, 1));
    vips.error_clear();
}

void vips_work_end(void)
{
    atomic_fetch_sub(&images_in_progress, 1);
}

/* All threads share one buffer of messages, so another may have emptied it. */
int vips_fail(const char *action, const char *title)
{
    char *text = vips.error_buffer_copy();
    const char *line = text;

    /* The HEIF loader leaves these whenever it looks for the end of a file. */
    while (strncmp(line, HARMLESS_MESSAGE, strlen(HARMLESS_MESSAGE)) == 0 && strchr(line, '\n'))
        line = strchr(line, '\n') + 1;

    int length = (int)strcspn(line, "\n");
    if (strstr(text, "out of memory"))
        error_set_memory();
    else
        error_set(ERROR_DATA, "%s %s%s%.*s", action, title, length ? ": " : "", length, line);
    vips.g_free(text);
    return -1;
}

void vips_release(void *object)
{
    if (object)
        vips.g_object_unref(object);
}
