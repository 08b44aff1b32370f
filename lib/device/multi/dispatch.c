/* The threads that drive the members of a multi-device: one for each queue, each a worker of a
 * schedule.
 *
 * Everything here runs under the device's lock, which a worker releases only to run a task. */
#include <stdlib.h>

#include "base/size.h"
#include "device/gpu/gpu.h"
#include "device/multi/state.h"

enum {
    MAX_WORKERS = MULTI_MAX_DEVICES * GPU_MAX_QUEUES
};

/* A task in the schedule. It lasts until its caller and all its holders have released it. */
struct request {
    struct job job;
    struct request *next; /* of the same call */
    struct multi_plan *plan;
    size_t index;
    void *task;
    bool abandoned;

    /* Set once, by the first worker to finish. */
    bool has_result;
    size_t winner;
    int status;
    struct error error;

    size_t copy_count;
    struct job_copy copies[]; /* in a race, one for each member */
};

struct worker {
    struct dispatcher *dispatcher;
    pthread_t thread;
    size_t member;
    unsigned queue;
};

struct dispatcher {
    struct multi_device *multi;
    struct schedule *schedule;
    bool stopping;
    size_t count;
    size_t started;
    struct worker workers[MAX_WORKERS];
};

static void request_free(struct request *request)
{
    for (size_t i = 0; i < request->copy_count; i++)
        job_copy_free(&request->copies[i]);
    free(request);
}

static void free_if_unwanted(struct request *request)
{
    if (request->abandoned && request->job.holders == 0)
        request_free(request);
}

/* Then the schedules are left alone, for they may still list requests that have been freed. */
static bool is_unusable(const struct multi_device *multi)
{
    return multi->lost == multi->count || multi->broken;
}

static void mark_broken(struct multi_device *multi)
{
    multi->broken = true;
    multi->error = *error_last();
}

static void assign(struct dispatcher *dispatcher)
{
    if (!is_unusable(dispatcher->multi) &&
        schedule_assign(dispatcher->schedule, clock_seconds(), false) < 0)
        mark_broken(dispatcher->multi);
    pthread_cond_broadcast(&dispatcher->multi->changed);
}

static void retire(struct dispatcher *dispatcher, size_t member)
{
    for (size_t i = 0; dispatcher && dispatcher->schedule && i < dispatcher->count; i++) {
        if (dispatcher->workers[i].member == member)
            schedule_retire(dispatcher->schedule, i);
    }
}

/* The thread's error says why. */
static void lose_member(struct multi_device *multi, size_t index)
{
    struct member *member = &multi->members[index];
    const struct device *device = member->device;

    if (member->lost)
        return;
    member->lost = true;
    multi->lost++;
    for (size_t i = 0; i < COUNT_OF(multi->dispatchers); i++)
        retire(multi->dispatchers[i], index);
    error_prefix("device %s:%u (%s) failed", device->backend->name, device->index,
                 device->facts.name);
    multi->error = *error_last();
    if (multi->lost < multi->count)
        warning("%s; its work goes to the other devices", multi->error.text);
    else if (multi->members[multi->count].device)
        warning("%s; its work goes to the processor", multi->error.text);
}

/* Returns false if the device has failed, and the request is still to be done. */
static bool run_request(struct worker *worker, struct request *request)
{
    struct dispatcher *dispatcher = worker->dispatcher;
    struct multi_device *multi = dispatcher->multi;
    void *task = request->copy_count > 0 ? request->copies[worker->member].job : request->task;

    multi->running++;
    request->plan->running++;
    pthread_mutex_unlock(&multi->lock);
    int status =
        multi_plan_run_on(request->plan, worker->member, request->index, task, worker->queue);
    pthread_mutex_lock(&multi->lock);
    request->plan->running--;
    multi->running--;

    enum error_kind kind = error_last()->kind;
    if (status < 0 && (kind == ERROR_DEVICE || kind == ERROR_DEVICE_MEMORY)) {
        lose_member(multi, worker->member);
        return false;
    }
    if (schedule_finish(dispatcher->schedule, (size_t)(worker - dispatcher->workers),
                        clock_seconds())) {
        request->has_result = true;
        request->winner = worker->member;
        request->status = status;
        if (status < 0)
            request->error = *error_last();
    }
    return true;
}

static void *worker_main(void *argument)
{
    struct worker *worker = argument;
    struct dispatcher *dispatcher = worker->dispatcher;
    struct multi_device *multi = dispatcher->multi;
    size_t number = (size_t)(worker - dispatcher->workers);

    pthread_mutex_lock(&multi->lock);
    for (;;) {
        struct request *request = (struct request *)schedule_held(dispatcher->schedule, number, 0);

        if (!request && dispatcher->stopping)
            break;
        if (!request) {
            pthread_cond_wait(&multi->changed, &multi->lock);
            continue;
        }
        if (request->job.done)
            schedule_skip(dispatcher->schedule, number, 0, clock_seconds());
        else if (multi->broken || multi->members[worker->member].lost ||
                 !run_request(worker, request))
            schedule_fail(dispatcher->schedule, number, true);
        free_if_unwanted(request);
        assign(dispatcher);
    }
    pthread_mutex_unlock(&multi->lock);
    return NULL;
}

/* Devices take turns in the list, and so under round-robin. */
static void list_workers(struct dispatcher *dispatcher, bool one_per_device, size_t *groups)
{
    const struct multi_device *multi = dispatcher->multi;
    size_t firsts[MULTI_MAX_DEVICES];

    for (unsigned queue = 0; queue < (one_per_device ? 1 : GPU_MAX_QUEUES); queue++) {
        for (size_t member = 0; member < multi->count; member++) {
            if (multi->members[member].lost || queue >= multi->members[member].device->queues)
                continue;
            if (queue == 0)
                firsts[member] = dispatcher->count;
            groups[dispatcher->count] = firsts[member];
            dispatcher->workers[dispatcher->count++] =
                (struct worker){.dispatcher = dispatcher, .member = member, .queue = queue};
        }
    }
}

static int dispatcher_start(struct multi_device *multi, bool one_per_device)
{
    const struct schedule_options options = {
        .strategy = multi->count > 1 ? multi->strategy : STRATEGY_LEAST_LOADED,
        .depth = 1,
        .exclusive = !multi_races(&multi->device),
    };
    struct dispatcher *dispatcher = allocate(1, sizeof *dispatcher);
    size_t groups[MAX_WORKERS];

    if (!dispatcher)
        return -1;
    multi->dispatchers[one_per_device] = dispatcher;
    dispatcher->multi = multi;
    list_workers(dispatcher, one_per_device, groups);
    dispatcher->schedule = schedule_new(options, groups, dispatcher->count);
    if (!dispatcher->schedule)
        return -1;
    for (struct worker *worker = dispatcher->workers; dispatcher->started < dispatcher->count;
         worker++) {
        if (thread_start(&worker->thread, worker_main, worker) < 0)
            return -1;
        dispatcher->started++;
    }
    return 0;
}

void dispatcher_free(struct dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    pthread_mutex_lock(&dispatcher->multi->lock);
    dispatcher->stopping = true;
    pthread_cond_broadcast(&dispatcher->multi->changed);
    pthread_mutex_unlock(&dispatcher->multi->lock);
    for (size_t i = 0; i < dispatcher->started; i++)
        pthread_join(dispatcher->workers[i].thread, NULL);
    schedule_free(dispatcher->schedule);
    free(dispatcher);
}

void multi_plan_wait(const struct multi_plan *plan)
{
    struct multi_device *multi = plan->multi;

    pthread_mutex_lock(&multi->lock);
    while (plan->running > 0)
        pthread_cond_wait(&multi->changed, &multi->lock);
    pthread_mutex_unlock(&multi->lock);
}

static struct request *request_new(struct multi_plan *plan, size_t index, void *task)
{
    const struct task_type *type = &plan->plan.operation->task;
    size_t copies = multi_races(plan->plan.device) ? plan->multi->count : 0;
    struct request *request = allocate(1, sizeof *request + copies * sizeof request->copies[0]);

    if (!request)
        return NULL;
    request->plan = plan;
    request->index = index;
    request->task = task;
    while (request->copy_count < copies) {
        struct job_copy *copy = &request->copies[request->copy_count++];

        copy->job = job_copy_input(copy, task, type->size);
        if (copy->job)
            type->copy(plan->plan.problem, copy->job, copy);
        if (copy->failed) {
            request_free(request);
            return NULL;
        }
    }
    return request;
}

static bool all_done(const struct request *requests)
{
    while (requests && requests->job.done)
        requests = requests->next;
    return !requests;
}

/* Afterwards no worker will start any of them, or is still using the caller's memory. */
static int try_devices(struct multi_device *multi, struct request *requests)
{
    bool one_per_device =
        requests->plan->plan.operation->task.count_parts || multi_races(&multi->device);

    if (!is_unusable(multi) && !multi->dispatchers[one_per_device] &&
        dispatcher_start(multi, one_per_device) < 0)
        mark_broken(multi);

    struct dispatcher *dispatcher = multi->dispatchers[one_per_device];
    if (!is_unusable(multi)) {
        for (struct request *request = requests; request; request = request->next)
            schedule_add(dispatcher->schedule, &request->job);
        assign(dispatcher);
    }
    while (!all_done(requests) && (!is_unusable(multi) || multi->running > 0))
        pthread_cond_wait(&multi->changed, &multi->lock);
    if (all_done(requests) || (!multi->broken && multi->members[multi->count].device))
        return 0;
    *error_last() = multi->error;
    return -1;
}

/* Needs no lock: what it reads of a request no longer changes. */
static int finish_request(struct request *request, unsigned queue)
{
    struct multi_plan *plan = request->plan;

    if (!request->has_result)
        return multi_plan_run_on(plan, plan->multi->count, request->index, request->task, queue);
    if (request->status < 0)
        *error_last() = request->error;
    else if (request->copy_count > 0)
        job_copy_deliver(&request->copies[request->winner]);
    return request->status;
}

int multi_plan_run(struct op_plan *whole, void *tasks, size_t count, unsigned queue)
{
    struct multi_plan *plan = (struct multi_plan *)whole;
    struct multi_device *multi = plan->multi;
    struct request *requests = NULL;
    struct request **end = &requests;
    int status = 0;

    for (size_t i = 0; status == 0 && i < count; i++) {
        *end = request_new(plan, i, (char *)tasks + i * whole->operation->task.size);
        if (*end)
            end = &(*end)->next;
        else
            status = -1;
    }
    if (status == 0 && requests) {
        pthread_mutex_lock(&multi->lock);
        status = try_devices(multi, requests);
        pthread_mutex_unlock(&multi->lock);
    }
    for (struct request *request = requests; status == 0 && request; request = request->next)
        status = finish_request(request, queue);

    pthread_mutex_lock(&multi->lock);
    for (struct request *request = requests, *next; request; request = next) {
        next = request->next;
        request->abandoned = true;
        free_if_unwanted(request);
    }
    pthread_mutex_unlock(&multi->lock);
    return status;
}
