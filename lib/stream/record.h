/* The description of one tensor in a stream. Its payload comes from a source, or goes to a sink. */
#ifndef STREAM_RECORD_H
#define STREAM_RECORD_H

#include "stream/shape.h"
#include "stream/tags.h"

/* How tgather combines a record with the matching records of other shards. The numbers are
 * tsr(5)'s. */
enum partial {
    PARTIAL_NONE = 0,
    PARTIAL_SUM = 1,
    PARTIAL_MIN = 2,
    PARTIAL_MAX = 3,
    PARTIAL_MEAN = 4,
    PARTIAL_STD = 5,
    PARTIAL_TOP_K = 6,
    PARTIAL_ARGMIN = 7,
    PARTIAL_ARGMAX = 8,
    PARTIAL_COVARIANCE = 9,
    PARTIAL_COUNT,
};

/* All zero is ready for use. A record owns its tags: copy it with record_copy. */
struct record {
    enum dtype dtype;
    struct shape shape;
    bool open;    /* the first axis is unknown until the payload ends; dims[0] is 0 */
    bool sparse;  /* the payload travels as runs; this never changes a result */
    bool lead_in; /* overlap from before its shard, which accumulators and tgather skip */
    enum partial partial;
    enum dtype final_dtype; /* of a partial record: the type that it takes once combined */
    struct tags tags;
};

MUST_CHECK int record_copy(struct record *to, const struct record *from);

/* Back to all zero, but keeps the memory of the tags. */
void record_clear(struct record *record);
void record_free(struct record *record);

/* Whether the shape is within limits, and the tags that name axes and columns, or say what the
 * elements stand for, fit it. */
MUST_CHECK int record_check(const struct record *record);

/* Bytes in one step along the first axis (a scalar is one row), and in all. The size of an open
 * record is UINT64_MAX. */
uint64_t record_row_size(const struct record *record);
uint64_t record_size(const struct record *record);

bool record_is_table(const struct record *record);  /* rank 2, with column names */
bool record_is_frame(const struct record *record);  /* has a frame number and is no table */
bool record_is_planar(const struct record *record); /* planes of YUV in one axis */

/* Fails for planar YUV and encoded data, whose one axis means nothing to a tool that works on axes.
 */
MUST_CHECK int record_require_array(const struct record *record);

/* Fails, showing both, unless type, rank, the axes from `first_axis` on and their names agree. An
 * open first axis agrees with any length. Text columns must have the same list of texts. */
MUST_CHECK int record_require_alike(const struct record *record, const struct record *first,
                                    unsigned first_axis);

/* As record_require_alike from axis 1, for a caller that looks up each record's texts in its own
 * list. */
MUST_CHECK int record_require_appendable(const struct record *record, const struct record *first);

/* As record_require_alike from axis 0, and elements at one index must also have the same position:
 * planar images must agree in size, and grids in origin and voxel. */
MUST_CHECK int record_require_aligned(const struct record *record, const struct record *first);

/* Add or remove an axis, and update the axis and column names. */
MUST_CHECK int record_prepend_axis(struct record *record, uint64_t length, const char *name);
MUST_CHECK int record_remove_axis(struct record *record, unsigned axis);

/* Rewrites the axis names, if there are any: axis i takes the name of axis from[i], or `fresh` if
 * from[i] is MAX_RANK. The shape has its new rank already. */
MUST_CHECK int record_move_axis_names(struct record *record, const unsigned *from,
                                      const char *fresh);

/* "f32 [?,128]" */
struct phrase record_phrase(const struct record *record);

#endif
