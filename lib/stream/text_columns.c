#include "stream/text_columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int text_columns_load(struct text_columns *columns, const struct record *record)
{
    struct tag numbers;

    text_columns_free(columns);
    if (!tags_find(&record->tags, "text-columns", &numbers))
        return 0;
    columns->dtype = record->dtype;
    columns->text_count = tags_count(&record->tags, "text-list");
    columns->texts = allocate(columns->text_count, sizeof *columns->texts);
    columns->is_text = allocate(record->shape.dims[1], sizeof *columns->is_text);
    if (!columns->texts || !columns->is_text)
        return -1;
    for (size_t i = 0; i < numbers.size / sizeof(int64_t); i++)
        columns->is_text[tag_integer_at(&numbers, i)] = true;

    const char *text = tags_text(&record->tags, "text-list");
    for (size_t i = 0; i < columns->text_count; i++, text += strlen(text) + 1)
        columns->texts[i] = text;
    return 0;
}

int text_columns_index(const struct text_columns *columns, union table_cell cell, size_t *index)
{
    double number = columns->dtype == DTYPE_F64 ? cell.f64 : (double)cell.i64;

    if (number != floor(number) || number < 0 || number >= (double)columns->text_count)
        return fail("found %.17g in a text column, expected the index of one of its %zu texts",
                    number, columns->text_count);
    *index = (size_t)number;
    return 0;
}

void text_columns_free(struct text_columns *columns)
{
    free(columns->is_text);
    free(columns->texts);
    *columns = (struct text_columns){0};
}
