#!/usr/bin/env bash
# C = A @ B on hosts that see the same files. Each reads its own rows of A, so only results travel.
# The hosts need nothing installed. A run that is started again does only the shards that are left.
#
# Usage: scripts/examples/shared-disk.sh A.npy B.npy C.npy [OPTION OF TRUN]...
#        scripts/examples/shared-disk.sh A.npy B.npy C.npy -H a,b,c
#        sbatch --nodes=8 scripts/examples/shared-disk.sh A.npy B.npy C.npy
set -euo pipefail
a=$(realpath -- "${1:?A}") b=$(realpath -- "${2:?B}") c=${3:?C}

# The paths are quoted into the script, since --resume must see which files it reads.
trun --shards "${SHARDS:-64}" --resume "$c.parts" "${@:4}" -- sh -c \
    "tshard -n \$TRUN_SHARDS -i \$TRUN_SHARD ${a@Q} | tmatmul - ${b@Q}" |
    tgather -o "$c"
rm -f -- "$c.parts"/*.shard
rmdir --ignore-fail-on-non-empty -- "$c.parts"
