#include "op/rig_fit/epipolar.h"

#include "base/extremes.h"
#include "base/size.h"

/* The misses between which agreement falls from 1 to 0, as shares of the image's longer side. A
 * good calibration is off by less than the first, or by less than LEAST_NEAR pixels. */
static const struct {
    double near;
    double far;
} scales[SAMPLE_KINDS] = {{0.0015, 0.03}, {0.005, 0.1}};
#define LEAST_NEAR 1.5

/* The factor by which one agreement's odds must exceed another's. Cameras see different parts of a
 * body move, which a fit can mimic. For bodies that then agree well, its square root is enough.
 * Good rigs stay well short of these on real footage of people, and on rendered badminton. */
#define CLEAR_FACTOR 1.33
#define FITTED_BODIES_FACTOR 1.7
#define BODIES_AGREE 0.8

/* The standard deviations by which it must do so: more if it leaves most samples unexplained. */
#define SIGNIFICANT 3.0
#define SIGNIFICANT_BY_FRAMES 2.5
#define SIGNIFICANT_IN_CLUTTER 4.0

/* Below this mean, nothing has been explained. */
#define LEAST_EXPLAINED 0.3

/* So much disagreement means nothing. */
#define DISAGREEMENT_FLOOR 0.1

enum {
    CENTER_SAMPLES = 12,   /* fewer may all agree by chance, under one of many hypotheses */
    COMPARED_SAMPLES = 400 /* of one camera: frames are skipped to stay near this */
};

static void flip(const float sample[2], const struct camera *camera, unsigned flips,
                 double pixel[2])
{
    bool transposes = flips & FLIP_TRANSPOSE;

    pixel[transposes] = flips & FLIP_X ? (double)camera->width - 1 - sample[0] : sample[0];
    pixel[!transposes] = flips & FLIP_Y ? (double)camera->height - 1 - sample[1] : sample[1];
}

bool sample_rays_aim(struct sample_rays *rays, const struct sample_window *window, size_t camera,
                     enum sample_kind kind, size_t member, unsigned flips)
{
    const struct camera_samples *samples = &window->cameras[camera];
    struct camera fitted = *rig_first(window->rig, member);
    struct phrase doubt;

    if (camera_fit(&fitted, &samples->framing, &doubt) < 0 ||
        (flips & FLIP_TRANSPOSE && fitted.width != fitted.height))
        return false;

    double side = (double)size_max(fitted.width, fitted.height);
    rays->kind = kind;
    rays->origin = camera_position(&fitted);
    for (unsigned axis = 0; axis < 3; axis++)
        rays->axes[axis] = vector_unit(camera_axis(&fitted, axis));
    rays->pixel_angle = 1 / fabs(fitted.lens.focal[0]);
    rays->near = greater(scales[kind].near * side, LEAST_NEAR) * rays->pixel_angle;
    rays->far = greater(scales[kind].far * side * rays->pixel_angle, 4 * rays->near);
    for (size_t frame = 0; frame < window->frames; frame++) {
        const struct image_samples *image = &samples->images[kind][frame];
        size_t count = 0;
        double pixel[2];

        for (size_t i = 0; i < image->count; i++) {
            flip(image->pixels[i], &fitted, flips, pixel);
            count += camera_ray(&fitted, pixel, &rays->directions[frame][count]);
        }
        rays->counts[frame] = count;
    }
    return true;
}

/* The directions of one image, about the line from the first camera to the second. Unused places
 * are far from everything, so that loops have a fixed length and are vectorised. */
struct planes {
    float along[MOST_SAMPLES];     /* the cosine of the angle to that line */
    float sine[MOST_SAMPLES];      /* and its sine */
    float across[2][MOST_SAMPLES]; /* a unit vector that tells the epipolar plane */
};

static void find_planes(struct planes *planes, const struct sample_rays *rays, size_t frame,
                        const struct vector basis[3])
{
    for (size_t i = 0; i < MOST_SAMPLES; i++) {
        const struct vector *direction = &rays->directions[frame][i];
        bool used = i < rays->counts[frame];
        float u = used ? (float)vector_dot(*direction, basis[1]) : 1;
        float v = used ? (float)vector_dot(*direction, basis[2]) : 0;
        float sine = sqrtf(u * u + v * v) + 1e-9F;

        planes->along[i] = used ? (float)vector_dot(*direction, basis[0]) : 0;
        planes->sine[i] = sine;
        planes->across[0][i] = used ? u / sine : 1e3F;
        planes->across[1][i] = v / sine;
    }
}

/* For each of `own`, the square of its least miss of any of `others`. `sign` is 1 if `own` is of
 * the first camera, and else -1. Lines of sight that diverge miss by that angle too. */
static void find_misses(const struct planes *restrict own, const struct planes *restrict others,
                        size_t other_count, float sign, float *restrict misses)
{
    for (size_t i = 0; i < MOST_SAMPLES; i++)
        misses[i] = INFINITY;
    for (size_t j = 0; j < other_count; j++) {
        for (size_t i = 0; i < MOST_SAMPLES; i++) {
            float u = own->across[0][i] - others->across[0][j];
            float v = own->across[1][i] - others->across[1][j];
            float sine = (own->sine[i] + others->sine[j]) / 2;
            float apart =
                sign * (own->sine[i] * others->along[j] - own->along[i] * others->sine[j]);
            float miss = (u * u + v * v) * sine * sine + apart * (apart + fabsf(apart)) / 2;

            misses[i] = miss < misses[i] ? miss : misses[i];
        }
    }
}

static void add_misses(struct agreement *agreement, const float *misses, size_t count, double near,
                       double far)
{
    double product = 1; /* one logarithm serves all */

    for (size_t i = 0; i < count; i++)
        product *= lesser(greater(misses[i], near * near), far * far) / (far * far);
    agreement->sum += log(product) / (2 * log(near / far));
    agreement->count += (double)count;
}

static struct vector rotation_of(const struct sample_rays *rays, const double turn[3])
{
    struct vector rotation = {{0, 0, 0}};

    for (unsigned axis = 0; axis < 3; axis++)
        rotation = vector_step(rotation, rays->axes[axis], turn[axis]);
    return rotation;
}

double epipolar_shift(const struct sample_window *window, const struct sample_rays *first,
                      const double turn[3], const struct sample_rays *second)
{
    struct vector baseline = vector_minus(second->origin, first->origin);
    struct vector rotation = rotation_of(first, turn);
    double squares = 0;
    double count = 0;

    for (size_t frame = 0; frame < window->frames; frame++) {
        for (size_t i = 0; i < first->counts[frame]; i++) {
            struct vector direction = first->directions[frame][i];
            struct vector across = vector_unit(vector_cross(baseline, direction));

            squares += pow(vector_dot(vector_cross(rotation, direction), across), 2);
            count++;
        }
    }
    return sqrt(squares / count) / first->pixel_angle;
}

/* Turning a camera one way is turning the basis the other. */
static void find_bases(const struct sample_rays *first, const double turn[3],
                       const struct sample_rays *second, struct vector bases[2][3])
{
    struct vector along = vector_unit(vector_minus(second->origin, first->origin));
    struct vector any = {{fabs(along.at[0]) < 0.5, fabs(along.at[0]) >= 0.5, 0}};
    struct vector rotation = rotation_of(first, turn);

    bases[1][0] = along;
    bases[1][1] = vector_unit(vector_cross(along, any));
    bases[1][2] = vector_cross(along, bases[1][1]);
    for (unsigned i = 0; i < 3; i++)
        bases[0][i] = vector_unit(vector_minus(bases[1][i], vector_cross(rotation, bases[1][i])));
}

void agreement_merge(struct agreement *total, struct agreement part)
{
    total->sum += part.sum;
    total->count += part.count;
    total->frames += part.frames;
    total->squares += part.squares;
}

void agreement_add(struct agreement *agreement, const struct sample_window *window,
                   const struct sample_rays *first, struct correction correction,
                   const struct sample_rays *second)
{
    double near = (first->near + second->near) / 2;
    double far = (first->far + second->far) / 2;
    struct vector bases[2][3];
    struct planes planes[2];
    float misses[MOST_SAMPLES];
    size_t samples = 0;

    find_bases(first, correction.turn, second, bases);
    for (size_t frame = 0; frame < window->frames; frame++)
        samples += first->counts[frame];
    for (size_t a = 0, b = 0; a < window->frames; a += 1 + samples / COMPARED_SAMPLES) {
        uint64_t wanted = (uint64_t)window->numbers[a] + (uint64_t)correction.lag;

        while (b + 1 < window->frames && window->numbers[b] < (int64_t)wanted)
            b++;
        if (window->numbers[b] != (int64_t)wanted || !first->counts[a] || !second->counts[b])
            continue;
        find_planes(&planes[0], first, a, bases[0]);
        find_planes(&planes[1], second, b, bases[1]);

        struct agreement frame = {.frames = 1};

        /* Of two images, the one with more centres has more that the other cannot see. */
        if (first->counts[a] <= second->counts[b] || first->kind == SAMPLE_BODIES) {
            find_misses(&planes[0], &planes[1], second->counts[b], 1, misses);
            add_misses(&frame, misses, first->counts[a], near, far);
        }
        if (second->counts[b] <= first->counts[a] || first->kind == SAMPLE_BODIES) {
            find_misses(&planes[1], &planes[0], first->counts[a], -1, misses);
            add_misses(&frame, misses, second->counts[b], near, far);
        }
        frame.squares = frame.sum * frame.sum / frame.count;
        agreement_merge(agreement, frame);
    }
}

/* Where nearly all samples agree, it is those that do not that count. */
static double odds_of(double mean)
{
    return mean / (1 + DISAGREEMENT_FLOOR - mean);
}

/* The variance of the mean, by the scatter between frames. */
static double frame_variance(struct agreement agreement)
{
    double mean = agreement_mean(agreement);

    if (agreement.frames == 0)
        return 0;
    return greater(agreement.squares / agreement.count - mean * mean, 0) / agreement.frames;
}

bool agreement_exceeds(struct agreement a, struct agreement b, enum sample_kind kind,
                       bool is_fitted)
{
    double high = agreement_mean(a);
    double low = agreement_mean(b);
    double variance = high * (1 - high) + low * (1 - low) + DISAGREEMENT_FLOOR;
    double factor = kind == SAMPLE_BODIES && is_fitted ? FITTED_BODIES_FACTOR : CLEAR_FACTOR;

    if (a.count < (kind == SAMPLE_BODIES ? BODY_SAMPLES : CENTER_SAMPLES))
        return false;
    if (high - low < SIGNIFICANT_BY_FRAMES * sqrt(frame_variance(a) + frame_variance(b)))
        return false;
    if (kind == SAMPLE_BODIES && high >= BODIES_AGREE)
        factor = sqrt(factor);
    return high >= LEAST_EXPLAINED && odds_of(high) > factor * odds_of(low) &&
           (high - low) * sqrt(a.count / variance) >
               (high > 0.5 ? SIGNIFICANT : SIGNIFICANT_IN_CLUTTER);
}
