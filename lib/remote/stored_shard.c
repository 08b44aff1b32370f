#include "remote/stored_shard.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "stream/tsr.h"

/* Small shards share a file up to this size, so that descriptors do not run out. */
#define SHARED_SIZE MIB

#define STORE_NAME "%s (TMPDIR, which stores shards)"

struct store_file {
    struct store_file *next;
    int fd;
    uint64_t end;
    size_t shard_count;
    bool growing; /* the last shard is not complete */
};

static struct store_file *find_file_with_space(struct shard_store *store)
{
    struct store_file **place = &store->files;

    for (; *place; place = &(*place)->next) {
        if (!(*place)->growing && (*place)->end < SHARED_SIZE)
            return *place;
    }

    struct store_file *file = allocate(1, sizeof *file);
    if (!file)
        return NULL;
    file->fd = io_spill_file();
    if (file->fd < 0) {
        free(file);
        return NULL;
    }
    *place = file;
    return file;
}

int stored_shard_begin(struct stored_shard *stored, struct shard_store *store)
{
    struct store_file *file = find_file_with_space(store);

    if (!file)
        return -1;
    file->growing = true;
    file->shard_count++;
    *stored = (struct stored_shard){.file = file, .fd = file->fd, .offset = file->end};
    return 0;
}

int stored_shard_append(struct stored_shard *stored, struct shard_store *store, const void *data,
                        size_t size)
{
    if (!stored->file && stored_shard_begin(stored, store) < 0)
        return -1;
    if (io_write_at(stored->fd, data, size, stored->offset + stored->size) < 0)
        return fail_at(STORE_NAME, io_spill_directory());
    stored->size += size;
    return 0;
}

void stored_shard_complete(struct stored_shard *stored)
{
    if (!stored->file || stored->complete)
        return;
    stored->complete = true;
    stored->file->growing = false;
    stored->file->end = stored->offset + stored->size;
}

static struct source *open_shard(const struct stored_shard *stored, enum wire_version version,
                                 const char *name)
{
    struct source *source = tsr_reader(input_range(stored->fd, stored->offset, stored->size, name));
    enum item item;

    if (!source)
        return NULL;
    source->input->pages_are_reused = stored->file != NULL;
    tsr_reader_seek_shard(source, (struct tsr_place){stored->offset, version});
    if (source_next(source, &item) < 0) {
        source_free(source);
        return NULL;
    }
    return source;
}

struct source *stored_shard_open(const struct stored_shard *stored, const char *name)
{
    return open_shard(stored, WIRE_PLAIN, name);
}

int stored_shard_write(struct stored_shard *stored, struct shard_store *store,
                       int (*write)(struct sink *sink, void *context), void *context)
{
    struct output bytes;
    struct phrase name;

    if (stored_shard_begin(stored, store) < 0)
        return -1;
    if (lseek(stored->fd, (off_t)stored->offset, SEEK_SET) < 0)
        return fail_errno("cannot seek in a temporary file");
    snprintf(name.text, sizeof name.text, STORE_NAME, io_spill_directory());
    output_init(&bytes, stored->fd, name.text);
    bytes.hidden = true;

    struct sink *sink = tsr_writer(&bytes);
    int status = sink && write(sink, context) == 0 ? output_flush(&bytes) : -1;
    if (status == 0) {
        /* Leave out the start marker. */
        stored->offset += sizeof(struct wire_header);
        stored->size = bytes.size - sizeof(struct wire_header);
        stored_shard_complete(stored);
    }
    sink_free(sink);
    output_free(&bytes);
    return status;
}

static int copy_shard(struct sink *sink, void *source)
{
    return sink_copy_shard(sink, source);
}

int stored_shard_remove_checksums(struct stored_shard *stored, struct shard_store *store)
{
    struct source *source = open_shard(stored, WIRE_CHECKED, "shard");
    struct stored_shard plain = {0};
    int status = source ? stored_shard_write(&plain, store, copy_shard, source) : -1;

    source_free(source);
    stored_shard_free(stored);
    if (status < 0)
        stored_shard_free(&plain);
    *stored = plain;
    return status;
}

void stored_shard_free(struct stored_shard *stored)
{
    stored_shard_complete(stored);
    if (stored->file && --stored->file->shard_count == 0)
        stored->file->end = 0;
    *stored = (struct stored_shard){0};
}

void shard_store_free(struct shard_store *store)
{
    while (store->files) {
        struct store_file *file = store->files;

        store->files = file->next;
        close(file->fd);
        free(file);
    }
}
