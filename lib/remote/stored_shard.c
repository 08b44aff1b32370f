#include "remote/stored_shard.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "stream/tsr.h"

/* Small parcels share a file up to this size, so that descriptors do not run out. */
#define SHARED_SIZE MIB

#define STORE_NAME "%s (TMPDIR, where shards wait)"

struct store_file {
    struct store_file *next;
    int fd;
    uint64_t end;
    size_t parcels;
    bool growing; /* the last parcel is not complete */
};

static struct store_file *find_room(struct store *store)
{
    struct store_file **link = &store->files;

    for (; *link; link = &(*link)->next) {
        if (!(*link)->growing && (*link)->end < SHARED_SIZE)
            return *link;
    }

    struct store_file *file = allocate(1, sizeof *file);
    if (!file)
        return NULL;
    file->fd = io_spill_file();
    if (file->fd < 0) {
        free(file);
        return NULL;
    }
    *link = file;
    return file;
}

int parcel_begin(struct parcel *parcel, struct store *store)
{
    struct store_file *file = find_room(store);

    if (!file)
        return -1;
    file->growing = true;
    file->parcels++;
    *parcel = (struct parcel){.file = file, .fd = file->fd, .offset = file->end};
    return 0;
}

int parcel_append(struct parcel *parcel, struct store *store, const void *data, size_t size)
{
    if (!parcel->file && parcel_begin(parcel, store) < 0)
        return -1;
    if (io_write_at(parcel->fd, data, size, parcel->offset + parcel->size) < 0)
        return fail_at(STORE_NAME, io_spill_directory());
    parcel->size += size;
    return 0;
}

void parcel_complete(struct parcel *parcel)
{
    if (!parcel->file || parcel->complete)
        return;
    parcel->complete = true;
    parcel->file->growing = false;
    parcel->file->end = parcel->offset + parcel->size;
}

static struct source *open_shard(const struct parcel *parcel, enum wire_version version,
                                 const char *name)
{
    struct source *source = tsr_reader(input_range(parcel->fd, parcel->offset, parcel->size, name));
    enum item item;

    if (!source)
        return NULL;
    source->input->pages_are_reused = parcel->file != NULL;
    tsr_reader_seek_shard(source, (struct tsr_place){parcel->offset, version});
    if (source_next(source, &item) < 0) {
        source_free(source);
        return NULL;
    }
    return source;
}

struct source *parcel_open_shard(const struct parcel *parcel, const char *name)
{
    return open_shard(parcel, WIRE_PLAIN, name);
}

int parcel_write_shard(struct parcel *parcel, struct store *store,
                       int (*write)(struct sink *sink, void *context), void *context)
{
    struct output bytes;
    struct phrase name;

    if (parcel_begin(parcel, store) < 0)
        return -1;
    if (lseek(parcel->fd, (off_t)parcel->offset, SEEK_SET) < 0)
        return fail_errno("cannot seek in a temporary file");
    snprintf(name.text, sizeof name.text, STORE_NAME, io_spill_directory());
    output_init(&bytes, parcel->fd, name.text);
    bytes.hidden = true;

    struct sink *sink = tsr_writer(&bytes);
    int status = sink && write(sink, context) == 0 ? output_flush(&bytes) : -1;
    if (status == 0) {
        /* Leave out the start marker. */
        parcel->offset += sizeof(struct wire_header);
        parcel->size = bytes.size - sizeof(struct wire_header);
        parcel_complete(parcel);
    }
    sink_free(sink);
    output_free(&bytes);
    return status;
}

static int copy_shard(struct sink *sink, void *source)
{
    return sink_copy_shard(sink, source);
}

int parcel_remove_checksums(struct parcel *parcel, struct store *store)
{
    struct source *source = open_shard(parcel, WIRE_CHECKED, "shard");
    struct parcel plain = {0};
    int status = source ? parcel_write_shard(&plain, store, copy_shard, source) : -1;

    source_free(source);
    parcel_free(parcel);
    if (status < 0)
        parcel_free(&plain);
    *parcel = plain;
    return status;
}

void parcel_free(struct parcel *parcel)
{
    parcel_complete(parcel);
    if (parcel->file && --parcel->file->parcels == 0)
        parcel->file->end = 0;
    *parcel = (struct parcel){0};
}

void store_free(struct store *store)
{
    while (store->files) {
        struct store_file *file = store->files;

        store->files = file->next;
        close(file->fd);
        free(file);
    }
}
