/* Which cases run on which devices, and how their times compare with the limits. */
#include <math.h>
#include <stdlib.h>

#include "base/size.h"
#include "cmd/tbench/bench.h"

/* A trial's timed runs take TRIAL_SECONDS, or less so that all trials fit in about ALL_SECONDS. */
#define TRIAL_SECONDS 0.25
#define ALL_SECONDS 25.0

/* Less data may stay in a cache from run to run, and then memory is no limit to it. */
#define CACHED_SIZE (32.0 * MIB)

/* By how much each side is cut for `ref` and for software devices. */
enum {
    SLOW_SHRINK = 16
};

struct bench_device {
    struct device_entry *entry;
    bool timed;
    bool needs[LIMIT_COUNT];   /* to be measured here, even if nothing else is */
    double rates[LIMIT_COUNT]; /* 0 until it is measured */
};

struct bench {
    const struct bench_options *options;
    struct engine *engine;
    struct profile profile; /* for --calibrate */
    size_t device_count;
    struct bench_device devices[INVENTORY_MAX_ENTRIES];
    struct bench_device *reference;
    struct bench_device *processor;

    size_t planned; /* trials that have no obstacle */
    size_t begun;   /* of those */
    double deadline;
    size_t failures;
    struct error first_failure;
};

int bench_list(const struct bench_options *options)
{
    bool all = options->name_count == 0 && !options->calibrate;
    const struct bench_case *each;

    if (catalog_check(options) < 0)
        return -1;
    for (size_t i = 0; (each = catalog_at(i)); i++) {
        if ((all || catalog_chooses(options, each)) && report_case(options, each) < 0)
            return -1;
    }
    return 0;
}

/* Says why a device that the options admit is not timed, or opens it and gives NULL. */
static const char *open_device(struct device_entry *entry)
{
    const struct device_facts *facts = &entry->device.facts;

    if (facts->kind == DEVICE_SOFTWARE && !entry->named && !*facts->obstacle)
        return "it runs in software, so it must be named";
    return inventory_open(entry) == 0 ? NULL : facts->obstacle;
}

static int add_device(struct bench *bench, struct device_entry *entry)
{
    const struct backend *backend = entry->device.backend;
    struct bench_device *device = &bench->devices[bench->device_count++];

    device->entry = entry;
    if (backend == &backend_ref || backend == &backend_cpu) {
        *(backend == &backend_ref ? &bench->reference : &bench->processor) = device;
        if (inventory_open(entry) < 0)
            return -1;
    }
    if (!entry->admitted || (bench->options->calibrate && backend->only_by_name))
        return 0;

    const char *obstacle = open_device(entry);
    if (obstacle && entry->named)
        return fail("cannot use %s: %s", entry->label, obstacle);
    device->timed = !obstacle;
    return report_device(bench->options, entry, obstacle);
}

static int find_devices(struct bench *bench)
{
    struct device_entry *entries;
    size_t count;

    if (engine_check_names(bench->engine) < 0 ||
        engine_list_admitted(bench->engine, &entries, &count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (add_device(bench, &entries[i]) < 0)
            return -1;
    }
    return bench->reference && bench->processor ? 0 : fail("this build lacks ref or cpu");
}

static bool is_wanted(const struct bench *bench, const struct bench_case *each,
                      const struct bench_device *device)
{
    const struct device_entry *entry = device->entry;
    enum bench_target target = each->benchmark->target;

    if ((target == TARGET_PROCESSOR && device != bench->processor) ||
        (target == TARGET_GPU && !device_is_gpu(&entry->device)))
        return false;
    if (device->needs[each->measures])
        return true;
    if (each->iterations > 0 && device == bench->reference && !entry->named)
        return false;
    return device->timed && catalog_chooses(bench->options, each);
}

static struct shrinking shrinking_for(const struct bench *bench, const struct bench_device *device)
{
    uint64_t asked = bench->options->shrink;
    bool slow = device == bench->reference || device->entry->device.facts.kind == DEVICE_SOFTWARE;

    if (slow && !device->entry->named)
        return (struct shrinking){SLOW_SHRINK, size_max(asked, SLOW_SHRINK)};
    return (struct shrinking){1, asked > 0 ? asked : slow ? SLOW_SHRINK : 1};
}

typedef int visitor(struct bench *bench, const struct bench_case *each, struct bench_device *device,
                    struct trial *trial);

static int visit(struct bench *bench, const struct bench_case *each, struct bench_device *device,
                 visitor *action)
{
    struct shrinking shrinking = shrinking_for(bench, device);
    struct trial *trial = allocate(1, each->benchmark->size);

    if (!trial)
        return -1;
    *trial =
        (struct trial){each->variant, catalog_sizes(bench->options, each, shrinking), shrinking.own,
                       &device->entry->device, &bench->reference->entry->device};
    each->benchmark->describe(trial);

    /* A missing operation is reported only if both the device and cases were named. */
    bool silent = trial->lacking && !(device->entry->named && bench->options->name_count > 0);
    int status = silent ? 0 : action(bench, each, device, trial);
    free(trial);
    return status;
}

static int visit_all(struct bench *bench, visitor *action)
{
    const struct bench_case *each;

    for (size_t i = 0; (each = catalog_at(i)); i++) {
        for (size_t k = 0; k < bench->device_count; k++) {
            if (is_wanted(bench, each, &bench->devices[k]) &&
                visit(bench, each, &bench->devices[k], action) < 0)
                return -1;
        }
    }
    return 0;
}

/* Gives the flops or bytes that a run asks of each limit, and returns the device that has them. */
static struct bench_device *find_demands(struct bench *bench, struct bench_device *device,
                                         const struct amounts *work, double demands[LIMIT_COUNT])
{
    if (device_is_gpu(&device->entry->device)) {
        demands[LIMIT_UPLOAD] = work->read - work->kept;
        demands[LIMIT_DOWNLOAD] = work->written;
        return device;
    }
    if (work->bound)
        demands[work->bound] = work->flops > 0 ? work->flops : work->read;
    if (work->bound != LIMIT_PIPE && work->read + work->written >= CACHED_SIZE)
        demands[LIMIT_READ] = demands[LIMIT_COPY] = work->read + work->written;
    return bench->processor;
}

static bool is_bounded(const struct bench *bench, const struct bench_case *each)
{
    return !bench->options->no_limits && !bench->options->calibrate &&
           (!each->measures || each->measures >= LIMIT_SENDING);
}

static int plan(struct bench *bench, const struct bench_case *each, struct bench_device *device,
                struct trial *trial)
{
    double demands[LIMIT_COUNT] = {0};

    if (trial->obstacle)
        return 0;
    bench->planned++;

    struct bench_device *owner = find_demands(bench, device, &trial->work, demands);
    for (unsigned limit = 0; is_bounded(bench, each) && limit < LIMIT_COUNT; limit++)
        owner->needs[limit] |= demands[limit] > 0;
    return 0;
}

static void find_share(struct bench *bench, struct bench_device *device, struct outcome *outcome)
{
    double demands[LIMIT_COUNT] = {0};
    const double *rates = find_demands(bench, device, &outcome->trial->work, demands)->rates;

    /* Memory is as fast as the better of its two measures. */
    demands[rates[LIMIT_READ] < rates[LIMIT_COPY] ? LIMIT_READ : LIMIT_COPY] = 0;
    for (unsigned limit = 0; limit < LIMIT_COUNT; limit++) {
        double share =
            rates[limit] > 0 ? demands[limit] / rates[limit] / outcome->timing.median : 0;

        if (share > outcome->share) {
            outcome->share = share;
            outcome->limit = limit;
        }
    }
}

static void record_rates(struct bench *bench, struct bench_device *device, struct outcome *outcome)
{
    const struct trial *trial = outcome->trial;
    const struct amounts *work = &trial->work;
    double seconds = outcome->timing.median;

    if (is_bounded(bench, outcome->of))
        find_share(bench, device, outcome);
    if (outcome->of->measures)
        device->rates[outcome->of->measures] =
            (work->flops + work->read + work->written + work->round_trips) / seconds;
    else if (bench->options->calibrate)
        calibration_add_run(&bench->profile, trial, seconds);
}

static struct time_budget budget_for(const struct bench *bench, const struct bench_case *each)
{
    const struct bench_options *options = bench->options;

    if (options->iterations > 0 || options->seconds > 0)
        return (struct time_budget){options->iterations, options->seconds};

    double share = (bench->deadline - clock_seconds()) / (double)(bench->planned - bench->begun);
    return (struct time_budget){each->iterations, fmin(TRIAL_SECONDS, share)};
}

static int measure(struct bench *bench, const struct bench_case *each, struct bench_device *device,
                   struct trial *trial)
{
    struct outcome outcome = {each, device->entry, trial};
    struct error error;

    if (trial->obstacle)
        return report_outcome(bench->options, &outcome);

    struct time_budget budget = budget_for(bench, each);
    bench->begun++;
    if (timing_measure(each->benchmark, trial, budget, &outcome.timing) == 0) {
        record_rates(bench, device, &outcome);
        return report_outcome(bench->options, &outcome);
    }
    error = *error_last();
    outcome.error = error.text;
    if (bench->failures++ == 0) {
        error_prefix("%s on %s", each->name, device->entry->label);
        bench->first_failure = *error_last();
    }
    return report_outcome(bench->options, &outcome);
}

static int save_rates(struct bench *bench)
{
    struct buffer path = {0};

    for (size_t i = 0; i < bench->device_count; i++)
        calibration_add_device(&bench->profile, bench->devices[i].entry, bench->devices[i].rates);

    int status = profile_path(&path) < 0 ? -1 : profile_save(&bench->profile);
    if (status == 0)
        status = report_profile(bench->options, (const char *)path.data);
    buffer_free(&path);
    return status;
}

int bench_run(const struct bench_options *options, struct engine *engine)
{
    struct bench bench = {options, engine, .deadline = clock_seconds() + ALL_SECONDS};

    if (catalog_check(options) < 0 ||
        (options->calibrate && calibration_start(&bench.profile, engine) < 0) ||
        find_devices(&bench) < 0 || visit_all(&bench, plan) < 0 || report_heading(options) < 0 ||
        visit_all(&bench, measure) < 0)
        return -1;
    if (bench.planned == 0)
        return fail("found no device that can do these cases");
    if (bench.failures == 0)
        return options->calibrate ? save_rates(&bench) : 0;
    if (bench.failures == 1)
        return fail("%s", bench.first_failure.text);
    return fail("%s; and %zu more failed", bench.first_failure.text, bench.failures - 1);
}
