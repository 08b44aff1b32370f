/* Without an argument, holds the nearest-point search and the assignment to brute force.
 *
 * `assignment -` solves problems from standard input, for tests/track.bats to check. Each is f64s:
 * rows, columns, the cost of no pairing, and a matrix in which infinity forbids one. The answer is
 * an f64 for each row: its column, or -1. */
#include "base/assignment.h"
#include "base/nearest.h"
#include "base/size.h"
#include "kernels/array/random.h"
#include "tests/lib/check.h"

static double random_below(uint64_t limit)
{
    static uint64_t count;

    return (double)(random_bits(1, count++) % limit);
}

static void solve(struct assignment *assignment, const double *costs, size_t rows, size_t columns,
                  double unpaired)
{
    CHECK(assignment_reset(assignment, rows, columns) == 0);
    for (size_t i = 0; i < rows * columns; i++) {
        if (isfinite(costs[i]))
            CHECK(assignment_allow(assignment,
                                   (struct pairing){i / columns, i % columns, costs[i]}) == 0);
    }
    assignment_solve(assignment, unpaired);
}

static double least_cost(const double *costs, size_t rows, size_t columns, double unpaired,
                         unsigned used)
{
    if (rows == 0)
        return 0;

    double least = unpaired + least_cost(costs + columns, rows - 1, columns, unpaired, used);
    for (size_t i = 0; i < columns; i++) {
        if (!(used >> i & 1))
            least = fmin(least, costs[i] + least_cost(costs + columns, rows - 1, columns, unpaired,
                                                      used | 1U << i));
    }
    return least;
}

/* Costs are whole numbers, so sums are exact and ties are common. */
static void check_assignment(struct assignment *assignment)
{
    double costs[25] = {0};
    size_t rows = (size_t)random_below(6);
    size_t columns = (size_t)random_below(6);
    double unpaired = random_below(12) - 3;
    double total = 0;
    unsigned used = 0;

    for (size_t i = 0; i < COUNT_OF(costs); i++)
        costs[i] = random_below(4) == 0 ? INFINITY : random_below(10) - 4;
    solve(assignment, costs, rows, columns, unpaired);
    for (size_t row = 0; row < rows; row++) {
        const struct pairing *pairing = assignment_of(assignment, row);

        CHECK(!pairing || (pairing->row == row && !(used >> pairing->column & 1)));
        used |= pairing ? 1U << pairing->column : 0;
        total += pairing ? pairing->cost : unpaired;
    }
    CHECK(total == least_cost(costs, rows, columns, unpaired, 0));
}

/* Points lie on a coarse and flat lattice, so many share a coordinate or a place. */
static void check_nearest(struct nearest_tree *tree)
{
    struct vector points[800];
    struct neighbour found[8];
    size_t count = (size_t)random_below(COUNT_OF(points) >> (unsigned)random_below(8));
    size_t most = 1 + (size_t)random_below(COUNT_OF(found));
    struct vector place = {{random_below(30), random_below(30), random_below(3)}};
    double radius = random_below(2) > 0 ? random_below(12) : INFINITY;
    size_t within = 0;

    for (size_t i = 0; i < count; i++) {
        points[i] = (struct vector){{random_below(25), random_below(9), random_below(2)}};
        points[i].at[0] *= random_below(1000) > 0 ? 1 : 1e100;
        within += vector_distance(points[i], place) <= radius;
    }
    CHECK(nearest_build(tree, points, count) == 0);

    size_t listed = nearest_find(tree, &place, radius, found, most);
    CHECK(listed == size_min(within, most));
    for (size_t rank = 0; rank < listed; rank++) {
        size_t nearer = 0;
        size_t as_near = 0;
        size_t earlier_ties = 0;

        CHECK(vector_distance(points[found[rank].index], place) == found[rank].distance);
        for (size_t i = 0; i < count; i++) {
            double distance = vector_distance(points[i], place);

            nearer += distance < found[rank].distance;
            as_near += distance <= found[rank].distance;
            earlier_ties += distance == found[rank].distance && i < found[rank].index;
        }
        CHECK(nearer <= rank && rank < as_near);
        CHECK(count > 256 || nearer + earlier_ties == rank);
    }
}

static void serve(struct assignment *assignment)
{
    for (double head[3]; fread(head, sizeof head, 1, stdin) == 1;) {
        size_t rows = (size_t)head[0];
        size_t columns = (size_t)head[1];
        double *costs = allocate(rows * columns, sizeof *costs);

        CHECK(costs && fread(costs, sizeof *costs, rows * columns, stdin) == rows * columns);
        solve(assignment, costs, rows, columns, head[2]);
        for (size_t row = 0; row < rows; row++) {
            const struct pairing *pairing = assignment_of(assignment, row);
            double column = pairing ? (double)pairing->column : -1;

            CHECK(fwrite(&column, sizeof column, 1, stdout) == 1);
        }
        free(costs);
    }
}

int main(int argc, char **argv)
{
    struct assignment assignment = {0};
    struct nearest_tree tree = {0};

    (void)argv;
    if (argc > 1)
        serve(&assignment);
    for (size_t round = 0; argc == 1 && round < 2000; round++) {
        check_assignment(&assignment);
        check_nearest(&tree);
    }
    assignment_free(&assignment);
    nearest_free(&tree);
    return 0;
}
