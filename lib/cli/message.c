#include "cli/message.h"

#include <ctype.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"

static const char *tool = "tensorutils";
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool status_shown;
static bool output_is_terminal;
static struct error output_error = {.text = "cannot write"}; /* of the last failure on stdout */

/* Not by stdio, which drops output when a non-blocking pipe is full. */
PRINTF_LIKE(1, 2) static void print_stderr(const char *format, ...)
{
    const struct io_cancel *cancel = io_cancel_bind(NULL);
    struct error kept = *error_last();
    char line[2 * ERROR_TEXT_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (io_write(STDERR_FILENO, line, strlen(line)) < 0)
        *error_last() = kept;
    io_cancel_bind(cancel);
}

static ssize_t write_output(void *cookie, const char *bytes, size_t size)
{
    (void)cookie;
    if (output_is_terminal)
        message_status("");
    if (io_write(STDOUT_FILENO, bytes, size) == 0)
        return (ssize_t)size;
    output_error = *error_last();
    return 0;
}

/* Called with the lock held. */
static const char *erase_sequence(void)
{
    return status_shown ? "\r\033[K" : "";
}

static void print_line(const char *label, const char *text, const char *advice)
{
    char line[ERROR_TEXT_SIZE];

    snprintf(line, sizeof line, "%s", text);
    for (char *at = line; *at; at++) {
        if (iscntrl((unsigned char)*at))
            *at = '?';
    }
    pthread_mutex_lock(&lock);
    print_stderr("%s%s: %s%s%s\n", erase_sequence(), tool, label, line, advice);
    status_shown = false;
    pthread_mutex_unlock(&lock);
}

static void print_warning(const char *text)
{
    print_line("warning: ", text, "");
}

void message_set_up(const char *tool_name)
{
    FILE *blocking = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_output});

    tool = tool_name;
    warning_set_handler(print_warning);
    if (!blocking)
        return;
    output_is_terminal = isatty(STDOUT_FILENO);
    if (output_is_terminal)
        setlinebuf(blocking);
    stdout = blocking;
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
    print_stderr("%s%s%s%s", erase_sequence(), *text ? tool : "", *text ? ": " : "", text);
    status_shown = *text != '\0';
    pthread_mutex_unlock(&lock);
}

int message_flush_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    *error_last() = output_error;
    return fail_at("standard output");
}
