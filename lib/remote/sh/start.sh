# shellcheck shell=sh disable=SC2154,SC2034 # ../script.c sets variables, and the parts share them
# The start of every script: its messages to trun, its temporary folder and its clean-up.
#
# The build removes comment lines and indentation, so no text in quotes may depend on them. Every
# name starts with trun_, because a variable that the host exports must reach the command unchanged.

trun_folder='' trun_part='' trun_cache='' trun_leased='' trun_busy=''
trun_obstacle='' trun_has_our_build=''

trun_say() { printf '@trun %s\n' "$*"; }

trun_begin_setup() {
    trun_umask=$(umask)
    umask 077
    while sleep 1 >/dev/null 2>&1; do trun_say busy; done &
    trun_busy=$!
}

trun_stop_busy() {
    [ -z "$trun_busy" ] || { kill -s KILL "$trun_busy"; wait "$trun_busy"; } 2>/dev/null
    trun_busy=
}

trun_end_setup() {
    trun_stop_busy
    umask "$trun_umask"
}

trun_make_folder() {
    [ -n "$trun_folder" ] ||
        trun_folder=$(trap '' TERM; cd "${TMPDIR:-/tmp}" && mktemp -d "$PWD/trun.XXXXXX") || exit 1
}

# trun_link FILE NAME, in the current folder.
trun_link() { mkdir -p "./${2%"${2##*/}"}" && ln -s "$1" "./$2" || exit 1; }

trun_cleanup() {
    trun_stop_busy
    for trun_key in $trun_leased; do
        rm -f "$trun_cache/.$trun_key/lease.$trun_id"
        [ -e "$trun_cache/$trun_key" ] || rmdir "$trun_cache/.$trun_key" 2>/dev/null
    done
    trun_leased=
    [ -z "$trun_folder$trun_part" ] || rm -rf "$trun_folder" "$trun_part"
}

trun_abort() {
    trun_cleanup
    kill -s KILL -- -$$ $$
}

trap trun_cleanup EXIT
trap trun_abort HUP INT PIPE TERM

# Sets trun_cores to what this host and its scheduler allow.
trun_count_cores() {
    [ -n "$trun_cores" ] || trun_cores=$(
        unset OMP_NUM_THREADS OMP_THREAD_LIMIT
        { nproc || getconf _NPROCESSORS_ONLN || echo 1; } 2>/dev/null
    )
    for trun_limit in "$trun_allowed_cores" "$SLURM_CPUS_ON_NODE"; do
        if [ "$trun_limit" -gt 0 ] 2>/dev/null && [ "$trun_limit" -lt "$trun_cores" ]; then
            trun_cores=$trun_limit
        fi
    done
}
