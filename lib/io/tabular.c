#include "io/tabular.h"

#include "io/destination.h"

struct tabular {
    struct sink sink;
    const struct format *format;
    const struct write_options *options;
    struct sink *chosen;
};

/* The first call decides. */
static struct sink *choose(struct sink *sink, const struct format *format)
{
    struct tabular *tabular = (struct tabular *)sink;

    if (!tabular->chosen &&
        destination_open(NULL, format, tabular->options, NULL, &tabular->chosen) < 0)
        return NULL;
    return tabular->chosen;
}

static int begin(struct sink *sink)
{
    struct sink *chosen = choose(sink, ((struct tabular *)sink)->format);

    return chosen ? sink_begin(chosen, &sink->record) : -1;
}

static int put(struct sink *sink, const struct piece *piece)
{
    return sink_put(((struct tabular *)sink)->chosen, piece);
}

static int end(struct sink *sink)
{
    return sink_end(((struct tabular *)sink)->chosen);
}

static int open_shard(struct sink *sink, const struct shard *shard)
{
    struct sink *chosen = choose(sink, &format_tsr);

    return chosen ? sink_open_shard(chosen, shard) : -1;
}

static int close_shard(struct sink *sink, const struct shard *shard)
{
    return sink_close_shard(((struct tabular *)sink)->chosen, shard);
}

static int finish(struct sink *sink)
{
    struct sink *chosen = choose(sink, ((struct tabular *)sink)->format);

    return chosen ? sink_finish(chosen) : -1;
}

static void release(struct sink *sink)
{
    sink_free(((struct tabular *)sink)->chosen);
}

static const struct sink_ops ops = {begin,       put,    end,     open_shard,
                                    close_shard, finish, release, .takes_any = true};

struct sink *tabular_open(const struct format *format, const struct write_options *options)
{
    struct tabular *tabular = sink_new(&ops, sizeof *tabular, NULL);

    if (!tabular)
        return NULL;
    tabular->format = format;
    tabular->options = options;
    return &tabular->sink;
}

void tabular_prefer_csv(struct sink *sink)
{
    if (sink->ops == &ops)
        ((struct tabular *)sink)->format = &format_csv;
}
