#!/usr/bin/env bash
# C = A @ B with GNU parallel, which copies each shard to a host and its result back.
#
# Usage: scripts/examples/parallel.sh A.npy B.npy C.npy SSHLOGIN[,SSHLOGIN]...
# A login is HOST, or 4/HOST for four jobs at a time. Both ends need rsync.
# SSH is the client and its options (default: ssh), and SHARDS their number (default: 16).
set -euo pipefail
a=${1:?A} b=${2:?B} c=${3:?C} logins=${4:?SSHLOGIN}

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

(
    # The copies on the hosts get these modes too, so that other users cannot read them.
    umask 077
    tshard -n "${SHARDS:-16}" -o "$work/%d.tsr" -- "$a"
    cp -- "$b" "$work/B"
    cd "$work"
    parallel --ssh "${SSH:-ssh}" --sshlogin "$logins" --workdir ".${work##*/}" \
        --basefile B --trc '{.}.out' --retries 3 --halt soon,fail=1 \
        'umask 077; tmatmul {} B --to tsr -o {.}.out' ::: *.tsr
)
tgather "$work"/*.out -o "$c"
