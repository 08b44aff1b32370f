/* Floats of 8 bits. No record has such a type, so they are widened, exactly, as they are read. */
#ifndef FORMAT_FP8_H
#define FORMAT_FP8_H

#include "base/dtype.h"
#include "stream/piece.h"

struct fp8_type;

/* By its name in safetensors, or NULL. */
const struct fp8_type *fp8_type_named(const char *name);

/* f16, unless that lacks the type's range. */
enum dtype fp8_widened_dtype(const struct fp8_type *type);

/* All zero is ready. */
struct fp8_reader {
    struct input *stored;
    uint64_t left; /* values that have not been given */
    struct fp8_table {
        size_t size; /* of a widened value */
        union {
            uint16_t halves[256];
            float singles[256];
        };
    } table;
    struct input *widened; /* of a file */
    struct buffer batch;   /* of a pipe */
};

/* Starts on the next `count` bytes of an input, which it borrows. A file stays where it stands. */
MUST_CHECK int fp8_reader_start(struct fp8_reader *reader, const struct fp8_type *type,
                                struct input *stored, uint64_t count);

/* Gives the values in order, as source_ops.piece does. */
MUST_CHECK int fp8_reader_piece(struct fp8_reader *reader, struct piece *piece);

void fp8_reader_free(struct fp8_reader *reader);

#endif
