#include "format/zip/zip_contents.h"

#include <libdeflate.h>
#include <pthread.h>
#include <stdlib.h>

#include "format/zip/inflater.h"
#include "format/zip/zip_records.h"

/* Is still in the level 2 cache when it is checksummed. */
#define STEP_SIZE (256 * KIB)

struct contents {
    struct virtual_file file;
    struct input *stored;
    struct inflater *inflater; /* unless the entry is stored as it is */
    uint64_t size;
    uint32_t expected_checksum;

    pthread_mutex_t lock; /* guards the rest */
    uint64_t checked;     /* the checksum is that of the bytes up to here */
    uint32_t checksum;
    uint64_t delivered;
    struct buffer skipped;
};

/* Reads at most a step. An inflater must stand at `offset`. */
static int read_step(struct contents *contents, unsigned char *data, size_t size, uint64_t offset)
{
    if ((contents->inflater ? inflater_read(contents->inflater, data, size)
                            : input_read_at(contents->stored, data, size, offset)) < 0)
        return -1;
    if (offset <= contents->checked && contents->checked < offset + size) {
        size_t known = contents->checked - offset;

        contents->checksum = libdeflate_crc32(contents->checksum, data + known, size - known);
        contents->checked = offset + size;
    }
    if (contents->checked == contents->size && contents->checksum != contents->expected_checksum)
        return fail("found a damaged zip entry: its checksum is wrong");
    return 0;
}

static int check_up_to(struct contents *contents, uint64_t end)
{
    while (contents->checked < end) {
        size_t size = size_min(end - contents->checked, STEP_SIZE);

        if (buffer_reserve(&contents->skipped, size) < 0 ||
            read_step(contents, contents->skipped.data, size, contents->checked) < 0)
            return -1;
    }
    return 0;
}

/* A stored entry may be read in any order. Once that has cost as much as reading all of it, the
 * parts that came out of order are checked too. */
static int read_locked(struct contents *contents, unsigned char *data, size_t size, uint64_t offset)
{
    if (contents->inflater && check_up_to(contents, offset) < 0)
        return -1;
    for (size_t done = 0; done < size; done += STEP_SIZE) {
        if (read_step(contents, data + done, size_min(size - done, STEP_SIZE), offset + done) < 0)
            return -1;
    }
    contents->delivered += size;
    return contents->delivered >= contents->size ? check_up_to(contents, contents->size) : 0;
}

static int read_contents(struct virtual_file *file, void *data, size_t size, uint64_t offset)
{
    struct contents *contents = (struct contents *)file;

    pthread_mutex_lock(&contents->lock);
    int status = read_locked(contents, data, size, offset);
    pthread_mutex_unlock(&contents->lock);
    return status;
}

static void free_contents(struct virtual_file *file)
{
    struct contents *contents = (struct contents *)file;

    inflater_free(contents->inflater);
    input_close(contents->stored);
    pthread_mutex_destroy(&contents->lock);
    buffer_free(&contents->skipped);
    free(contents);
}

struct input *zip_contents_open(struct input *stored, const struct zip_entry *entry)
{
    struct contents *contents = allocate(1, sizeof *contents);
    bool is_deflated = entry->method == ZIP_DEFLATED;

    if (!contents) {
        input_close(stored);
        return NULL;
    }
    *contents = (struct contents){
        .file = {read_contents, free_contents, .is_sequential = is_deflated},
        .stored = stored,
        .inflater = is_deflated ? inflater_new(stored) : NULL,
        .size = entry->size,
        .expected_checksum = entry->checksum,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (is_deflated && !contents->inflater) {
        free_contents(&contents->file);
        return NULL;
    }

    struct input *input = input_virtual(&contents->file, entry->size, stored->name);
    if (input && !is_deflated)
        input->meter = stored->meter;
    return input;
}
