#include "op/voxel/triangulate.h"

/* The centre of a patch is off that of its object by about this share of its radius. */
#define CENTER_ERROR 0.25

#define WORST_MISS 2.5

/* In world units, at the distance of a point. */
static double expected_error(const struct sighting *sighting, struct vector point, double blur)
{
    return blur + vector_distance(point, sighting->origin) *
                      (sighting->margin / 2 + CENTER_ERROR * sighting->radius);
}

double triangulate_miss(const struct sighting *sighting, struct vector point, double blur)
{
    struct vector offset = vector_minus(point, sighting->origin);

    if (vector_dot(offset, sighting->direction) <= 0)
        return INFINITY;
    return vector_length(vector_cross(offset, sighting->direction)) /
           expected_error(sighting, point, blur);
}

/* Least squares, by Cramer's rule. The guess sets the weights and keeps the numbers small. */
static struct vector nearest_point(const struct bundle *bundle, double blur, struct vector guess)
{
    struct vector rows[3] = {0};
    struct vector pull = {{0, 0, 0}};

    for (size_t i = 0; i < bundle->count; i++) {
        const struct sighting *sighting = bundle->sightings[i];
        struct vector direction = sighting->direction;
        struct vector offset = vector_minus(sighting->origin, guess);
        double error = expected_error(sighting, guess, blur) / blur;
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

bool triangulate(struct bundle *bundle, double blur, struct vector *point)
{
    while (bundle->count >= 2) {
        struct vector nearest = nearest_point(bundle, blur, *point);
        size_t worst = 0;
        double worst_miss = 0;

        if (!isfinite(vector_length(nearest)))
            return false;
        for (size_t i = 0; i < bundle->count; i++) {
            double miss = triangulate_miss(bundle->sightings[i], nearest, blur);

            if (miss > worst_miss) {
                worst = i;
                worst_miss = miss;
            }
        }
        if (worst_miss <= WORST_MISS) {
            *point = nearest;
            return true;
        }
        bundle->sightings[worst] = bundle->sightings[--bundle->count];
    }
    return false;
}
