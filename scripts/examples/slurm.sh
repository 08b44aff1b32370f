#!/usr/bin/env bash
#SBATCH --job-name=product
#SBATCH --ntasks=4
#SBATCH --time=10
#
# C = A @ B under Slurm. trun finds the allocation and starts a worker for each of its tasks.
# All data passes through this node: if the nodes share a disk, shared-disk.sh scales further.
# A job that is requeued or submitted again does only the shards that are left.
#
# Usage: sbatch [--nodes=N --ntasks=N] scripts/examples/slurm.sh A.npy B.npy C.npy
set -euo pipefail
a=${1:?A} b=${2:?B} c=${3:?C}

tshard -n $((16 * SLURM_NTASKS)) -- "$a" |
    trun --send "$b" --resume "$c.parts" -- tmatmul -- - "${b##*/}" |
    tgather -o "$c"
rm -f -- "$c.parts"/*.shard
rmdir --ignore-fail-on-non-empty -- "$c.parts"
