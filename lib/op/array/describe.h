/* A record in one line, as text or as JSON. */
#ifndef OP_DESCRIBE_H
#define OP_DESCRIBE_H

#include "stream/source.h"

struct describe_options {
    bool statistics; /* of plain records: see content.h */
    bool json;
};

/* Reads the current record to its end, and leaves the line in `line`, ended by a NUL and with no
 * newline. `number` counts the records of all inputs. */
MUST_CHECK int describe_record(struct source *source, uint64_t number,
                               struct describe_options options, struct buffer *line);

#endif
