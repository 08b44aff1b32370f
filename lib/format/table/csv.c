/* Reads tables in text as records: see tensorutils-tables(7). */
#include "format/table/csv_parser.h"
#include "format/table/csv_write.h"

struct reader {
    struct source source;
    const struct read_options *options;
    struct csv_parser parser;

    /* A record lists its texts before its rows, so rows with a new text begin a new record. */
    size_t listed_texts;
    bool holds_values; /* that have not been given yet */
};

/* The options that an error names do not reach a file that is a tool's parameter. */
static int add_advice(const struct reader *reader)
{
    struct error cause = *error_last();

    if (!reader->options->table.from_command_line && strstr(cause.text, " --"))
        error_set(cause.kind, "%s (this file takes no options here: pass it through tcat)",
                  cause.text);
    return -1;
}

/* Leaves no values only at the end. */
static int fetch_values(struct reader *reader)
{
    struct csv_parser *parser = &reader->parser;

    if (reader->holds_values)
        return 0;
    parser->values.size = 0;
    while (parser->values.size == 0 && !(parser->text.ended && parser->text.whole == 0)) {
        if (csv_parse_block(parser) < 0 && add_advice(reader) < 0)
            return fail_at("%s", reader->source.name);
    }
    reader->holds_values = parser->values.size > 0;
    return 0;
}

static int list_texts(struct reader *reader, struct tags *tags)
{
    const struct layout *layout = &reader->parser.layout;
    const size_t columns[] = {layout->text_column, layout->label_column};
    int64_t places[COUNT_OF(columns)];
    size_t count = 0;

    for (size_t place = 0; place < layout->columns.count; place++) {
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            if (columns[i] != COLUMN_SKIPPED && layout->columns.places[columns[i]] == place)
                places[count++] = (int64_t)place;
        }
    }
    if (fetch_values(reader) < 0 ||
        tags_set(tags, "text-columns", TAG_INTEGERS, places, count * sizeof *places) < 0)
        return -1;
    reader->listed_texts = reader->parser.texts.count;
    return tags_set(tags, "text-list", TAG_TEXTS, reader->parser.texts.texts.data,
                    reader->parser.texts.texts.size);
}

static int read_layout(struct reader *reader)
{
    struct csv_parser *parser = &reader->parser;

    parser->name = reader->source.name;
    if (csv_text_open(&parser->text, reader->source.input, &reader->options->table) < 0 ||
        layout_read(&parser->layout, &parser->text, reader->options->columns, &parser->at) < 0)
        return add_advice(reader);
    parser->line = 1 + csv_text_count_lines(csv_text_at(&parser->text, 0), parser->at);
    return 0;
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    const struct selection *columns = &reader->parser.layout.columns;
    struct record *record = &source->record;

    *item = source->records == 0 || reader->holds_values ? ITEM_RECORD : ITEM_END;
    if (*item == ITEM_END) {
        csv_parser_warn_of_last_lines(&reader->parser);
        return 0;
    }
    if (source->records == 0 && read_layout(reader) < 0)
        return -1;
    record->dtype = reader->parser.dtype;
    record->open = true;
    record->shape.rank = columns->count > 1 || columns->names.count > 0 ? 2 : 1;
    record->shape.dims[1] = record->shape.rank == 2 ? columns->count : 0;
    if (columns->names.count == 0)
        return 0;
    if (layout_has_text(&reader->parser.layout) && list_texts(reader, &record->tags) < 0)
        return -1;
    return tags_set(&record->tags, "columns", TAG_TEXTS, columns->names.texts.data,
                    columns->names.texts.size);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;

    if (fetch_values(reader) < 0)
        return -1;
    reader->holds_values &= reader->parser.texts.count > reader->listed_texts;
    *piece = piece_of_memory(reader->parser.values.data,
                             reader->holds_values ? 0 : reader->parser.values.size);
    piece->input = source->input;
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    csv_parser_free(&reader->parser);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    static const struct notation notations[] = {
        [DECIMAL_POINT] = {'.', true},
        [DECIMAL_COMMA] = {',', true},
    };
    bool is_exact = options->table_dtype == DTYPE_I64 || options->table_dtype == DTYPE_U64;
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->options = options;
    reader->parser.dtype = is_exact ? options->table_dtype : DTYPE_F64;
    reader->parser.notation = notations[options->table.decimal];
    return &reader->source;
}

const struct format format_csv = {
    .name = "csv",
    .is_text = true,
    .can_append = true,
    .reader = new_reader,
    .writer = &csv_writer,
};

const struct format format_tsv = {
    .name = "tsv",
    .extensions = {"tab"},
    .is_text = true,
    .can_append = true,
    .reader = new_reader,
    .writer = &csv_writer,
};
