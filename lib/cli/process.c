#include "cli/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/ending.h"
#include "io/failure_notice.h"
#include "io/staged_file.h"
#include "stream/block.h"

static void die_of_signal(int number)
{
    sigset_t fatal;

    staged_file_remove_all();
    failure_notice_send_from_handler();
    signal(number, SIG_DFL);
    raise(number);
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    pthread_sigmask(SIG_UNBLOCK, &fatal, NULL);
}

static void do_nothing(int number)
{
    (void)number;
}

/* A signal that the parent has chosen to ignore, as nohup does, stays ignored.
 *
 * No call is restarted: ThreadSanitizer would delay a handler until a blocked read has ended. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    struct sigaction before;

    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

/* If one is closed, the next file opened would take its place and be written over. So /dev/null
 * is opened there in the opposite direction, and using the descriptor still fails. */
static void occupy_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

/* glibc returns freed memory to the system, so each image of a batch would fault its buffers in
 * again. Freeing a block raises the thresholds for that to its size. mallopt would also raise them,
 * but would keep them from rising further. */
static void keep_freed_memory(void)
{
    void *volatile block = malloc(4 * MIB);

    free(block);
}

void process_set_up(void)
{
    static const int fatal[] = {ENDING_SIGNALS};

    occupy_standard_descriptors();
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        handle(fatal[i], die_of_signal);
    handle(SIGPIPE, do_nothing);
    handle(SIGXFSZ, do_nothing);
    /* If this were left ignored, waitpid could not report a child's exit status. */
    signal(SIGCHLD, SIG_DFL);
    block_catch_faults();
    keep_freed_memory();
}

void process_die_of_sigpipe(void)
{
    die_of_signal(SIGPIPE);
    _exit(128 + SIGPIPE);
}
