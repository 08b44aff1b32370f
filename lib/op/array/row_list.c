#include "op/array/row_list.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/operand.h"
#include "kernels/array/convert.h"
#include "op/array/columns.h"
#include "op/array/element.h"
#include "stream/content.h"
#include "stream/spool.h"
#include "stream/text_columns.h"

/* Elements that are converted at a time. */
#define STEP (64 * KIB)

struct reading {
    struct row_list *list;
    struct source *source;
    size_t width; /* of the current record; 1 if every element is an index */
    size_t column;
    struct block block;
    struct buffer values;
};

static int append(struct row_list *list, int64_t row)
{
    if (list->count == list->capacity) {
        size_t capacity = size_max(2 * list->capacity, KIB);
        int64_t *rows = reallocarray(list->rows, capacity, sizeof *rows);

        if (!rows)
            return fail_memory();
        list->rows = rows;
        list->capacity = capacity;
    }
    list->rows[list->count++] = row;
    list->has_negatives |= row < 0;
    return 0;
}

static int require_numbers(const struct record *table, size_t column)
{
    struct text_columns texts = {0};
    int status = text_columns_load(&texts, table);

    if (status == 0 && texts.is_text && texts.is_text[column])
        status = fail("found text, expected numbers of rows");
    text_columns_free(&texts);
    return status;
}

/* Other text at the top of a single column may be a damaged number, which would go missing. */
static bool is_plain_name(const char *name)
{
    while (isalpha((unsigned char)*name) || *name == '_' || *name == ' ')
        name++;
    return *name == '\0';
}

/* A single column is a vector, and so is a single line without names, such as 3,1,2. */
static int find_column(struct reading *reading)
{
    const struct record *record = &reading->source->record;
    const struct shape *shape = &record->shape;
    struct column_names names = column_names_of(record);

    reading->width = 1;
    reading->column = 0;
    if (shape->rank < 2)
        return 0;
    if (record_is_table(record)) {
        reading->width = shape->dims[1];
        if ((names.count != 1 || !is_plain_name(names.texts)) &&
            column_names_find(names, "row", &reading->column) != 1)
            return fail("found columns %s, expected one named row",
                        column_names_phrase(names).text);
        return require_numbers(record, reading->column);
    }
    if (shape_product(shape, 1) != 1 && spool_settle(reading->source) < 0)
        return -1;
    if (shape->rank == 2 && (shape->dims[0] == 1 || shape->dims[1] == 1))
        return 0;
    return fail(
        "found %s, expected a vector, or a table with a column named row; tcat --reshape -1 "
        "makes a vector",
        record_phrase(record).text);
}

/* The block has `count` rows, after `first` others. f64 holds every index that a file can have. */
static int add_block(struct reading *reading, uint64_t first, size_t count)
{
    struct row_list *list = reading->list;
    const struct record *record = &reading->source->record;

    if (buffer_prepare(&reading->values, count * reading->width, sizeof(double)) < 0)
        return -1;

    double *values = (void *)reading->values.data;
    convert(ISA_PORTABLE, DTYPE_F64, values, record->dtype, reading->block.data,
            count * reading->width);
    for (size_t i = 0; i < count; i++) {
        size_t at = i * reading->width + reading->column;
        double value = values[at];

        if (isnan(value))
            return fail("found an empty cell or NaN at [%" PRIu64 "], expected the number of a row",
                        first + i);
        if (fabs(value) >= 0x1p53 || value != (double)(int64_t)value)
            return fail("found %s, expected the number of a row",
                        element_phrase(record->dtype, reading->block.data, at,
                                       &(struct shape){1, {SIZE_LIMIT}}, first + i)
                            .text);
        if ((!list->is_mask || value != 0) &&
            append(list, list->is_mask ? (int64_t)(list->mask_length + i) : (int64_t)value) < 0)
            return -1;
    }
    list->mask_length += list->is_mask ? count : 0;
    return 0;
}

static int add_record(struct reading *reading, bool is_first)
{
    struct source *source = reading->source;
    bool is_mask = source->record.dtype == DTYPE_BOOL;

    if (!is_first && is_mask != reading->list->is_mask)
        return fail("found both bools and numbers, expected a mask or numbers of rows");
    reading->list->is_mask = is_mask;
    if (record_require_array(&source->record) < 0 || find_column(reading) < 0)
        return -1;

    size_t unit = reading->width * dtype_size(source->record.dtype);
    for (uint64_t first = 0;; first += reading->block.size / unit) {
        if (source_take(source, unit, size_div_up(STEP, reading->width), &reading->block) < 0)
            return -1;
        if (reading->block.size == 0)
            return 0;
        if (add_block(reading, first, reading->block.size / unit) < 0)
            return -1;
    }
}

static int add_records(struct reading *reading)
{
    for (bool is_first = true;; is_first = false) {
        enum item item;

        if (source_next(reading->source, &item) < 0)
            return -1;
        if (item == ITEM_END)
            return 0;
        if (item != ITEM_RECORD)
            return fail("found shards, expected a whole list of rows: join them with tgather");
        if (add_record(reading, is_first) < 0)
            return -1;
    }
}

int row_list_read(struct row_list *list, const char *operand, unsigned threads)
{
    const struct read_options options = {
        .table.known_columns = "row", .accepted = CONTENT_TEXT, .threads = threads};
    struct reading reading = {list, operand_open(operand, &options)};

    if (!reading.source)
        return -1;
    list->name = operand;

    int status = add_records(&reading) < 0 ? source_locate(reading.source) : 0;
    source_free(reading.source);
    block_free(&reading.block);
    buffer_free(&reading.values);
    return status;
}

int row_list_fail_range(const struct row_list *list, int64_t row, uint64_t length)
{
    return fail("found %" PRIu64 " rows, so no row %" PRId64 ", which %s lists", length, row,
                list->name);
}

int row_list_resolve(struct row_list *list, uint64_t length)
{
    if (list->is_mask && list->mask_length != length)
        return fail("found %" PRIu64 " rows, expected %" PRIu64 " as in the mask %s", length,
                    list->mask_length, list->name);
    for (size_t i = 0; i < list->count; i++) {
        int64_t row = list->rows[i];

        if (row < -(int64_t)length || row >= (int64_t)length)
            return row_list_fail_range(list, row, length);
        list->rows[i] = row < 0 ? row + (int64_t)length : row;
    }
    list->has_negatives = list->is_mask = false;
    return 0;
}

void row_list_free(struct row_list *list)
{
    free(list->rows);
    *list = (struct row_list){0};
}
