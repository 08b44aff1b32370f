#include "format/hdf5/hdf5_api.h"

#include <stdio.h>
#include <string.h>

#include "base/library.h"
#include "base/size.h"
#include "base/text.h"

#define VARIABLE "TENSORUTILS_HDF5"
#define SYMBOL(name)              \
    {                             \
        "H5" #name, &libhdf5.name \
    }

struct hdf5_api libhdf5;

static const struct library_symbol symbols[] = {
    SYMBOL(open),
    SYMBOL(allocate_memory),
    SYMBOL(free_memory),
    SYMBOL(Eset_auto2),
    SYMBOL(Ewalk2),
    SYMBOL(Zregister),
    SYMBOL(Zfilter_avail),
    SYMBOL(P_CLS_FILE_ACCESS_ID_g),
    SYMBOL(P_CLS_DATASET_ACCESS_ID_g),
    SYMBOL(Pcreate),
    SYMBOL(Pset_fapl_stdio),
    SYMBOL(Pset_elink_cb),
    SYMBOL(Pset_chunk_cache),
    SYMBOL(Pget_layout),
    SYMBOL(Pget_chunk),
    SYMBOL(Pget_external_count),
    SYMBOL(Pget_nfilters),
    SYMBOL(Pget_filter2),
    SYMBOL(Fopen),
    SYMBOL(Oopen),
    SYMBOL(Iget_type),
    SYMBOL(Idec_ref),
    SYMBOL(Aexists),
    SYMBOL(Dopen2),
    SYMBOL(Dget_space),
    SYMBOL(Dget_type),
    SYMBOL(Dget_create_plist),
    SYMBOL(Dget_offset),
    SYMBOL(Dget_storage_size),
    SYMBOL(Dget_chunk_storage_size),
    SYMBOL(Dread),
    SYMBOL(Screate_simple),
    SYMBOL(Sget_simple_extent_type),
    SYMBOL(Sget_simple_extent_dims),
    SYMBOL(Sselect_hyperslab),
    SYMBOL(Tget_class),
    SYMBOL(Tget_size),
    SYMBOL(Tget_precision),
    SYMBOL(Tget_ebias),
    SYMBOL(Tget_order),
    SYMBOL(Tget_sign),
    SYMBOL(Tget_nmembers),
    SYMBOL(Tget_member_index),
    {0},
};

/* H5Lvisit got a new name in 1.12, and H5Dread_chunk in 2.0. */
static int load_file(const char *file)
{
    static const struct library_symbol renamed[][3] = {
        {SYMBOL(Lvisit), SYMBOL(Dread_chunk)},
        {{"H5Lvisit2", &libhdf5.Lvisit}, SYMBOL(Dread_chunk)},
        {{"H5Lvisit2", &libhdf5.Lvisit}, {"H5Dread_chunk1", &libhdf5.Dread_chunk}},
    };
    static struct library common = {symbols, VARIABLE};
    static struct library versions[] = {
        {renamed[0], VARIABLE}, {renamed[1], VARIABLE}, {renamed[2], VARIABLE}};

    if (library_load(&common, file) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        if (library_load(&versions[i], file) == 0)
            return 0;
    }
    return -1;
}

int hdf5_load(void)
{
    static const char *const files[] = {
        "libhdf5_serial.so.320", "libhdf5_serial.so.310", "libhdf5_serial.so.200",
        "libhdf5_serial.so.103", "libhdf5.so.320",        "libhdf5.so.310",
        "libhdf5.so.200",        "libhdf5.so.103",        "libhdf5.so",
    };
    static atomic_bool loaded;

    for (size_t i = 0; i < COUNT_OF(files) && !loaded; i++) {
        if (load_file(files[i]) == 0)
            loaded = true;
    }
    if (loaded)
        return 0;
    return fail_within(
        "HDF5 needs libhdf5 1.10.3 or later: install the package hdf5-tools, or set " VARIABLE
        " to the library's file");
}

/* The first is the innermost, and the most specific. */
static int keep_first(unsigned depth, const struct h5_error *error, void *context)
{
    struct phrase *cause = context;

    if (depth == 0 && error->description)
        snprintf(cause->text, sizeof cause->text, "%.*s", (int)strcspn(error->description, "\n"),
                 error->description);
    return 0;
}

int hdf5_fail(void)
{
    struct phrase cause = {"an unknown error"};

    libhdf5.Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
    if (strstr(cause.text, "truncated file"))
        return fail("cut off, expected more HDF5 data (%s)", cause.text);
    if (strstr(cause.text, "memory allocation failed"))
        return fail_memory();
    if (strstr(cause.text, "unable to lock"))
        return fail("found an HDF5 file that another program has open for writing");
    return fail("found HDF5 data that is damaged, cut off or too new for this libhdf5: %s",
                cause.text);
}

void hdf5_close(hid_t id)
{
    if (id >= 0)
        libhdf5.Idec_ref(id);
}
