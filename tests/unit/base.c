/* Checked sizes, containers and threads. */
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/heap.h"
#include "base/io.h"
#include "base/pipeline.h"
#include "base/set.h"
#include "base/size.h"
#include "base/text.h"
#include "kernels/array/random.h"
#include "tests/lib/check.h"

enum {
    THREADS = 4,
    JOBS = 5000
};

static void test_sizes_and_numbers(void)
{
    uint64_t value;
    int64_t integer;

    CHECK(size_mul(1ULL << 31, 1ULL << 31, &value) && value == 1ULL << 62);
    CHECK(!size_mul(1ULL << 32, 1ULL << 31, &value) && !size_mul(1ULL << 32, 1ULL << 32, &value));
    CHECK(!size_add(SIZE_LIMIT, 1, &value) && !size_add(UINT64_MAX, 2, &value));
    CHECK(text_to_u64("18446744073709551615", &value) && value == UINT64_MAX);
    CHECK(!text_to_u64("18446744073709551616", &value) && !text_to_u64("-1", &value));
    CHECK(text_to_i64("-9223372036854775808", &integer) && integer == INT64_MIN);
    CHECK(!text_to_i64("9223372036854775808", &integer) && !text_to_i64("-", &integer));
    CHECK(strcmp(path_stem("a.d/b.c.npy").text, "b.c") == 0 && !*path_extension("a.d/.hidden"));
}

static void test_containers(void)
{
    struct heap heap = {.item_size = sizeof(uint64_t)};
    struct set set = {0};
    size_t distinct = 0;

    for (uint64_t i = 0; i < JOBS; i++) {
        uint64_t key = random_bits(0, i) % 1000;
        char text[24];
        bool added;

        snprintf(text, sizeof text, "%d", (int)(i % 777));
        CHECK(heap_push(&heap, &key) == 0 && set_add(&set, text, &added) == 0);
        distinct += added;
    }
    CHECK(distinct == 777);
    for (uint64_t i = 0, previous = 0, key; i < JOBS; i++, previous = key) {
        heap_pop(&heap, &key);
        CHECK(key >= previous);
    }
    CHECK(!heap_least(&heap));
    heap_free(&heap);
    set_free(&set);
}

struct counting {
    struct pool *pool;
    atomic_size_t total;
};

static int add_index(void *context, size_t index, unsigned worker)
{
    CHECK(worker < THREADS);
    atomic_fetch_add(&((struct counting *)context)->total, index);
    return index == JOBS ? fail("task %zu", index) : 0;
}

static int add_ten(void *context, size_t index, unsigned worker)
{
    (void)index;
    (void)worker;
    return pool_run(((struct counting *)context)->pool, 5, add_index, context);
}

static void test_pool(struct pool *pool)
{
    struct counting counting = {.pool = pool};

    CHECK(pool_run(pool, JOBS, add_ten, &counting) == 0 && counting.total == 10UL * JOBS);
    CHECK(pool_run(pool, 2UL * JOBS, add_index, &counting) < 0);
    CHECK(strcmp(error_last()->text, "task 5000") == 0);
}

struct squaring {
    size_t slots[THREADS * PIPELINE_SLOTS_PER_WORKER];
    size_t read;
    size_t written;
    int silent_pipe; /* if not -1, the second read waits on it and the first write fails */
};

static int read_number(void *context, unsigned slot, bool *ended)
{
    struct squaring *squaring = context;
    size_t count;
    char byte;

    if (squaring->silent_pipe >= 0 && squaring->read == 1)
        return io_read(squaring->silent_pipe, &byte, 1, &count);
    *ended = squaring->read == JOBS;
    squaring->slots[slot] = squaring->read++;
    return 0;
}

static int square(void *context, unsigned slot, unsigned worker)
{
    size_t *number = &((struct squaring *)context)->slots[slot];

    if (*number % 500 == 0)
        usleep(1000 * (worker + 1));
    *number *= *number;
    return 0;
}

static int write_square(void *context, unsigned slot)
{
    struct squaring *squaring = context;

    CHECK(squaring->slots[slot] == squaring->written * squaring->written);
    squaring->written++;
    return squaring->silent_pipe < 0 ? 0 : fail("disk full");
}

static void test_pipeline(struct pool *pool, unsigned workers)
{
    struct squaring squaring = {.silent_pipe = -1};
    struct pipeline pipeline = {read_number, square, write_square, &squaring, workers};
    int ends[2];

    CHECK(pipeline_run(&pipeline, pool) == 0 && squaring.written == JOBS);

    /* A failure frees the worker that is waiting for input. */
    CHECK(pipe(ends) == 0);
    squaring = (struct squaring){.silent_pipe = ends[0]};
    CHECK(pipeline_run(&pipeline, pool) < 0 && strcmp(error_last()->text, "disk full") == 0);
    close(ends[0]);
    close(ends[1]);
}

static void write_text(const char *path, const char *text)
{
    FILE *file = io_make_folders(path) == 0 ? fopen(path, "w") : NULL;

    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static uint64_t quota_of(const char *groups)
{
    write_text("list", groups);
    return cgroup_cpus("list", "mount");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void test_quotas(void)
{
    char folder[] = "quotas.XXXXXX";

    CHECK(chdir(io_spill_directory()) == 0 && mkdtemp(folder) && chdir(folder) == 0);
    write_text("mount/jobs/cpu.max", "250000 100000\n");
    write_text("mount/jobs/a/cpu.max", "max 100000\n");
    write_text("mount/jobs/b:c/cpu.max", "50000 100000\n");
    CHECK(quota_of("0::/\n") == UINT64_MAX && quota_of("0::/jobs/a\n") == 3);
    CHECK(quota_of("0::/jobs/b:c\n") == 1);
    write_text("mount/cpu.max", "200000 100000\n");
    CHECK(quota_of("0::/jobs/a\n") == 2 && cgroup_cpus("absent", "mount") == 2);

    write_text("mount/cpu/cpu.cfs_quota_us", "400000\n");
    write_text("mount/cpu/cpu.cfs_period_us", "50000\n");
    write_text("mount/cpu/a/cpu.cfs_quota_us", "-1\n");
    write_text("mount/cpu/a/b/cpu.cfs_quota_us", "500000\n");
    write_text("mount/cpu/a/b/cpu.cfs_period_us", "100000\n");
    CHECK(quota_of("3:cpuset:/a/b\n2:cpu,cpuacct:/on/the/host\n0::/\n") == 8);
    CHECK(quota_of("2:cpuacct,cpu:/a/b\n") == 5 && quota_of("2:cpu:/a\n") == 8);
    CHECK(chdir("..") == 0 && nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

int main(void)
{
    struct pool *pool = pool_new(THREADS);

    CHECK(pool);
    test_sizes_and_numbers();
    test_containers();
    test_quotas();
    test_pool(pool);
    for (unsigned workers = 1; workers <= THREADS; workers++)
        test_pipeline(pool, workers);
    pool_free(pool);
    return 0;
}
