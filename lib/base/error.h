/* Errors and warnings.
 *
 * A function that can fail returns 0 or -1 (NULL, if it returns a pointer) and leaves one line in
 * the calling thread's error. Callers pass the failure up and may say where it happened. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define MUST_CHECK __attribute__((warn_unused_result))

enum error_kind {
    ERROR_DATA,          /* bad input, or I/O that failed */
    ERROR_RESOURCE,      /* no memory, disk space, descriptor or thread: not the input's fault */
    ERROR_USAGE,         /* the command line is at fault */
    ERROR_CLOSED_PIPE,   /* nobody reads the output any more */
    ERROR_DEVICE,        /* a GPU has failed: another device may do the work */
    ERROR_DEVICE_MEMORY, /* the same, but smaller pieces may also fit */
};

enum {
    ERROR_TEXT_SIZE = 2048
};

struct error {
    enum error_kind kind;
    bool located; /* the text names its file already */
    char text[ERROR_TEXT_SIZE];
};

/* This thread's last error. Assign it to carry an error to another thread. */
struct error *error_last(void);

PRINTF_LIKE(2, 3) void error_set(enum error_kind kind, const char *format, ...);

/* Appends the text of errno. */
PRINTF_LIKE(1, 2) void error_set_errno(const char *format, ...);

/* For an allocation that has failed inside a library. */
void error_set_memory(void);

/* Puts "PREFIX: " before the text. */
PRINTF_LIKE(1, 2) void error_prefix(const char *format, ...);

/* Names the place of an error, unless it has one. The innermost place wins, so a full disk is not
 * blamed on the input that was being read. */
PRINTF_LIKE(1, 2) void error_locate(const char *format, ...);

/* For `return fail(...)`. They are macros so that analysers see the -1. */
#define fail(...) (error_set(ERROR_DATA, __VA_ARGS__), -1)
#define fail_usage(...) (error_set(ERROR_USAGE, __VA_ARGS__), -1)
#define fail_device(...) (error_set(ERROR_DEVICE, __VA_ARGS__), -1)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), -1)
#define fail_memory() (error_set_memory(), -1)
#define fail_within(...) (error_prefix(__VA_ARGS__), -1)
#define fail_at(...) (error_locate(__VA_ARGS__), -1)

/* Warnings are dropped until a handler is set. It may be called from any thread. */
void warning_set_handler(void (*handler)(const char *text));
PRINTF_LIKE(1, 2) void warning(const char *format, ...);

#endif
