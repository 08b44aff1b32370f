#include "stream/memory_input.h"

#include <stdlib.h>
#include <string.h>

struct memory_file {
    struct virtual_file file;
    const unsigned char *data;
};

static int read_memory(struct virtual_file *file, void *data, size_t size, uint64_t offset)
{
    memcpy(data, ((struct memory_file *)file)->data + offset, size);
    return 0;
}

static void release(struct virtual_file *file)
{
    free(file);
}

struct input *input_of_memory(const void *data, size_t size, const char *name)
{
    struct memory_file *memory = allocate(1, sizeof *memory);

    if (!memory)
        return NULL;
    *memory = (struct memory_file){{read_memory, release}, data};
    return input_virtual(&memory->file, size, name);
}
