/* Sums are stored in short pages, so that a thin ray costs little memory. Pages are looked up by
 * the section, so that a crowded grid costs few probes of the hash table. */
#include "op/voxel/grid_sum.h"

#include <string.h>

#include "base/size.h"

enum {
    PAGE = 16, /* voxels: about as many as an object is across */
    SECTION_PAGES = 16,
    SECTION = SECTION_PAGES * PAGE,
    CHUNK_PAGES = 1 << 15 /* enough for huge pages of memory */
};

struct directory {
    uint32_t pages[SECTION_PAGES]; /* numbered from 1, or 0 for none */
};

static struct directory *directory_at(const struct grid_sum *sum, size_t slot)
{
    return (struct directory *)(void *)sum->directories.data + slot;
}

static double *page_at(const struct grid_sum *sum, uint32_t number)
{
    const struct buffer *chunks = (const void *)sum->chunks.data;
    size_t index = number - 1;

    return (double *)(void *)chunks[index / CHUNK_PAGES].data + index % CHUNK_PAGES * PAGE;
}

static struct directory *find_directory(struct grid_sum *sum, uint64_t section)
{
    static const struct directory empty;
    size_t slot;

    if (page_map_slot(&sum->sections, section, &slot) < 0 ||
        (slot == sum->directories.size / sizeof empty &&
         buffer_append(&sum->directories, &empty, sizeof empty) < 0))
        return NULL;
    return directory_at(sum, slot);
}

static int add_page(struct grid_sum *sum, uint32_t *number)
{
    struct buffer chunk = {0};

    if (sum->page_count == UINT32_MAX)
        return fail("found a sum of more than 2^36 voxels, expected a larger --voxel");
    if (sum->page_count % CHUNK_PAGES == 0 &&
        (buffer_prepare(&chunk, CHUNK_PAGES, sizeof(double[PAGE])) < 0 ||
         buffer_append(&sum->chunks, &chunk, sizeof chunk) < 0)) {
        buffer_free(&chunk);
        return -1;
    }
    *number = (uint32_t)++sum->page_count;
    memset(page_at(sum, *number), 0, sizeof(double[PAGE]));
    return 0;
}

/* Adds the pages of `terms` whose bits are set in `used`, and leaves them zero. */
static int add_section(struct grid_sum *sum, uint64_t section, uint32_t used, float *terms)
{
    struct directory *directory = find_directory(sum, section);

    if (!directory)
        return -1;
    for (; used; used &= used - 1) {
        size_t page = (size_t)__builtin_ctz(used);

        if (directory->pages[page] == 0 && add_page(sum, &directory->pages[page]) < 0)
            return -1;

        double *sums = page_at(sum, directory->pages[page]);
        for (size_t i = 0; i < PAGE; i++)
            sums[i] += terms[page * PAGE + i];
        memset(terms + page * PAGE, 0, sizeof(float[PAGE]));
    }
    return 0;
}

/* Runs are short, so they are spread out first, and whole pages are added. */
int grid_sum_add(struct grid_sum *sum, const struct runs *voxels)
{
    const float *values = (const void *)voxels->values.data;
    float terms[SECTION] = {0};
    uint64_t section = 0;
    uint32_t used = 0;

    for (size_t i = 0; i < runs_count(voxels); i++) {
        for (struct run rest = runs_table(voxels)[i]; rest.length > 0;) {
            size_t first = rest.offset % SECTION;
            size_t count = size_min(rest.length, SECTION - first);

            if (used && rest.offset / SECTION != section) {
                if (add_section(sum, section, used, terms) < 0)
                    return -1;
                used = 0;
            }
            section = rest.offset / SECTION;
            used |= (2U << (first + count - 1) / PAGE) - (1U << first / PAGE);
            memcpy(terms + first, values, count * sizeof *values);
            values += count;
            rest = (struct run){rest.offset + count, rest.length - count};
        }
    }
    return used ? add_section(sum, section, used, terms) : 0;
}

static int write_page(const double *sums, uint64_t offset, size_t count,
                      struct segment_writer *writer)
{
    void *room = segment_writer_room(writer, offset, count);
    float narrow[PAGE];

    if (!room)
        return -1;
    for (size_t i = 0; i < PAGE; i++)
        narrow[i] = (float)sums[i];
    memcpy(room, writer->element_size == sizeof *sums ? (const void *)sums : narrow,
           count * writer->element_size);
    return 0;
}

int grid_sum_write(struct grid_sum *sum, uint64_t volume, struct segment_writer *writer)
{
    const struct page *sections = page_map_sorted(&sum->sections);

    if (!sections)
        return -1;
    for (size_t i = 0; i < sum->sections.count; i++) {
        const uint32_t *pages = directory_at(sum, sections[i].slot)->pages;

        for (size_t page = 0; page < SECTION_PAGES; page++) {
            uint64_t offset = sections[i].number * SECTION + page * PAGE;

            if (pages[page] && write_page(page_at(sum, pages[page]), offset,
                                          size_min(PAGE, volume - offset), writer) < 0)
                return -1;
        }
    }
    return 0;
}

void grid_sum_free(struct grid_sum *sum)
{
    struct buffer *chunks = (void *)sum->chunks.data;

    for (size_t i = 0; i < sum->chunks.size / sizeof *chunks; i++)
        buffer_free(&chunks[i]);
    buffer_free(&sum->chunks);
    buffer_free(&sum->directories);
    page_map_free(&sum->sections);
    *sum = (struct grid_sum){0};
}
