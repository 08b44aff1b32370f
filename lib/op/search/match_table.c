#include "op/search/match_table.h"

#include "stream/content.h"

/* Cells or texts are written once they take this much. */
#define BATCH_SIZE MIB

enum {
    COLUMN_QUERY,
    COLUMN_ROW,
    COLUMN_SCORE,
    NUMBER_COLUMNS,
    MOST_TEXT_COLUMNS = 2,
};

static size_t text_column_count(const struct match_table *table)
{
    return (size_t)(table->labels != NULL) + (table->query_labels != NULL);
}

static int name_columns(struct match_table *table)
{
    static const char numbers[] = "query\0row\0score";
    static const char label[] = "label";
    static const char query_label[] = "query_label";
    static const int64_t texts[MOST_TEXT_COLUMNS] = {NUMBER_COLUMNS, NUMBER_COLUMNS + 1};
    struct tags *tags = &table->record.tags;
    struct buffer *names = &table->label;

    if (buffer_append(names, numbers, sizeof numbers) < 0 ||
        (table->labels && buffer_append(names, label, sizeof label) < 0) ||
        (table->query_labels && buffer_append(names, query_label, sizeof query_label) < 0) ||
        tags_set(tags, "columns", TAG_TEXTS, names->data, names->size) < 0)
        return -1;
    if (text_column_count(table) == 0)
        return 0;
    return tags_set(tags, "text-columns", TAG_INTEGERS, texts,
                    text_column_count(table) * sizeof *texts);
}

int match_table_begin(struct match_table *table)
{
    struct record *record = &table->record;
    const int64_t rule[TOP_K_FIELDS] = {
        [TOP_K_KEY_COLUMN] = COLUMN_QUERY,
        [TOP_K_SCORE_COLUMN] = COLUMN_SCORE,
        [TOP_K_TIE_COLUMN] = COLUMN_ROW,
        [TOP_K_LARGEST] = table->metric != METRIC_L2,
        [TOP_K_LIMIT] = (int64_t)size_min(table->limit, INT64_MAX),
    };

    *record = (struct record){DTYPE_F64,
                              {2, {0, NUMBER_COLUMNS + text_column_count(table)}},
                              .open = text_column_count(table) == 0};
    if (table->is_partial) {
        record->partial = PARTIAL_TOP_K;
        record->final_dtype = DTYPE_F64;
        if (tags_set(&record->tags, "top-k", TAG_INTEGERS, rule, sizeof rule) < 0)
            return -1;
    }
    if (name_columns(table) < 0)
        return -1;
    return record->open ? sink_begin(table->out, record) : 0;
}

static int write_batch(struct match_table *table)
{
    struct record *record = &table->record;
    size_t size = table->cells.size;

    table->cells.size = 0;
    if (record->open)
        return sink_write(table->out, table->cells.data, size);
    record->shape.dims[0] = size / record_row_size(record);
    if (tags_set(&record->tags, "text-list", TAG_TEXTS, table->texts.data, table->texts.size) < 0)
        return -1;
    table->texts.size = table->text_count = 0;
    table->records++;
    return sink_record(table->out, record, table->cells.data);
}

static int add_label(struct match_table *table, struct row_labels *labels, uint64_t row)
{
    double cell = (double)table->text_count++;

    if (row_labels_get(labels, row, &table->label) < 0 ||
        buffer_append(&table->texts, table->label.data, table->label.size + 1) < 0)
        return -1;
    return buffer_append(&table->cells, &cell, sizeof cell);
}

int match_table_add(void *context, const struct match *match)
{
    struct match_table *table = context;
    uint64_t query = table->first_query + match->query;
    const double cells[NUMBER_COLUMNS] = {
        [COLUMN_QUERY] = (double)query,
        [COLUMN_ROW] = (double)match->row,
        [COLUMN_SCORE] = table->metric == METRIC_L2 ? -match->score : match->score,
    };

    if (buffer_append(&table->cells, cells, sizeof cells) < 0 ||
        (table->labels &&
         add_label(table, table->labels, match->row - table->first_labelled) < 0) ||
        (table->query_labels && add_label(table, table->query_labels, query) < 0))
        return -1;
    return size_max(table->cells.size, table->texts.size) >= BATCH_SIZE ? write_batch(table) : 0;
}

int match_table_end(struct match_table *table)
{
    bool lacks_header = !table->record.open && table->records == 0;

    if ((table->cells.size > 0 || lacks_header) && write_batch(table) < 0)
        return -1;
    return table->record.open ? sink_end(table->out) : 0;
}

void match_table_free(struct match_table *table)
{
    record_free(&table->record);
    buffer_free(&table->cells);
    buffer_free(&table->texts);
    buffer_free(&table->label);
}
