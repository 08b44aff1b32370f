#include "op/array/subscript.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "op/array/meaning.h"
#include "stream/image.h"

static const struct subscript whole_axis = {.step = 1};

static bool take_word(const char **at, const char *word)
{
    *at += strspn(*at, " \t");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

/* As in Python, a bound may be far past the end. */
static bool take_number(const char **at, int64_t *number)
{
    const char *digits = *at;
    bool negative = take_word(&digits, "-");
    uint64_t magnitude = INT64_MAX; /* which stays if the digits overflow */

    digits += !negative && *digits == '+';

    size_t length = strspn(digits, "0123456789");
    if (length == 0)
        return false;
    *at = digits + length;
    text_scan_u64(&digits, &magnitude);
    *number = (int64_t)size_min(magnitude, INT64_MAX) * (negative ? -1 : 1);
    return true;
}

static bool take_item(const char **at, struct subscript *item)
{
    *item = whole_axis;
    if (take_word(at, "...")) {
        item->kind = SUBSCRIPT_ELLIPSIS;
    } else if (take_word(at, "None") || take_word(at, "newaxis")) {
        item->kind = SUBSCRIPT_NEW_AXIS;
    } else {
        item->has_start = take_number(at, &item->start);
        if (!take_word(at, ":")) {
            item->kind = SUBSCRIPT_INDEX;
            return item->has_start;
        }
        item->has_stop = take_number(at, &item->stop);
        if (take_word(at, ":"))
            take_number(at, &item->step);
    }
    return true;
}

int subscripts_parse(const char *text, struct subscripts *subscripts)
{
    const char *at = text;
    unsigned ellipses = 0;
    bool more = true;

    for (subscripts->count = 0; more && subscripts->count < COUNT_OF(subscripts->items);) {
        struct subscript *item = &subscripts->items[subscripts->count];

        if (!take_item(&at, item))
            break;
        if (item->step == 0)
            return fail_usage("found '%s', but a step cannot be 0", text);
        ellipses += item->kind == SUBSCRIPT_ELLIPSIS;
        subscripts->count++;
        more = take_word(&at, ",");
    }
    if (subscripts->count == 0 || at[strspn(at, " \t")] != '\0' || ellipses > 1)
        return fail_usage("found '%s', expected NumPy's slices, such as '100:200, ::2' or '..., 0'",
                          text);
    return 0;
}

static int64_t clamp_bound(int64_t bound, int64_t length, int64_t low, int64_t high)
{
    bound += bound < 0 ? length : 0;
    if (bound < low)
        return low;
    return bound > high ? high : bound;
}

struct indices subscript_span(const struct subscript *slice, uint64_t length)
{
    bool backward = slice->step < 0;
    int64_t low = backward ? -1 : 0;
    int64_t high = (int64_t)length + low;
    int64_t start = backward ? high : low;
    int64_t stop = backward ? low : high;

    if (slice->has_start)
        start = clamp_bound(slice->start, (int64_t)length, low, high);
    if (slice->has_stop)
        stop = clamp_bound(slice->stop, (int64_t)length, low, high);

    int64_t distance = backward ? start - stop : stop - start;
    if (distance <= 0)
        return (struct indices){backward ? 0 : (uint64_t)start, 1, 0};
    uint64_t count = size_div_up((uint64_t)distance, (uint64_t)llabs(slice->step));
    return (struct indices){(uint64_t)start, count > 1 ? slice->step : 1, count};
}

bool subscript_runs_forward(const struct subscript *slice)
{
    return slice->step > 0 && slice->start >= 0 && slice->stop >= 0;
}

static int add_axis(struct window *window, unsigned from)
{
    if (window->rank == MAX_RANK)
        return fail("found slices that would give over %d axes", MAX_RANK);
    window->from[window->rank++] = from;
    return 0;
}

static int place_item(struct window *window, const struct subscript *item,
                      const struct record *record, unsigned axis)
{
    bool open = axis == 0 && record->open;
    uint64_t length = open ? SIZE_LIMIT / record_row_size(record) : record->shape.dims[axis];

    window->by_axis[axis] = *item;
    if (item->kind == SUBSCRIPT_SLICE) {
        window->spans[axis] = subscript_span(item, length);
        return add_axis(window, axis);
    }

    int64_t index = item->start + (item->start < 0 ? (int64_t)length : 0);
    if (index < 0 || (uint64_t)index >= length)
        return fail("found %s, which has no index %" PRId64 " along axis %u",
                    record_phrase(record).text, item->start, axis);
    window->spans[axis] = (struct indices){(uint64_t)index, 1, 1};
    return 0;
}

int window_find(struct window *window, const struct subscripts *subscripts,
                const struct record *record)
{
    const struct subscript *end = subscripts->items + subscripts->count;
    unsigned rank = record->shape.rank;
    unsigned given = 0;
    unsigned axis = 0;
    int status = 0;

    *window = (struct window){.by_axis = {whole_axis}};
    for (const struct subscript *item = subscripts->items; item < end; item++)
        given += item->kind == SUBSCRIPT_SLICE || item->kind == SUBSCRIPT_INDEX;
    if (given > rank)
        return fail("found %s, expected at least %u ax%s to slice", record_phrase(record).text,
                    given, given == 1 ? "is" : "es");
    for (const struct subscript *item = subscripts->items; status == 0 && item < end; item++) {
        if (item->kind == SUBSCRIPT_NEW_AXIS)
            status = add_axis(window, MAX_RANK);
        else if (item->kind != SUBSCRIPT_ELLIPSIS)
            status = place_item(window, item, record, axis++);
        for (; item->kind == SUBSCRIPT_ELLIPSIS && status == 0 && given < rank; given++)
            status = place_item(window, &whole_axis, record, axis++);
    }
    while (status == 0 && axis < rank)
        status = place_item(window, &whole_axis, record, axis++);
    return status;
}

bool window_takes_all(const struct window *window, unsigned axis)
{
    const struct subscript *item = &window->by_axis[axis];

    return item->kind == SUBSCRIPT_SLICE && item->start == 0 && !item->has_stop && item->step == 1;
}

static bool keeps_axis(const struct window *window, unsigned axis)
{
    return axis < MAX_RANK && window->by_axis[axis].kind == SUBSCRIPT_SLICE;
}

static bool keeps_length(const struct window *window, const struct record *record, unsigned axis)
{
    return window_takes_all(window, axis) ||
           (window->spans[axis].step == 1 && window->spans[axis].count == record->shape.dims[axis]);
}

/* Where the first new cell begins, in old cells, if each is centred on the one that it copies. */
static double first_edge(const struct window *window, unsigned axis)
{
    return (double)window->spans[axis].start + (1 - (double)window->by_axis[axis].step) / 2;
}

static int move_rows(const struct window *window, struct tags *tags)
{
    const struct indices *span = &window->spans[0];
    int64_t row = 0;

    if (window->rank > 0 && window->from[0] == 0 && window_takes_all(window, 0))
        return 0;

    bool is_numbered = tags_integers(tags, "row", &row, 1);
    tags_drop(tags, TAGS_ROWS);
    if (!is_numbered || window->rank == 0 || window->from[0] != 0 || span->step != 1 ||
        __builtin_add_overflow(row, span->start, &row))
        return 0;
    return tags_set_integer(tags, "row", row);
}

static int move_columns(const struct window *window, const struct record *record, struct tags *tags)
{
    const char *name = tags_text(&record->tags, "columns");
    size_t count = tags_count(&record->tags, "columns");
    unsigned last = record->shape.rank - 1;
    struct buffer kept = {0};

    /* A vector in a shard, or an open one, does not have the length that its names describe. */
    if (record->shape.rank == 1 && window->rank == 1 && window_takes_all(window, 0))
        return 0;
    tags_remove(tags, "columns");
    if (!name || window->rank == 0 || window->from[window->rank - 1] != last ||
        count != record->shape.dims[last])
        return 0;

    const struct indices *span = &window->spans[last];
    const char **names = allocate(count, sizeof *names);
    int status = names ? 0 : -1;
    for (size_t i = 0; names && i < count; i++, name += strlen(name) + 1)
        names[i] = name;
    for (size_t i = 0; status == 0 && i < span->count; i++) {
        name = names[span->start + i * (uint64_t)span->step];
        status = buffer_append(&kept, name, strlen(name) + 1);
    }
    if (status == 0 && span->count > 0)
        status = tags_set(tags, "columns", TAG_TEXTS, kept.data, kept.size);
    buffer_free(&kept);
    free(names);
    return status;
}

/* Voxels are cubes, so only one step along all three axes leaves a grid. */
static int move_grid(const struct window *window, const struct record *record, struct tags *tags)
{
    int64_t step = window->by_axis[0].step;
    double origin[3] = {0, 0, 0};
    double voxel = 1;
    bool is_grid = record->shape.rank == 3 && window->rank == 3 && step > 0 &&
                   (tags_has(tags, "origin") || tags_has(tags, "voxel") ||
                    (meaning_axis(record, "x") == 0 && meaning_axis(record, "z") == 2));

    tags_reals(tags, "origin", origin, 3);
    tags_reals(tags, "voxel", &voxel, 1);
    for (unsigned axis = 0; is_grid && axis < 3; axis++) {
        is_grid = keeps_axis(window, axis) && window->by_axis[axis].step == step;
        origin[axis] += first_edge(window, axis) * voxel;
    }
    if (!is_grid) {
        /* The x and y of a section are not those of an image. */
        if (tags_has(tags, "voxel") && window->rank < record->shape.rank)
            tags_remove(tags, "axes");
        tags_drop(tags, TAGS_GRID);
        return 0;
    }
    voxel *= (double)step;
    if (tags_set(tags, "origin", TAG_REALS, origin, sizeof origin) < 0)
        return -1;
    return tags_set(tags, "voxel", TAG_REALS, &voxel, sizeof voxel);
}

/* Whether the channels that are taken are the grey or the three colours, and no alpha. */
static bool takes_colors(const struct indices *span, uint64_t channels)
{
    if (channels < 3)
        return span->count == 1 && span->start == 0;
    return span->count == 3 &&
           ((span->start == 0 && span->step == 1) || (span->start == 2 && span->step == -1));
}

/* Colours without their alpha keep their format. Any other choice of channels is untagged. */
static int move_channels(const struct window *window, const struct record *record, unsigned axis,
                         struct tags *tags)
{
    const char *name = tags_text(tags, "pixfmt");
    const struct pixfmt *pixfmt = name ? pixfmt_named(name) : NULL;

    if (axis == MAX_RANK || keeps_length(window, record, axis))
        return 0;

    const struct indices *span = &window->spans[axis];
    tags_remove(tags, "pixfmt");
    if (!takes_colors(span, record->shape.dims[axis]))
        image_drop_colors(tags);
    if (pixfmt && pixfmt->channels == 4 && span->start == 0 && span->step == 1 && span->count == 3)
        return tags_set_text(tags, "pixfmt", pixfmt->is_bgr ? "bgr" : "rgb");
    return 0;
}

static int move_aspect(struct tags *tags, int64_t step_x, int64_t step_y)
{
    int64_t aspect[2] = {1, 1};

    if (llabs(step_x) == llabs(step_y) || !tags_integers(tags, "aspect", aspect, 2))
        return 0;
    tags_remove(tags, "aspect");
    if (__builtin_mul_overflow(aspect[0], llabs(step_x), &aspect[0]) ||
        __builtin_mul_overflow(aspect[1], llabs(step_y), &aspect[1]))
        return 0;
    return image_set_stretched(tags, aspect);
}

static int move_image(const struct window *window, const struct record *record, struct tags *tags)
{
    struct image_axes axes = meaning_image(record);
    int64_t height = 0;

    if (!keeps_axis(window, axes.y) || !keeps_axis(window, axes.x)) {
        tags_drop(tags, TAGS_PIXELS);
        return 0;
    }
    if (move_channels(window, record, axes.channel, tags) < 0)
        return -1;
    if (keeps_length(window, record, axes.y) && keeps_length(window, record, axes.x))
        return 0;

    int64_t step_x = window->by_axis[axes.x].step;
    int64_t step_y = window->by_axis[axes.y].step;
    if (step_y != 1 || window->spans[axes.y].start % 2 != 0)
        tags_remove(tags, "field-order");
    if (axes.y != 0 || !tags_integers(&record->tags, "rows", &height, 1))
        height = (int64_t)record->shape.dims[axes.y];
    if (move_aspect(tags, step_x, step_y) < 0)
        return -1;
    return image_move_view(tags, record->shape.dims[axes.x], (size_t)height,
                           first_edge(window, axes.x), first_edge(window, axes.y), (double)step_x,
                           (double)step_y);
}

int window_describe(const struct window *window, const struct record *record, struct record *result)
{
    struct tags *tags = &result->tags;

    if (record_copy(result, record) < 0)
        return -1;
    result->shape = (struct shape){window->rank};
    for (unsigned axis = 0; axis < window->rank; axis++) {
        unsigned from = window->from[axis];

        result->shape.dims[axis] = from < MAX_RANK ? window->spans[from].count : 1;
    }
    result->open = record->open && window->rank > 0 && window->from[0] == 0;
    if (result->open)
        result->shape.dims[0] = 0;
    if (record_move_axis_names(result, window->from, NULL) < 0 || move_rows(window, tags) < 0 ||
        move_columns(window, record, tags) < 0 || move_image(window, record, tags) < 0)
        return -1;
    return move_grid(window, record, tags);
}
