/* Jobs that run in the background while their owner goes on, and are collected in order.
 *
 * A job lives in one of the owner's slots, which are used in turn. Only the owner calls these. */
#ifndef BASE_QUEUE_H
#define BASE_QUEUE_H

#include <stdbool.h>

#include "base/error.h"

struct queue;

/* Runs on any thread. It leaves its outcome in the slot. */
typedef void queue_job(void *context, unsigned slot);

/* Threads start as jobs come. With one thread there is no background: collecting does the job. */
MUST_CHECK struct queue *queue_new(unsigned threads, queue_job *job, void *context);

/* Waits for the jobs that have begun, and drops the others. */
void queue_free(struct queue *queue);

unsigned queue_slots(const struct queue *queue);

/* Jobs submitted and not yet collected. At queue_slots() the queue is full. */
unsigned queue_length(const struct queue *queue);

/* The slot for the next job of a queue that is not full: fill it, then submit. */
unsigned queue_next_slot(const struct queue *queue);
void queue_submit(struct queue *queue);

/* Whether there is an oldest job, and it is done. */
bool queue_is_ready(struct queue *queue);

/* Waits for the oldest job, and returns its slot, which is the owner's until it is submitted. */
unsigned queue_collect(struct queue *queue);

#endif
