#include "device/select/decision.h"

#include <math.h>
#include <string.h>

/* Rates are rough, and only `cpu` gives the same bits every time. Others must be clearly ahead. */
#define MARGIN 1.1

#define NOBODY SIZE_MAX

static bool is_gpu(const struct candidate *candidate)
{
    return backend_is_gpu(candidate->backend);
}

static bool goes_by_cost(const struct policy *policy)
{
    return !policy->backend && policy->selection == SELECT_AUTO;
}

static const char *obstacle_of(const struct policy *policy, const struct candidate *candidate)
{
    if (candidate->obstacle)
        return candidate->obstacle;
    if (candidate->kind == DEVICE_SOFTWARE && goes_by_cost(policy))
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

/* Transfers overlap arithmetic. What cannot stay in half of the memory goes with every job. */
static double gpu_seconds(const struct question *question, const struct candidate *candidate)
{
    const struct policy *policy = question->policy;
    const struct workload *load = &question->workload;
    const double *rate = candidate->rates.of;
    uint64_t cap = policy->memory ? policy->memory : candidate->free_memory;
    bool fits = cap == 0 || load->resident <= (double)cap / 2;
    double bytes_in = load->bytes_in + (fits ? 0 : load->resident * load->dispatches);
    double transfers = bytes_in / rate[GAUGE_UPLOAD] + load->bytes_out / rate[GAUGE_DOWNLOAD];
    double dispatch = policy->overhead >= 0 ? policy->overhead : rate[GAUGE_DISPATCH];

    return fmax(load->effort / rate[load->gauge], transfers) + load->dispatches * dispatch +
           load->host_seconds;
}

static struct assessment assess(const struct question *question, const struct candidate *candidate)
{
    const struct workload *load = &question->workload;
    const double *rate = candidate->rates.of;
    struct assessment assessment = {obstacle_of(question->policy, candidate)};

    if (assessment.obstacle)
        return assessment;
    assessment.waking = (candidate->awake ? 0 : rate[GAUGE_WAKE]) +
                        (candidate->holds ? 0 : load->resident / rate[GAUGE_HOLD]);
    assessment.working = question->repeats *
                         (is_gpu(candidate) ? gpu_seconds(question, candidate)
                                            : load->effort / rate[load->gauge] / question->threads);
    return assessment;
}

static double alone(const struct verdict *verdict, size_t place)
{
    return verdict->assessments[place].waking + verdict->assessments[place].working;
}

static double handicapped(const struct question *question, const struct verdict *verdict,
                          size_t place)
{
    return alone(verdict, place) *
           (question->candidates[place].backend == &backend_cpu ? 1 : MARGIN);
}

static size_t best_host(const struct question *question, const struct verdict *verdict)
{
    size_t best = NOBODY;

    for (size_t i = 0; i < question->count; i++) {
        if (is_gpu(&question->candidates[i]) || verdict->assessments[i].obstacle)
            continue;
        if (best == NOBODY ||
            handicapped(question, verdict, i) < handicapped(question, verdict, best))
            best = i;
    }
    return best;
}

/* Of those that would take less than `limit`: the best kind, and of that the quickest or the first.
 */
static void choose_one_gpu(const struct question *question, struct verdict *verdict, double limit)
{
    const struct candidate *candidates = question->candidates;
    size_t *best = &verdict->chosen[0];

    for (size_t i = 0; i < question->count; i++) {
        if (!is_gpu(&candidates[i]) || verdict->assessments[i].obstacle ||
            alone(verdict, i) > limit)
            continue;
        if (verdict->count == 0 || candidates[i].kind < candidates[*best].kind ||
            (candidates[i].kind == candidates[*best].kind && goes_by_cost(question->policy) &&
             alone(verdict, i) < verdict->seconds)) {
            *best = i;
            verdict->count = 1;
            verdict->seconds = alone(verdict, i);
        }
    }
}

/* Under one backend even equal identities are different devices. */
static bool is_chosen_twin(const struct question *question, const struct verdict *verdict,
                           const struct candidate *candidate)
{
    static const unsigned char unknown[sizeof candidate->uuid];

    for (size_t i = 0; i < verdict->count; i++) {
        const struct candidate *other = &question->candidates[verdict->chosen[i]];

        if (other->backend != candidate->backend &&
            memcmp(other->uuid, candidate->uuid, sizeof unknown) == 0)
            return memcmp(candidate->uuid, unknown, sizeof unknown) != 0;
    }
    return false;
}

static double together(enum strategy strategy, const struct verdict *verdict)
{
    double waking = 0;
    double speed = 0;
    double quickest = INFINITY;
    double slowest = 0;

    for (size_t i = 0; i < verdict->count; i++) {
        const struct assessment *member = &verdict->assessments[verdict->chosen[i]];

        waking += member->waking;
        speed += 1 / member->working;
        quickest = fmin(quickest, member->working);
        slowest = fmax(slowest, member->working);
    }
    if (strategy == STRATEGY_ROUND_ROBIN)
        return waking + slowest / (double)verdict->count;
    return waking + (strategy == STRATEGY_FIRST_COMPLETE ? quickest : 1 / speed);
}

static void choose_listed_gpus(const struct question *question, struct verdict *verdict,
                               double limit)
{
    for (size_t i = 0; i < question->count; i++) {
        const struct candidate *candidate = &question->candidates[i];

        if (!is_gpu(candidate) || verdict->assessments[i].obstacle)
            continue;
        if (question->policy->devices.all && is_chosen_twin(question, verdict, candidate))
            verdict->assessments[i].obstacle = "another backend has this card";
        else
            verdict->chosen[verdict->count++] = i;
    }
    if (verdict->count > 0)
        verdict->seconds = together(question->policy->strategy, verdict);
    if (verdict->seconds > limit)
        verdict->count = 0;
}

static bool is_below_threshold(const struct question *question)
{
    const struct policy *policy = question->policy;

    return (policy->selection == SELECT_AUTO || policy->selection == SELECT_THRESHOLD) &&
           question->workload.arithmetic < policy->threshold;
}

void decide(const struct question *question, struct verdict *verdict)
{
    const struct policy *policy = question->policy;

    verdict->count = 0;
    verdict->seconds = 0;
    for (size_t i = 0; i < question->count; i++)
        verdict->assessments[i] = assess(question, &question->candidates[i]);

    size_t host = best_host(question, verdict);
    double limit =
        host != NOBODY && goes_by_cost(policy) ? alone(verdict, host) / MARGIN : INFINITY;
    bool admits_gpu = policy->backend ||
                      (policy->selection != SELECT_PREFER_CPU && !is_below_threshold(question));

    if (admits_gpu && policy_lists_devices(policy))
        choose_listed_gpus(question, verdict, limit);
    else if (admits_gpu)
        choose_one_gpu(question, verdict, limit);
    if (verdict->count == 0 && host != NOBODY) {
        verdict->chosen[verdict->count++] = host;
        verdict->seconds = alone(verdict, host);
    }
}

static int print_time(struct buffer *line, double seconds)
{
    if (seconds >= 0.9995)
        return buffer_print(line, seconds < 999.5 ? "%.3g s" : "%.0f s", seconds);
    return buffer_print(line, seconds < 1e-6 ? "%.3f ms" : "%.3g ms", seconds * 1e3);
}

static int print_ground(const struct question *question, const struct verdict *verdict,
                        struct buffer *line)
{
    const struct policy *policy = question->policy;
    const char *but = is_gpu(&question->candidates[verdict->chosen[0]]) ? "" : ", but none will do";
    double arithmetic = question->workload.arithmetic;

    if (question->count == 1 && question->workload.dispatches == 0)
        return buffer_print(line, "the only fast backend for this work");
    if (policy->selection == SELECT_PREFER_CPU)
        return buffer_print(line, "the CPU is preferred");
    if (policy->selection == SELECT_PREFER_GPU)
        return buffer_print(line, "a GPU is preferred%s", but);
    if (is_below_threshold(question))
        return buffer_print(line, "%.0f operations are below the threshold of %.0f", arithmetic,
                            policy->threshold);
    if (policy->selection == SELECT_THRESHOLD)
        return buffer_print(line, "%.0f operations reach the threshold of %.0f for a GPU%s",
                            arithmetic, policy->threshold, but);
    return buffer_print(line, question->trifling ? "too little work to repay waking a GPU"
                                                 : "the least predicted time");
}

static bool is_chosen(const struct verdict *verdict, size_t place)
{
    for (size_t i = 0; i < verdict->count; i++) {
        if (verdict->chosen[i] == place)
            return true;
    }
    return false;
}

static int print_rival(const struct candidate *rival, const struct assessment *assessment,
                       struct buffer *line)
{
    if (assessment->obstacle)
        return buffer_print(line, "; %s: %s", rival->label, assessment->obstacle);
    if (buffer_print(line, "; %s ", rival->label) < 0 ||
        print_time(line, assessment->waking + assessment->working) < 0)
        return -1;
    return rival->awake || rival->rates.of[GAUGE_WAKE] == 0 ? 0
                                                            : buffer_print(line, " with waking");
}

static int print_obstacles(const struct question *question, const struct verdict *verdict,
                           struct buffer *line)
{
    if (question->count <= 1)
        return buffer_print(line, "%s",
                            question->count == 0 ? "it lacks the operation"
                                                 : verdict->assessments[0].obstacle);
    for (size_t i = 0; i < question->count; i++) {
        if (buffer_print(line, "%s%s: %s", i ? "; " : "", question->candidates[i].label,
                         verdict->assessments[i].obstacle) < 0)
            return -1;
    }
    return 0;
}

int verdict_print(const struct question *question, const struct verdict *verdict,
                  struct buffer *line)
{
    bool by_name = question->policy->backend != NULL;

    if (verdict->count == 0)
        return print_obstacles(question, verdict, line);
    if ((by_name ? buffer_print(line, "asked for by name")
                 : print_ground(question, verdict, line)) < 0)
        return -1;
    if (!by_name && question->workload.effort > 0 &&
        (buffer_print(line, "; predicted ") < 0 || print_time(line, verdict->seconds) < 0 ||
         (question->repeats >= 1.5 &&
          buffer_print(line, " for %.0f such records", question->repeats) < 0)))
        return -1;
    for (size_t i = 0; i < question->count; i++) {
        const struct assessment *assessment = &verdict->assessments[i];

        if (!is_chosen(verdict, i) && (!by_name || assessment->obstacle) &&
            print_rival(&question->candidates[i], assessment, line) < 0)
            return -1;
    }
    return 0;
}
