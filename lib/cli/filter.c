#include "cli/filter.h"

#include "base/hash.h"

struct loop {
    const struct cli_tool *tool;
    struct cli_run *run;
    struct source *in;
    struct shard marks; /* of the output */
    bool had_shard;
    bool unflushed; /* records have come outside any shard */
};

static int flush(struct loop *loop, const struct shard *shard)
{
    loop->unflushed = false;
    return loop->tool->flush ? loop->tool->flush(loop->run, shard) : 0;
}

static int open_shard(struct loop *loop)
{
    const struct cli_tool *tool = loop->tool;
    struct shard *marks = &loop->marks;

    if (loop->unflushed && flush(loop, NULL) < 0)
        return -1;
    loop->had_shard = true;
    *marks = loop->in->shard;
    if (!(tool->cuts & marks->cut))
        return fail("found shards cut by %s, which would change what %s gives: use %s",
                    cut_name(marks->cut), tool->name,
                    tool->cuts & CUT_FRAMES ? "tshard --frames" : "tgather first");
    if (!loop->run->passthrough)
        marks->fingerprint = hash_number(marks->fingerprint, loop->run->settings_hash);
    if (tool->mark && tool->mark(loop->run, marks) < 0)
        return -1;
    return sink_open_shard(loop->run->output, marks);
}

static int close_shard(struct loop *loop)
{
    loop->marks.length = loop->in->shard.length;
    loop->marks.last = loop->in->shard.last;
    if (flush(loop, &loop->in->shard) < 0)
        return -1;
    return sink_close_shard(loop->run->output, &loop->marks);
}

static int take_record(struct loop *loop)
{
    if (loop->in->record.partial && !loop->run->passthrough)
        return fail("found one shard's part of a result: join the parts with tgather first");
    loop->unflushed |= !loop->in->in_shard;
    return loop->tool->each(loop->run, loop->in);
}

static int take_item(struct loop *loop, enum item item)
{
    switch (item) {
    case ITEM_RECORD:
        return take_record(loop);
    case ITEM_SHARD_OPEN:
        return open_shard(loop);
    case ITEM_SHARD_CLOSE:
        return close_shard(loop);
    case ITEM_END:
        break;
    }
    return loop->unflushed || !loop->had_shard ? flush(loop, NULL) : 0;
}

int filter_run(const struct cli_tool *tool, struct cli_run *run)
{
    struct loop loop = {.tool = tool, .run = run};
    int status = 0;

    loop.in = tool->open ? tool->open(run) : cli_open_input(run);
    if (!loop.in)
        return -1;
    for (enum item item = ITEM_RECORD; status == 0 && item != ITEM_END;) {
        if (source_next(loop.in, &item) < 0 || take_item(&loop, item) < 0)
            status = source_locate(loop.in);
    }
    source_free(loop.in);
    return status;
}
