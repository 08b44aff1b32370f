#include "op/array/columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "stream/spool.h"

struct column_names column_names_of(const struct record *record)
{
    const struct shape *shape = &record->shape;
    size_t count = tags_count(&record->tags, "columns");
    struct tag tag;

    if (count == 0 || shape->rank == 0 || count != shape->dims[shape->rank - 1] ||
        !tags_find(&record->tags, "columns", &tag))
        return (struct column_names){0};
    return (struct column_names){tag.value, tag.size, count};
}

int column_names_settle(struct source *source)
{
    const struct record *record = &source->record;

    return record->shape.rank == 1 && tags_has(&record->tags, "columns") ? spool_settle(source) : 0;
}

bool column_names_equal(struct column_names a, struct column_names b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.texts, b.texts, a.size) == 0);
}

struct phrase column_names_phrase(struct column_names names)
{
    struct phrase phrase = {"("};
    size_t whole = names.size > 0 ? names.size - 1 : 0;
    size_t length = size_min(whole, sizeof phrase.text - sizeof "(...)");

    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)names.texts[i];

        phrase.text[1 + i] = (char)(byte >= ' ' ? byte : byte ? '?' : ',');
    }
    snprintf(phrase.text + 1 + length, sizeof "...)", length < whole ? "...)" : ")");
    return phrase;
}

size_t column_names_find(struct column_names names, const char *wanted, size_t *column)
{
    const char *name = names.texts;
    size_t exact = 0;
    size_t alike = 0;

    for (size_t i = 0; i < names.count; i++, name += strlen(name) + 1) {
        if (strcasecmp(name, wanted) != 0)
            continue;
        if (strcmp(name, wanted) == 0 ? exact++ == 0 : exact + alike++ == 0)
            *column = i;
    }
    return exact > 0 ? exact : alike;
}

/* The names that are present are sorted, as a table may have a hundred thousand. */
struct candidate {
    const char *name;
    size_t column;
    bool taken;
};

static int compare_without_case(const void *a, const void *b)
{
    return strcasecmp(((const struct candidate *)a)->name, ((const struct candidate *)b)->name);
}

static int compare_with_case(const void *a, const void *b)
{
    int order = compare_without_case(a, b);

    return order ? order
                 : strcmp(((const struct candidate *)a)->name, ((const struct candidate *)b)->name);
}

/* The rule of column_names_find. NULL unless there is just one. */
static struct candidate *find_candidate(struct candidate *sorted, size_t count, const char *name)
{
    const struct candidate key = {.name = name};
    int (*compare)(const void *, const void *) = compare_with_case;
    struct candidate *found = bsearch(&key, sorted, count, sizeof key, compare);

    if (!found) {
        compare = compare_without_case;
        found = bsearch(&key, sorted, count, sizeof key, compare);
    }
    if (!found || (found > sorted && compare(&key, found - 1) == 0) ||
        (found + 1 < sorted + count && compare(&key, found + 1) == 0))
        return NULL;
    return found;
}

static bool take_candidates(struct column_order *order, struct column_names wanted,
                            struct candidate *sorted)
{
    const char *name = wanted.texts;

    for (size_t i = 0; i < wanted.count; i++, name += strlen(name) + 1) {
        struct candidate *found = find_candidate(sorted, order->width, name);

        if (!found || found->taken)
            return false;
        found->taken = true;
        order->from[i] = found->column;
    }
    return true;
}

int column_order_find(struct column_order *order, struct column_names wanted,
                      struct column_names present)
{
    const char *name = present.texts;

    free(order->from);
    *order = (struct column_order){allocate(wanted.count, sizeof *order->from), wanted.count,
                                   present.count};

    struct candidate *sorted = order->from ? allocate(present.count, sizeof *sorted) : NULL;
    if (!sorted)
        return -1;
    for (size_t i = 0; i < present.count; i++, name += strlen(name) + 1)
        sorted[i] = (struct candidate){name, i, false};
    qsort(sorted, present.count, sizeof *sorted, compare_with_case);

    bool paired = take_candidates(order, wanted, sorted);
    free(sorted);
    return paired;
}

static inline void copy_rows(const struct column_order *order, char *out, const char *in,
                             size_t element_size, size_t rows)
{
    for (; rows > 0; rows--, in += order->width * element_size) {
        for (size_t i = 0; i < order->count; i++, out += element_size)
            memcpy(out, in + order->from[i] * element_size, element_size);
    }
}

/* With a constant size, each copy is one move. */
void column_order_apply(const struct column_order *order, void *out, const void *in,
                        size_t element_size, size_t rows)
{
    if (element_size == sizeof(double))
        copy_rows(order, out, in, sizeof(double), rows);
    else if (element_size == sizeof(float))
        copy_rows(order, out, in, sizeof(float), rows);
    else
        copy_rows(order, out, in, element_size, rows);
}

void column_order_free(struct column_order *order)
{
    free(order->from);
    *order = (struct column_order){0};
}
