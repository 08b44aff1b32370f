/* The termination signals, on which a tool cleans up before it exits. */
#ifndef BASE_ENDING_H
#define BASE_ENDING_H

#include <signal.h>

/* For an initialiser. Batch systems send the last four as a job's time runs out. */
#define ENDING_SIGNALS SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU

#endif
