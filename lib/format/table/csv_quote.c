#include "format/table/csv_quote.h"

#include <string.h>

#include "format/table/csv_columns.h"
#include "format/table/csv_number.h"

bool csv_text_is_ambiguous(const char *text)
{
    struct cell cell = {.text = text, .size = strlen(text)};

    return cell_kind(&cell, ';') != CELL_TEXT || strchr(" #%`", text[0]) ||
           text[cell.size - 1] == ' ' || strncmp(text, "//", 2) == 0 || strstr(text, " #");
}

int csv_write_text(struct output *output, const char *text, bool quoted)
{
    quoted = quoted || strpbrk(text, ",;|\t\"\n\r");
    if ((quoted && output_write(output, "\"", 1) < 0) ||
        (name_is_formula(text) && output_write(output, "'", 1) < 0))
        return -1;
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        if (output_write(output, text, (size_t)(quote - text)) < 0 ||
            output_write(output, "\"\"", 2) < 0)
            return -1;
    }
    if (output_write(output, text, strlen(text)) < 0)
        return -1;
    return quoted ? output_write(output, "\"", 1) : 0;
}
