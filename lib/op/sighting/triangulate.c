#include "op/sighting/triangulate.h"

/* The centre of a patch may be off that of its object by this share of its radius. */
#define CENTER_ERROR 0.5

double triangulate_miss(const struct sighting *sighting, struct vector point)
{
    return vector_distance(vector_unit(vector_minus(point, sighting->origin)), sighting->direction);
}

double triangulate_tolerance(const struct sighting *sighting)
{
    return sighting->margin + CENTER_ERROR * sighting->radius;
}

/* Least squares, by Cramer's rule. The guess sets the weights and keeps the numbers small. */
static struct vector nearest_point(const struct bundle *bundle, struct vector guess)
{
    struct vector rows[3] = {0};
    struct vector pull = {{0, 0, 0}};

    for (size_t i = 0; i < bundle->count; i++) {
        const struct sighting *sighting = bundle->sightings[i];
        struct vector direction = sighting->direction;
        struct vector offset = vector_minus(sighting->origin, guess);
        double error = triangulate_tolerance(sighting) * vector_length(offset);
        double weight = sighting->certainty / (error * error);

        for (unsigned axis = 0; axis < 3; axis++) {
            rows[axis] = vector_step(rows[axis], direction, -weight * direction.at[axis]);
            rows[axis].at[axis] += weight;
        }
        pull = vector_step(pull, vector_step(offset, direction, -vector_dot(offset, direction)),
                           weight);
    }

    double determinant = vector_dot(rows[0], vector_cross(rows[1], rows[2]));
    for (unsigned axis = 0; axis < 3; axis++)
        guess.at[axis] +=
            vector_dot(pull, vector_cross(rows[(axis + 1) % 3], rows[(axis + 2) % 3])) /
            determinant;
    return guess;
}

bool triangulate(struct bundle *bundle, struct vector *point)
{
    while (bundle->count >= 2) {
        struct vector nearest = nearest_point(bundle, *point);
        size_t worst = 0;
        double worst_miss = 0;

        if (!isfinite(vector_length(nearest)))
            return false;
        for (size_t i = 0; i < bundle->count; i++) {
            const struct sighting *sighting = bundle->sightings[i];
            double miss = triangulate_miss(sighting, nearest) / triangulate_tolerance(sighting);

            if (miss > worst_miss) {
                worst = i;
                worst_miss = miss;
            }
        }
        if (worst_miss <= 1) {
            *point = nearest;
            return true;
        }
        for (bundle->count--; worst < bundle->count; worst++)
            bundle->sightings[worst] = bundle->sightings[worst + 1];
    }
    return false;
}
