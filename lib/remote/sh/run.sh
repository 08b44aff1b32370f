# shellcheck shell=sh disable=SC2154 # see start.sh
# Runs the command, with its share of the host.

# The same shares as in ../share.c.
trun_share_cores() {
    trun_count_cores
    TRUN_THREADS=$(((trun_cores + trun_sharers - 1 - TRUN_SLOT % trun_sharers) / trun_sharers))
    [ "$TRUN_THREADS" -gt 0 ] || TRUN_THREADS=1
    export TRUN_THREADS OMP_NUM_THREADS="${OMP_NUM_THREADS:-$TRUN_THREADS}"
}

# Prints the NVIDIA cards that may be used. A Slurm job that was not told has none. The instances of
# a card with MIG have no numbers.
trun_list_cards() {
    if [ -n "${CUDA_VISIBLE_DEVICES+set}" ]; then
        echo "$CUDA_VISIBLE_DEVICES" | tr , ' '
    elif [ -z "$SLURM_JOB_ID$SLURM_JOBID$trun_allowed_cores" ]; then
        nvidia-smi -L | awk '/^GPU/ { all = all " " n++ } /MIG/ { mig = 1 } END { if (!mig) print all }'
    fi
}

# Deals the cards to the workers in turn. As in CUDA, a negative number ends the list.
trun_share_cards() {
    [ "$trun_sharers" -gt 1 ] || return 0
    [ -n "$CUDA_VISIBLE_DEVICES" ] || command -v nvidia-smi >/dev/null || return 0
    trun_cards=" $(trun_list_cards 2>/dev/null </dev/null)"
    # shellcheck disable=SC2086
    set -- ${trun_cards%% -*}
    [ $# -gt 1 ] || return 0
    trun_turns=$((trun_sharers < $# ? trun_sharers : $#)) trun_place=0 trun_cards=''
    for trun_card; do
        [ $((trun_place % trun_turns)) != $((TRUN_SLOT % trun_turns)) ] ||
            trun_cards=$trun_cards,$trun_card
        trun_place=$((trun_place + 1))
    done
    export CUDA_VISIBLE_DEVICES="${trun_cards#,}"
}

# Sends heartbeats until that fails, and then ends the process group.
#
# A new subshell loses a trapped signal that arrives before it first runs, and would then send
# heartbeats for ever. So it is stopped by USR1, which the script does not trap. TERM is ignored
# during the fork, because its default action would leave the folder behind.
trun_start_watchdog() {
    trap '' TERM
    {
        trap : PIPE
        trap 'kill $!; exit' TERM USR1
        exec 3>&2 2>/dev/null
        trun_beats=0
        while printf '\036\n' >&3; do
            sleep 0.25 3>&- &
            wait $! || sleep 1 3>&-
            [ $(((trun_beats += 1) % 2400)) != 0 ] || [ -z "$trun_leased" ] || trun_renew_leases 3>&-
        done
        trap '' TERM
        kill -s TERM -- -$$
        sleep 1
        trun_abort
    } </dev/null >/dev/null &
    trun_watchdog=$!
    trap trun_abort TERM
}

# srun --unbuffered makes standard output a terminal, which tools refuse to write a stream to. So
# the output then goes through cat.
trun_run_once() {
    if [ -t 1 ]; then
        { trun_status=$({ { ("$@") 3>&- 4>&-; echo $? >&3; } | cat >&4; } 3>&1); } 4>&1
    else
        ("$@")
        trun_status=$?
    fi
}

trun_run_shards() {
    trun_status=0
    export TRUN_SHARD
    while [ "$trun_status" = 0 ] && read -r TRUN_SHARD; do
        trun_run_once "$@" </dev/null
        [ "$trun_status" != 0 ] || trun_say "done" "$trun_id"
    done
}

# trun_run FUNCTION COMMAND...
trun_run() {
    printf '\036\n' >&2
    trun_start_watchdog
    trun_say ready
    "$@"
    trap '' TERM
    [ "$trun_status" = 0 ] || kill -s TERM -- -$$ 2>/dev/null
    kill -s USR1 "$trun_watchdog" 2>/dev/null
    exit "${trun_status:-1}"
}
