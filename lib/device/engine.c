#include "device/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "device/select/candidates.h"

/* A choice is looked at again each time that the work done has grown by a quarter. */
#define REVIEW_GROWTH 1.25

/* What an operation has been given so far. */
struct usage {
    double effort;
    double input_size;
    double reviewed_effort;
    unsigned reviews;
};

/* A pool, kept for all work that chooses the same devices. */
struct kept_pool {
    struct kept_pool *next;
    struct device *pool;
    struct device *members[MULTI_MAX_DEVICES]; /* NULL after the last */
};

/* `evaluate` writes all of it that is read. */
struct evaluation {
    struct selection_input input;
    struct origin origins[INVENTORY_MAX_ENTRIES];
    struct decision decision;
};

struct engine {
    struct policy policy;
    void (*explain)(const char *line);
    struct buffer line;
    uint64_t last_explained; /* a hash of the work's name and its device */
    uint64_t expected_size;
    struct usage usages[OPERATION_COUNT];
    struct kept_pool *pools;

    /* These have room for many devices, and are written as those come. To clear their ten pages
     * would slow the start of every tool. */
    struct machine *machine;
    struct evaluation *latest;
};

struct engine *engine_new(const struct engine_options *options, struct pool *pool)
{
    struct host host = {.pool = pool};
    struct engine *engine = allocate(1, sizeof *engine);

    if (!engine || isa_choose(&host.isa) < 0 || policy_read(&engine->policy, options) < 0) {
        free(engine);
        return NULL;
    }
    engine->explain = options->explain;
    engine->machine = machine_new(&engine->policy, host);
    engine->latest = malloc(sizeof *engine->latest);
    if (!engine->machine || !engine->latest) {
        engine_free(engine);
        error_set_memory();
        return NULL;
    }
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    while (engine->pools) {
        struct kept_pool *kept = engine->pools;

        engine->pools = kept->next;
        multi_device_free(kept->pool);
        free(kept);
    }
    machine_free(engine->machine);
    free(engine->latest);
    buffer_free(&engine->line);
    free(engine);
}

const struct host *engine_host(const struct engine *engine)
{
    return &engine->machine->inventory.host;
}

int engine_check_names(struct engine *engine)
{
    const struct policy *policy = &engine->policy;

    /* Under the other policies a list only says which GPUs to use if one is wanted. */
    if (!policy->backend && policy->selection != SELECT_PREFER_GPU)
        return 0;
    return inventory_find_named(&engine->machine->inventory);
}

int engine_list(struct engine *engine, struct device_entry **entries, size_t *count)
{
    struct inventory *inventory = &engine->machine->inventory;

    for (const struct backend *const *backend = backends; *backend; backend++)
        inventory_enumerate(inventory, *backend);
    *entries = inventory->entries;
    *count = inventory->count;
    return inventory_find_named(inventory);
}

int engine_list_admitted(struct engine *engine, struct device_entry **entries, size_t *count)
{
    struct inventory *inventory = &engine->machine->inventory;

    if (!engine->policy.backend)
        return engine_list(engine, entries, count);
    if (inventory_find_named(inventory) < 0)
        return -1;
    *entries = inventory->entries;
    *count = inventory->count;
    return 0;
}

struct device *engine_open(struct engine *engine, struct device_entry *entry)
{
    (void)engine;
    return inventory_open(entry) < 0 ? NULL : &entry->device;
}

struct rates engine_rates(struct engine *engine, const struct device_entry *entry)
{
    return machine_rates(engine->machine, &entry->device);
}

void engine_expect(struct engine *engine, uint64_t input_size)
{
    engine->expected_size = input_size;
}

/* The rest of the input, if its size is known; and at least as much again as there has been. So a
 * GPU is woken once doing without it has cost as much as waking it does. */
static double expected_repeats(const struct engine *engine, const struct work *work, double effort)
{
    const struct usage *usage = &engine->usages[work->operation];
    double left = (double)engine->expected_size - usage->input_size;

    return fmax(fmax(work->input_size > 0 ? floor(left / (double)work->input_size) : 0,
                     effort > 0 ? usage->effort / effort : 0),
                1);
}

static void count_work(struct engine *engine, const struct work *work, double effort)
{
    struct usage *usage = &engine->usages[work->operation];

    usage->effort += effort;
    usage->input_size += (double)work->input_size;
    if (usage->effort > usage->reviewed_effort * REVIEW_GROWTH) {
        usage->reviewed_effort = usage->effort;
        usage->reviews++;
    }
}

/* `holder` is the backend of the processor that has a plan for the work, or NULL. */
static void evaluate(struct engine *engine, const struct work *work, const struct backend *holder)
{
    struct selection_input *input = &engine->latest->input;

    input->cost = work_cost(work);
    input->repeats = expected_repeats(engine, work, input->cost.effort);
    list_candidates(input, engine->latest->origins, engine->machine, work);
    for (size_t i = 0; i < input->count; i++)
        input->candidates[i].has_plan = input->candidates[i].backend == holder;
    decide(input, &engine->latest->decision);
}

static const struct origin *chosen_origin(const struct engine *engine, size_t member)
{
    return &engine->latest->origins[engine->latest->decision.chosen[member]];
}

static const struct backend *chosen_backend(const struct engine *engine, size_t member)
{
    return engine->latest->input.candidates[engine->latest->decision.chosen[member]].backend;
}

/* Looks for the chosen devices and opens them. If that brings news, the decision does not stand. */
static int open_chosen(struct engine *engine, bool *is_final)
{
    struct inventory *inventory = &engine->machine->inventory;

    *is_final = false;
    for (size_t i = 0; i < engine->latest->decision.count; i++) {
        struct device_entry *entry = chosen_origin(engine, i)->entry;

        if (!entry && policy_lists_devices(&engine->policy))
            return inventory_find_named(inventory);
        if (!entry)
            inventory_enumerate(inventory, chosen_backend(engine, i));
        if (!entry || inventory_open(entry) < 0)
            return 0;
    }
    *is_final = true;
    return 0;
}

/* Not before it is known that the work goes on: an error says it all otherwise. */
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

static struct device *find_pool(struct engine *engine)
{
    struct device_entry *cpu = inventory_find(&engine->machine->inventory, &backend_cpu, 0);
    struct kept_pool wanted = {.next = engine->pools};
    const struct multi_device_options options = {
        .members = wanted.members,
        .count = engine->latest->decision.count,
        .strategy = engine->policy.strategy,
        .fallback = engine->policy.backend ? NULL : &cpu->device,
    };

    for (size_t i = 0; i < options.count; i++)
        wanted.members[i] = &chosen_origin(engine, i)->entry->device;
    for (const struct kept_pool *kept = engine->pools; kept; kept = kept->next) {
        if (memcmp(kept->members, wanted.members, sizeof wanted.members) == 0)
            return kept->pool;
    }
    wanted.pool = inventory_open(cpu) < 0 ? NULL : multi_device_new(&options);

    struct kept_pool *kept = wanted.pool ? allocate(1, sizeof *kept) : NULL;
    if (!kept) {
        multi_device_free(wanted.pool);
        return NULL;
    }
    *kept = wanted;
    engine->pools = kept;
    return kept->pool;
}

static int hand_over(struct engine *engine, enum operation operation, struct choice *choice)
{
    const struct origin *first = chosen_origin(engine, 0);
    const struct backend *backend = chosen_backend(engine, 0);
    bool on_gpu = backend_is_gpu(backend);

    *choice = (struct choice){
        .device = &first->entry->device,
        .functions = first->offer,
        .host_backend = on_gpu ? NULL : backend,
        .review = engine->usages[operation].reviews,
        .effort = engine->latest->input.cost.effort,
    };
    if (!on_gpu || (engine->policy.backend && engine->latest->decision.count == 1))
        return 0;
    choice->device = find_pool(engine);
    if (!choice->device)
        return -1;
    choice->functions = multi_device_functions(choice->device, operation);
    return 0;
}

/* As "backend cpu (avx2, 2 threads)" or "backend cuda (cuda:0 NAME, cuda:1 NAME; round-robin)". */
static int print_chosen(const struct engine *engine, struct buffer *line)
{
    size_t count = engine->latest->decision.count;
    const struct backend *first = chosen_backend(engine, 0);
    const struct backend *last = chosen_backend(engine, count - 1);

    if (buffer_print(line, "backend %s", first->name) < 0 ||
        (last != first && buffer_print(line, " and %s", last->name) < 0))
        return -1;
    for (size_t i = 0; i < count; i++) {
        const struct device_entry *entry = chosen_origin(engine, i)->entry;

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
    return decision_print(&engine->latest->input, &engine->latest->decision, line);
}

const struct decision *engine_last_decision(const struct engine *engine,
                                            const struct selection_input **input)
{
    *input = &engine->latest->input;
    return &engine->latest->decision;
}

static int explain(struct engine *engine, const char *what, const struct device *device)
{
    uint64_t choice = hash_number(hash_text(0, what), (uintptr_t)device);

    if (choice == engine->last_explained)
        return 0;
    engine->last_explained = choice;
    engine->line.size = 0;
    if (buffer_print(&engine->line, "%s: ", what) < 0 ||
        engine_print_decision(engine, &engine->line) < 0)
        return -1;
    engine->explain((const char *)engine->line.data);
    return 0;
}

static int refuse(struct engine *engine, const char *what)
{
    const struct backend *named = engine->policy.backend;

    engine->line.size = 0;
    if (decision_print(&engine->latest->input, &engine->latest->decision, &engine->line) < 0)
        return -1;
    return fail("backend %s cannot do %s: %s", named ? named->name : "auto", what,
                (const char *)engine->line.data);
}

int engine_choose_for(struct engine *engine, const struct work *work, const char *what,
                      struct choice *choice)
{
    if (engine_check_names(engine) < 0)
        return -1;
    for (bool is_final = false; !is_final;) {
        evaluate(engine, work, NULL);
        if (open_chosen(engine, &is_final) < 0)
            return -1;
    }
    if (engine->latest->decision.count == 0)
        return refuse(engine, what);
    warn_of_failures(&engine->machine->inventory, engine->policy.devices.count > 0);
    if (hand_over(engine, work->operation, choice) < 0)
        return -1;
    count_work(engine, work, engine->latest->input.cost.effort);
    return engine->explain ? explain(engine, what, choice->device) : 0;
}

int engine_choose(struct engine *engine, enum operation operation, const void *problem,
                  const char *what, struct choice *choice)
{
    return engine_choose_for(engine, &(struct work){operation, {problem}}, what, choice);
}

bool engine_reconsider(struct engine *engine, const struct work *work, struct choice *choice)
{
    const struct usage *usage = &engine->usages[work->operation];
    double effort = engine->policy.backend ? 0 : work_cost(work).effort;

    if (choice->host_backend && (choice->review != usage->reviews || effort > choice->effort)) {
        choice->review = usage->reviews;
        choice->effort = fmax(choice->effort, effort);
        evaluate(engine, work, choice->host_backend);
        if (engine->latest->decision.count > 0 && chosen_backend(engine, 0) != choice->host_backend)
            return true;
    }
    count_work(engine, work, effort);
    return false;
}
