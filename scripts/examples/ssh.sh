#!/usr/bin/env bash
# C = A @ B over plain ssh: one shard a host, and no retries.
#
# Usage: scripts/examples/ssh.sh A.npy B.npy C.npy HOST...
# SSH is the client and its options (default: ssh).
set -euo pipefail
a=${1:?A} b=${2:?B} c=${3:?C} hosts=("${4:?HOST}" "${@:5}")
read -ra ssh <<<"${SSH:-ssh}"

pipes=$(mktemp -d)
trap 'rm -r "$pipes"' EXIT

multiply_on() {
    local host=$1 index=$2 copy
    # shellcheck disable=SC2016 # the host's shell expands these
    copy=$("${ssh[@]}" -- "$host" 'b=$(mktemp) && cat >"$b" && echo "$b"' <"$b")
    tshard -n "${#hosts[@]}" -i "$index" -- "$a" |
        "${ssh[@]}" -- "$host" "tmatmul - '$copy'; rm '$copy'"
}

for index in "${!hosts[@]}"; do
    mkfifo "$pipes/$index"
    multiply_on "${hosts[index]}" "$index" >"$pipes/$index" &
done

# If any host fails, its stream has no end marker, and tgather fails and leaves C as it was.
tgather "$pipes"/* -o "$c"
wait
