/* The nodes of the Slurm allocation that this process runs in. */
#ifndef REMOTE_SLURM_H
#define REMOTE_SLURM_H

#include "remote/host_list.h"

bool slurm_has_allocation(void);

/* Adds its nodes, with a slot for each task, and the CPUs that it has there. */
MUST_CHECK int slurm_add_allocation(struct host_list *hosts);

/* The same from Slurm's notation, as in "gpu[01-03,07],big" and "2(x4),1". Nodes beyond `tasks`
 * get one slot. */
MUST_CHECK int slurm_add_nodes(struct host_list *hosts, const char *nodes, const char *tasks);

#endif
