/* Points and directions in three dimensions. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include <math.h>

struct vector {
    double at[3];
};

static inline struct vector vector_of(const double at[3])
{
    return (struct vector){{at[0], at[1], at[2]}};
}

/* a + b * factor */
static inline struct vector vector_step(struct vector a, struct vector b, double factor)
{
    return (struct vector){
        {a.at[0] + b.at[0] * factor, a.at[1] + b.at[1] * factor, a.at[2] + b.at[2] * factor}};
}

static inline struct vector vector_minus(struct vector a, struct vector b)
{
    return vector_step(a, b, -1);
}

static inline struct vector vector_scaled(struct vector a, double factor)
{
    return (struct vector){{a.at[0] * factor, a.at[1] * factor, a.at[2] * factor}};
}

static inline double vector_dot(struct vector a, struct vector b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline struct vector vector_cross(struct vector a, struct vector b)
{
    return (struct vector){{a.at[1] * b.at[2] - a.at[2] * b.at[1],
                            a.at[2] * b.at[0] - a.at[0] * b.at[2],
                            a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static inline double vector_length(struct vector a)
{
    return sqrt(vector_dot(a, a));
}

static inline double vector_distance(struct vector a, struct vector b)
{
    return vector_length(vector_minus(a, b));
}

static inline struct vector vector_unit(struct vector a)
{
    return vector_scaled(a, 1 / vector_length(a));
}

/* In radians, and accurate however small. */
static inline double vector_angle(struct vector a, struct vector b)
{
    return atan2(vector_length(vector_cross(a, b)), vector_dot(a, b));
}

#endif
