#include "format/zip/zip_write.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "format/zip/zip_records.h"

/* Is still in the level 2 cache when it is written. */
#define STEP_SIZE (256 * KIB)

enum {
    VERSION = 45, /* the first with zip64 */
    MADE_ON_UNIX = 3 << 8,
    FILE_MODE = 0100644,
    FIRST_DATE = 1 << 5 | 1, /* 1 January 1980 */
    ALIGNMENT = 64,
    EXTRA_PADDING = 0xd935, /* as Android's zipalign has it */
    MEMORY_LEVEL = 8,       /* zlib's default */
};

/* The local header has all but the offset. */
struct __attribute__((packed)) zip64_field {
    struct zip_extra extra;
    uint64_t size;
    uint64_t stored_size;
    uint64_t offset;
};

struct zip_writer {
    struct output *output;
    bool deflates;
    z_stream stream;
    struct buffer directory;
    uint64_t entries;

    /* Of the current entry. */
    struct buffer name;
    struct zip_common common;
    struct zip64_field sizes;
    uint64_t data_start;
    struct buffer header;
};

struct zip_writer *zip_writer_new(struct output *output, bool deflates)
{
    struct zip_writer *zip = allocate(1, sizeof *zip);

    if (!zip)
        return NULL;
    zip->output = output;
    zip->deflates = deflates;
    if (!deflates || deflateInit2(&zip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
                                  MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK)
        return zip;
    free(zip);
    error_set_memory();
    return NULL;
}

void zip_writer_free(struct zip_writer *zip)
{
    if (!zip)
        return;
    if (zip->deflates)
        deflateEnd(&zip->stream);
    buffer_free(&zip->directory);
    buffer_free(&zip->name);
    buffer_free(&zip->header);
    free(zip);
}

static int make_local_header(struct zip_writer *zip)
{
    static const unsigned char zeros[ALIGNMENT];
    struct zip_local local = {ZIP_LOCAL, zip->common};
    struct zip64_field sizes = zip->sizes;
    size_t sizes_size = sizeof sizes - sizeof sizes.offset;
    size_t unpadded = sizeof local + zip->name.size + sizes_size + sizeof(struct zip_extra);
    struct zip_extra padding = {EXTRA_PADDING, (uint16_t)(-(sizes.offset + unpadded) % ALIGNMENT)};
    struct buffer *header = &zip->header;

    sizes.extra.size = (uint16_t)(sizes_size - sizeof sizes.extra);
    local.common.extra_size = (uint16_t)(sizes_size + sizeof padding + padding.size);
    header->size = 0;
    if (buffer_append(header, &local, sizeof local) < 0 ||
        buffer_append(header, zip->name.data, zip->name.size) < 0 ||
        buffer_append(header, &sizes, sizes_size) < 0 ||
        buffer_append(header, &padding, sizeof padding) < 0)
        return -1;
    return buffer_append(header, zeros, padding.size);
}

int zip_writer_begin(struct zip_writer *zip, const char *name)
{
    size_t size = strlen(name);

    if (size > UINT16_MAX || !utf8_is_valid(name, size))
        return fail("found the name %s, expected UTF-8 of at most %d bytes",
                    text_quote(name, size).text, UINT16_MAX);
    zip->common = (struct zip_common){
        .version_needed = VERSION,
        .flags = ZIP_FLAG_UTF8 | (zip->output->patchable ? 0 : ZIP_FLAG_DESCRIPTOR),
        .method = zip->deflates ? ZIP_DEFLATED : ZIP_STORED,
        .date = FIRST_DATE,
        .stored_size = UINT32_MAX,
        .size = UINT32_MAX,
        .name_size = (uint16_t)size,
        .extra_size = sizeof zip->sizes,
    };
    zip->sizes = (struct zip64_field){
        .extra = {ZIP_EXTRA_ZIP64, sizeof zip->sizes - sizeof zip->sizes.extra},
        .offset = zip->output->size,
    };
    zip->name.size = 0;
    if (buffer_append(&zip->name, name, size) < 0 || make_local_header(zip) < 0)
        return -1;
    zip->data_start = zip->output->size + zip->header.size;
    return output_write(zip->output, zip->header.data, zip->header.size);
}

static int deflate_step(struct zip_writer *zip, const void *data, size_t size, int flush)
{
    z_stream *stream = &zip->stream;
    unsigned char deflated[64 * KIB];

    stream->next_in = data;
    stream->avail_in = (uInt)size;
    do {
        stream->next_out = deflated;
        stream->avail_out = sizeof deflated;
        deflate(stream, flush); /* it allocates nothing, and so cannot fail */
        if (output_write(zip->output, deflated, sizeof deflated - stream->avail_out) < 0)
            return -1;
    } while (stream->avail_out == 0);
    return 0;
}

int zip_writer_write(struct zip_writer *zip, const void *data, size_t size)
{
    zip->sizes.size += size;
    for (size_t done = 0; done < size; done += STEP_SIZE) {
        const unsigned char *part = (const unsigned char *)data + done;
        size_t step = size_min(size - done, STEP_SIZE);

        zip->common.checksum = libdeflate_crc32(zip->common.checksum, part, step);
        if ((zip->deflates ? deflate_step(zip, part, step, Z_NO_FLUSH)
                           : output_write(zip->output, part, step)) < 0)
            return -1;
    }
    return 0;
}

/* Into the local header of a file, and otherwise after the data. */
static int write_sizes(struct zip_writer *zip)
{
    struct zip_descriptor descriptor = {ZIP_DESCRIPTOR, zip->common.checksum,
                                        zip->sizes.stored_size, zip->sizes.size};

    if (!zip->output->patchable)
        return output_write(zip->output, &descriptor, sizeof descriptor);
    if (make_local_header(zip) < 0)
        return -1;
    return output_patch(zip->output, zip->sizes.offset, zip->header.data, zip->header.size);
}

int zip_writer_end(struct zip_writer *zip)
{
    struct zip_central central = {
        .signature = ZIP_CENTRAL,
        .version_made_by = MADE_ON_UNIX | VERSION,
        .common = zip->common,
        .external_attributes = (uint32_t)FILE_MODE << 16,
        .offset = UINT32_MAX,
    };

    if (zip->deflates) {
        if (deflate_step(zip, NULL, 0, Z_FINISH) < 0)
            return -1;
        deflateReset(&zip->stream);
    }
    zip->sizes.stored_size = zip->output->size - zip->data_start;
    zip->entries++;
    if (write_sizes(zip) < 0 || buffer_append(&zip->directory, &central, sizeof central) < 0 ||
        buffer_append(&zip->directory, zip->name.data, zip->name.size) < 0)
        return -1;
    return buffer_append(&zip->directory, &zip->sizes, sizeof zip->sizes);
}

int zip_writer_finish(struct zip_writer *zip)
{
    struct output *output = zip->output;
    struct zip_end64 end64 = {
        .signature = ZIP_END64,
        .rest_size = sizeof end64 - offsetof(struct zip_end64, version_made_by),
        .version_made_by = VERSION,
        .version_needed = VERSION,
        .entries_on_disk = zip->entries,
        .entries = zip->entries,
        .directory_size = zip->directory.size,
        .directory_offset = output->size,
    };
    struct zip_locator locator = {ZIP_LOCATOR, .offset = output->size + zip->directory.size, 1};
    struct zip_end end = {
        .signature = ZIP_END,
        .entries_on_disk = (uint16_t)size_min(zip->entries, UINT16_MAX),
        .entries = (uint16_t)size_min(zip->entries, UINT16_MAX),
        .directory_size = (uint32_t)size_min(zip->directory.size, UINT32_MAX),
        .directory_offset = (uint32_t)size_min(output->size, UINT32_MAX),
    };

    /* An empty archive is recognised by the plain end record at its start. */
    if (zip->entries > 0 && (output_write(output, zip->directory.data, zip->directory.size) < 0 ||
                             output_write(output, &end64, sizeof end64) < 0 ||
                             output_write(output, &locator, sizeof locator) < 0))
        return -1;
    return output_write(output, &end, sizeof end);
}
