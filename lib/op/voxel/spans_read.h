/* Records of any type as spans. A sparse one is never made dense. */
#ifndef OP_SPANS_READ_H
#define OP_SPANS_READ_H

#include "op/motion/luma.h"
#include "stream/spans.h"

/* As spans_add. */
MUST_CHECK int spans_add_elements(struct spans *spans, uint64_t offset,
                                  const unsigned char *elements, uint64_t count, enum dtype dtype,
                                  enum isa isa);

/* The current record of `in`, which is unread and not open. */
MUST_CHECK int spans_read(struct spans *spans, struct source *in, uint64_t row_length, enum isa isa,
                          struct block *scratch);

/* The brightness of an image. `luma` and `scratch` are for those that are not plain grey. */
MUST_CHECK int spans_read_image(struct spans *spans, struct source *in, const struct image *image,
                                const struct host *host, struct luma *luma, struct block *scratch);

#endif
