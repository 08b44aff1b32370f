/* Which files a tool reads of its folders and operands. */
#ifndef IO_FOLDER_OPTIONS_H
#define IO_FOLDER_OPTIONS_H

#include "format/format.h"

/* All zero is the default. */
struct folder_options {
    bool recursive;
    bool from_list;        /* the operands are the names of --files-from */
    bool is_part;          /* they are only some of the input, so --skip-bad may skip them all */
    bool allows_videos;    /* a folder without images is read as its videos */
    bool prefers_videos;   /* and so is any folder that has a video */
    bool skips_up_to_date; /* with `outputs`: no source's result depends on another source */

    /* An output pattern gets a file for each camera, even if their frames take turns. These files
     * are no substitute for the footage, so none may replace an operand or go into one. */
    bool writes_cameras;

    /* Those of the tool's output pattern, if it has one: see output_names_skips. */
    struct output_names *outputs;
};

static inline struct folder_options folder_options_of(const struct read_options *options)
{
    return options->folders ? *options->folders : (struct folder_options){0};
}

#endif
