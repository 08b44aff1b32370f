#include "format/color/colorimetry.h"

#include "base/vector.h"

/* In cd/m^2. */
#define PQ_PEAK 10000.0

/* ITU-R BT.2100, for a display of 1,000 cd/m^2. */
#define HLG_GAMMA 1.2
static const struct vector hlg_luminance = {{0.2627, 0.6780, 0.0593}};

/* The white of ICC's connection space. */
static const struct vector d50 = {{0.9642, 1, 0.8249}};

/* From XYZ to the cone responses that ICC uses to adapt one white to another. */
static const struct matrix3 bradford = {
    {{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};

static struct vector apply(struct matrix3 m, struct vector v)
{
    return (struct vector){{vector_dot(vector_of(m.at[0]), v), vector_dot(vector_of(m.at[1]), v),
                            vector_dot(vector_of(m.at[2]), v)}};
}

static struct matrix3 multiply(struct matrix3 a, struct matrix3 b)
{
    struct matrix3 product;

    for (size_t i = 0; i < 3; i++) {
        for (size_t k = 0; k < 3; k++)
            product.at[i][k] =
                a.at[i][0] * b.at[0][k] + a.at[i][1] * b.at[1][k] + a.at[i][2] * b.at[2][k];
    }
    return product;
}

static struct matrix3 invert(struct matrix3 m)
{
    struct matrix3 inverse;

    for (size_t k = 0; k < 3; k++) {
        struct vector column =
            vector_cross(vector_of(m.at[(k + 1) % 3]), vector_of(m.at[(k + 2) % 3]));
        double determinant = vector_dot(vector_of(m.at[k]), column);

        for (size_t i = 0; i < 3; i++)
            inverse.at[i][k] = column.at[i] / determinant;
    }
    return inverse;
}

static struct matrix3 diagonal(double a, double b, double c)
{
    return (struct matrix3){{{a, 0, 0}, {0, b, 0}, {0, 0, c}}};
}

/* From linear RGB to XYZ under D50. */
static struct matrix3 colorants_of(const struct primaries *primaries)
{
    const double *xy = primaries->xy[3];
    struct vector white = {{xy[0] / xy[1], 1, (1 - xy[0] - xy[1]) / xy[1]}};
    struct matrix3 xyz;

    for (size_t k = 0; k < 3; k++) {
        xyz.at[0][k] = primaries->xy[k][0];
        xyz.at[1][k] = primaries->xy[k][1];
        xyz.at[2][k] = 1 - primaries->xy[k][0] - primaries->xy[k][1];
    }

    struct vector amounts = apply(invert(xyz), white);
    struct vector from = apply(bradford, white);
    struct vector to = apply(bradford, d50);
    struct matrix3 gains =
        diagonal(to.at[0] / from.at[0], to.at[1] / from.at[1], to.at[2] / from.at[2]);
    return multiply(multiply(invert(bradford), multiply(gains, bradford)),
                    multiply(xyz, diagonal(amounts.at[0], amounts.at[1], amounts.at[2])));
}

static struct matrix3 to_srgb(struct matrix3 colorants)
{
    return multiply(invert(colorants_of(&srgb_primaries)), colorants);
}

/* The EETF of ITU-R BT.2390, for a display that goes from 0 to the reference white. Light is in
 * cd/m^2, and the peak exceeds that white. */
static double map_tone(double light, double peak)
{
    double top = transfer_encode(TRANSFER_PQ, peak / PQ_PEAK);
    double white = transfer_encode(TRANSFER_PQ, REFERENCE_WHITE / PQ_PEAK) / top;
    double knee = 1.5 * white - 0.5;
    double t = (transfer_encode(TRANSFER_PQ, light / PQ_PEAK) / top - knee) / (1 - knee);

    if (t <= 0)
        return light;

    double value = (2 * t * t * t - 3 * t * t + 1) * knee +
                   (t * t * t - 2 * t * t + t) * (1 - knee) + (3 * t * t - 2 * t * t * t) * white;
    return PQ_PEAK * transfer_decode(TRANSFER_PQ, value * top);
}

/* Where sample `i` of a curve lies. */
static double place_of_sample(size_t i)
{
    return (double)size_min(i, CURVE_STEPS) / CURVE_STEPS;
}

static double light_of_sample(size_t i)
{
    return place_of_sample(i) * place_of_sample(i);
}

void colorimetry_fill_profile(struct srgb_tables *tables, const struct matrix3 *colorants)
{
    struct matrix3 matrix = to_srgb(*colorants);

    for (size_t i = 0; i < 3; i++) {
        for (size_t k = 0; k < 3; k++)
            tables->matrix[i][k] = (float)matrix.at[i][k];
    }
    for (size_t i = 0; i < COUNT_OF(tables->encode.at); i++)
        tables->encode.at[i] = (float)transfer_encode(TRANSFER_SRGB, light_of_sample(i));
}

static void fill_system_gamma(struct srgb_tables *tables, double peak)
{
    tables->has_system_gamma = true;
    for (size_t c = 0; c < 3; c++)
        tables->luminance[c] = (float)hlg_luminance.at[c];
    for (size_t i = 0; i < COUNT_OF(tables->system_gain.at); i++)
        tables->system_gain.at[i] =
            (float)(peak / REFERENCE_WHITE * pow(light_of_sample(i), HLG_GAMMA - 1));
}

static void fill_tone_gain(struct srgb_tables *tables, double peak)
{
    tables->peak = (float)(peak / REFERENCE_WHITE);
    tables->tone_gain.at[0] = 1;
    for (size_t i = 1; i < COUNT_OF(tables->tone_gain.at); i++) {
        double light = peak * light_of_sample(i);

        tables->tone_gain.at[i] = (float)(map_tone(light, peak) / light);
    }
}

void colorimetry_fill(struct srgb_tables *tables, const struct color_space *space)
{
    struct matrix3 colorants = colorants_of(space->primaries);
    double unit = space->transfer == TRANSFER_PQ ? PQ_PEAK / REFERENCE_WHITE : 1;

    colorimetry_fill_profile(tables, &colorants);
    for (size_t i = 0; i < COUNT_OF(tables->decode[0].at); i++)
        tables->decode[0].at[i] =
            (float)(unit * transfer_decode(space->transfer, place_of_sample(i)));
    tables->decode[2] = tables->decode[1] = tables->decode[0];
    if (space->transfer == TRANSFER_HLG)
        fill_system_gamma(tables, space->peak);
    if (space->peak > REFERENCE_WHITE)
        fill_tone_gain(tables, space->peak);
}

void colorimetry_from_srgb(const struct color_space *space, double rgb[3])
{
    struct vector light;
    double gain = space->transfer == TRANSFER_PQ ? REFERENCE_WHITE / PQ_PEAK : 1;

    for (size_t c = 0; c < 3; c++)
        light.at[c] = transfer_decode(TRANSFER_SRGB, rgb[c]);
    light = apply(invert(to_srgb(colorants_of(space->primaries))), light);
    if (space->transfer == TRANSFER_HLG) {
        double white = REFERENCE_WHITE / space->peak;
        double luminance = white * vector_dot(hlg_luminance, light);

        gain = luminance > 0 ? white * pow(luminance, 1 / HLG_GAMMA - 1) : 0;
    }
    for (size_t c = 0; c < 3; c++)
        rgb[c] = fmin(transfer_encode(space->transfer, fmax(gain * light.at[c], 0)), 1);
}
