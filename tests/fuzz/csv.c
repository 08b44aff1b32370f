#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct read_options choices[] = {
        {.threads = 1},
        {.threads = 1, .columns = "2-", .table.empty_rows = EMPTY_ROWS_NAN},
        {.threads = 1, .columns = "y,x"},
        {.threads = 1, .table = {.known_columns = "a,b,c,x,y,z", .text_column = "y"}},
        {.threads = 1, .table = {.encoding = "UTF-16", .delimiter = ':'}},
        {.threads = 1, .table_dtype = DTYPE_I64, .table.decimal = DECIMAL_COMMA},
        {.threads = 1, .table = {.skip_lines = {2, {{1, 1}, {4, 5}}}, .header = HEADER_YES}},
        {.threads = 1, .table_dtype = DTYPE_U64, .table = {.comment = "-", .header = HEADER_NO}},
    };

    for (size_t i = 0; size > 0 && i < COUNT_OF(choices); i++)
        fuzz_drain(format_csv.reader(fuzz_input(data, size), &choices[i]));
    return 0;
}
