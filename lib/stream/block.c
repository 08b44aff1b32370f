#include "stream/block.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22 /* Linux 5.14; older kernels refuse it, which does no harm */
#endif

static atomic_bool faulted;
static size_t fault_page_size;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static LIST_HEAD(, open_file) mapped_files;
static struct error change; /* the first that was noticed; constant once `changed` is set */
static atomic_bool changed;

/* Called with the lock held. Leaves the thread's error alone. */
static void note_change(const struct open_file *file)
{
    struct error before = *error_last();

    if (atomic_load(&changed) || open_file_check(file) == 0)
        return;
    change = *error_last();
    atomic_store(&changed, true);
    *error_last() = before;
}

static struct open_file *add_mapping(struct open_file *file)
{
    pthread_mutex_lock(&lock);
    if (file->mappings++ == 0)
        LIST_INSERT_HEAD(&mapped_files, file, link);
    pthread_mutex_unlock(&lock);
    return open_file_share(file);
}

static void remove_mapping(struct open_file *file)
{
    pthread_mutex_lock(&lock);
    note_change(file);
    if (--file->mappings == 0)
        LIST_REMOVE(file, link);
    pthread_mutex_unlock(&lock);
    open_file_release(file);
}

bool block_map(struct block *block, struct open_file *file, uint64_t offset, size_t size)
{
    size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE);
    void *mapping =
        mmap(NULL, lead + size, PROT_READ, MAP_SHARED, file->fd, (off_t)(offset - lead));

    if (mapping == MAP_FAILED)
        return false;
    block_release(block);
    block->file = add_mapping(file);
    block->mapping = mapping;
    block->mapping_size = lead + size;
    block->data = (const unsigned char *)mapping + lead;
    block->size = size;
    return true;
}

void block_prefetch(const struct block *block)
{
    if (block->mapping)
        madvise(block->mapping, block->mapping_size, MADV_POPULATE_READ);
}

void block_release(struct block *block)
{
    if (block->mapping) {
        munmap(block->mapping, block->mapping_size);
        remove_mapping(block->file);
    }
    block->mapping = NULL;
    block->memory.size = 0;
    block->data = block->memory.data;
    block->size = 0;
}

void block_free(struct block *block)
{
    block_release(block);
    buffer_free(&block->memory);
    block->data = NULL;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % fault_page_size;
    int saved_errno = errno;

    (void)context;
    atomic_store(&faulted, true);
    if (info->si_code != BUS_ADRERR ||
        mmap(page, fault_page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = saved_errno;
}

void block_catch_faults(void)
{
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};

    fault_page_size = (size_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &action, NULL);
}

int block_check_known_faults(void)
{
    if (atomic_load(&changed)) {
        *error_last() = change;
        return -1;
    }
    if (atomic_load(&faulted))
        return fail("an input file shrank, or its disk failed, while it was being read");
    return 0;
}

int block_check_faults(void)
{
    pthread_mutex_lock(&lock);
    for (const struct open_file *file = LIST_FIRST(&mapped_files); file;
         file = LIST_NEXT(file, link))
        note_change(file);
    pthread_mutex_unlock(&lock);
    return block_check_known_faults();
}
