/* The threads that drive a pool's devices, one for each queue, as the workers of a schedule.
 *
 * Everything here is under the pool's lock, which a worker lets go of only to run a task. */
#include <stdlib.h>

#include "base/size.h"
#include "device/gpu/gpu.h"
#include "device/multi/state.h"

enum {
    MAX_WORKERS = DEVICE_POOL_MAX_MEMBERS * GPU_MAX_QUEUES
};

/* A task in the schedule. It lasts until its caller and all its holders have let go. */
struct ticket {
    struct job job;
    struct ticket *next; /* of the same call */
    struct plans *plans;
    size_t index;
    void *task;
    bool abandoned;

    /* Set once, by the first worker to finish. */
    bool has_result;
    size_t winner;
    int status;
    struct error error;

    size_t replica_count;
    struct replica replicas[]; /* in a race, one for each member */
};

struct worker {
    struct team *team;
    pthread_t thread;
    size_t member;
    unsigned queue;
};

struct team {
    struct device_pool *pool;
    struct schedule *schedule;
    bool dismissed;
    size_t count;
    size_t started;
    struct worker workers[MAX_WORKERS];
};

static void ticket_free(struct ticket *ticket)
{
    for (size_t i = 0; i < ticket->replica_count; i++)
        replica_free(&ticket->replicas[i]);
    free(ticket);
}

static void free_if_unwanted(struct ticket *ticket)
{
    if (ticket->abandoned && ticket->job.holders == 0)
        ticket_free(ticket);
}

/* Then the schedules are left alone, for they may still list tickets that have been freed. */
static bool is_spent(const struct device_pool *pool)
{
    return pool->lost == pool->count || pool->broken;
}

static void break_down(struct device_pool *pool)
{
    pool->broken = true;
    pool->error = *error_last();
}

static void assign(struct team *team)
{
    if (!is_spent(team->pool) && schedule_assign(team->schedule, clock_seconds(), false) < 0)
        break_down(team->pool);
    pthread_cond_broadcast(&team->pool->changed);
}

static void retire(struct team *team, size_t member)
{
    for (size_t i = 0; team && team->schedule && i < team->count; i++) {
        if (team->workers[i].member == member)
            schedule_retire(team->schedule, i);
    }
}

/* The thread's error says why. */
static void lose_member(struct device_pool *pool, size_t index)
{
    struct member *member = &pool->members[index];
    const struct device *device = member->device;

    if (member->lost)
        return;
    member->lost = true;
    pool->lost++;
    for (size_t i = 0; i < COUNT_OF(pool->teams); i++)
        retire(pool->teams[i], index);
    error_prefix("device %s:%u (%s) failed", device->backend->name, device->index,
                 device->facts.name);
    pool->error = *error_last();
    if (pool->lost < pool->count)
        warning("%s; its work goes to the other devices", pool->error.text);
    else if (pool->members[pool->count].device)
        warning("%s; its work goes to the processor", pool->error.text);
}

/* Returns false if the device has failed, and the ticket is still to be done. */
static bool work_on(struct worker *worker, struct ticket *ticket)
{
    struct team *team = worker->team;
    struct device_pool *pool = team->pool;
    void *task = ticket->replica_count > 0 ? ticket->replicas[worker->member].job : ticket->task;

    pool->running++;
    ticket->plans->running++;
    pthread_mutex_unlock(&pool->lock);
    int status = plans_run_on(ticket->plans, worker->member, ticket->index, task, worker->queue);
    pthread_mutex_lock(&pool->lock);
    ticket->plans->running--;
    pool->running--;

    enum error_kind kind = error_last()->kind;
    if (status < 0 && (kind == ERROR_DEVICE || kind == ERROR_DEVICE_MEMORY)) {
        lose_member(pool, worker->member);
        return false;
    }
    if (schedule_finish(team->schedule, (size_t)(worker - team->workers), clock_seconds())) {
        ticket->has_result = true;
        ticket->winner = worker->member;
        ticket->status = status;
        if (status < 0)
            ticket->error = *error_last();
    }
    return true;
}

static void *worker_main(void *argument)
{
    struct worker *worker = argument;
    struct team *team = worker->team;
    struct device_pool *pool = team->pool;
    size_t number = (size_t)(worker - team->workers);

    pthread_mutex_lock(&pool->lock);
    for (;;) {
        struct ticket *ticket = (struct ticket *)schedule_held(team->schedule, number, 0);

        if (!ticket && team->dismissed)
            break;
        if (!ticket) {
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        if (ticket->job.done)
            schedule_skip(team->schedule, number, 0, clock_seconds());
        else if (pool->broken || pool->members[worker->member].lost || !work_on(worker, ticket))
            schedule_fail(team->schedule, number, true);
        free_if_unwanted(ticket);
        assign(team);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Devices take turns in the list, and so under round-robin. */
static void list_workers(struct team *team, bool one_a_device, size_t *groups)
{
    const struct device_pool *pool = team->pool;
    size_t firsts[DEVICE_POOL_MAX_MEMBERS];

    for (unsigned queue = 0; queue < (one_a_device ? 1 : GPU_MAX_QUEUES); queue++) {
        for (size_t member = 0; member < pool->count; member++) {
            if (pool->members[member].lost || queue >= pool->members[member].device->queues)
                continue;
            if (queue == 0)
                firsts[member] = team->count;
            groups[team->count] = firsts[member];
            team->workers[team->count++] =
                (struct worker){.team = team, .member = member, .queue = queue};
        }
    }
}

static int hire(struct device_pool *pool, bool one_a_device)
{
    const struct schedule_options options = {
        .strategy = pool->count > 1 ? pool->strategy : STRATEGY_LEAST_LOADED,
        .depth = 1,
        .exclusive = !pool_races(pool),
    };
    struct team *team = allocate(1, sizeof *team);
    size_t groups[MAX_WORKERS];

    if (!team)
        return -1;
    pool->teams[one_a_device] = team;
    team->pool = pool;
    list_workers(team, one_a_device, groups);
    team->schedule = schedule_new(options, groups, team->count);
    if (!team->schedule)
        return -1;
    for (struct worker *worker = team->workers; team->started < team->count; worker++) {
        if (thread_start(&worker->thread, worker_main, worker) < 0)
            return -1;
        team->started++;
    }
    return 0;
}

void team_dismiss(struct team *team)
{
    if (!team)
        return;
    pthread_mutex_lock(&team->pool->lock);
    team->dismissed = true;
    pthread_cond_broadcast(&team->pool->changed);
    pthread_mutex_unlock(&team->pool->lock);
    for (size_t i = 0; i < team->started; i++)
        pthread_join(team->workers[i].thread, NULL);
    schedule_free(team->schedule);
    free(team);
}

void plans_settle(const struct plans *plans)
{
    struct device_pool *pool = plans->pool;

    pthread_mutex_lock(&pool->lock);
    while (plans->running > 0)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static struct ticket *ticket_new(struct plans *plans, size_t index, void *task)
{
    const struct pooled_operation *operation = plans->operation;
    size_t replicas = pool_races(plans->pool) ? plans->pool->count : 0;
    struct ticket *ticket = allocate(1, sizeof *ticket + replicas * sizeof ticket->replicas[0]);

    if (!ticket)
        return NULL;
    ticket->plans = plans;
    ticket->index = index;
    ticket->task = task;
    while (ticket->replica_count < replicas) {
        struct replica *replica = &ticket->replicas[ticket->replica_count++];

        replica->job = replica_input(replica, task, operation->task_size);
        if (replica->job)
            operation->replicate(plans, replica->job, replica);
        if (replica->failed) {
            ticket_free(ticket);
            return NULL;
        }
    }
    return ticket;
}

static bool all_done(const struct ticket *tickets)
{
    while (tickets && tickets->job.done)
        tickets = tickets->next;
    return !tickets;
}

/* Afterwards no worker will take up any of them, or is at work in the caller's memory. */
static int try_devices(struct device_pool *pool, struct ticket *tickets)
{
    bool one_a_device = tickets->plans->operation->takes_whole_device || pool_races(pool);

    if (!is_spent(pool) && !pool->teams[one_a_device] && hire(pool, one_a_device) < 0)
        break_down(pool);

    struct team *team = pool->teams[one_a_device];
    if (!is_spent(pool)) {
        for (struct ticket *ticket = tickets; ticket; ticket = ticket->next)
            schedule_add(team->schedule, &ticket->job);
        assign(team);
    }
    while (!all_done(tickets) && (!is_spent(pool) || pool->running > 0))
        pthread_cond_wait(&pool->changed, &pool->lock);
    if (all_done(tickets) || (!pool->broken && pool->members[pool->count].device))
        return 0;
    *error_last() = pool->error;
    return -1;
}

/* Needs no lock: what it reads of a ticket no longer changes. */
static int conclude(struct ticket *ticket, unsigned queue)
{
    struct plans *plans = ticket->plans;

    if (!ticket->has_result)
        return plans_run_on(plans, plans->pool->count, ticket->index, ticket->task, queue);
    if (ticket->status < 0)
        *error_last() = ticket->error;
    else if (ticket->replica_count > 0)
        replica_deliver(&ticket->replicas[ticket->winner]);
    return ticket->status;
}

int plans_run(struct plans *plans, void *tasks, size_t count, unsigned queue)
{
    struct device_pool *pool = plans->pool;
    struct ticket *tickets = NULL;
    struct ticket **end = &tickets;
    int status = 0;

    for (size_t i = 0; status == 0 && i < count; i++) {
        *end = ticket_new(plans, i, (char *)tasks + i * plans->operation->task_size);
        if (*end)
            end = &(*end)->next;
        else
            status = -1;
    }
    if (status == 0 && tickets) {
        pthread_mutex_lock(&pool->lock);
        status = try_devices(pool, tickets);
        pthread_mutex_unlock(&pool->lock);
    }
    for (struct ticket *ticket = tickets; status == 0 && ticket; ticket = ticket->next)
        status = conclude(ticket, queue);

    pthread_mutex_lock(&pool->lock);
    for (struct ticket *ticket = tickets, *next; ticket; ticket = next) {
        next = ticket->next;
        ticket->abandoned = true;
        free_if_unwanted(ticket);
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}
