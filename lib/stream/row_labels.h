/* A text for each row of a matrix, such as the tokens of word vectors, kept in temporary files.
 *
 * The matrix itself stays plain. A tool that wants its labels sets `labels` in its read_options,
 * and each row's label has been added by the time that the row has been read. In a shard they
 * travel in the tag `row-labels`: see tsr(5). */
#ifndef STREAM_ROW_LABELS_H
#define STREAM_ROW_LABELS_H

#include "stream/record.h"

#define ROW_LABELS_TAG "row-labels"

/* Any thread may call these at any time. */
struct row_labels;

MUST_CHECK struct row_labels *row_labels_new(void);
void row_labels_free(struct row_labels *labels);

/* Forgets all labels, and that there were any. */
void row_labels_clear(struct row_labels *labels);

/* Says that the input has labels, even if it turns out to have no rows. A reader calls it when it
 * gives the record. */
void row_labels_declare(struct row_labels *labels);
bool row_labels_declared(struct row_labels *labels);

/* Labels the next rows with `size` bytes of texts, each ended by a NUL. */
MUST_CHECK int row_labels_add(struct row_labels *labels, const char *texts, size_t size);

/* Makes the next label that of row `rows`, unless it is later already. For an input without
 * labels among others: it takes no space until another label is added. */
void row_labels_pad(struct row_labels *labels, uint64_t rows);

/* Replaces `text` by a row's label, which a NUL follows outside `size`. A row without one has "".
 */
MUST_CHECK int row_labels_get(struct row_labels *labels, uint64_t row, struct buffer *text);

/* Tags a record that is not open with the labels of its rows, of which the first is `first`. If
 * they are too large for a tag, it is left empty, which fails only in row_labels_from_tag. */
MUST_CHECK int row_labels_to_tag(struct row_labels *labels, uint64_t first, struct record *record);

/* If a record has that tag, declares and adds its labels. */
MUST_CHECK int row_labels_from_tag(struct row_labels *labels, const struct record *record);

#endif
