/* How many threads a process should use, where several share the CPUs. */
#ifndef BASE_CPU_SHARE_H
#define BASE_CPU_SHARE_H

/* trun gives each worker its share in this variable. */
#define CPU_SHARE_VARIABLE "TRUN_THREADS"

/* cpu_count(), or that share if it is less. */
unsigned cpu_share(void);

/* The lesser of `cpus` and the value of an environment variable, if that is a number from 1 up. */
unsigned cpu_share_limit(unsigned cpus, const char *variable);

#endif
