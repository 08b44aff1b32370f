#include "format/isal/isal_inflate.h"

#include <isa-l/igzip_lib.h>

#include "base/library.h"

static struct {
    LIBRARY_POINTER(isal_inflate_init)
    LIBRARY_POINTER(isal_inflate)
} isal;

static int start(void *state)
{
    isal.isal_inflate_init(state);
    return 0;
}

static int run(void *memory, struct inflate_step *step)
{
    struct inflate_state *state = memory;

    state->next_in = (uint8_t *)step->in;
    state->avail_in = step->in_size;
    state->next_out = step->out;
    state->avail_out = step->out_size;
    step->is_damaged = isal.isal_inflate(state) != ISAL_DECOMP_OK;
    step->in_size = state->avail_in;
    step->out_size = state->avail_out;
    return 0;
}

const struct inflate_method *isal_inflate_method(void)
{
    static const struct library_symbol symbols[] = {
        LIBRARY_SYMBOL(isal, isal_inflate_init) LIBRARY_SYMBOL(isal, isal_inflate){0},
    };
    static const struct inflate_method method = {sizeof(struct inflate_state), start, run};
    static struct library library = {symbols};

    return library_load(&library, "libisal.so.2") == 0 ? &method : NULL;
}
