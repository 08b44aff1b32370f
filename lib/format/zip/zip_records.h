/* The records of a zip file, as in PKWARE's APPNOTE.TXT. */
#ifndef FORMAT_ZIP_RECORDS_H
#define FORMAT_ZIP_RECORDS_H

#include <stdint.h>

enum {
    ZIP_LOCAL = 0x04034b50,
    ZIP_DESCRIPTOR = 0x08074b50,
    ZIP_CENTRAL = 0x02014b50,
    ZIP_END64 = 0x06064b50,
    ZIP_LOCATOR = 0x07064b50,
    ZIP_END = 0x06054b50,

    ZIP_STORED = 0,
    ZIP_DEFLATED = 8,

    ZIP_FLAG_ENCRYPTED = 1,
    ZIP_FLAG_DESCRIPTOR = 8,
    ZIP_FLAG_UTF8 = 0x800,

    ZIP_EXTRA_ZIP64 = 1,
};

/* A field of all ones has its value in the zip64 extra field. */
struct __attribute__((packed)) zip_common {
    uint16_t version_needed;
    uint16_t flags;
    uint16_t method;
    uint16_t time;
    uint16_t date;
    uint32_t checksum;
    uint32_t stored_size;
    uint32_t size;
    uint16_t name_size;
    uint16_t extra_size;
};

struct __attribute__((packed)) zip_local {
    uint32_t signature;
    struct zip_common common;
};

struct __attribute__((packed)) zip_central {
    uint32_t signature;
    uint16_t version_made_by;
    struct zip_common common;
    uint16_t comment_size;
    uint16_t disk;
    uint16_t internal_attributes;
    uint32_t external_attributes;
    uint32_t offset;
};

struct __attribute__((packed)) zip_extra {
    uint16_t id;
    uint16_t size;
};

struct __attribute__((packed)) zip_descriptor {
    uint32_t signature;
    uint32_t checksum;
    uint64_t stored_size;
    uint64_t size;
};

struct __attribute__((packed)) zip_end64 {
    uint32_t signature;
    uint64_t rest_size;
    uint16_t version_made_by;
    uint16_t version_needed;
    uint32_t disk;
    uint32_t directory_disk;
    uint64_t entries_on_disk;
    uint64_t entries;
    uint64_t directory_size;
    uint64_t directory_offset;
};

struct __attribute__((packed)) zip_locator {
    uint32_t signature;
    uint32_t disk;
    uint64_t offset;
    uint32_t disks;
};

struct __attribute__((packed)) zip_end {
    uint32_t signature;
    uint16_t disk;
    uint16_t directory_disk;
    uint16_t entries_on_disk;
    uint16_t entries;
    uint32_t directory_size;
    uint32_t directory_offset;
    uint16_t comment_size;
};

#endif
