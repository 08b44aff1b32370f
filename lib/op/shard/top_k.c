/* Rows are collected as they come. Whenever the memory in use has doubled they are sorted, and the
 * rows and texts that can no longer be in the result are dropped. */
#include "op/shard/top_k.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/tabular.h"
#include "stream/text_columns.h"

/* Rows are read this many bytes at a time. */
#define READ_SIZE (256 * KIB)

/* A record of the result ends before its texts would pass this size. */
#define RECORD_TEXT_SIZE MIB

enum {
    SORT_KEY,
    SORT_SCORE,
    SORT_TIE,
    SORT_ARRIVAL,
    SORT_FIELDS,
};

struct ranked_row {
    uint64_t sort[SORT_FIELDS]; /* the result ascends by these */
    union table_cell cells[];
};

static size_t row_size(const struct top_k *top)
{
    return sizeof(struct ranked_row) + record_row_size(&top->record);
}

static size_t row_count(const struct top_k *top)
{
    return top->rows.size / row_size(top);
}

static struct ranked_row *row_at(const struct top_k *top, size_t index)
{
    return (struct ranked_row *)(void *)(top->rows.data + index * row_size(top));
}

static size_t text_count(const struct text_list *list)
{
    return list->offsets.size / sizeof(size_t);
}

static const char *text_at(const struct text_list *list, int64_t number)
{
    const size_t *offsets = (const void *)list->offsets.data;

    return (const char *)list->bytes.data + offsets[number];
}

static int text_append(struct text_list *list, const char *text)
{
    if (buffer_append(&list->offsets, &list->bytes.size, sizeof(size_t)) < 0)
        return -1;
    return buffer_append(&list->bytes, text, strlen(text) + 1);
}

static void text_list_free(struct text_list *list)
{
    buffer_free(&list->bytes);
    buffer_free(&list->offsets);
}

/* Moves the texts that rows use to a new list, each once. */
struct renumbering {
    const struct top_k *top;
    struct tag columns; /* the tag `text-columns` */
    struct text_list list;
    size_t emptied; /* the texts that `list` had before it was last emptied */

    /* For each old text, emptied + 1 + its new number; at most `emptied` if it has none. */
    size_t *numbers;
};

static int renumbering_start(struct renumbering *state, const struct top_k *top)
{
    *state = (struct renumbering){.top = top};
    if (!tags_find(&top->record.tags, "text-columns", &state->columns))
        state->columns.size = 0;
    state->numbers = allocate(text_count(&top->texts), sizeof *state->numbers);
    return state->numbers ? 0 : -1;
}

static size_t text_column_count(const struct renumbering *state)
{
    return state->columns.size / sizeof(int64_t);
}

static union table_cell *text_cell(const struct renumbering *state, size_t row, size_t index)
{
    return &row_at(state->top, row)->cells[tag_integer_at(&state->columns, index)];
}

/* The new numbers are cells of `dtype`. */
static int renumber_row(struct renumbering *state, size_t row, enum dtype dtype)
{
    for (size_t i = 0; i < text_column_count(state); i++) {
        union table_cell *cell = text_cell(state, row, i);
        size_t *number = &state->numbers[cell->i64];

        if (*number <= state->emptied) {
            if (text_append(&state->list, text_at(&state->top->texts, cell->i64)) < 0)
                return -1;
            *number = state->emptied + text_count(&state->list);
        }
        cell->i64 = (int64_t)(*number - state->emptied - 1);
        if (dtype == DTYPE_F64)
            cell->f64 = (double)cell->i64;
    }
    return 0;
}

/* At most this many bytes would renumber_row add to the list. */
static size_t added_size(const struct renumbering *state, size_t row)
{
    size_t size = 0;

    for (size_t i = 0; i < text_column_count(state); i++) {
        int64_t old = text_cell(state, row, i)->i64;

        if (state->numbers[old] <= state->emptied)
            size += strlen(text_at(&state->top->texts, old)) + 1;
    }
    return size;
}

static void renumbering_free(struct renumbering *state)
{
    text_list_free(&state->list);
    free(state->numbers);
}

static int drop_unused_texts(struct top_k *top)
{
    struct renumbering state;
    int status = renumbering_start(&state, top);

    for (size_t row = 0; status == 0 && row < row_count(top); row++)
        status = renumber_row(&state, row, DTYPE_I64);

    struct text_list old = top->texts;
    top->texts = state.list;
    state.list = old;
    renumbering_free(&state);
    return status;
}

static int compare_rows(const void *first, const void *second)
{
    const struct ranked_row *a = first;
    const struct ranked_row *b = second;

    for (size_t i = 0; i < SORT_FIELDS; i++) {
        if (a->sort[i] != b->sort[i])
            return a->sort[i] < b->sort[i] ? -1 : 1;
    }
    return 0;
}

/* Sorts the rows, and keeps the best of each key. */
static void select_rows(struct top_k *top)
{
    uint64_t limit = top->rule[TOP_K_LIMIT] > 0 ? (uint64_t)top->rule[TOP_K_LIMIT] : UINT64_MAX;
    size_t count = row_count(top);
    size_t kept = 0;
    uint64_t rank = 0;

    if (count > 0)
        qsort(top->rows.data, count, row_size(top), compare_rows);
    for (size_t i = 0; i < count; i++) {
        const struct ranked_row *row = row_at(top, i);
        bool same_key = kept > 0 && row->sort[SORT_KEY] == row_at(top, kept - 1)->sort[SORT_KEY];

        rank = same_key ? rank + 1 : 0;
        if (rank < limit)
            memmove(row_at(top, kept++), row, row_size(top));
    }
    top->rows.size = kept * row_size(top);
}

static size_t size_in_use(const struct top_k *top)
{
    return top->rows.size + top->texts.bytes.size + top->texts.offsets.size;
}

static int prune_if_doubled(struct top_k *top)
{
    if (size_in_use(top) / 2 <= top->pruned_size)
        return 0;
    if (top->rule[TOP_K_LIMIT] > 0)
        select_rows(top);
    if (drop_unused_texts(top) < 0)
        return -1;
    top->pruned_size = size_in_use(top);
    return 0;
}

static bool is_nan(const struct top_k *top, union table_cell cell)
{
    return top->record.dtype == DTYPE_F64 && isnan(cell.f64);
}

/* A number that ascends with the cell's value, and is the same for 0 and -0. */
static uint64_t sort_value(const struct top_k *top, union table_cell cell)
{
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits = (uint64_t)cell.i64;

    if (top->record.dtype == DTYPE_I64 || !(bits & sign))
        return bits ^ sign;
    return -bits;
}

/* The record's texts are in top->texts, from `first_text` on. */
static int add_row(struct top_k *top, const union table_cell *cells,
                   const struct text_columns *columns, size_t first_text)
{
    union table_cell key = cells[top->rule[TOP_K_KEY_COLUMN]];
    union table_cell score = cells[top->rule[TOP_K_SCORE_COLUMN]];
    union table_cell tie = cells[top->rule[TOP_K_TIE_COLUMN]];
    const uint64_t sort[SORT_FIELDS] = {
        [SORT_KEY] = sort_value(top, key),
        [SORT_SCORE] = top->rule[TOP_K_LARGEST] ? ~sort_value(top, score) : sort_value(top, score),
        [SORT_TIE] = sort_value(top, tie),
        [SORT_ARRIVAL] = top->rows_read++,
    };

    if (is_nan(top, score))
        return 0;
    if (is_nan(top, key) || is_nan(top, tie))
        return fail("found NaN in the key or tie column of a top-k, expected a number");
    if (buffer_append(&top->rows, sort, sizeof sort) < 0 ||
        buffer_append(&top->rows, cells, record_row_size(&top->record)) < 0)
        return -1;

    struct ranked_row *row = row_at(top, row_count(top) - 1);
    for (size_t i = 0; columns->is_text && i < top->record.shape.dims[1]; i++) {
        size_t index;

        if (!columns->is_text[i])
            continue;
        if (text_columns_index(columns, cells[i], &index) < 0)
            return -1;
        row->cells[i].i64 = (int64_t)(first_text + index);
    }
    return 0;
}

static int add_rows(struct top_k *top, struct source *source, const struct text_columns *columns,
                    struct block *block)
{
    size_t size = record_row_size(&top->record);
    size_t first_text = text_count(&top->texts);

    for (size_t i = 0; i < columns->text_count; i++) {
        if (text_append(&top->texts, columns->texts[i]) < 0)
            return -1;
    }
    do {
        if (source_take(source, size, size_div_up(READ_SIZE, size), block) < 0)
            return -1;
        for (size_t at = 0; at + size <= block->size; at += size) {
            const void *cells = (const char *)block->data + at;

            if (add_row(top, cells, columns, first_text) < 0)
                return -1;
        }
    } while (block->size > 0);
    return 0;
}

static int admit_record(struct top_k *top, const struct record *record)
{
    if (!top->record.partial) {
        tags_integers(&record->tags, "top-k", top->rule, TOP_K_FIELDS);
        return record_copy(&top->record, record);
    }
    if (!tags_agree(&record->tags, &top->record.tags, "top-k"))
        return fail("found another tag \"top-k\" than the first record has");
    if (record_require_appendable(record, &top->record) < 0)
        return -1;
    tags_keep_shared(&top->record.tags, &record->tags);
    return 0;
}

int top_k_add(struct top_k *top, struct source *source)
{
    struct text_columns columns = {0};
    struct block block = {0};
    bool ok = admit_record(top, &source->record) == 0 &&
              text_columns_load(&columns, &source->record) == 0 &&
              add_rows(top, source, &columns, &block) == 0;

    block_free(&block);
    text_columns_free(&columns);
    return ok ? prune_if_doubled(top) : -1;
}

/* Writes rows from *next on as one record, and moves *next past them. */
static int write_record(struct renumbering *state, struct record *table, size_t *next,
                        struct sink *out)
{
    struct text_list *list = &state->list;
    size_t first = *next;

    state->emptied += text_count(list);
    list->bytes.size = list->offsets.size = 0;
    for (; *next < row_count(state->top); ++*next) {
        size_t added = added_size(state, *next);

        if (*next > first && added > 0 && list->bytes.size + added > RECORD_TEXT_SIZE)
            break;
        if (renumber_row(state, *next, table->dtype) < 0)
            return -1;
    }
    table->shape.dims[0] = *next - first;
    if ((text_column_count(state) > 0 &&
         tags_set(&table->tags, "text-list", TAG_TEXTS, list->bytes.data, list->bytes.size) < 0) ||
        sink_begin(out, table) < 0)
        return -1;
    for (size_t row = first; row < *next; row++) {
        if (sink_write(out, row_at(state->top, row)->cells, record_row_size(table)) < 0)
            return -1;
    }
    return sink_end(out);
}

int top_k_write(struct top_k *top, struct sink *out)
{
    struct record table = {.dtype = top->record.dtype, .shape = top->record.shape};
    struct renumbering state;
    size_t next = 0;

    if (!top->record.partial)
        return 0;
    tabular_prefer_csv(out);
    select_rows(top);
    tags_remove(&top->record.tags, "top-k");
    tags_drop(&top->record.tags, TAGS_ROWS);

    int status =
        renumbering_start(&state, top) < 0 ? -1 : tags_copy(&table.tags, &top->record.tags);
    for (bool more = true; status == 0 && more; more = next < row_count(top))
        status = write_record(&state, &table, &next, out);
    renumbering_free(&state);
    record_free(&table);
    return status;
}

void top_k_free(struct top_k *top)
{
    record_free(&top->record);
    buffer_free(&top->rows);
    text_list_free(&top->texts);
}
