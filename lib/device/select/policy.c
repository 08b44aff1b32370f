#include "device/select/policy.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/amount.h"
#include "base/size.h"
#include "base/text.h"

/* For `--select threshold` when no threshold or preset is given. */
#define DEFAULT_THRESHOLD 1e5

const struct backend *backend_named(const char *name, size_t length)
{
    const struct backend *const *backend = backends;

    while (*backend && (strncmp((*backend)->name, name, length) != 0 || (*backend)->name[length]))
        backend++;
    return *backend;
}

const char *const selection_names[] = {"auto", "prefer-gpu", "prefer-cpu", "threshold", NULL};
const char *const preset_names[] = {"default", "inference", NULL};

/* The place of `text` among `names`, which ends with NULL; or -1. */
static int find_name(const char *const *names, const char *text)
{
    struct phrase all = {""};

    for (int i = 0; names[i]; i++) {
        size_t length = strlen(all.text);
        const char *joint = names[i + 1] ? ", " : " or ";

        if (strcmp(text, names[i]) == 0)
            return i;
        snprintf(all.text + length, sizeof all.text - length, "%s%s", i ? joint : "", names[i]);
    }
    return fail_usage("found '%s', expected %s", text, all.text);
}

static int set_backend(struct policy *policy, const char *text)
{
    policy->backend = backend_named(text, strlen(text));
    if (!policy->backend && strcmp(text, "auto") != 0)
        return fail_usage("found '%s', expected auto, ref, cpu, blas, cuda or vulkan", text);
    return 0;
}

static int set_selection(struct policy *policy, const char *text)
{
    int place = find_name(selection_names, text);

    if (place < 0)
        return -1;
    policy->selection = (enum selection)place;
    return 0;
}

static int set_preset(struct policy *policy, const char *text)
{
    static const struct {
        double threshold;
        uint64_t memory;
        double overhead;
    } presets[] = {{DEFAULT_THRESHOLD, 256 * MIB, 100e-6}, {1e6, GIB, 50e-6}};
    int place = find_name(preset_names, text);

    if (place < 0)
        return -1;
    policy->threshold = presets[place].threshold;
    policy->memory = presets[place].memory;
    policy->overhead = presets[place].overhead;
    return 0;
}

static int set_threshold(struct policy *policy, const char *text)
{
    if (!amount_parse(text, false, &policy->threshold))
        return fail_usage("found '%s', expected operations, such as 100000, 1e9 or 20G", text);
    return 0;
}

static int set_memory(struct policy *policy, const char *text)
{
    double bytes;

    if (!amount_parse(text, true, &bytes) || bytes < 1 || bytes >= (double)SIZE_LIMIT)
        return fail_usage("found '%s', expected bytes above 0, such as 268435456 or 256M", text);
    policy->memory = (uint64_t)bytes;
    return 0;
}

static int set_overhead(struct policy *policy, const char *text)
{
    double microseconds;

    if (!text_to_double(text, &microseconds) || !isfinite(microseconds) || microseconds < 0)
        return fail_usage("found '%s', expected microseconds from 0 up", text);
    policy->overhead = microseconds / 1e6;
    return 0;
}

static int set_strategy(struct policy *policy, const char *text)
{
    int place = find_name(strategy_names, text);

    if (place < 0)
        return -1;
    policy->strategy = (enum strategy)place;
    return 0;
}

static bool scan_device(const char **cursor, struct device_name *name)
{
    size_t length = strcspn(*cursor, ":,");
    uint64_t index;

    *name = (struct device_name){0};
    if ((*cursor)[length] == ':') {
        name->backend = backend_named(*cursor, length);
        if (!name->backend || !backend_is_gpu(name->backend))
            return false;
        *cursor += length + 1;
    }
    if (!text_scan_u64(cursor, &index) || index > UINT_MAX)
        return false;
    name->index = (unsigned)index;
    return **cursor == ',' || **cursor == '\0';
}

static int scan_devices(struct device_list *list, const char *text)
{
    const char *cursor = text;

    do {
        if (list->count == COUNT_OF(list->names))
            return fail_usage("found more than %zu devices", list->count);
        if (!scan_device(&cursor, &list->names[list->count++]))
            return fail_usage("found '%s', expected all, or a list such as 0,1 or cuda:0,vulkan:1",
                              text);
    } while (*cursor++ == ',');
    return 0;
}

/* A backend's name alone is that backend, as it is for users of PyTorch. */
static int set_devices(struct policy *policy, const char *text)
{
    const struct backend *whole = backend_named(text, strlen(text));

    policy->devices = (struct device_list){.all = strcmp(text, "all") == 0};
    if (whole) {
        policy->backend = whole;
        return 0;
    }
    policy->selection = SELECT_PREFER_GPU;
    return policy->devices.all ? 0 : scan_devices(&policy->devices, text);
}

/* What implies other settings comes before them. */
enum {
    SETTING_PRESET,
    SETTING_BACKEND,
    SETTING_DEVICES,
    SETTING_SELECTION,
    SETTING_THRESHOLD,
    SETTING_MEMORY,
    SETTING_OVERHEAD,
    SETTING_STRATEGY,
    SETTING_COUNT,
};

static const struct setting {
    const char *option;
    const char *variable;
    int (*set)(struct policy *policy, const char *text);
} settings[SETTING_COUNT] = {
    [SETTING_PRESET] = {"--preset", "TENSORUTILS_PRESET", set_preset},
    [SETTING_BACKEND] = {"--backend", "TENSORUTILS_BACKEND", set_backend},
    [SETTING_DEVICES] = {"--device", "TENSORUTILS_DEVICE", set_devices},
    [SETTING_SELECTION] = {"--select", "TENSORUTILS_SELECT", set_selection},
    [SETTING_THRESHOLD] = {"--gpu-threshold", "TENSORUTILS_GPU_THRESHOLD", set_threshold},
    [SETTING_MEMORY] = {"--gpu-memory", "TENSORUTILS_GPU_MEMORY", set_memory},
    [SETTING_OVERHEAD] = {"--gpu-overhead", "TENSORUTILS_GPU_OVERHEAD", set_overhead},
    [SETTING_STRATEGY] = {"--strategy", "TENSORUTILS_STRATEGY", set_strategy},
};

/* Whether the text of --device can go with that of --backend. Bad ones are refused elsewhere. */
static bool agree(const char *backend_text, const char *devices_text)
{
    const struct backend *backend = backend_named(backend_text, strlen(backend_text));
    struct policy alone = {0};

    if (!backend || set_devices(&alone, devices_text) < 0)
        return true;
    if (alone.backend)
        return alone.backend == backend;
    for (size_t i = 0; i < alone.devices.count; i++) {
        const struct device_name *name = &alone.devices.names[i];

        if (name->backend ? name->backend != backend : name->index > 0 && !backend_is_gpu(backend))
            return false;
    }
    return true;
}

/* Sets each of `texts` that is not NULL. */
static int apply(struct policy *policy, const char *const *texts, bool are_options)
{
    const char *names[SETTING_COUNT];

    for (size_t i = 0; i < SETTING_COUNT; i++) {
        names[i] = are_options ? settings[i].option : settings[i].variable;
        if (texts[i] && settings[i].set(policy, texts[i]) < 0)
            return fail_within("%s", names[i]);
    }

    const char *backend = texts[SETTING_BACKEND];
    const char *devices = texts[SETTING_DEVICES];
    if (backend && devices && !agree(backend, devices))
        return fail_usage("%s: found '%s', expected devices of %s, which %s names",
                          names[SETTING_DEVICES], devices, backend, names[SETTING_BACKEND]);
    return 0;
}

/* Gives the variables that no option overrides, or contradicts. */
static void find_variables(const char *const *options, const char **variables)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *text = options[i] ? NULL : getenv(settings[i].variable);

        variables[i] = text && *text ? text : NULL;
    }

    const char *backend = variables[SETTING_BACKEND];
    const char *devices = variables[SETTING_DEVICES];
    if (backend && options[SETTING_DEVICES]) {
        const struct backend *named = backend_named(backend, strlen(backend));

        if (!agree(backend, options[SETTING_DEVICES]) || (named && !backend_is_gpu(named)))
            variables[SETTING_BACKEND] = NULL;
    }
    if (devices && options[SETTING_BACKEND] && !agree(options[SETTING_BACKEND], devices))
        variables[SETTING_DEVICES] = NULL;
}

int policy_read(struct policy *policy, const struct engine_options *options)
{
    const char *const given[SETTING_COUNT] = {
        [SETTING_PRESET] = options->preset,           [SETTING_BACKEND] = options->backend,
        [SETTING_DEVICES] = options->devices,         [SETTING_SELECTION] = options->select,
        [SETTING_THRESHOLD] = options->gpu_threshold, [SETTING_MEMORY] = options->gpu_memory,
        [SETTING_OVERHEAD] = options->gpu_overhead,   [SETTING_STRATEGY] = options->strategy,
    };
    const char *variables[SETTING_COUNT];
    const char *slot = getenv("TRUN_SLOT");

    *policy = (struct policy){.threshold = -1, .overhead = -1, .strategy = STRATEGY_LEAST_LOADED};
    find_variables(given, variables);
    if (apply(policy, variables, false) < 0 || apply(policy, given, true) < 0)
        return -1;
    if (!slot || !text_to_u64(slot, &policy->slot))
        policy->slot = 0;
    if (policy->threshold < 0)
        policy->threshold = policy->selection == SELECT_THRESHOLD ? DEFAULT_THRESHOLD : 0;
    if (policy->backend && !backend_is_gpu(policy->backend))
        policy->devices = (struct device_list){0};
    for (size_t i = 0; policy->backend && i < policy->devices.count; i++)
        policy->devices.names[i].backend = policy->backend;
    return 0;
}
