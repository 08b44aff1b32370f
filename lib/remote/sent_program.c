#include "remote/sent_program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/io.h"
#include "remote/cksum.h"

#define PROGRAM_NAME "tensorutils"

/* Sets the loader, and *size to the end of the last segment. */
static int read_segments(struct sent_program *program, int fd, uint64_t *size)
{
    Elf64_Ehdr header;
    struct stat status;

    if (fstat(fd, &status) < 0)
        return fail_errno("cannot read");
    if (io_read_at(fd, &header, sizeof header, 0) < 0)
        return -1;
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return fail("found %s, expected a 64-bit ELF program", text_quote(&header, 16).text);
    *size = sizeof header;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        uint64_t end;

        if (io_read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) < 0)
            return -1;
        if (!size_add(segment.p_offset, segment.p_filesz, &end) || end > (uint64_t)status.st_size)
            return fail("the program is cut off");
        *size = size_max(*size, end);
        if (segment.p_type == PT_INTERP && segment.p_filesz < sizeof program->loader.text &&
            io_read_at(fd, program->loader.text, segment.p_filesz, segment.p_offset) < 0)
            return -1;
    }
    return 0;
}

/* The versions that the program needs are among the strings of its dynamic section. A NUL follows
 * the `size` bytes. */
static uint64_t find_glibc_minor(const char *bytes, size_t size)
{
    static const char prefix[] = "\0GLIBC_2.";
    uint64_t greatest = 0;

    for (const char *at = bytes;
         (at = memmem(at, size - (size_t)(at - bytes), prefix, sizeof prefix - 1));) {
        uint64_t minor;

        at += sizeof prefix - 1;
        if (text_scan_u64(&at, &minor))
            greatest = size_max(greatest, minor);
    }
    return greatest;
}

static int store(struct sent_program *program, char *bytes, size_t size)
{
    struct sent_file *file = &program->file;
    struct cksum code = CKSUM_START;
    Elf64_Ehdr header;

    /* The table of sections is not sent. */
    memcpy(&header, bytes, sizeof header);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    memcpy(bytes, &header, sizeof header);

    cksum_add(&code, bytes + sizeof header, size - sizeof header);
    program->code_start = sizeof header;
    program->code_checksum = cksum_finish(code);
    program->glibc_minor = find_glibc_minor(bytes, size);
    file->fd = memfd_create(PROGRAM_NAME, MFD_CLOEXEC);
    if (file->fd < 0)
        return fail_errno("cannot copy");
    if (io_write(file->fd, bytes, size) < 0 || file_state_get(file->fd, &file->state) < 0)
        return -1;
    file->is_executable = true;
    return sent_file_hash(file);
}

static int load(struct sent_program *program, int fd)
{
    struct buffer bytes = {0};
    struct utsname system;
    uint64_t size;
    int status = -1;

    if (uname(&system) == 0)
        snprintf(program->machine.text, sizeof program->machine.text, "%s", system.machine);
    if (read_segments(program, fd, &size) == 0 && buffer_prepare(&bytes, size + 1, 1) == 0 &&
        io_read_at(fd, bytes.data, size, 0) == 0) {
        bytes.data[size] = '\0';
        status = store(program, (char *)bytes.data, size);
    }
    buffer_free(&bytes);
    return status;
}

int sent_program_load(struct sent_program **program)
{
    char path[PATH_MAX + sizeof PROGRAM_NAME];

    *program = NULL;
    if (!realpath("/proc/self/exe", path))
        return errno == ENOENT ? 0 : fail_errno("cannot find " PROGRAM_NAME);
    memcpy(basename(path), PROGRAM_NAME, sizeof PROGRAM_NAME);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : fail_errno("%s: cannot open", path);
    *program = allocate(1, sizeof **program);
    if (*program)
        (*program)->file = (struct sent_file){.path = PROGRAM_NAME, .fd = -1};

    int status = *program ? load(*program, fd) : -1;
    close(fd);
    return status < 0 ? fail_at("%s", path) : 0;
}

void sent_program_free(struct sent_program *program)
{
    if (program && program->file.fd >= 0)
        close(program->file.fd);
    free(program);
}
