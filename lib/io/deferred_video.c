#include "io/deferred_video.h"

#include <inttypes.h>
#include <stdlib.h>

#include "format/deferral.h"
#include "format/video/packet_tags.h"
#include "io/cameras.h"

#ifdef HAVE_FFMPEG
#include "format/ffmpeg/ffmpeg_unpack.h"
#endif

/* Far more than a rig has. Each takes a decoder. */
enum {
    MOST_VIDEOS = 4096
};

/* What a frame is given after its reader, and so must get from the record. */
static const char *const origin_keys[] = {"camera", "source", "subfolder"};

struct video {
    struct source *frames;
    struct tags origin;
};

struct videos {
    struct source source;
    struct tags first; /* has the order */
    struct tag order;  /* empty if there is one video */
    size_t given;
    struct video *videos;
    size_t count;
    const struct video *current;
};

const char *deferred_source_name(const struct tags *tags)
{
    return tags_has(tags, "source") ? tags_text(tags, "source") : "a deferred record";
}

static int fail_order(void)
{
    return fail("found a tag \"packet-order\" that does not fit the records of video after it");
}

static int advance(const struct video *video, enum item *item)
{
    if (source_next(video->frames, item) < 0)
        return fail_within("%s", deferred_source_name(&video->origin));
    return 0;
}

static int require_ended(const struct videos *videos)
{
    for (size_t i = 0; i < videos->count; i++) {
        enum item item;

        if (advance(&videos->videos[i], &item) < 0)
            return -1;
        if (item != ITEM_END)
            return fail_order();
    }
    return 0;
}

static int next(struct source *source, enum item *item)
{
    struct videos *videos = (struct videos *)source;
    size_t length = videos->order.size / sizeof(int64_t);

    *item = ITEM_END;
    if (length > 0 && videos->given == length)
        return require_ended(videos);
    videos->current =
        videos->videos + (length > 0 ? tag_integer_at(&videos->order, videos->given++) : 0);
    if (advance(videos->current, item) < 0)
        return -1;
    if (*item == ITEM_END)
        return length > 0 ? fail_order() : 0;
    if (record_copy(&source->record, &videos->current->frames->record) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(origin_keys); i++) {
        if (tags_adopt(&source->record.tags, &videos->current->origin, origin_keys[i]) < 0)
            return -1;
    }
    return 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    return source_piece(((struct videos *)source)->current->frames, UINT64_MAX, piece);
}

static void release(struct source *source)
{
    struct videos *videos = (struct videos *)source;

    for (size_t i = 0; videos->videos && i < videos->count; i++) {
        source_free(videos->videos[i].frames);
        tags_free(&videos->videos[i].origin);
    }
    free(videos->videos);
    tags_free(&videos->first);
}

static int open_video(struct video *video, struct source *in, const struct read_options *options)
{
    for (size_t i = 0; i < COUNT_OF(origin_keys); i++) {
        if (tags_adopt(&video->origin, &in->record.tags, origin_keys[i]) < 0)
            return -1;
    }

    const char *name = deferred_source_name(&video->origin);
    if (format_require_built(&format_video) < 0)
        return fail_within("%s", name);
#ifdef HAVE_FFMPEG
    video->frames = ffmpeg_unpacker(in, name, options);
#else
    (void)options;
#endif
    return video->frames ? 0 : fail_within("%s", name);
}

static int read_order(struct videos *videos, const struct tags *tags)
{
    videos->count = 1;
    if (tags_adopt(&videos->first, tags, "packet-order") < 0)
        return -1;
    if (!tags_find(&videos->first, "packet-order", &videos->order))
        videos->order = (struct tag){0};
    for (size_t i = 0; i < videos->order.size / sizeof(int64_t); i++) {
        int64_t index = tag_integer_at(&videos->order, i);

        if (index < 0 || index >= MOST_VIDEOS)
            return fail("found video %" PRId64 " in tag \"packet-order\", expected 0 to %d", index,
                        MOST_VIDEOS - 1);
        videos->count = size_max(videos->count, (size_t)index + 1);
    }
    return 0;
}

static int open_all(struct videos *videos, struct source *in, struct read_options options)
{
    enum item item = ITEM_RECORD;

    if (packet_tags_inflate(&in->record) < 0 || read_order(videos, &in->record.tags) < 0)
        return -1;
    videos->videos = allocate(videos->count, sizeof *videos->videos);
    if (!videos->videos)
        return -1;
    options.threads = cameras_share_threads(options.threads, videos->count);
    for (size_t i = 0; i < videos->count; i++) {
        if (i > 0 && (source_next(in, &item) < 0 || packet_tags_inflate(&in->record) < 0))
            return -1;
        if (item != ITEM_RECORD || !record_is_deferred(&in->record) ||
            !tags_has(&in->record.tags, "packet-list"))
            return fail_order();
        if (open_video(&videos->videos[i], in, &options) < 0)
            return -1;
    }
    return 0;
}

struct source *deferred_video_open(struct source *in, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct videos *videos = source_new(&ops, sizeof *videos, NULL, NULL);

    if (!videos)
        return NULL;
    if (open_all(videos, in, *options) == 0)
        return &videos->source;
    source_free(&videos->source);
    return NULL;
}
