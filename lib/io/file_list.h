/* Many files as one source, one after another. Each is opened when it is reached, but images are
 * decoded a few files ahead, on all threads. Files that the output pattern makes needless are
 * not opened: see output_names.h. The names and what the options point to must outlive it. */
#ifndef IO_FILE_LIST_H
#define IO_FILE_LIST_H

#include "io/folder.h"
#include "io/numbering.h"

/* Operands that are folders are listed at once, so that what a pipeline writes into one is not
 * read. */
MUST_CHECK struct source *files_in_turn(char *const *operands, size_t count,
                                        const struct read_options *options);

/* For the files of a listed folder. */
MUST_CHECK struct source *file_list_open_folder(const struct folder *folder,
                                                const struct read_options *options);

/* Of the current item of such a source. */
struct file_position file_list_position(const struct source *list);

/* The options for reading these operands: with --skip-bad, one image or folder of images among them
 * sets `images_only`. */
struct read_options file_list_options(char *const *operands, size_t count,
                                      const struct read_options *options);

#endif
