#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/message.h"
#include "cmd/tbench/bench.h"

#define NAMES "%-17s %-8s "
#define FIGURES "%9s %6s %16s %6s  %-13s %s"

static const char *const limit_names[LIMIT_COUNT] = {
    [LIMIT_F32] = "f32",           [LIMIT_F64] = "f64",   [LIMIT_READ] = "read",
    [LIMIT_COPY] = "copy",         [LIMIT_PIPE] = "pipe", [LIMIT_UPLOAD] = "upload",
    [LIMIT_DOWNLOAD] = "download",
};

/* Each line is flushed, because the next may be seconds away. */
PRINTF_LIKE(1, 2) static int print(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    return message_flush_output();
}

/* Takes over the object, which may be NULL. */
static int print_json(json_t *object)
{
    struct buffer line = {0};
    int status = json_append_text(&line, object, JSON_REAL_PRECISION(6));

    if (status == 0)
        status = print("%s", (const char *)line.data);
    buffer_free(&line);
    json_decref(object);
    return status;
}

/* These leave out what is 0, and return the object. */
static json_t *with_real(json_t *object, const char *key, double value)
{
    if (value != 0)
        json_object_set_new(object, key, json_real(value));
    return object;
}

static json_t *with_counts(json_t *object, const char *key, const uint64_t *values, size_t count)
{
    json_t *list = count > 1 && values[0] > 0 ? json_array() : NULL;

    for (size_t i = 0; list && i < count; i++)
        json_array_append_new(list, json_integer((json_int_t)values[i]));
    if (values[0] > 0)
        json_object_set_new(object, key, count > 1 ? list : json_integer((json_int_t)values[0]));
    return object;
}

static json_t *with_sizes(json_t *object, const struct bench_sizes *sizes)
{
    with_counts(object, "shape", sizes->product, 3);
    with_counts(object, "size", sizes->image, 2);
    with_counts(object, "frames", &sizes->frames, 1);
    with_counts(object, "cameras", &sizes->cameras, 1);
    with_counts(object, "grid", &sizes->grid, 1);
    return with_real(object, "moving", sizes->moving);
}

static struct phrase sizes_phrase(const struct bench_sizes *sizes)
{
    struct phrase phrase = {""};
    uint64_t count = sizes->frames + sizes->cameras;
    char grid[32] = "";
    char moving[32] = "";

    if (sizes->grid > 0)
        snprintf(grid, sizeof grid, ", %" PRIu64 "^3", sizes->grid);
    if (sizes->moving > 0)
        snprintf(moving, sizeof moving, ", %g%%", 100 * sizes->moving);
    if (sizes->product[0] > 0)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 "x%" PRIu64 "x%" PRIu64,
                 sizes->product[0], sizes->product[1], sizes->product[2]);
    else if (count > 0)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " of %" PRIu64 "x%" PRIu64 "%s%s",
                 count, sizes->image[0], sizes->image[1], moving, grid);
    else if (sizes->grid > 0)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 "^3", sizes->grid);
    return phrase;
}

int report_case(const struct bench_options *options, const struct bench_case *each)
{
    struct phrase sizes = sizes_phrase(&each->sizes);

    if (!options->json)
        return print("%-17s %s%s%s", each->name, each->about, *sizes.text ? ": " : "", sizes.text);

    json_t *object = json_pack("{ss ss sb}", "case", each->name, "about", each->about, "default",
                               each->iterations == 0);
    return print_json(with_sizes(object, &each->sizes));
}

int report_device(const struct bench_options *options, const struct device_entry *entry,
                  const char *obstacle)
{
    const char *name = entry->device.facts.name;

    if (options->json)
        return print_json(json_pack("{ss ss ss* ss*}", "backend", entry->device.backend->name,
                                    "device", entry->label, "name", *name ? name : NULL, "obstacle",
                                    obstacle));
    if (!obstacle)
        return print("%-8s %s", entry->label, name);
    return print("%-8s %s%snot timed: %s", entry->label, name, *name ? ": " : "", obstacle);
}

int report_heading(const struct bench_options *options)
{
    if (options->json)
        return 0;
    return print("\n" NAMES FIGURES, "case", "device", "median", "spread", "rate", "GB/s",
                 "of the limit", "size");
}

static int report_as_json(const struct outcome *outcome)
{
    const struct trial *trial = outcome->trial;
    const struct amounts *work = &trial->work;
    const struct timing *timing = &outcome->timing;
    json_t *object = json_pack("{ss ss ss ss* ss*}", "case", outcome->of->name, "backend",
                               outcome->on->device.backend->name, "device", outcome->on->label,
                               "obstacle", trial->obstacle, "error", outcome->error);

    with_sizes(object, &trial->sizes);
    if (trial->obstacle || outcome->error)
        return print_json(object);
    json_object_update_new(object, json_pack("{sb sI sf sf sf sf ss*}", "checked", true,
                                             "iterations", (json_int_t)timing->iterations,
                                             "seconds", timing->median, "fastest", timing->fastest,
                                             "slowest", timing->slowest, "spread", timing->spread,
                                             "limit", limit_names[outcome->limit]));
    with_real(object, "share", outcome->share);
    with_real(object, "plan_seconds", trial->plan_seconds);
    with_real(object, "flops_per_second", work->flops / timing->median);
    with_real(object, "bytes_per_second", (work->read + work->written) / timing->median);
    with_real(object, "pixels_per_second", work->pixels / timing->median);
    with_real(object, "frame_sets_per_second", work->frame_sets / timing->median);
    return print_json(object);
}

/* Three digits or more, without an exponent. */
static struct phrase figure(double value, const char *unit)
{
    struct phrase phrase = {""};

    if (value > 0)
        snprintf(phrase.text, sizeof phrase.text, "%.*f%s",
                 value >= 100  ? 0
                 : value >= 10 ? 1
                 : value >= 1  ? 2
                               : 3,
                 value, unit);
    return phrase;
}

static struct phrase time_phrase(double seconds)
{
    if (seconds < 1e-3)
        return figure(seconds * 1e6, " us");
    return seconds < 1 ? figure(seconds * 1e3, " ms") : figure(seconds, " s ");
}

static struct phrase rate_phrase(const struct amounts *work, double seconds)
{
    if (work->frame_sets > 0)
        return figure(work->frame_sets / seconds, " sets/s  ");
    if (work->flops > 0)
        return figure(work->flops / seconds / 1e9, " GFLOP/s ");
    return figure(work->pixels / seconds / 1e6, " Mpixel/s");
}

int report_outcome(const struct bench_options *options, const struct outcome *outcome)
{
    const struct trial *trial = outcome->trial;
    const char *name = outcome->of->name;
    const char *device = outcome->on->label;
    double seconds = outcome->timing.median;
    char spread[32];
    char share[32] = "";

    if (options->json)
        return report_as_json(outcome);
    if (trial->obstacle)
        return print(NAMES "not timed: %s", name, device, trial->obstacle);
    if (outcome->error)
        return print(NAMES "FAILED: %s", name, device, outcome->error);
    snprintf(spread, sizeof spread, "%.1f%%", 100 * outcome->timing.spread);
    if (outcome->limit)
        snprintf(share, sizeof share, "%3.0f%% %s", 100 * outcome->share,
                 limit_names[outcome->limit]);
    return print(NAMES FIGURES, name, device, time_phrase(seconds).text, spread,
                 rate_phrase(&trial->work, seconds).text,
                 figure((trial->work.read + trial->work.written) / seconds / 1e9, "").text, share,
                 sizes_phrase(&trial->sizes).text);
}

int report_profile(const struct bench_options *options, const char *path)
{
    if (!options->json)
        return print("\nsaved the rates in %s", path);
    return print_json(json_pack("{so}", "profile", json_of_text(path)));
}
