#include "stream/row_labels.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "stream/spill.h"

/* Leaves room for a record's other tags. */
#define MAX_TAG_SIZE (TAGS_MAX_SIZE - MIB)

struct row_labels {
    pthread_mutex_t lock;
    bool declared;
    uint64_t stored;    /* rows that are in the spills */
    uint64_t padded;    /* the rows from `stored` up to this have empty labels */
    struct spill texts; /* end to end, each with its NUL */
    struct spill ends;  /* for each row, the offset at which its text ends */
};

struct row_labels *row_labels_new(void)
{
    struct row_labels *labels = allocate(1, sizeof *labels);

    if (labels)
        labels->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return labels;
}

void row_labels_clear(struct row_labels *labels)
{
    pthread_mutex_lock(&labels->lock);
    spill_free(&labels->texts);
    spill_free(&labels->ends);
    labels->stored = labels->padded = 0;
    labels->declared = false;
    pthread_mutex_unlock(&labels->lock);
}

void row_labels_free(struct row_labels *labels)
{
    if (!labels)
        return;
    row_labels_clear(labels);
    pthread_mutex_destroy(&labels->lock);
    free(labels);
}

void row_labels_declare(struct row_labels *labels)
{
    pthread_mutex_lock(&labels->lock);
    labels->declared = true;
    pthread_mutex_unlock(&labels->lock);
}

bool row_labels_declared(struct row_labels *labels)
{
    pthread_mutex_lock(&labels->lock);
    bool declared = labels->declared;
    pthread_mutex_unlock(&labels->lock);
    return declared;
}

void row_labels_pad(struct row_labels *labels, uint64_t rows)
{
    pthread_mutex_lock(&labels->lock);
    labels->padded = size_max(labels->padded, rows);
    pthread_mutex_unlock(&labels->lock);
}

static int store_text(struct row_labels *labels, const char *text, size_t size)
{
    struct output *texts = &labels->texts.output;

    if (output_write(texts, text, size) < 0 ||
        output_write(&labels->ends.output, &texts->size, sizeof texts->size) < 0)
        return -1;
    labels->stored++;
    return 0;
}

static int store_texts(struct row_labels *labels, const char *texts, size_t size)
{
    if (spill_open(&labels->texts) < 0 || spill_open(&labels->ends) < 0)
        return -1;
    while (labels->stored < labels->padded) {
        if (store_text(labels, "", 1) < 0)
            return -1;
    }
    for (const char *text = texts; text < texts + size; text += strlen(text) + 1) {
        if (store_text(labels, text, strlen(text) + 1) < 0)
            return -1;
    }
    return 0;
}

int row_labels_add(struct row_labels *labels, const char *texts, size_t size)
{
    pthread_mutex_lock(&labels->lock);
    labels->declared = true;
    int status = size > 0 ? store_texts(labels, texts, size) : 0;
    pthread_mutex_unlock(&labels->lock);
    return status;
}

static int read_spill(struct spill *spill, uint64_t offset, void *data, size_t size)
{
    if (output_flush(&spill->output) < 0 || io_read_at(spill->output.fd, data, size, offset) < 0)
        return fail_at("%s", spill->output.name);
    return 0;
}

/* The offset of a row's text. The row may be the one after the last. */
static int find_text(struct row_labels *labels, uint64_t row, uint64_t *offset)
{
    *offset = 0;
    return row == 0 ? 0
                    : read_spill(&labels->ends, (row - 1) * sizeof *offset, offset, sizeof *offset);
}

/* Replaces `texts` by the labels of those of the rows that are stored, or by nothing if they take
 * more than `most` bytes. */
static int read_texts(struct row_labels *labels, uint64_t first, uint64_t count, size_t most,
                      struct buffer *texts)
{
    uint64_t start;
    uint64_t end;

    texts->size = 0;
    if (first >= labels->stored)
        return 0;
    if (find_text(labels, first, &start) < 0 ||
        find_text(labels, size_min(first + count, labels->stored), &end) < 0)
        return -1;
    if (end - start > most)
        return 0;
    if (buffer_prepare(texts, end - start, 1) < 0)
        return -1;
    return read_spill(&labels->texts, start, texts->data, texts->size);
}

int row_labels_get(struct row_labels *labels, uint64_t row, struct buffer *text)
{
    pthread_mutex_lock(&labels->lock);
    int status = read_texts(labels, row, 1, SIZE_MAX, text);
    pthread_mutex_unlock(&labels->lock);

    if (status < 0 || (text->size == 0 && buffer_append(text, "", 1) < 0))
        return -1;
    text->size--;
    return 0;
}

static int read_for_tag(struct row_labels *labels, uint64_t first, uint64_t count,
                        struct buffer *texts)
{
    uint64_t stored = size_clamp(labels->stored, first, first + count) - first;

    if (count > MAX_TAG_SIZE)
        return 0;
    if (read_texts(labels, first, stored, MAX_TAG_SIZE - (count - stored), texts) < 0)
        return -1;
    for (uint64_t row = stored; row < count && texts->size >= stored; row++) {
        if (buffer_append(texts, "", 1) < 0)
            return -1;
    }
    return 0;
}

int row_labels_to_tag(struct row_labels *labels, uint64_t first, struct record *record)
{
    struct buffer texts = {0};

    pthread_mutex_lock(&labels->lock);
    int status = read_for_tag(labels, first, record->shape.dims[0], &texts);
    pthread_mutex_unlock(&labels->lock);

    if (status == 0)
        status = tags_set(&record->tags, ROW_LABELS_TAG, TAG_TEXTS, texts.data, texts.size);
    buffer_free(&texts);
    return status;
}

int row_labels_from_tag(struct row_labels *labels, const struct record *record)
{
    size_t count = tags_count(&record->tags, ROW_LABELS_TAG);
    struct tag tag;

    if (!tags_find(&record->tags, ROW_LABELS_TAG, &tag))
        return 0;
    if (record->shape.rank > 0 && !record->open && count == record->shape.dims[0])
        return row_labels_add(labels, tag.value, tag.size);
    if (count == 0)
        return fail("found over %zu MiB of labels in one shard: cut more shards",
                    MAX_TAG_SIZE / MIB);
    return fail("found %zu labels for %s, expected one for each row", count,
                record_phrase(record).text);
}
