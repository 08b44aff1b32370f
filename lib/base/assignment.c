/* Shortest augmenting paths: rows join one at a time, each along the cheapest chain of exchanges.
 * Potentials on the columns keep every step's cost at 0 or more, so Dijkstra's search finds it. */
#include "base/assignment.h"

#include <math.h>
#include <string.h>

struct row {
    size_t first; /* of its pairings */
    size_t count;
    const struct pairing *chosen;
};

struct column {
    const struct pairing *chosen;
    double potential;

    /* Of one search. */
    const struct pairing *via; /* NULL until it is reached */
    double distance;
    bool settled;
};

struct search {
    const struct pairing *pairings;
    struct row *rows;
    struct column *columns;
    double unpaired;

    size_t *reached; /* columns, the settled ones first */
    size_t reached_count;
    size_t settled_count;

    /* The cheapest chain so far that ends by leaving a row unpaired. */
    size_t left_row;
    double left_distance;
};

static int prepare_zeros(struct buffer *buffer, size_t count, size_t size)
{
    if (buffer_prepare(buffer, count, size) < 0)
        return -1;
    memset(buffer->data, 0, buffer->size);
    return 0;
}

int assignment_reset(struct assignment *assignment, size_t rows, size_t columns)
{
    assignment->pairings.size = 0;
    if (prepare_zeros(&assignment->rows, rows, sizeof(struct row)) < 0 ||
        prepare_zeros(&assignment->columns, columns, sizeof(struct column)) < 0)
        return -1;
    return buffer_prepare(&assignment->reached, columns, sizeof(size_t));
}

int assignment_allow(struct assignment *assignment, struct pairing pairing)
{
    struct row *row = (struct row *)(void *)assignment->rows.data + pairing.row;

    if (row->count++ == 0)
        row->first = assignment->pairings.size / sizeof pairing;
    return buffer_append(&assignment->pairings, &pairing, sizeof pairing);
}

/* Relaxes the row's edges, given that it costs `distance` to free the row. */
static void relax(struct search *search, size_t index, double distance)
{
    const struct row *row = &search->rows[index];

    if (distance + search->unpaired < search->left_distance) {
        search->left_distance = distance + search->unpaired;
        search->left_row = index;
    }
    for (size_t i = row->first; i < row->first + row->count; i++) {
        const struct pairing *pairing = &search->pairings[i];
        struct column *column = &search->columns[pairing->column];
        double through = distance + pairing->cost + column->potential;

        if (!column->via)
            search->reached[search->reached_count++] = pairing->column;
        else if (column->settled || through >= column->distance)
            continue;
        column->via = pairing;
        column->distance = through;
    }
}

/* The nearest column that is not settled yet, or NULL if leaving a row is cheaper. */
static struct column *settle_next(struct search *search)
{
    size_t *next = &search->reached[search->settled_count];
    size_t *nearest = NULL;
    double least = search->left_distance;

    for (size_t *each = next; each < search->reached + search->reached_count; each++) {
        if (search->columns[*each].distance < least) {
            least = search->columns[*each].distance;
            nearest = each;
        }
    }
    if (!nearest)
        return NULL;

    size_t index = *nearest;
    *nearest = *next;
    *next = index;
    search->settled_count++;
    search->columns[index].settled = true;
    return &search->columns[index];
}

/* Gives a row `pairing`, or none, and hands what it had on along the chain that reached it. */
static void augment(struct search *search, size_t row, const struct pairing *pairing)
{
    for (;;) {
        const struct pairing *before = search->rows[row].chosen;

        search->rows[row].chosen = pairing;
        if (pairing)
            search->columns[pairing->column].chosen = pairing;
        if (!before)
            return;
        pairing = search->columns[before->column].via;
        row = pairing->row;
    }
}

static void add_row(struct search *search, size_t row)
{
    struct column *end;

    search->reached_count = search->settled_count = 0;
    search->left_distance = INFINITY;
    relax(search, row, 0);
    while ((end = settle_next(search)) && end->chosen)
        relax(search, end->chosen->row, end->distance - end->chosen->cost - end->potential);

    double length = end ? end->distance : search->left_distance;
    augment(search, end ? end->via->row : search->left_row, end ? end->via : NULL);
    for (size_t i = 0; i < search->reached_count; i++) {
        struct column *column = &search->columns[search->reached[i]];

        if (column->settled)
            column->potential += length - column->distance;
        column->via = NULL;
        column->settled = false;
    }
}

void assignment_solve(struct assignment *assignment, double unpaired)
{
    struct search search = {
        .pairings = (const void *)assignment->pairings.data,
        .rows = (void *)assignment->rows.data,
        .columns = (void *)assignment->columns.data,
        .unpaired = unpaired,
        .reached = (void *)assignment->reached.data,
    };

    for (size_t row = 0; row < assignment->rows.size / sizeof(struct row); row++) {
        if (search.rows[row].count > 0)
            add_row(&search, row);
    }
}

const struct pairing *assignment_of(const struct assignment *assignment, size_t row)
{
    return ((const struct row *)(const void *)assignment->rows.data)[row].chosen;
}

void assignment_free(struct assignment *assignment)
{
    buffer_free(&assignment->pairings);
    buffer_free(&assignment->rows);
    buffer_free(&assignment->columns);
    buffer_free(&assignment->reached);
}
