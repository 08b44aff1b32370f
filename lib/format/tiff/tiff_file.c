#include "format/tiff/tiff_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Keeps the thread's last error, unless an earlier one has been kept. */
static void keep_error(struct tiff_file *file, bool is_fatal)
{
    if (!file->has_error || (is_fatal && !file->has_failed))
        file->error = *error_last();
    file->has_error = true;
    file->has_failed |= is_fatal;
}

/* libtiff has no error codes. */
static bool is_about_memory(const char *message)
{
    static const char *const phrases[] = {"memory",          "no space",           "malloc",
                                          "cannot allocate", "failed to allocate", "insertion in"};

    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (strcasestr(message, phrases[i]))
            return true;
    }
    return false;
}

PRINTF_LIKE(4, 0)
static int on_error(struct tiff *tiff, void *context, const char *module, const char *format,
                    va_list arguments)
{
    struct tiff_file *file = context;
    struct phrase message;

    (void)tiff;
    (void)module;
    vsnprintf(message.text, sizeof message.text, format, arguments);

    bool lacks_memory = is_about_memory(message.text);
    if (lacks_memory)
        error_set_memory();
    else
        error_set(ERROR_DATA, "found a damaged TIFF: %s", message.text);
    keep_error(file, file->is_decoding || lacks_memory);
    return 1;
}

/* Most are about tags that are not used. The JPEG and fax decoders warn of damage. */
PRINTF_LIKE(4, 0)
static int on_warning(struct tiff *tiff, void *context, const char *module, const char *format,
                      va_list arguments)
{
    const struct tiff_file *file = context;

    if (file->is_decoding && module && (strcmp(module, "JPEGLib") == 0 || strstr(module, "Fax")))
        return on_error(tiff, context, module, format, arguments);
    return 1;
}

int tiff_file_claim(struct tiff_file *file, uint64_t offset, uint64_t size)
{
    if (offset > file->size || size > file->size - offset)
        return fail("cut off after %" PRIu64 " bytes, expected more", file->input->end);
    file->extent = size_max(file->extent, offset + size);
    return 0;
}

/* libtiff would take a directory that is cut off for the last one, and drop a profile that is. */
static int64_t read_bytes(void *context, void *data, int64_t size)
{
    struct tiff_file *file = context;

    if (tiff_file_claim(file, file->offset, (uint64_t)size) == 0) {
        if (file->input->position != file->origin + file->offset)
            input_seek(file->input, file->origin + file->offset);
        if (input_read(file->input, data, (size_t)size) == 0) {
            file->offset += (uint64_t)size;
            return size;
        }
    }
    keep_error(file, true);
    return 0;
}

static int64_t refuse_write(void *context, void *data, int64_t size)
{
    (void)context;
    (void)data;
    (void)size;
    return -1;
}

static uint64_t seek(void *context, uint64_t offset, int whence)
{
    struct tiff_file *file = context;

    file->offset = offset + (whence == SEEK_CUR   ? file->offset
                             : whence == SEEK_END ? file->size
                                                  : 0);
    return file->offset;
}

static int leave_open(void *context)
{
    (void)context;
    return 0;
}

static uint64_t size_of(void *context)
{
    return ((const struct tiff_file *)context)->size;
}

int tiff_file_open(struct tiff_file *file, struct input *input)
{
    *file = (struct tiff_file){
        .input = input,
        .origin = input->position,
        .size = input_available(input),
    };
    if (tiff_load() < 0)
        return -1;

    struct tiff_open_options *options = libtiff.OpenOptionsAlloc();
    if (!options)
        return fail_memory();
    libtiff.OpenOptionsSetErrorHandlerExtR(options, on_error, file);
    libtiff.OpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    file->tiff = libtiff.ClientOpenExt("TIFF", "rm", file, read_bytes, refuse_write, seek,
                                       leave_open, size_of, NULL, NULL, options);
    libtiff.OpenOptionsFree(options);
    return tiff_file_check(file, file->tiff != NULL);
}

void tiff_file_close(struct tiff_file *file)
{
    if (file->tiff)
        libtiff.Close(file->tiff);
    file->tiff = NULL;
}

int tiff_file_check(struct tiff_file *file, bool succeeded)
{
    bool has_error = file->has_error;

    file->has_error = false;
    if (succeeded && !file->has_failed)
        return 0;
    if (!has_error)
        return fail("found a damaged TIFF");
    *error_last() = file->error;
    return -1;
}

uint16_t tiff_short(const struct tiff_file *file, enum tiff_tag tag, uint16_t otherwise)
{
    uint16_t value;

    return libtiff.GetField(file->tiff, tag, &value) ? value : otherwise;
}

uint32_t tiff_long(const struct tiff_file *file, enum tiff_tag tag, uint32_t otherwise)
{
    uint32_t value;

    return libtiff.GetField(file->tiff, tag, &value) ? value : otherwise;
}
