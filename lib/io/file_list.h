/* Many files as one source. The operands and the options must outlive it. */
#ifndef IO_FILE_LIST_H
#define IO_FILE_LIST_H

#include "format/format.h"

/* Takes them in turn, opening each when it is reached. But folders are listed at once, so that what
 * a pipeline writes into one is not read. Stills are decoded a few files ahead, on all threads. */
MUST_CHECK struct source *files_in_turn(char *const *operands, size_t count,
                                        const struct read_options *options);

/* Of such a source: the index of the operand that its current item came from. */
size_t files_current(const struct source *files);

/* Of such a source: how many files with a picture's name it has skipped. Each stands for a frame.
 */
int64_t files_skipped_frames(const struct source *files);

/* The options for reading these operands: with --skip-bad, one picture or folder of pictures among
 * them makes them a batch of pictures. */
struct read_options files_options(char *const *operands, size_t count,
                                  const struct read_options *options);

/* As files_in_turn for the images of a folder, as the frames of a camera that has the folder's
 * name. A file that is skipped keeps its frame number, so that cameras stay in step. */
MUST_CHECK struct source *files_in_folder(const char *path, const struct read_options *options);

/* Takes them frame by frame, always from the camera whose next frame number is lowest. Each operand
 * is a camera: records without them get its stem as `camera`, and their count as `frame`. But all
 * stills together are one, named as the folder of the first. A single camera is left as it is.
 * Cameras that differ in rate or length earn a warning. */
MUST_CHECK struct source *files_interleaved(char *const *operands, size_t count,
                                            const struct read_options *options);

/* The same for cameras that are open already, and have given no item. Owns them, even on failure;
 * one that is NULL is a failure whose error has been set. */
MUST_CHECK struct source *sources_interleaved(struct source *const *sources, size_t count);

/* For a file that has failed before any of it was handed on: with --skip-bad, turns the last error
 * into a warning and returns 0. */
MUST_CHECK int files_skip_bad(const struct read_options *options);

#endif
