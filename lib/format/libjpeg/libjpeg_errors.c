#include "format/libjpeg/libjpeg_errors.h"

#include <jerror.h>

#include "base/error.h"

void libjpeg_escape(struct jpeg_error_mgr *manager)
{
    longjmp(((struct libjpeg_errors *)manager)->escape, 1);
}

static void on_error(j_common_ptr jpeg)
{
    char message[JMSG_LENGTH_MAX];

    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        error_set_memory();
    else
        error_set(ERROR_DATA, "%s: %s", ((struct libjpeg_errors *)jpeg->err)->context, message);
    libjpeg_escape(jpeg->err);
}

static void ignore_message(j_common_ptr jpeg, int level)
{
    (void)jpeg;
    (void)level;
}

struct jpeg_error_mgr *libjpeg_catch_errors(struct libjpeg_errors *errors, const char *context)
{
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = ignore_message;
    errors->context = context;
    return &errors->manager;
}
