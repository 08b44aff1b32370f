/* libtiff, loaded on first use. The ABI of libtiff.so.6 is fixed and its objects are opaque, so
 * these declarations stand in for its headers. */
#ifndef FORMAT_TIFF_API_H
#define FORMAT_TIFF_API_H

#include <stdarg.h>
#include <stdint.h>

#include "base/error.h"

struct tiff;
struct tiff_open_options;

/* A pseudo-tag that makes the JPEG decoder give RGB. */
enum {
    TIFFTAG_JPEGCOLORMODE = 65538,
    JPEGCOLORMODE_RGB = 1
};

typedef int tiff_message_handler(struct tiff *tiff, void *context, const char *module,
                                 const char *format, va_list arguments);
typedef int64_t tiff_transfer(void *context, void *data, int64_t size);

/* Each is the function of that name after "TIFF". */
struct tiff_api {
    struct tiff_open_options *(*OpenOptionsAlloc)(void);
    void (*OpenOptionsFree)(struct tiff_open_options *options);
    void (*OpenOptionsSetErrorHandlerExtR)(struct tiff_open_options *options,
                                           tiff_message_handler *handler, void *context);
    void (*OpenOptionsSetWarningHandlerExtR)(struct tiff_open_options *options,
                                             tiff_message_handler *handler, void *context);
    struct tiff *(*ClientOpenExt)(const char *name, const char *mode, void *context,
                                  tiff_transfer *read, tiff_transfer *write,
                                  uint64_t (*seek)(void *context, uint64_t offset, int whence),
                                  int (*close)(void *context), uint64_t (*size)(void *context),
                                  int (*map)(void *context, void **base, uint64_t *size),
                                  void (*unmap)(void *context, void *base, uint64_t size),
                                  struct tiff_open_options *options);
    void (*Close)(struct tiff *tiff);

    int (*LastDirectory)(struct tiff *tiff);
    int (*ReadDirectory)(struct tiff *tiff);
    int (*ReadEXIFDirectory)(struct tiff *tiff, uint64_t offset);
    int (*GetField)(struct tiff *tiff, uint32_t tag, ...);
    int (*SetField)(struct tiff *tiff, uint32_t tag, ...);

    int (*IsTiled)(struct tiff *tiff);
    uint32_t (*NumberOfStrips)(struct tiff *tiff);
    uint32_t (*NumberOfTiles)(struct tiff *tiff);
    uint64_t (*GetStrileOffset)(struct tiff *tiff, uint32_t index);
    uint64_t (*GetStrileByteCount)(struct tiff *tiff, uint32_t index);
    int64_t (*ReadEncodedStrip)(struct tiff *tiff, uint32_t index, void *data, int64_t size);
    int64_t (*ReadEncodedTile)(struct tiff *tiff, uint32_t index, void *data, int64_t size);
    int (*ReadRGBAImageOriented)(struct tiff *tiff, uint32_t width, uint32_t height,
                                 uint32_t *pixels, int orientation, int stop_on_error);
};

extern struct tiff_api libtiff;

/* Any thread may call it. */
MUST_CHECK int tiff_load(void);

#endif
