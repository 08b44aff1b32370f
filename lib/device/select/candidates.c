#include "device/select/candidates.h"

#include <stdio.h>
#include <string.h>

/* No other backend starts in less time, not even OpenBLAS. */
#define TINY_SECONDS 2e-3

/* If work takes the processor this many times as long as a card takes to start, an unseen card is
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

struct rates machine_rates(struct machine *machine, const struct device *device)
{
    struct profile *profile = profile_of(machine);
    struct rates rates = rates_of(device, profile_find(profile, device));

    if (device->backend == &backend_blas) {
        const struct device *cpu = &inventory_find(&machine->inventory, &backend_cpu, 0)->device;
        struct rates cpu_rates = rates_of(cpu, profile_find(profile, cpu));

        rates_follow(&rates, &cpu_rates, cpu);
    }
    return rates;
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
        .free_memory = facts->free_memory,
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
                                      .facts = {.kind = known->kind, .features = known->features}};

        if (known->backend == backend) {
            struct candidate *candidate = add(builder, backend, &device.facts, NULL);

            snprintf(candidate->label, sizeof candidate->label, "%s:%u", backend->name,
                     known->index);
            candidate->rates = rates_of(&device, known);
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

/* Presumes a card for a backend that has not been enumerated. If that wins, the engine does so. */
static void add_unseen(const struct builder *builder, const struct backend *backend)
{
    const struct policy *policy = builder->input->policy;
    struct device card = {
        .backend = backend,
        .facts = {.kind = DEVICE_DISCRETE, .features = FEATURE_F64 | FEATURE_I64 | FEATURE_BLAS},
    };
    bool by_cost = policy->selection == SELECT_AUTO;

    if ((by_cost && builder->input->is_tiny) || !may_list(&policy->devices, backend))
        return;

    /* Only CUDA tells the size of a card. */
    if (backend == &backend_cuda &&
        builder->host_seconds >= STARTUPS_WORTH_ENUMERATING * backend->startup_seconds)
        card.facts.multiprocessors = LARGE_CARD_MULTIPROCESSORS;

    /* A list may name a software device, which needs no card. */
    const char *obstacle = by_cost || !policy_lists_devices(policy) ? backend->why_absent() : NULL;
    if (!obstacle && by_cost && profile_of(builder->machine)->knows_gpus)
        add_from_profile(builder, backend);
    else
        add(builder, backend, &card.facts, obstacle)->rates = rates_of(&card, NULL);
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
