#include "stream/spans.h"

#include <float.h>

#include "base/size.h"

void spans_reset(struct spans *spans, uint64_t row_length)
{
    spans->row_length = row_length;
    spans->table.size = 0;
    spans->values.size = 0;
}

static bool counts(float value)
{
    return value > 0 && value <= FLT_MAX;
}

static int add_span(struct spans *spans, struct row_span span, const float *values)
{
    size_t count = spans_count(spans);
    struct row_span *last =
        count > 0 ? (struct row_span *)(void *)spans->table.data + count - 1 : NULL;

    if (last && last->row == span.row && last->end == span.begin)
        last->end = span.end;
    else if (buffer_append(&spans->table, &span, sizeof span) < 0)
        return -1;
    return buffer_append(&spans->values, values, (span.end - span.begin) * sizeof *values);
}

int spans_add(struct spans *spans, uint64_t offset, const float *values, size_t count)
{
    for (size_t at = 0; at < count;) {
        if (!counts(values[at])) {
            at++;
            continue;
        }

        uint64_t begin = (offset + at) % spans->row_length;
        size_t most = size_min(count - at, spans->row_length - begin);
        size_t length = 1;
        while (length < most && counts(values[at + length]))
            length++;

        struct row_span span = {(offset + at) / spans->row_length, begin, begin + length,
                                spans_value_count(spans)};
        if (add_span(spans, span, values + at) < 0)
            return -1;
        at += length;
    }
    return 0;
}

static bool lies_before(const struct row_span *span, uint64_t row, uint64_t column)
{
    return span->row < row || (span->row == row && span->end <= column);
}

size_t spans_seek(const struct spans *spans, uint64_t row, uint64_t column, size_t near)
{
    const struct row_span *table = spans_table(spans);
    size_t count = spans_count(spans);
    size_t low = near;
    size_t high = near;

    for (size_t step = 1; low > 0 && !lies_before(&table[low - 1], row, column); step *= 2) {
        high = low - 1;
        low -= size_min(step, low);
    }
    for (size_t step = 1; high < count && lies_before(&table[high], row, column); step *= 2) {
        low = high + 1;
        high = size_min(high + step, count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (lies_before(&table[middle], row, column))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct row_span *spans_of_value(const struct spans *spans, size_t value)
{
    const struct row_span *span = spans_table(spans);

    for (size_t count = spans_count(spans); count > 1; count -= count / 2)
        span += span[count / 2].first <= value ? count / 2 : 0;
    return span;
}

static size_t root_of(size_t *labels, size_t at)
{
    while (labels[at] != at)
        at = labels[at] = labels[labels[at]];
    return at;
}

static void unite(size_t *labels, size_t a, size_t b)
{
    a = root_of(labels, a);
    b = root_of(labels, b);
    labels[size_max(a, b)] = size_min(a, b);
}

size_t spans_label(const struct spans *image, size_t *labels)
{
    const struct row_span *spans = spans_table(image);
    size_t cursors[SPANS_NEAR + 1] = {0};
    size_t count = 0;

    for (size_t i = 0; i < spans_count(image); i++) {
        const struct row_span span = spans[i];

        labels[i] = i;
        for (size_t up = 0; up <= size_min(SPANS_NEAR, span.row); up++) {
            size_t at = cursors[up];

            while (lies_before(&spans[at], span.row - up,
                               span.begin - size_min(SPANS_NEAR, span.begin)))
                at++;
            cursors[up] = at;
            for (; at < i && spans[at].row == span.row - up &&
                   spans[at].begin < span.end + SPANS_NEAR;
                 at++)
                unite(labels, at, i);
        }
    }
    /* A parent comes before its children, so it has its number by then. */
    for (size_t i = 0; i < spans_count(image); i++)
        labels[i] = labels[i] == i ? count++ : labels[labels[i]];
    return count;
}

void spans_free(struct spans *spans)
{
    buffer_free(&spans->table);
    buffer_free(&spans->values);
}
