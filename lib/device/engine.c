#include "device/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "device/gpu/gpu.h"
#include "device/select/candidates.h"

/* A choice is reviewed each time that the work done has grown by a quarter. */
#define REVIEW_GROWTH 1.25

/* What an operation has been given so far. */
struct operation_usage {
    struct operation_usage *next;
    const struct operation *operation;
    double effort;
    double input_size;
    double reviewed_effort;
    unsigned reviews;
};

/* A multi-device, kept for all work that chooses the same devices. */
struct kept_multi {
    struct kept_multi *next;
    struct device *device;
    struct device *members[MULTI_MAX_DEVICES]; /* NULL after the last */
};

struct engine {
    struct policy policy;
    void (*explain)(const char *line);
    uint64_t last_explained; /* a hash of the work's name and its device */
    uint64_t expected_size;
    struct operation_usage *usages;
    struct kept_multi *multis;

    /* These are large, and are written before they are read. Clearing their ten pages would slow
     * the start of every tool. */
    struct machine machine;
    struct selection_input input; /* of the latest decision */
    struct decision decision;
};

struct engine *engine_new(const struct engine_options *options, struct pool *pool)
{
    struct host host = {.pool = pool};
    struct engine *engine = malloc(sizeof *engine);

    if (!engine) {
        error_set_memory();
        return NULL;
    }
    memset(engine, 0, offsetof(struct engine, machine));
    if (isa_choose(&host.isa) < 0 || policy_read(&engine->policy, options) < 0) {
        free(engine);
        return NULL;
    }
    engine->explain = options->explain;
    engine->machine.has_profile = false;
    engine->machine.has_learned = false;
    inventory_init(&engine->machine.inventory, &engine->policy, host);
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    while (engine->multis) {
        struct kept_multi *kept = engine->multis;

        engine->multis = kept->next;
        multi_device_free(kept->device);
        free(kept);
    }
    while (engine->usages) {
        struct operation_usage *usage = engine->usages;

        engine->usages = usage->next;
        free(usage);
    }
    machine_learn(&engine->machine);
    inventory_free(&engine->machine.inventory);
    free(engine);
}

const struct host *engine_host(const struct engine *engine)
{
    return &engine->machine.inventory.host;
}

int engine_check_names(struct engine *engine)
{
    const struct policy *policy = &engine->policy;

    /* Under the other policies a list only says which GPUs to use if one is wanted. */
    if (!policy->backend && policy->selection != SELECT_PREFER_GPU)
        return 0;
    return inventory_find_named(&engine->machine.inventory);
}

int engine_list(struct engine *engine, struct device_entry **entries, size_t *count)
{
    struct inventory *inventory = &engine->machine.inventory;

    for (const struct backend *const *backend = backends; *backend; backend++)
        inventory_enumerate(inventory, *backend);
    *entries = inventory->entries;
    *count = inventory->count;
    return inventory_find_named(inventory);
}

int engine_list_admitted(struct engine *engine, struct device_entry **entries, size_t *count)
{
    struct inventory *inventory = &engine->machine.inventory;

    if (!engine->policy.backend)
        return engine_list(engine, entries, count);
    if (inventory_find_named(inventory) < 0)
        return -1;
    *entries = inventory->entries;
    *count = inventory->count;
    return 0;
}

struct rates engine_rates(struct engine *engine, const struct device_entry *entry)
{
    return machine_rates(&engine->machine, &entry->device);
}

void engine_expect(struct engine *engine, uint64_t input_size)
{
    engine->expected_size = input_size;
}

static struct operation_usage *usage_of(struct engine *engine, const struct operation *operation)
{
    struct operation_usage *usage = engine->usages;

    while (usage && usage->operation != operation)
        usage = usage->next;
    if (usage)
        return usage;
    usage = allocate(1, sizeof *usage);
    if (usage) {
        *usage = (struct operation_usage){engine->usages, operation};
        engine->usages = usage;
    }
    return usage;
}

/* The rest of the input, if its size is known; and at least as much again as there has been. So a
 * GPU is started once the time lost without it equals its start-up time. */
static double expected_repeats(const struct engine *engine, const struct operation_usage *usage,
                               const struct work *work, double effort)
{
    double left = (double)engine->expected_size - usage->input_size;

    return fmax(fmax(work->input_size > 0 ? floor(left / (double)work->input_size) : 0,
                     effort > 0 ? usage->effort / effort : 0),
                1);
}

static void count_work(struct operation_usage *usage, const struct work *work, double effort)
{
    usage->effort += effort;
    usage->input_size += (double)work->input_size;
    if (usage->effort > usage->reviewed_effort * REVIEW_GROWTH) {
        usage->reviewed_effort = usage->effort;
        usage->reviews++;
    }
}

/* `holder` is the backend of the processor that has a plan for the work, or NULL. */
static void evaluate(struct engine *engine, const struct operation_usage *usage,
                     const struct work *work, const struct backend *holder)
{
    struct selection_input *input = &engine->input;

    input->cost = work_cost(work);
    input->repeats = expected_repeats(engine, usage, work, input->cost.effort);
    list_candidates(input, &engine->machine, work);
    for (size_t i = 0; i < input->count; i++)
        input->candidates[i].has_plan = input->candidates[i].backend == holder;
    decide(input, &engine->decision);
}

static const struct candidate *chosen(const struct engine *engine, size_t member)
{
    return &engine->input.candidates[engine->decision.chosen[member]];
}

/* Opens the chosen devices. If one had to be enumerated or fails, the decision is not final. Nor is
 * it if a GPU turns out to be short of memory, which CUDA tells only of a card that is open. */
static int open_chosen(struct engine *engine, bool *is_final)
{
    struct inventory *inventory = &engine->machine.inventory;

    *is_final = false;
    for (size_t i = 0; i < engine->decision.count; i++) {
        struct device_entry *entry = chosen(engine, i)->entry;

        if (!entry && policy_lists_devices(&engine->policy))
            return inventory_find_named(inventory);
        if (!entry)
            inventory_enumerate(inventory, chosen(engine, i)->backend);
        if (!entry || inventory_open(entry) < 0)
            return 0;

        uint64_t free_memory = entry->device.facts.free_memory;
        if (free_memory > 0 && free_memory < chosen(engine, i)->free_memory &&
            engine->input.cost.resident > (double)gpu_memory_cap(free_memory, 0) / 2)
            return 0;
    }
    *is_final = true;
    return 0;
}

/* Called only once the work is known to go ahead. Otherwise the error gives the reasons. */
static void warn_of_failures(struct inventory *inventory, bool of_all_named)
{
    for (size_t i = 0; i < inventory->count; i++) {
        struct device_entry *entry = &inventory->entries[i];
        const char *obstacle = entry->device.facts.obstacle;
        bool missed = entry->failed || (of_all_named && entry->named && *obstacle);

        if (missed && !entry->warned)
            warning("going on without %s: %s", entry->label, obstacle);
        entry->warned |= missed;
    }
}

static struct device *find_multi(struct engine *engine)
{
    struct device_entry *cpu = inventory_find(&engine->machine.inventory, &backend_cpu, 0);
    struct kept_multi wanted = {.next = engine->multis};
    const struct multi_device_options options = {
        .members = wanted.members,
        .count = engine->decision.count,
        .strategy = engine->policy.strategy,
        .fallback = engine->policy.backend ? NULL : &cpu->device,
    };

    for (size_t i = 0; i < options.count; i++)
        wanted.members[i] = &chosen(engine, i)->entry->device;
    for (const struct kept_multi *kept = engine->multis; kept; kept = kept->next) {
        if (memcmp(kept->members, wanted.members, sizeof wanted.members) == 0)
            return kept->device;
    }
    wanted.device = inventory_open(cpu) < 0 ? NULL : multi_device_new(&options);

    struct kept_multi *kept = wanted.device ? allocate(1, sizeof *kept) : NULL;
    if (!kept) {
        multi_device_free(wanted.device);
        return NULL;
    }
    *kept = wanted;
    engine->multis = kept;
    return kept->device;
}

static int fill_choice(struct engine *engine, struct operation_usage *usage, struct choice *choice)
{
    const struct candidate *first = chosen(engine, 0);
    bool on_gpu = backend_is_gpu(first->backend);

    *choice = (struct choice){
        .device = &first->entry->device,
        .host_backend = on_gpu ? NULL : first->backend,
        .usage = usage,
        .review = usage->reviews,
        .effort = engine->input.cost.effort,
    };
    for (size_t i = 0; i < engine->decision.count; i++)
        chosen(engine, i)->entry->was_chosen = true;
    if (on_gpu && (!engine->policy.backend || engine->decision.count > 1))
        choice->device = find_multi(engine);
    return choice->device ? 0 : -1;
}

/* As "backend cpu (avx2, 2 threads)" or "backend cuda (cuda:0 NAME, cuda:1 NAME; round-robin)". */
static int print_chosen(const struct engine *engine, struct buffer *line)
{
    size_t count = engine->decision.count;
    const struct backend *first = chosen(engine, 0)->backend;
    const struct backend *last = chosen(engine, count - 1)->backend;

    if (buffer_print(line, "backend %s", first->name) < 0 ||
        (last != first && buffer_print(line, " and %s", last->name) < 0))
        return -1;
    for (size_t i = 0; i < count; i++) {
        const struct device_entry *entry = chosen(engine, i)->entry;

        if (buffer_print(line, i ? ", " : " (") < 0 ||
            (backend_is_gpu(first) && buffer_print(line, "%s ", entry->label) < 0) ||
            buffer_print(line, "%s", entry->device.facts.name) < 0)
            return -1;
    }
    return count > 1 ? buffer_print(line, "; %s)", strategy_names[engine->policy.strategy])
                     : buffer_print(line, ")");
}

int engine_print_decision(const struct engine *engine, struct buffer *line)
{
    if (print_chosen(engine, line) < 0 || buffer_print(line, ": ") < 0)
        return -1;
    return decision_print(&engine->input, &engine->decision, line);
}

const struct decision *engine_last_decision(const struct engine *engine,
                                            const struct selection_input **input)
{
    *input = &engine->input;
    return &engine->decision;
}

static int explain(struct engine *engine, const char *what, const struct device *device)
{
    uint64_t choice = hash_number(hash_text(0, what), (uintptr_t)device);

    if (choice == engine->last_explained)
        return 0;
    engine->last_explained = choice;

    struct buffer line = {0};
    int status = buffer_print(&line, "%s: ", what) < 0 ? -1 : engine_print_decision(engine, &line);
    if (status == 0)
        engine->explain((const char *)line.data);
    buffer_free(&line);
    return status;
}

static int refuse(const struct engine *engine, const char *what)
{
    const struct backend *named = engine->policy.backend;
    struct buffer reasons = {0};
    int status = decision_print(&engine->input, &engine->decision, &reasons);

    if (status == 0)
        status = fail("backend %s cannot do %s: %s", named ? named->name : "auto", what,
                      (const char *)reasons.data);
    buffer_free(&reasons);
    return status;
}

int engine_choose_for(struct engine *engine, const struct work *work, const char *what,
                      struct choice *choice)
{
    struct operation_usage *usage = usage_of(engine, work->operation);

    if (!usage || engine_check_names(engine) < 0)
        return -1;
    for (bool is_final = false; !is_final;) {
        evaluate(engine, usage, work, NULL);
        if (open_chosen(engine, &is_final) < 0)
            return -1;
    }
    if (engine->decision.count == 0)
        return refuse(engine, what);
    warn_of_failures(&engine->machine.inventory, engine->policy.devices.count > 0);
    if (fill_choice(engine, usage, choice) < 0)
        return -1;
    count_work(usage, work, engine->input.cost.effort);
    return engine->explain ? explain(engine, what, choice->device) : 0;
}

int engine_choose(struct engine *engine, const struct operation *operation, const void *problem,
                  const char *what, struct choice *choice)
{
    return engine_choose_for(engine, &(struct work){operation, {problem}}, what, choice);
}

bool engine_reconsider(struct engine *engine, const struct work *work, struct choice *choice)
{
    struct operation_usage *usage = choice->usage;
    double effort = engine->policy.backend ? 0 : work_cost(work).effort;

    if (choice->host_backend && (choice->review != usage->reviews || effort > choice->effort)) {
        choice->review = usage->reviews;
        choice->effort = fmax(choice->effort, effort);
        evaluate(engine, usage, work, choice->host_backend);
        if (engine->decision.count > 0 && chosen(engine, 0)->backend != choice->host_backend)
            return true;
    }
    count_work(usage, work, effort);
    return false;
}
