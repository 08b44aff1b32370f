#include "device/select/candidates.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Nothing wakes in less, not even OpenBLAS. */
#define TRIFLING_SECONDS 2e-3

/* Work that takes the processor this many times as long as a card takes to wake is worth a look at
 * the card, which may be one of the largest. */
#define WAKINGS_WORTH_A_LOOK 10
#define LARGE_CARD_MULTIPROCESSORS 128

struct posing {
    struct question *question;
    struct origin *origins;
    struct knowledge *knowledge;
    const struct work *work;
    double host_seconds; /* at a guess */
};

struct knowledge *knowledge_new(const struct policy *policy, struct host host)
{
    struct knowledge *knowledge = malloc(sizeof *knowledge);

    if (!knowledge) {
        error_set_memory();
        return NULL;
    }
    inventory_init(&knowledge->inventory, policy, host);
    knowledge->has_profile = false;
    return knowledge;
}

void knowledge_free(struct knowledge *knowledge)
{
    if (knowledge)
        inventory_free(&knowledge->inventory);
    free(knowledge);
}

static struct profile *profile_of(struct knowledge *knowledge)
{
    if (!knowledge->has_profile) {
        struct error error = *error_last();

        /* Defaults stand in for what it lacks, and `tinfo --devices` gives the reason. */
        if (profile_load(&knowledge->profile, knowledge->inventory.host.isa) < 0)
            *error_last() = error;
        knowledge->has_profile = true;
    }
    return &knowledge->profile;
}

static struct rates rates_of(const struct device *device, const struct profile_device *known)
{
    struct rates rates = known ? known->rates : (struct rates){0};

    rates_complete(&rates, device->backend, &device->facts, device->host.isa);
    return rates;
}

struct rates knowledge_rates(struct knowledge *knowledge, const struct device *device)
{
    struct profile *profile = profile_of(knowledge);
    struct rates rates = rates_of(device, profile_find(profile, device));

    if (device->backend == &backend_blas && !rates.measured[GAUGE_F32]) {
        const struct device *cpu = &inventory_find(&knowledge->inventory, &backend_cpu, 0)->device;
        struct rates cpu_rates = rates_of(cpu, profile_find(profile, cpu));

        rates_follow(&rates, &cpu_rates, device->host.isa);
    }
    return rates;
}

/* An `obstacle` must outlast the question. */
static struct candidate *add(const struct posing *posing, const struct implementation *row,
                             const struct device_facts *facts, const char *obstacle)
{
    const struct offer *offer = row->offer;
    const void *const *parts = posing->work->parts;
    size_t place = posing->question->count++;
    struct candidate *candidate = &posing->question->candidates[place];

    *candidate = (struct candidate){
        .backend = row->backend,
        .obstacle = obstacle,
        .kind = facts->kind,
        .free_memory = facts->free_memory,
    };
    memcpy(candidate->uuid, facts->uuid, sizeof facts->uuid);
    snprintf(candidate->label, sizeof candidate->label, "%s", row->backend->name);
    for (size_t i = 0; i < WORK_MAX_PARTS && parts[i]; i++) {
        if (offer->declines && !candidate->obstacle)
            candidate->obstacle = offer->declines(parts[i]);
        if (offer->needs)
            candidate->lacks |= offer->needs(parts[i]) & ~facts->features;
    }
    posing->origins[place] = (struct origin){offer, NULL};
    return candidate;
}

static void add_entry(const struct posing *posing, const struct implementation *row,
                      struct device_entry *entry)
{
    const struct question *question = posing->question;
    const struct device *device = &entry->device;
    struct candidate *candidate =
        add(posing, row, &device->facts, *device->facts.obstacle ? device->facts.obstacle : NULL);
    bool worth_reading =
        posing->knowledge->has_profile || (!question->trifling && !question->policy->backend);

    memcpy(candidate->label, entry->label, sizeof entry->label);
    candidate->named = entry->named;
    candidate->awake = entry->is_open;
    candidate->rates =
        worth_reading ? knowledge_rates(posing->knowledge, device) : rates_of(device, NULL);
    posing->origins[question->count - 1].entry = entry;
}

static void add_remembered(const struct posing *posing, const struct implementation *row)
{
    const struct profile *profile = &posing->knowledge->profile;
    size_t before = posing->question->count;

    for (size_t i = 0; i < profile->count; i++) {
        const struct profile_device *known = &profile->devices[i];
        const struct device device = {.backend = known->backend,
                                      .facts = {.kind = known->kind, .features = known->features}};

        if (known->backend == row->backend) {
            struct candidate *candidate = add(posing, row, &device.facts, NULL);

            snprintf(candidate->label, sizeof candidate->label, "%s:%u", row->backend->name,
                     known->index);
            candidate->rates = rates_of(&device, known);
        }
    }
    if (posing->question->count == before)
        add(posing, row, &(struct device_facts){0}, "tbench --calibrate found no device");
}

static bool may_list(const struct device_list *list, const struct backend *backend)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!list->names[i].backend || list->names[i].backend == backend)
            return true;
    }
    return list->count == 0;
}

/* What a backend may have that has not been asked. If this wins, it will be. */
static void add_unseen(const struct posing *posing, const struct implementation *row)
{
    const struct policy *policy = posing->question->policy;
    struct device card = {
        .backend = row->backend,
        .facts = {.kind = DEVICE_DISCRETE, .features = FEATURE_F64 | FEATURE_I64 | FEATURE_BLAS},
    };
    bool by_cost = policy->selection == SELECT_AUTO;

    if ((by_cost && posing->question->trifling) || !may_list(&policy->devices, row->backend))
        return;

    /* Only CUDA tells the size of a card. */
    if (row->backend == &backend_cuda &&
        posing->host_seconds >= WAKINGS_WORTH_A_LOOK * row->backend->wake_seconds)
        card.facts.multiprocessors = LARGE_CARD_MULTIPROCESSORS;

    /* A list may name a software device, which needs no card. */
    const char *obstacle =
        by_cost || !policy_lists_devices(policy) ? row->backend->rules_out() : NULL;
    if (!obstacle && by_cost && profile_of(posing->knowledge)->knows_gpus)
        add_remembered(posing, row);
    else
        add(posing, row, &card.facts, obstacle)->rates = rates_of(&card, NULL);
}

static void add_gpus(const struct posing *posing, const struct implementation *row)
{
    struct inventory *inventory = &posing->knowledge->inventory;
    const struct policy *policy = inventory->policy;
    bool seen = policy_lists_devices(policy) ? inventory->has_named
                                             : inventory_find(inventory, row->backend, 0) != NULL;

    if (!policy->backend && policy->selection == SELECT_PREFER_CPU)
        return;
    if (!seen)
        add_unseen(posing, row);
    for (size_t i = 0; seen && i < inventory->count; i++) {
        struct device_entry *entry = &inventory->entries[i];

        if (entry->device.backend == row->backend && entry->admitted)
            add_entry(posing, row, entry);
    }
}

static double guess_host_seconds(const struct question *question, struct inventory *inventory)
{
    const struct workload *load = &question->workload;
    struct rates rates = rates_of(&inventory_find(inventory, &backend_cpu, 0)->device, NULL);

    return question->repeats * load->effort / rates.of[load->gauge] /
           pool_threads(inventory->host.pool);
}

void question_pose(struct question *question, struct origin origins[INVENTORY_MAX_ENTRIES],
                   struct knowledge *knowledge, const struct work *work)
{
    struct inventory *inventory = &knowledge->inventory;
    const struct backend *named = inventory->policy->backend;
    const struct posing posing = {question, origins, knowledge, work,
                                  guess_host_seconds(question, inventory)};

    question->policy = inventory->policy;
    question->threads = pool_threads(inventory->host.pool);
    question->trifling = posing.host_seconds < TRIFLING_SECONDS;
    question->count = 0;
    for (const struct implementation *row = implementations; row->backend; row++) {
        if (row->operation != work->operation ||
            (named ? named != row->backend : row->backend->only_by_name))
            continue;
        if (backend_is_gpu(row->backend))
            add_gpus(&posing, row);
        else
            add_entry(&posing, row, inventory_find(inventory, row->backend, 0));
    }
}
