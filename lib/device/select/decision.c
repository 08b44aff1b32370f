#include "device/select/decision.h"

#include <math.h>
#include <string.h>

#include "device/gpu/gpu.h"

/* Rates are rough, and only `cpu` gives the same bits every time. Others must be clearly ahead. */
#define MARGIN 1.1

/* The bytes a second that one thread checks, from memory. */
#define CHECK_RATE 8e9

#define NOBODY SIZE_MAX

struct cost work_cost(const struct work *work)
{
    struct cost total = {0};

    for (size_t i = 0; i < WORK_MAX_PARTS && work->parts[i]; i++) {
        struct cost part = work->operation->cost(work->parts[i]);
        double jobs = ceil((part.bytes_in + part.bytes_out) / DISPATCH_BYTES);

        total.throughput = part.throughput;
        total.arithmetic += part.arithmetic;
        total.effort += part.effort;
        total.bytes_in += part.bytes_in;
        total.bytes_out += part.bytes_out;
        total.resident += part.resident;
        total.host_seconds += part.host_seconds;
        total.checked_bytes += part.checked_bytes;
        total.dispatches += fmax(fmax(part.dispatches, jobs), 1);
    }
    return total;
}

static bool is_gpu(const struct candidate *candidate)
{
    return backend_is_gpu(candidate->backend);
}

static const char *obstacle_of(const struct policy *policy, const struct candidate *candidate)
{
    if (candidate->obstacle)
        return candidate->obstacle;
    if (candidate->kind == DEVICE_SOFTWARE && policy_selects_by_cost(policy))
        return "auto never picks a software device";
    if (candidate->kind == DEVICE_SOFTWARE && !candidate->named)
        return "a software device is used only by name";
    if (candidate->lacks & FEATURE_F64)
        return "it has no f64";
    if (candidate->lacks & FEATURE_I64)
        return "it has no 64-bit integers";
    if (candidate->lacks & FEATURE_BLAS)
        return "its library for products is not installed";
    return candidate->lacks ? "it has no tensor cores" : NULL;
}

/* Transfers overlap arithmetic, and one queue's checks overlap the others' jobs. What cannot stay
 * in half of the memory goes with every job. */
static double gpu_seconds(const struct selection_input *input, const struct candidate *candidate)
{
    const struct policy *policy = input->policy;
    const struct cost *cost = &input->cost;
    const double *rate = candidate->rates.of;
    uint64_t cap = candidate->free_memory ? gpu_memory_cap(candidate->free_memory, policy->memory)
                                          : policy->memory;
    bool fits = cap == 0 || cost->resident <= (double)cap / 2;
    double bytes_in = cost->bytes_in + (fits ? 0 : cost->resident * cost->dispatches);
    double transfers = bytes_in / rate[RATE_UPLOAD] + cost->bytes_out / rate[RATE_DOWNLOAD];
    double dispatch = policy->overhead >= 0 ? policy->overhead : rate[RATE_DISPATCH];
    double on_card = fmax(cost->effort / rate[rate_index(cost->throughput)], transfers);
    double of_queue =
        (on_card + cost->checked_bytes / CHECK_RATE) / fmin(input->threads, GPU_MAX_QUEUES);

    return fmax(on_card, of_queue) + cost->dispatches * dispatch + cost->host_seconds;
}

struct assessment decision_assess(const struct selection_input *input,
                                  const struct candidate *candidate)
{
    const struct cost *cost = &input->cost;
    const double *rate = candidate->rates.of;
    struct assessment assessment = {obstacle_of(input->policy, candidate)};

    if (assessment.obstacle)
        return assessment;
    assessment.startup = (candidate->is_open ? 0 : rate[RATE_STARTUP]) +
                         (candidate->has_plan ? 0 : cost->resident / rate[RATE_HOLD]);
    assessment.working =
        input->repeats * (is_gpu(candidate)
                              ? gpu_seconds(input, candidate)
                              : cost->effort / rate[rate_index(cost->throughput)] / input->threads);
    return assessment;
}

static double alone(const struct decision *decision, size_t place)
{
    return decision->assessments[place].startup + decision->assessments[place].working;
}

static double with_margin(const struct selection_input *input, const struct decision *decision,
                          size_t place)
{
    return alone(decision, place) * (input->candidates[place].backend == &backend_cpu ? 1 : MARGIN);
}

static size_t best_host(const struct selection_input *input, const struct decision *decision)
{
    size_t best = NOBODY;

    for (size_t i = 0; i < input->count; i++) {
        if (is_gpu(&input->candidates[i]) || decision->assessments[i].obstacle)
            continue;
        if (best == NOBODY || with_margin(input, decision, i) < with_margin(input, decision, best))
            best = i;
    }
    return best;
}

/* Under one backend, devices with equal UUIDs are still different devices. */
static bool is_same_card(const struct candidate *a, const struct candidate *b)
{
    static const unsigned char unknown[sizeof a->uuid];

    return a->backend != b->backend && memcmp(a->uuid, b->uuid, sizeof unknown) == 0 &&
           memcmp(a->uuid, unknown, sizeof unknown) != 0;
}

/* The fault may be in the hardware. */
static void avoid_wrong_cards(const struct selection_input *input, struct decision *decision)
{
    for (size_t i = 0; i < input->count; i++) {
        const struct candidate *wrong = &input->candidates[i];

        for (size_t k = 0; wrong->entry && wrong->entry->was_wrong && k < input->count; k++) {
            if (wrong->backend == &backend_cuda && is_same_card(wrong, &input->candidates[k]))
                decision->assessments[k].obstacle = "this card has failed under CUDA";
        }
    }
}

/* Estimates favour Vulkan, which starts sooner. But cuBLAS is often several times as fast as our
 * shaders, so only measurements may prefer those. */
static void prefer_cuda(const struct selection_input *input, struct decision *decision)
{
    unsigned rate = rate_index(input->cost.throughput);

    for (size_t i = 0; i < input->count; i++) {
        const struct candidate *cuda = &input->candidates[i];

        if (cuda->backend != &backend_cuda || decision->assessments[i].obstacle)
            continue;
        for (size_t k = 0; k < input->count; k++) {
            const struct candidate *other = &input->candidates[k];

            if (is_same_card(cuda, other) && !decision->assessments[k].obstacle &&
                !(policy_selects_by_cost(input->policy) && cuda->rates.measured[rate] &&
                  other->rates.measured[rate]))
                decision->assessments[k].obstacle = "another backend has this card";
        }
    }
}

/* A GPU that is asked for must be started anyway. */
static double time_to_compare(const struct selection_input *input, const struct decision *decision,
                              size_t place)
{
    return policy_selects_by_cost(input->policy) ? alone(decision, place)
                                                 : decision->assessments[place].working;
}

/* trun's workers on one host start together and find the same card best. So they take turns among
 * the cards of its model, but for any that other work has made much slower by filling it. */
static size_t take_turn(const struct selection_input *input, const struct decision *decision,
                        size_t best)
{
    size_t places[INVENTORY_MAX_ENTRIES] = {best};
    size_t count = 0;

    for (size_t i = 0; input->candidates[best].model != 0 && i < input->count; i++) {
        if (input->candidates[i].model == input->candidates[best].model &&
            !decision->assessments[i].obstacle &&
            decision->assessments[i].working <= 2 * decision->assessments[best].working)
            places[count++] = i;
    }
    return places[count > 0 ? input->policy->slot % count : 0];
}

/* Picks among the GPUs predicted below `limit`: the best kind, and within it the fastest. */
static void choose_one_gpu(const struct selection_input *input, struct decision *decision,
                           double limit)
{
    const struct candidate *candidates = input->candidates;
    size_t best = NOBODY;

    prefer_cuda(input, decision);
    for (size_t i = 0; i < input->count; i++) {
        if (!is_gpu(&candidates[i]) || decision->assessments[i].obstacle ||
            alone(decision, i) > limit)
            continue;
        if (best == NOBODY || candidates[i].kind < candidates[best].kind ||
            (candidates[i].kind == candidates[best].kind &&
             time_to_compare(input, decision, i) < time_to_compare(input, decision, best)))
            best = i;
    }
    if (best == NOBODY)
        return;
    decision->chosen[0] = input->policy->slot > 0 ? take_turn(input, decision, best) : best;
    decision->count = 1;
    decision->seconds = alone(decision, decision->chosen[0]);
}

static bool is_chosen_elsewhere(const struct selection_input *input,
                                const struct decision *decision, const struct candidate *candidate)
{
    for (size_t i = 0; i < decision->count; i++) {
        if (is_same_card(&input->candidates[decision->chosen[i]], candidate))
            return true;
    }
    return false;
}

static double together(enum strategy strategy, const struct decision *decision)
{
    double startup = 0;
    double speed = 0;
    double quickest = INFINITY;
    double slowest = 0;

    for (size_t i = 0; i < decision->count; i++) {
        const struct assessment *member = &decision->assessments[decision->chosen[i]];

        startup += member->startup;
        speed += 1 / member->working;
        quickest = fmin(quickest, member->working);
        slowest = fmax(slowest, member->working);
    }
    if (strategy == STRATEGY_ROUND_ROBIN)
        return startup + slowest / (double)decision->count;
    return startup + (strategy == STRATEGY_FIRST_COMPLETE ? quickest : 1 / speed);
}

static void choose_listed_gpus(const struct selection_input *input, struct decision *decision,
                               double limit)
{
    for (size_t i = 0; i < input->count; i++) {
        const struct candidate *candidate = &input->candidates[i];

        if (!is_gpu(candidate) || decision->assessments[i].obstacle)
            continue;
        if (input->policy->devices.all && is_chosen_elsewhere(input, decision, candidate))
            decision->assessments[i].obstacle = "another backend has this card";
        else
            decision->chosen[decision->count++] = i;
    }
    if (decision->count > 0)
        decision->seconds = together(input->policy->strategy, decision);
    if (decision->seconds > limit)
        decision->count = 0;
}

static bool is_below_threshold(const struct selection_input *input)
{
    const struct policy *policy = input->policy;

    return (policy->selection == SELECT_AUTO || policy->selection == SELECT_THRESHOLD) &&
           input->cost.arithmetic < policy->threshold;
}

void decide(const struct selection_input *input, struct decision *decision)
{
    const struct policy *policy = input->policy;

    decision->count = 0;
    decision->seconds = 0;
    for (size_t i = 0; i < input->count; i++)
        decision->assessments[i] = decision_assess(input, &input->candidates[i]);
    if (policy->devices.count == 0)
        avoid_wrong_cards(input, decision);

    size_t host = best_host(input, decision);
    double limit = host != NOBODY && policy_selects_by_cost(policy) ? alone(decision, host) / MARGIN
                                                                    : INFINITY;
    bool admits_gpu =
        policy->backend || (policy->selection != SELECT_PREFER_CPU && !is_below_threshold(input));

    if (admits_gpu && policy_lists_devices(policy))
        choose_listed_gpus(input, decision, limit);
    else if (admits_gpu)
        choose_one_gpu(input, decision, limit);
    if (decision->count == 0 && host != NOBODY) {
        decision->chosen[decision->count++] = host;
        decision->seconds = alone(decision, host);
    }
}

static int print_time(struct buffer *line, double seconds)
{
    if (seconds >= 0.9995)
        return buffer_print(line, seconds < 999.5 ? "%.3g s" : "%.0f s", seconds);
    return buffer_print(line, seconds < 1e-6 ? "%.3f ms" : "%.3g ms", seconds * 1e3);
}

static int print_reason(const struct selection_input *input, const struct decision *decision,
                        struct buffer *line)
{
    const struct policy *policy = input->policy;
    const char *but = is_gpu(&input->candidates[decision->chosen[0]]) ? "" : ", but none is usable";
    double arithmetic = input->cost.arithmetic;

    if (input->count == 1 && input->cost.dispatches == 0)
        return buffer_print(line, "the only fast backend for this work");
    if (policy->selection == SELECT_PREFER_CPU)
        return buffer_print(line, "the CPU is preferred");
    if (policy->selection == SELECT_PREFER_GPU)
        return buffer_print(line, "a GPU is preferred%s", but);
    if (is_below_threshold(input))
        return buffer_print(line, "%.0f operations are below the threshold of %.0f", arithmetic,
                            policy->threshold);
    if (policy->selection == SELECT_THRESHOLD)
        return buffer_print(line, "%.0f operations reach the threshold of %.0f for a GPU%s",
                            arithmetic, policy->threshold, but);
    return buffer_print(line, input->is_tiny ? "too little work to start a GPU"
                                             : "the least predicted time");
}

static bool is_chosen(const struct decision *decision, size_t place)
{
    for (size_t i = 0; i < decision->count; i++) {
        if (decision->chosen[i] == place)
            return true;
    }
    return false;
}

static int print_alternative(const struct candidate *other, const struct assessment *assessment,
                             struct buffer *line)
{
    if (assessment->obstacle)
        return buffer_print(line, "; %s: %s", other->label, assessment->obstacle);
    if (buffer_print(line, "; %s ", other->label) < 0 ||
        print_time(line, assessment->startup + assessment->working) < 0)
        return -1;
    return other->is_open || other->rates.of[RATE_STARTUP] == 0
               ? 0
               : buffer_print(line, " with start-up");
}

static int print_obstacles(const struct selection_input *input, const struct decision *decision,
                           struct buffer *line)
{
    if (input->count <= 1)
        return buffer_print(line, "%s",
                            input->count == 0 ? "it lacks the operation"
                                              : decision->assessments[0].obstacle);
    for (size_t i = 0; i < input->count; i++) {
        if (buffer_print(line, "%s%s: %s", i ? "; " : "", input->candidates[i].label,
                         decision->assessments[i].obstacle) < 0)
            return -1;
    }
    return 0;
}

int decision_print(const struct selection_input *input, const struct decision *decision,
                   struct buffer *line)
{
    bool by_name = input->policy->backend != NULL;

    if (decision->count == 0)
        return print_obstacles(input, decision, line);
    if ((by_name ? buffer_print(line, "asked for by name") : print_reason(input, decision, line)) <
        0)
        return -1;
    if (!by_name && input->cost.effort > 0 &&
        (buffer_print(line, "; predicted ") < 0 || print_time(line, decision->seconds) < 0 ||
         (input->repeats >= 1.5 &&
          buffer_print(line, " for %.0f such records", input->repeats) < 0)))
        return -1;
    for (size_t i = 0; i < input->count; i++) {
        const struct assessment *assessment = &decision->assessments[i];

        if (!is_chosen(decision, i) && (!by_name || assessment->obstacle) &&
            print_alternative(&input->candidates[i], assessment, line) < 0)
            return -1;
    }
    return 0;
}
