/* libjpeg's errors, as ours. */
#ifndef FORMAT_LIBJPEG_ERRORS_H
#define FORMAT_LIBJPEG_ERRORS_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

struct libjpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;      /* taken once the thread's error is set */
    const char *context; /* for the message */
};

/* Gives the `err` of a libjpeg object. */
struct jpeg_error_mgr *libjpeg_catch_errors(struct libjpeg_errors *errors, const char *context);

/* For a callback that has set the error. */
_Noreturn void libjpeg_escape(struct jpeg_error_mgr *manager);

#endif
