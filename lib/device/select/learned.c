#include "device/select/learned.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/cache.h"
#include "base/hash.h"
#include "base/size.h"
#include "base/text.h"
#include "base/version.h"
#include "device/select/profile.h"

#define LARGEST_FILE (16 * KIB)

enum {
    /* A card that was slow for a while is no longer chosen, and so could never prove itself. */
    DAYS_KEPT = 7,
    WORDS = 6
};

static uint64_t today(void)
{
    return (uint64_t)time(NULL) / 86400;
}

/* A line is "BACKEND INDEX RATE DAY FIGURE FIGURE". */
static bool parse_line(char *line, struct learned_rate *known)
{
    const char *words[WORDS];
    uint64_t index;

    for (size_t i = 0; i < WORDS; i++) {
        words[i] = strsep(&line, " ");
        if (!words[i])
            return false;
    }
    *known = (struct learned_rate){backend_named(words[0], strlen(words[0])),
                                   .rate = rate_named(words[2])};
    if (!known->backend || known->rate == RATE_COUNT || !text_to_u64(words[1], &index) ||
        !text_to_u64(words[3], &known->day) || !text_to_double(words[4], &known->figures[0]) ||
        !text_to_double(words[5], &known->figures[1]))
        return false;
    known->index = (unsigned)index;
    return today() - known->day <= DAYS_KEPT && rate_is_plausible(known->figures[0]) &&
           rate_is_plausible(known->figures[1]);
}

void learned_load(struct learned *learned, unsigned threads)
{
    uint64_t key = hash_number(hash_text(drivers_fingerprint(), TENSORUTILS_VERSION), threads);
    struct buffer text = {0};

    snprintf(learned->file, sizeof learned->file, "learned-%016" PRIx64, key);
    learned->count = 0;

    char *rest = cache_read(learned->file, LARGEST_FILE, &text) ? (char *)text.data : NULL;
    while (rest && learned->count < LEARNED_MAX_RATES)
        learned->count += parse_line(strsep(&rest, "\n"), &learned->rates[learned->count]);
    buffer_free(&text);
}

/* Whatever disturbs a run makes it slower, so the better of two figures is the truer. */
static double better(unsigned rate, double a, double b)
{
    return rate >= RATE_DISPATCH ? fmin(a, b) : fmax(a, b);
}

void learned_apply(const struct learned *learned, const struct device *device, bool is_presumed,
                   struct rates *rates)
{
    const struct rates calibrated = *rates;

    for (const struct learned_rate *known = learned->rates; known < learned->rates + learned->count;
         known++) {
        unsigned rate = known->rate;
        double figure = better(rate, known->figures[0], known->figures[1]);

        if (known->backend != device->backend || (!is_presumed && known->index != device->index) ||
            calibrated.measured[rate])
            continue;
        rates->of[rate] = rates->measured[rate] ? better(rate, rates->of[rate], figure) : figure;
        rates->measured[rate] = true;
    }
}

void learned_add(struct learned *learned, const struct device *device, unsigned rate, double figure,
                 double expected)
{
    struct learned_rate *known = learned->rates;
    struct learned_rate *end = learned->rates + learned->count;

    while (known < end && (known->backend != device->backend || known->index != device->index ||
                           known->rate != rate))
        known++;
    if (known == learned->rates + LEARNED_MAX_RATES || !rate_is_plausible(figure))
        return;

    double before = known < end ? known->figures[0] : expected;
    learned->count += known == end;
    *known = (struct learned_rate){device->backend, device->index, rate, today(), {figure, before}};
}

void learned_save(const struct learned *learned)
{
    struct error error = *error_last();
    struct buffer text = {0};
    int status = 0;

    for (size_t i = 0; status == 0 && i < learned->count; i++) {
        const struct learned_rate *known = &learned->rates[i];

        status = buffer_print(&text, "%s %u %s %" PRIu64 " %.6g %.6g\n", known->backend->name,
                              known->index, rate_name(known->rate), known->day, known->figures[0],
                              known->figures[1]);
    }
    if (status < 0 || cache_write(learned->file, text.data, text.size) < 0)
        *error_last() = error;
    buffer_free(&text);
}
