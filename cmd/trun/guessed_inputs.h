/* Guesses from its arguments which files an arbitrary command reads. It may read others too. */
#ifndef CMD_TRUN_GUESSED_INPUTS_H
#define CMD_TRUN_GUESSED_INPUTS_H

#include "cmd/trun/side_inputs.h"

/* Adds the tensors, images, JSON and TOML files, scripts and programs that the arguments name,
 * except those that they first name as outputs. */
MUST_CHECK int guessed_inputs_find(char *const *command, struct side_inputs *inputs);

#endif
