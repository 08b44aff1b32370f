#include "device/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "device/select/candidates.h"

/* A choice is looked at again each time that the work done has grown by a quarter. */
#define REVIEW_GROWTH 1.25

/* What an operation has been given so far. */
struct ledger {
    double effort;
    double input_size;
    double reviewed_effort;
    unsigned reviews;
};

/* A pool, kept for all work that chooses the same devices. */
struct kept_pool {
    struct kept_pool *next;
    struct device *pool;
    struct device *members[DEVICE_POOL_MAX_MEMBERS]; /* NULL after the last */
};

/* `deliberate` writes all of it that is read. */
struct decision {
    struct question question;
    struct origin origins[INVENTORY_MAX_ENTRIES];
    struct verdict verdict;
};

struct engine {
    struct policy policy;
    void (*explain)(const char *line);
    struct buffer line;
    uint64_t last_explained; /* a hash of the work's name and its device */
    uint64_t expected_size;
    struct ledger ledgers[OPERATION_COUNT];
    struct kept_pool *pools;

    /* These have room for many devices, and are written as those come. To clear their ten pages
     * would slow the start of every tool. */
    struct knowledge *knowledge;
    struct decision *latest;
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
    engine->knowledge = knowledge_new(&engine->policy, host);
    engine->latest = malloc(sizeof *engine->latest);
    if (!engine->knowledge || !engine->latest) {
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
        device_pool_free(kept->pool);
        free(kept);
    }
    knowledge_free(engine->knowledge);
    free(engine->latest);
    buffer_free(&engine->line);
    free(engine);
}

const struct host *engine_host(const struct engine *engine)
{
    return &engine->knowledge->inventory.host;
}

int engine_check_names(struct engine *engine)
{
    const struct policy *policy = &engine->policy;

    /* Under the other policies a list only says which GPUs to use if one is wanted. */
    if (!policy->backend && policy->selection != SELECT_PREFER_GPU)
        return 0;
    return inventory_find_named(&engine->knowledge->inventory);
}

int engine_list(struct engine *engine, struct device_entry **entries, size_t *count)
{
    struct inventory *inventory = &engine->knowledge->inventory;

    for (const struct backend *const *backend = backends; *backend; backend++)
        inventory_survey(inventory, *backend);
    *entries = inventory->entries;
    *count = inventory->count;
    return inventory_find_named(inventory);
}

int engine_list_admitted(struct engine *engine, struct device_entry **entries, size_t *count)
{
    struct inventory *inventory = &engine->knowledge->inventory;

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
    return knowledge_rates(engine->knowledge, &entry->device);
}

void engine_expect(struct engine *engine, uint64_t input_size)
{
    engine->expected_size = input_size;
}

/* The rest of the input, if its size is known; and at least as much again as there has been. So a
 * GPU is woken once doing without it has cost as much as waking it does. */
static double expected_repeats(const struct engine *engine, const struct work *work, double effort)
{
    const struct ledger *ledger = &engine->ledgers[work->operation];
    double left = (double)engine->expected_size - ledger->input_size;

    return fmax(fmax(work->input_size > 0 ? floor(left / (double)work->input_size) : 0,
                     effort > 0 ? ledger->effort / effort : 0),
                1);
}

static void count_work(struct engine *engine, const struct work *work, double effort)
{
    struct ledger *ledger = &engine->ledgers[work->operation];

    ledger->effort += effort;
    ledger->input_size += (double)work->input_size;
    if (ledger->effort > ledger->reviewed_effort * REVIEW_GROWTH) {
        ledger->reviewed_effort = ledger->effort;
        ledger->reviews++;
    }
}

/* `holder` is the backend of the processor that has a plan for the work, or NULL. */
static void deliberate(struct engine *engine, const struct work *work, const struct backend *holder)
{
    struct question *question = &engine->latest->question;

    question->workload = workload_of(work);
    question->repeats = expected_repeats(engine, work, question->workload.effort);
    question_pose(question, engine->latest->origins, engine->knowledge, work);
    for (size_t i = 0; i < question->count; i++)
        question->candidates[i].holds = question->candidates[i].backend == holder;
    decide(question, &engine->latest->verdict);
}

static const struct origin *chosen_origin(const struct engine *engine, size_t member)
{
    return &engine->latest->origins[engine->latest->verdict.chosen[member]];
}

static const struct backend *chosen_backend(const struct engine *engine, size_t member)
{
    return engine->latest->question.candidates[engine->latest->verdict.chosen[member]].backend;
}

/* Looks for the chosen devices and opens them. If that brings news, the verdict does not stand. */
static int wake_chosen(struct engine *engine, bool *stands)
{
    struct inventory *inventory = &engine->knowledge->inventory;

    *stands = false;
    for (size_t i = 0; i < engine->latest->verdict.count; i++) {
        struct device_entry *entry = chosen_origin(engine, i)->entry;

        if (!entry && policy_lists_devices(&engine->policy))
            return inventory_find_named(inventory);
        if (!entry)
            inventory_survey(inventory, chosen_backend(engine, i));
        if (!entry || inventory_open(entry) < 0)
            return 0;
    }
    *stands = true;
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
    struct device_entry *cpu = inventory_find(&engine->knowledge->inventory, &backend_cpu, 0);
    struct kept_pool wanted = {.next = engine->pools};
    const struct device_pool_options options = {
        .members = wanted.members,
        .count = engine->latest->verdict.count,
        .strategy = engine->policy.strategy,
        .fallback = engine->policy.backend ? NULL : &cpu->device,
    };

    for (size_t i = 0; i < options.count; i++)
        wanted.members[i] = &chosen_origin(engine, i)->entry->device;
    for (const struct kept_pool *kept = engine->pools; kept; kept = kept->next) {
        if (memcmp(kept->members, wanted.members, sizeof wanted.members) == 0)
            return kept->pool;
    }
    wanted.pool = inventory_open(cpu) < 0 ? NULL : device_pool_new(&options);

    struct kept_pool *kept = wanted.pool ? allocate(1, sizeof *kept) : NULL;
    if (!kept) {
        device_pool_free(wanted.pool);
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
        .review = engine->ledgers[operation].reviews,
        .effort = engine->latest->question.workload.effort,
    };
    if (!on_gpu || (engine->policy.backend && engine->latest->verdict.count == 1))
        return 0;
    choice->device = find_pool(engine);
    if (!choice->device)
        return -1;
    choice->functions = device_pool_functions(choice->device, operation);
    return 0;
}

/* As "backend cpu (avx2, 2 threads)" or "backend cuda (cuda:0 NAME, cuda:1 NAME; round-robin)". */
static int print_chosen(const struct engine *engine, struct buffer *line)
{
    size_t count = engine->latest->verdict.count;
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

int engine_print_verdict(const struct engine *engine, struct buffer *line)
{
    if (print_chosen(engine, line) < 0 || buffer_print(line, ": ") < 0)
        return -1;
    return verdict_print(&engine->latest->question, &engine->latest->verdict, line);
}

const struct verdict *engine_last_verdict(const struct engine *engine,
                                          const struct question **question)
{
    *question = &engine->latest->question;
    return &engine->latest->verdict;
}

static int explain(struct engine *engine, const char *what, const struct device *device)
{
    uint64_t choice = hash_number(hash_text(0, what), (uintptr_t)device);

    if (choice == engine->last_explained)
        return 0;
    engine->last_explained = choice;
    engine->line.size = 0;
    if (buffer_print(&engine->line, "%s: ", what) < 0 ||
        engine_print_verdict(engine, &engine->line) < 0)
        return -1;
    engine->explain((const char *)engine->line.data);
    return 0;
}

static int refuse(struct engine *engine, const char *what)
{
    const struct backend *named = engine->policy.backend;

    engine->line.size = 0;
    if (verdict_print(&engine->latest->question, &engine->latest->verdict, &engine->line) < 0)
        return -1;
    return fail("backend %s cannot do %s: %s", named ? named->name : "auto", what,
                (const char *)engine->line.data);
}

int engine_choose_for(struct engine *engine, const struct work *work, const char *what,
                      struct choice *choice)
{
    if (engine_check_names(engine) < 0)
        return -1;
    for (bool stands = false; !stands;) {
        deliberate(engine, work, NULL);
        if (wake_chosen(engine, &stands) < 0)
            return -1;
    }
    if (engine->latest->verdict.count == 0)
        return refuse(engine, what);
    warn_of_failures(&engine->knowledge->inventory, engine->policy.devices.count > 0);
    if (hand_over(engine, work->operation, choice) < 0)
        return -1;
    count_work(engine, work, engine->latest->question.workload.effort);
    return engine->explain ? explain(engine, what, choice->device) : 0;
}

int engine_choose(struct engine *engine, enum operation operation, const void *problem,
                  const char *what, struct choice *choice)
{
    return engine_choose_for(engine, &(struct work){operation, {problem}}, what, choice);
}

bool engine_reconsider(struct engine *engine, const struct work *work, struct choice *choice)
{
    const struct ledger *ledger = &engine->ledgers[work->operation];
    double effort = engine->policy.backend ? 0 : workload_of(work).effort;

    if (choice->host_backend && (choice->review != ledger->reviews || effort > choice->effort)) {
        choice->review = ledger->reviews;
        choice->effort = fmax(choice->effort, effort);
        deliberate(engine, work, choice->host_backend);
        if (engine->latest->verdict.count > 0 && chosen_backend(engine, 0) != choice->host_backend)
            return true;
    }
    count_work(engine, work, effort);
    return false;
}
