#include "format/zip/zip_read.h"

#include <inttypes.h>
#include <string.h>

#include "format/zip/zip_contents.h"
#include "format/zip/zip_records.h"
#include "stream/failure_line.h"

/* Deflate expands its data by no more than this. */
enum {
    MOST_EXPANSION = 1032
};

struct directory {
    uint64_t offset;
    uint64_t size;
    uint64_t entries;
};

static int fail_damaged(const char *part)
{
    return fail("found a damaged zip file: its %s is wrong", part);
}

/* A part of the archive, or an error about `what` if it lies outside. */
static struct input *open_part(const struct input *file, uint64_t offset, uint64_t size,
                               const char *what)
{
    uint64_t end;

    if (!size_add(offset, size, &end) || end > input_available(file)) {
        fail_damaged(what);
        return NULL;
    }

    struct input *part = input_part(file, end);
    if (part)
        input_seek(part, file->position + offset);
    return part;
}

/* Only a comment of up to 64 KiB follows the end record. */
static int find_end(const struct input *file, struct zip_end *end, uint64_t *offset)
{
    unsigned char tail[sizeof *end + UINT16_MAX];
    size_t size = size_min(input_available(file), sizeof tail);
    uint64_t start = input_available(file) - size;

    if (input_read_at(file, tail, size, start) < 0)
        return -1;
    if (size >= FAILURE_LINE_SIZE &&
        has_failure_line(tail + size - FAILURE_LINE_SIZE, FAILURE_LINE_SIZE))
        return fail("cut off: " FAILURE_CAUSE);
    for (size_t after = size; after >= sizeof *end; after--) {
        memcpy(end, tail + after - sizeof *end, sizeof *end);
        *offset = start + after - sizeof *end;
        if (end->signature == ZIP_END && end->comment_size <= size - after)
            return 0;
    }
    return fail("cut off after %" PRIu64 " bytes, expected the directory that ends a zip file",
                input_available(file));
}

/* The directory must reach up to the end records. Otherwise the offsets count from elsewhere, as in
 * two archives that have been concatenated, or in one part of several. */
static int find_directory(const struct input *file, struct directory *directory)
{
    struct zip_end end;
    struct zip_locator locator = {0};
    struct zip_end64 end64;
    uint64_t offset;

    if (find_end(file, &end, &offset) < 0 ||
        (offset >= sizeof locator &&
         input_read_at(file, &locator, sizeof locator, offset - sizeof locator) < 0))
        return -1;
    *directory = (struct directory){end.directory_offset, end.directory_size, end.entries};
    if (locator.signature == ZIP_LOCATOR) {
        if (locator.offset > offset || offset - locator.offset < sizeof end64)
            return fail_damaged("zip64 locator");
        offset = locator.offset;
        if (input_read_at(file, &end64, sizeof end64, offset) < 0)
            return -1;
        if (end64.signature != ZIP_END64)
            return fail_damaged("zip64 locator");
        *directory =
            (struct directory){end64.directory_offset, end64.directory_size, end64.entries};
    }
    return directory->offset + directory->size == offset ? 0 : fail_damaged("end record");
}

int zip_reader_open(struct zip_reader *zip, const struct input *file)
{
    struct directory directory;

    if (find_directory(file, &directory) < 0)
        return -1;
    zip->file = file;
    zip->entries_left = directory.entries;
    zip->directory = open_part(file, directory.offset, directory.size, "end record");
    return zip->directory ? 0 : -1;
}

void zip_reader_close(struct zip_reader *zip)
{
    input_close(zip->directory);
    buffer_free(&zip->entry.name);
}

static void read_zip64_field(const unsigned char *field, size_t size, struct zip_entry *entry)
{
    uint64_t *const values[] = {&entry->size, &entry->stored_size, &entry->offset};

    for (size_t i = 0, at = 0; i < COUNT_OF(values) && at + sizeof(uint64_t) <= size; i++) {
        if (*values[i] != UINT32_MAX)
            continue;
        memcpy(values[i], field + at, sizeof(uint64_t));
        at += sizeof(uint64_t);
    }
}

static void read_extra_fields(const unsigned char *fields, size_t size, struct zip_entry *entry)
{
    struct zip_extra extra;

    for (size_t at = 0; at + sizeof extra <= size; at += extra.size) {
        memcpy(&extra, fields + at, sizeof extra);
        at += sizeof extra;
        if (extra.id == ZIP_EXTRA_ZIP64)
            read_zip64_field(fields + at, size_min(extra.size, size - at), entry);
    }
}

int zip_reader_next(struct zip_reader *zip)
{
    struct input *directory = zip->directory;
    struct zip_entry *entry = &zip->entry;
    struct zip_central central;
    const unsigned char *rest;
    size_t available;

    if (zip->entries_left == 0 && input_available(directory) == 0)
        return 0;
    if (zip->entries_left-- == 0 || input_available(directory) < sizeof central)
        return fail_damaged("number of entries");
    if (input_read(directory, &central, sizeof central) < 0)
        return -1;

    struct zip_common common = central.common;
    size_t size = (size_t)common.name_size + common.extra_size + central.comment_size;
    if (input_peek(directory, size, &rest, &available) < 0)
        return -1;
    if (central.signature != ZIP_CENTRAL || available < size || memchr(rest, 0, common.name_size))
        return fail_damaged("directory");
    *entry = (struct zip_entry){entry->name, common.flags,       common.method, common.checksum,
                                common.size, common.stored_size, central.offset};
    read_extra_fields(rest + common.name_size, common.extra_size, entry);
    input_consume(directory, size);
    entry->name.size = 0;
    return buffer_print(&entry->name, "%.*s", common.name_size, rest) < 0 ? -1 : 1;
}

static int check_entry(const struct zip_entry *entry)
{
    if (entry->flags & ZIP_FLAG_ENCRYPTED)
        return fail("found an encrypted zip entry, which is not read");
    if (entry->method != ZIP_STORED && entry->method != ZIP_DEFLATED)
        return fail("found zip compression method %u, expected stored or deflated", entry->method);
    if (entry->method == ZIP_STORED ? entry->size != entry->stored_size
                                    : entry->size / MOST_EXPANSION > entry->stored_size)
        return fail_damaged("size of an entry");
    return 0;
}

/* The name is stored twice, which shows damage to either. */
static int find_data(const struct zip_reader *zip, uint64_t *offset)
{
    const struct zip_entry *entry = &zip->entry;
    size_t size = sizeof(struct zip_local) + entry->name.size;
    struct input *header = open_part(zip->file, entry->offset, size, "offset of an entry");
    struct zip_local local;
    const unsigned char *bytes;
    int status = header ? input_peek(header, size, &bytes, &size) : -1;

    if (status == 0) {
        memcpy(&local, bytes, sizeof local);
        *offset = entry->offset + size + local.common.extra_size;
        if (local.signature != ZIP_LOCAL || local.common.name_size != entry->name.size ||
            memcmp(bytes + sizeof local, entry->name.data, entry->name.size) != 0)
            status = fail_damaged("header of an entry");
    }
    input_close(header);
    return status;
}

struct input *zip_reader_open_entry(const struct zip_reader *zip)
{
    uint64_t offset = 0;

    if (check_entry(&zip->entry) < 0 || find_data(zip, &offset) < 0)
        return NULL;

    struct input *stored = open_part(zip->file, offset, zip->entry.stored_size, "size of an entry");
    if (!stored)
        return NULL;
    stored->meter = zip->file->meter;
    return zip_contents_open(stored, &zip->entry);
}
