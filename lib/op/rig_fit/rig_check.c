#include "op/rig_fit/rig_check.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/size.h"
#include "op/rig_fit/assignment.h"

/* For each kind of sample, the mean agreement that no correction could clearly exceed. */
static const double good[SAMPLE_KINDS] = {0.83, 0.89};

/* A turn has three free numbers, so it fits more by chance, and a large one more so. */
#define SIMPLER_FACTOR 1.03

/* With only two cameras, some turn always makes bodies agree a little better than this. */
#define POOR_FOR_TWO 0.75

/* A camera fits no better than chance if its flipped images reach this share of its agreement. */
#define CHANCE_SHARE 0.95

enum {
    NEIGHBOURS = 2, /* on each side in the rig's order, with which a camera is compared */
    LONGEST_LAG = 32,
    TURN_STEPS = 3,    /* of the coarse search, to each side */
    TURN_HALVINGS = 4, /* of the fine search */
    ROLL_STEPS = 3,    /* a roll moves a typical pixel a third as far as a turn does */
    GROUP = 32,        /* cameras that are checked together, which bounds the memory */
    ENOUGH_FRAMES = 8,
    ENOUGH_SAMPLES = 60 /* to say that a camera fits no better than by chance */
};

struct finding {
    size_t camera;
    unsigned flips;
    struct correction correction;
    struct agreement agreement;
    double gain;   /* over the rig as it is */
    double pixels; /* that its turn amounts to */
};

struct checker {
    const struct sample_window *window;
    size_t count;
    size_t cameras[GROUP];    /* those that have had images */
    struct sample_rays *rays; /* for each of them, and one to spare */
    struct finding best;
    bool is_good[GROUP];  /* in samples of some kind */
    bool is_exact[GROUP]; /* its centres agree, which says more than bodies can */
    bool fits[GROUP];     /* better than chance, in samples of some kind */
    bool misfits[GROUP];  /* no better, in samples of some kind */
};

static struct agreement agreement_of(const struct checker *checker, size_t camera,
                                     const struct sample_rays *rays, struct correction correction)
{
    struct agreement agreement = {0};
    size_t others = size_min(checker->count - 1, 2 * (size_t)NEIGHBOURS);

    for (size_t i = 1; i <= others; i++) {
        size_t step = i <= NEIGHBOURS ? i : checker->count - (i - NEIGHBOURS);

        agreement_add(&agreement, checker->window, rays, correction,
                      &checker->rays[(camera + step) % checker->count]);
    }
    return agreement;
}

static void try_correction(const struct checker *checker, struct finding *best,
                           struct correction correction, double factor)
{
    struct agreement agreement =
        agreement_of(checker, best->camera, &checker->rays[best->camera], correction);

    if (agreement.sum > factor * best->agreement.sum)
        *best = (struct finding){best->camera, 0, correction, agreement};
}

/* A lag leaves fewer frames to compare, so means count here, as long as half are left. */
static void search_lags(const struct checker *checker, struct finding *best)
{
    double least = best->agreement.count / 2;

    for (int64_t i = 2; i / 2 <= LONGEST_LAG; i++) {
        const struct correction correction = {i % 2 ? -(i / 2) : i / 2};
        struct agreement agreement =
            agreement_of(checker, best->camera, &checker->rays[best->camera], correction);

        if (agreement.sum > best->agreement.sum ||
            (agreement.count >= least &&
             agreement_mean(agreement) > 1.01 * agreement_mean(best->agreement)))
            *best = (struct finding){best->camera, 0, correction, agreement};
    }
}

/* A turn along the epipolar lines changes nothing, so a step must gain something to be taken. */
static void refine_turn(const struct checker *checker, struct finding *best, double step)
{
    for (int halving = 0; halving < TURN_HALVINGS; halving++) {
        const struct correction from = best->correction;

        step /= 2;
        for (unsigned i = 0; i < 6; i++) {
            struct correction correction = from;

            correction.turn[i / 2] += (i % 2 ? step : -step) * (i / 2 == 2 ? ROLL_STEPS : 1);
            try_correction(checker, best, correction, 1.005);
        }
    }
}

static void search_turns(const struct checker *checker, struct finding *best)
{
    double step = 0.7 * checker->rays[best->camera].far;
    struct finding large = *best;

    refine_turn(checker, best, step);
    for (int ring = 1; ring <= TURN_STEPS; ring++) {
        for (int x = -ring; x <= ring; x++) {
            for (int y = -ring; y <= ring; y += abs(x) == ring ? 1 : 2 * ring)
                try_correction(checker, &large, (struct correction){0, {x * step, y * step, 0}},
                               SIMPLER_FACTOR);
        }
    }
    if (large.correction.turn[0] != 0 || large.correction.turn[1] != 0)
        refine_turn(checker, &large, step);
    if (large.agreement.sum > SIMPLER_FACTOR * best->agreement.sum)
        *best = large;
}

/* Returns the middle agreement of the three flips that any image allows. */
static double search_flips(const struct checker *checker, enum sample_kind kind,
                           struct finding *best)
{
    struct sample_rays *spare = &checker->rays[checker->count];
    size_t member = checker->cameras[best->camera];
    double means[2 * FLIP_TRANSPOSE] = {0};

    for (unsigned flips = 1; flips < COUNT_OF(means); flips++) {
        if (!sample_rays_aim(spare, checker->window, member, kind, member, flips))
            continue;

        struct agreement agreement =
            agreement_of(checker, best->camera, spare, (struct correction){0});
        means[flips] = agreement_mean(agreement);
        if (agreement.sum > best->agreement.sum && means[flips] > agreement_mean(best->agreement))
            *best = (struct finding){best->camera, flips, {0}, agreement};
    }
    return fmax(fmin(means[1], means[2]), fmin(fmax(means[1], means[2]), means[3]));
}

static void check_camera(struct checker *checker, size_t camera, enum sample_kind kind)
{
    struct agreement given =
        agreement_of(checker, camera, &checker->rays[camera], (struct correction){0});
    struct finding best = {camera, .agreement = given};
    struct finding turned = best;
    double mean = agreement_mean(given);

    if (kind == SAMPLE_BODIES && (given.count < BODY_SAMPLES || checker->is_exact[camera]))
        return;
    if (mean >= good[kind]) {
        checker->is_good[camera] = checker->fits[camera] = true;
        checker->is_exact[camera] = kind == SAMPLE_CENTERS && given.count >= ENOUGH_SAMPLES;
        return;
    }
    search_lags(checker, &best);

    double chance = search_flips(checker, kind, &best);
    if (given.count >= ENOUGH_SAMPLES && checker->window->frames >= ENOUGH_FRAMES &&
        chance < good[kind])
        *(CHANCE_SHARE * mean > chance ? &checker->fits[camera] : &checker->misfits[camera]) = true;
    if (kind == SAMPLE_CENTERS || checker->count > 2 || mean < POOR_FOR_TWO)
        search_turns(checker, &turned);
    if (!agreement_exceeds(best.agreement, given, kind, false))
        best.agreement = given;
    if (agreement_exceeds(turned.agreement, given, kind, true) &&
        agreement_mean(turned.agreement) > SIMPLER_FACTOR * agreement_mean(best.agreement))
        best = turned;
    best.gain = (agreement_mean(best.agreement) - mean) * fmax(given.count, best.agreement.count);
    if (best.gain <= checker->best.gain)
        return;
    for (size_t other = 0; other < checker->count; other++) {
        if (other != camera)
            best.pixels =
                fmax(best.pixels, epipolar_shift(checker->window, &checker->rays[camera],
                                                 best.correction.turn, &checker->rays[other]));
    }
    checker->best = best;
}

static const char *name_of(const struct checker *checker, size_t camera)
{
    return checker->window->cameras[checker->cameras[camera]].name;
}

static void warn_of_finding(const struct checker *checker)
{
    static const char *const flips[] = {"",
                                        "mirrored left to right",
                                        "mirrored top to bottom",
                                        "rotated by 180 degrees",
                                        "rotated by 90 degrees and mirrored",
                                        "rotated by 90 degrees clockwise",
                                        "rotated by 90 degrees anticlockwise",
                                        "rotated by 90 degrees and mirrored"};
    const struct finding *best = &checker->best;
    const char *name = name_of(checker, best->camera);
    const char *others = checker->count == 2 ? name_of(checker, 1 - best->camera) : "the others";
    int64_t lag = best->correction.lag;

    if (best->flips)
        warning("camera %s does not fit the rig: its images seem to be %s", name,
                flips[best->flips]);
    else if (lag != 0)
        warning("camera %s is out of step: its clock seems to have started %" PRId64 " frame%s %s "
                "than that of %s. Give vmotion --offset %s=%" PRId64
                ", plus any offset that it has",
                name, imaxabs(lag), imaxabs(lag) == 1 ? "" : "s", lag > 0 ? "later" : "earlier",
                others, name, -lag);
    else
        warning("camera %s is about %.0f pixels off from %s, from frame %" PRId64 " on: a camera "
                "has moved, or the calibration is inexact, and positions are off accordingly",
                name, best->pixels, others, checker->window->numbers[0]);
}

/* Sets *swapped, if the cameras fit better in each other's places. */
static int check_assignment(struct rig_check *check, const struct checker *checker, bool *swapped)
{
    const struct rig *rig = checker->window->rig;
    struct assignment best;
    struct buffer text = {0};
    int status = 0;

    if (checker->count < rig->count || rig->count > ASSIGNMENT_MOST_CAMERAS)
        return 0;
    if (assignment_find(&best, checker->window) < 0)
        return -1;
    *swapped = best.gain > checker->best.gain;
    for (size_t i = 0; *swapped && status == 0 && i < rig->count; i++) {
        if (best.members[i] == i || check->warned[i])
            continue;
        check->warned[i] = true;
        status = buffer_print(&text, "%s%s fits the rig's %s", text.size ? ", " : "",
                              name_of(checker, i), rig->members[best.members[i]].name);
    }
    if (status == 0 && text.size > 0) {
        status = fail("cameras seem to be swapped (%s): name them with vmotion --camera NAME=PATH",
                      (const char *)text.data);
        if (!check->is_guessed) {
            warning("%s", error_last()->text);
            status = 0;
        }
    }
    buffer_free(&text);
    return status;
}

/* Whether the camera has not been warned of yet. Of two, each is the other's only reference. */
static bool is_news(struct rig_check *check, const struct checker *checker, size_t camera)
{
    bool warned = check->warned[checker->cameras[camera]];

    check->warned[checker->cameras[camera]] = true;
    if (checker->count == 2)
        check->warned[checker->cameras[1 - camera]] = true;
    return !warned;
}

static int check_all(struct rig_check *check, struct checker *checker)
{
    size_t doubted = 0;
    bool swapped = false;

    /* What centres show is more exact than anything that bodies can. */
    for (unsigned kind = 0; kind < SAMPLE_KINDS && checker->best.gain == 0; kind++) {
        for (size_t i = 0; i < checker->count; i++) {
            size_t member = checker->cameras[i];

            sample_rays_aim(&checker->rays[i], checker->window, member, kind, member, 0);
        }
        for (size_t i = 0; i < checker->count; i++)
            check_camera(checker, i, kind);
    }
    for (size_t i = 0; i < checker->count; i++)
        doubted += !checker->is_good[i];
    if (doubted >= 2 && check_assignment(check, checker, &swapped) < 0)
        return -1;
    if (!swapped && checker->best.gain > 0 && is_news(check, checker, checker->best.camera))
        warn_of_finding(checker);
    for (size_t i = 0; !swapped && checker->best.gain == 0 && i < checker->count; i++) {
        if (checker->misfits[i] && !checker->fits[i] && is_news(check, checker, i))
            warning("camera %s does not fit the rig: its motion matches that of %s no better than "
                    "by chance. A camera has moved, a clock is off by more than %d frames, or they "
                    "see different things",
                    name_of(checker, i),
                    checker->count == 2 ? name_of(checker, 1 - i) : "the others", LONGEST_LAG);
    }
    return 0;
}

int rig_check_run(struct rig_check *check, struct sample_window *window)
{
    size_t cameras[RIG_MAX_CAMERAS];
    size_t count = 0;

    for (size_t i = 0; i < window->rig->count; i++) {
        /* A camera that moves has another pose in each frame. */
        if (window->cameras[i].name && rig_at(window->rig, i, RIG_EVERY_FRAME))
            cameras[count++] = i;
    }
    if (count < 2 || window->frames == 0)
        return 0;

    sample_window_drop_still(window);

    struct sample_rays *rays = allocate(size_min(count, GROUP) + 1, sizeof *rays);
    size_t groups = size_div_up(count, GROUP);
    int status = rays ? 0 : -1;
    for (size_t group = 0; status == 0 && group < groups; group++) {
        struct checker checker = {.window = window, .rays = rays};

        for (size_t i = group * count / groups; i < (group + 1) * count / groups; i++)
            checker.cameras[checker.count++] = cameras[i];
        status = check_all(check, &checker);
    }
    free(rays);
    return status;
}
