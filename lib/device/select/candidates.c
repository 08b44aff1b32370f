#include "device/select/candidates.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"

/* No other backend starts in less time, not even OpenBLAS. */
#define TINY_SECONDS 2e-3

/* If work would otherwise take this many times as long as a card takes to start, an unseen card is
 * presumed to be a large one, so that it gets enumerated. */
#define STARTUPS_WORTH_ENUMERATING 10
#define LARGE_CARD_MULTIPROCESSORS 128

struct builder {
    struct selection_input *input;
    struct machine *machine;
    const struct work *work;
    double host_seconds; /* an estimate */
};

static struct profile *profile_of(struct machine *machine)
{
    if (!machine->has_profile) {
        struct error error = *error_last();

        /* Estimates replace what it lacks, and `tinfo --devices` gives the reason. */
        if (profile_load(&machine->profile, machine->inventory.host.isa) < 0)
            *error_last() = error;
        machine->has_profile = true;
    }
    return &machine->profile;
}

static struct rates rates_of(const struct device *device, const struct profile_device *known)
{
    struct rates rates = known ? known->rates : (struct rates){0};

    rates_complete(&rates, device);
    return rates;
}

static struct learned *learned_of(struct machine *machine)
{
    if (!machine->has_learned)
        learned_load(&machine->learned, pool_threads(machine->inventory.host.pool));
    machine->has_learned = true;
    return &machine->learned;
}

static struct rates gpu_rates(struct machine *machine, const struct device *device,
                              const struct profile_device *known, bool is_presumed)
{
    struct rates rates = known ? known->rates : (struct rates){0};

    learned_apply(learned_of(machine), device, is_presumed, &rates);
    rates_complete(&rates, device);
    return rates;
}

struct rates machine_rates(struct machine *machine, const struct device *device)
{
    struct profile *profile = profile_of(machine);

    if (backend_is_gpu(device->backend))
        return gpu_rates(machine, device, profile_find(profile, device), false);

    struct rates rates = rates_of(device, profile_find(profile, device));
    if (device->backend == &backend_blas) {
        const struct device *cpu = &inventory_find(&machine->inventory, &backend_cpu, 0)->device;
        struct rates cpu_rates = rates_of(cpu, profile_find(profile, cpu));

        rates_follow(&rates, &cpu_rates, cpu);
    }
    return rates;
}

/* Returns whether there was anything to learn. */
static bool learn_from(struct machine *machine, const struct device_entry *entry)
{
    const struct device *device = &entry->device;
    const struct device_usage *usage = &device->usage;
    bool by_cost = policy_selects_by_cost(machine->inventory.policy);

    /* In a shorter time, what the first job loads would count for too much. */
    bool is_long = usage->busy_seconds >= device->backend->startup_seconds;
    if (!entry->was_chosen || device->facts.kind == DEVICE_SOFTWARE || usage->effort == 0 ||
        !(is_long || by_cost))
        return false;

    struct rates expected = machine_rates(machine, device);
    unsigned rate = rate_index(usage->throughput);
    double figure = usage->effort / usage->busy_seconds;

    /* A job that mostly waits for the bus says only that the arithmetic is no slower. */
    bool is_of_bus = usage->busy_seconds < 2 * usage->bytes / expected.of[RATE_UPLOAD];
    if (is_long && (figure > expected.of[rate] || !is_of_bus))
        learned_add(learned_of(machine), device, rate, figure, expected.of[rate]);
    learned_add(learned_of(machine), device, RATE_STARTUP, inventory_startup_seconds(entry),
                expected.of[RATE_STARTUP]);
    return true;
}

void machine_learn(struct machine *machine)
{
    bool has_news = false;

    for (size_t i = 0; i < machine->inventory.count; i++)
        has_news |= learn_from(machine, &machine->inventory.entries[i]);
    if (has_news)
        learned_save(&machine->learned);
}

/* An `obstacle` must outlast the input. */
static struct candidate *add(const struct builder *builder, const struct backend *backend,
                             const struct device_facts *facts, const char *obstacle)
{
    const struct implementation *implementation = operation_on(builder->work->operation, backend);
    const void *const *parts = builder->work->parts;
    struct candidate *candidate = &builder->input->candidates[builder->input->count++];

    *candidate = (struct candidate){
        .backend = backend,
        .obstacle = obstacle,
        .kind = facts->kind,
        .free_memory = facts->free_memory ? facts->free_memory : facts->memory,
    };
    memcpy(candidate->uuid, facts->uuid, sizeof facts->uuid);
    snprintf(candidate->label, sizeof candidate->label, "%s", backend->name);
    for (size_t i = 0; i < WORK_MAX_PARTS && parts[i]; i++) {
        if (implementation->unsupported && !candidate->obstacle)
            candidate->obstacle = implementation->unsupported(parts[i]);
        if (implementation->features)
            candidate->lacks |= implementation->features(parts[i]) & ~facts->features;
    }
    return candidate;
}

static void add_entry(const struct builder *builder, const struct backend *backend,
                      struct device_entry *entry)
{
    const struct selection_input *input = builder->input;
    const struct device *device = &entry->device;
    struct candidate *candidate = add(builder, backend, &device->facts,
                                      *device->facts.obstacle ? device->facts.obstacle : NULL);
    bool worth_reading =
        builder->machine->has_profile || (!input->is_tiny && !input->policy->backend);

    memcpy(candidate->label, entry->label, sizeof entry->label);
    candidate->model = hash_text(hash_text(0, backend->name), device->facts.name);
    candidate->named = entry->named;
    candidate->is_open = entry->is_open;
    candidate->rates =
        worth_reading ? machine_rates(builder->machine, device) : rates_of(device, NULL);
    candidate->entry = entry;
}

static void add_from_profile(const struct builder *builder, const struct backend *backend)
{
    const struct profile *profile = &builder->machine->profile;
    size_t before = builder->input->count;

    for (size_t i = 0; i < profile->count; i++) {
        const struct profile_device *known = &profile->devices[i];
        const struct device device = {.backend = known->backend,
                                      .index = known->index,
                                      .facts = {.kind = known->kind, .features = known->features}};

        if (known->backend == backend) {
            struct candidate *candidate = add(builder, backend, &device.facts, NULL);

            snprintf(candidate->label, sizeof candidate->label, "%s:%u", backend->name,
                     known->index);
            candidate->rates = gpu_rates(builder->machine, &device, known, false);
        }
    }
    if (builder->input->count == before)
        add(builder, backend, &(struct device_facts){0}, "tbench --calibrate found no device");
}

static bool may_list(const struct device_list *list, const struct backend *backend)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!list->names[i].backend || list->names[i].backend == backend)
            return true;
    }
    return list->count == 0;
}

/* The least time that a GPU which is listed already would work for, or INFINITY. One that is only
 * presumed counts as 0, so that backends are enumerated in their order. */
static double best_gpu_seconds(const struct selection_input *input)
{
    double best = INFINITY;

    for (const struct candidate *each = input->candidates; each < input->candidates + input->count;
         each++) {
        struct assessment assessment = decision_assess(input, each);

        if (backend_is_gpu(each->backend) && !assessment.obstacle)
            best = fmin(best, each->entry ? assessment.working : 0);
    }
    return best;
}

/* Presumes a card for a backend that has not been enumerated. If that wins, the engine does so. */
static void add_unseen(const struct builder *builder, const struct backend *backend)
{
    const struct policy *policy = builder->input->policy;
    struct device card = {
        .backend = backend,
        .facts = {.kind = DEVICE_DISCRETE, .features = FEATURE_F64 | FEATURE_I64 | FEATURE_BLAS},
    };
    bool by_cost = policy->selection == SELECT_AUTO;
    bool is_listed = policy_lists_devices(policy);
    double worthwhile = STARTUPS_WORTH_ENUMERATING * backend->startup_seconds;

    if ((by_cost && builder->input->is_tiny) || !may_list(&policy->devices, backend))
        return;

    /* A list may name a software device, which needs no card. */
    const char *obstacle = by_cost || !is_listed ? backend->why_absent() : NULL;
    if (!obstacle && by_cost && profile_of(builder->machine)->knows_gpus) {
        add_from_profile(builder, backend);
        return;
    }

    /* Beside a card that CUDA can use, Vulkan would mostly find the same one. */
    if (!obstacle && !is_listed && best_gpu_seconds(builder->input) < worthwhile)
        return;
    if (builder->host_seconds >= worthwhile)
        card.facts.multiprocessors = LARGE_CARD_MULTIPROCESSORS;
    add(builder, backend, &card.facts, obstacle)->rates =
        by_cost && !obstacle ? gpu_rates(builder->machine, &card, NULL, true)
                             : rates_of(&card, NULL);
}

static void add_gpus(const struct builder *builder, const struct backend *backend)
{
    struct inventory *inventory = &builder->machine->inventory;
    const struct policy *policy = inventory->policy;
    bool seen = policy_lists_devices(policy) ? inventory->has_named
                                             : inventory_find(inventory, backend, 0) != NULL;

    if (!policy->backend && policy->selection == SELECT_PREFER_CPU)
        return;
    if (!seen)
        add_unseen(builder, backend);
    for (size_t i = 0; seen && i < inventory->count; i++) {
        struct device_entry *entry = &inventory->entries[i];

        if (entry->device.backend == backend && entry->admitted)
            add_entry(builder, backend, entry);
    }
}

static double estimate_host_seconds(const struct selection_input *input,
                                    struct inventory *inventory)
{
    const struct cost *cost = &input->cost;
    struct rates rates = rates_of(&inventory_find(inventory, &backend_cpu, 0)->device, NULL);

    return input->repeats * cost->effort / rates.of[rate_index(cost->throughput)] /
           pool_threads(inventory->host.pool);
}

void list_candidates(struct selection_input *input, struct machine *machine,
                     const struct work *work)
{
    struct inventory *inventory = &machine->inventory;
    const struct backend *named = inventory->policy->backend;
    const struct builder builder = {input, machine, work, estimate_host_seconds(input, inventory)};

    input->policy = inventory->policy;
    input->threads = pool_threads(inventory->host.pool);
    input->is_tiny = builder.host_seconds < TINY_SECONDS;
    input->count = 0;
    for (const struct backend *const *each = backends; *each; each++) {
        const struct backend *backend = *each;

        if (!operation_on(work->operation, backend) ||
            (named ? named != backend : backend->only_by_name))
            continue;
        if (backend_is_gpu(backend))
            add_gpus(&builder, backend);
        else
            add_entry(&builder, backend, inventory_find(inventory, backend, 0));
    }
}
