/* The splitter finds the same shards in a file as in a pipe, for any size of read. */
#include "remote/splitter.h"
#include "base/hash.h"
#include "remote/task.h"
#include "tests/fuzz/fuzz.h"

static struct shard_store store;

static uint64_t fold(uint64_t hash, struct stored_shard *shard)
{
    struct digest digest = {0};

    CHECK(digest_file(&digest, shard->fd, shard->offset, shard->size) == 0);

    struct task *task = task_new(shard);
    if (task) {
        CHECK(task_check_result(task, &task->input) == 0);
        task_free(task);
    }
    return hash_number(hash, digest.low + (task != NULL));
}

static uint64_t split_pipe(const uint8_t *data, size_t size, size_t step)
{
    struct splitter splitter = {0};
    uint64_t hash = 0;
    int status = 0;

    for (size_t at = 0; at < size && status == 0; at += step) {
        for (struct bytes rest = {data + at, size_min(step, size - at)};
             rest.size > 0 && status == 0;) {
            struct stored_shard shard = {0};

            status = splitter_feed(&splitter, &store, &rest, &shard);
            hash = shard.size > 0 ? fold(hash, &shard) : hash;
        }
    }
    hash += status == 0 && splitter_check_end(&splitter) == 0;
    splitter_free(&splitter);
    return hash;
}

static uint64_t split_file(const uint8_t *data, size_t size)
{
    struct input *file = fuzz_input(data, size);
    struct splitter splitter = {0};
    uint64_t hash = 0;
    int status;

    for (;;) {
        struct stored_shard shard = {0};

        status = splitter_find(&splitter, &store, file, &shard);
        if (shard.size == 0)
            break;
        hash = fold(hash, &shard);
    }
    hash += status == 0 && splitter_check_end(&splitter) == 0;
    input_close(file);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CHECK(split_file(data, size) == split_pipe(data, size, 1 + hash_bytes(0, data, size) % 200));
    return 0;
}
