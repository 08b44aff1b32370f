#include "cli/message.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char *tool = "tensorutils";
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool status_shown;

/* Called with the lock held. */
static const char *eraser(void)
{
    return status_shown ? "\r\033[K" : "";
}

static void print_line(const char *label, const char *text, const char *advice)
{
    char line[ERROR_TEXT_SIZE];

    snprintf(line, sizeof line, "%s", text);
    for (char *at = line; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    }
    pthread_mutex_lock(&lock);
    fprintf(stderr, "%s%s: %s%s%s\n", eraser(), tool, label, line, advice);
    status_shown = false;
    pthread_mutex_unlock(&lock);
}

static void print_warning(const char *text)
{
    print_line("warning: ", text, "");
}

void message_set_up(const char *tool_name)
{
    tool = tool_name;
    warning_set_handler(print_warning);
}

void message_error(const struct error *error)
{
    print_line("", error->text, error->kind == ERROR_USAGE ? " (see --help)" : "");
}

void message_note(const char *text)
{
    print_line("", text, "");
}

void message_status(const char *text)
{
    pthread_mutex_lock(&lock);
    fprintf(stderr, "%s%s%s%s", eraser(), *text ? tool : "", *text ? ": " : "", text);
    status_shown = *text != '\0';
    pthread_mutex_unlock(&lock);
}

int message_flush_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;

    bool closed = errno == EPIPE;
    error_set_errno("cannot write");
    if (closed)
        error_last()->kind = ERROR_CLOSED_PIPE;
    return fail_at("standard output");
}
