# What the suites of trun share. Load it after common.
# shellcheck shell=bash

# Each test gets A.npy, B.npy, their product C.npy, and A in eight shards as in.tsr.
trun_setup() {
    common_setup
    unset SLURM_JOB_ID SLURM_JOBID SSH_AUTH_SOCK
    tgen normal 999x64 --seed 1 -o A.npy
    tgen normal 64x32 --seed 2 -o B.npy
    tmatmul --backend cpu A.npy B.npy -o C.npy
    tshard -n 8 A.npy >in.tsr
    # shellcheck disable=SC2034 # the suites use these
    WORKER=("${PYTHON:-/usr/bin/python3}" -IS "$ROOT/tests/lib/worker.py")
    # shellcheck disable=SC2034
    PRODUCT=(tmatmul --backend cpu - B.npy)
}

setup() { trun_setup; }

# copies ARGUMENT...: trun's output equals in.tsr. Its messages are left in `messages`.
copies() {
    trun "$@" <in.tsr >out.tsr 2>messages || { cat messages && false; }
    cmp in.tsr out.tsr
}

# multiplies ARGUMENT...: trun turns the shards of A into those of C.
multiplies() {
    trun "$@" <in.tsr 2>messages | tgather -o got.npy || { cat messages && false; }
    cmp C.npy got.npy
}

# run_fails PATTERN ARGUMENT...: trun fails, its last line matches, and tgather rejects its output.
run_fails() {
    local pattern=$1 status=0
    shift
    trun "$@" <in.tsr >out.tsr 2>messages || status=$?
    cat messages
    equal "$status" 1
    tail -n 1 messages | grep -qE -- "$pattern"
    fails 1 . tgather out.tsr -o got.npy
}

logged() {
    grep -qE -- "$1" messages || { echo "expected /$1/ in:" && cat messages && false; }
}

has_lines() { [[ -f $1 ]] && (($(wc -l <"$1") >= $2)); }

# Whether none of the processes listed in a file is alive.
are_gone() { ! ps -o stat= -p "$(paste -sd, "$1")" | grep -qv Z; }

# ends_workers_on SIGNAL ARGUMENT...: a signal to trun alone ends two workers that ignore their
# pipes, with their children and all else in their process groups.
ends_workers_on() {
    local signal=$1 pid status=0
    shift
    : >pids
    # A job in the background would otherwise ignore SIGINT.
    # shellcheck disable=SC2016
    env --default-signal trun "$@" -o unfinished.tsr -- sh -c \
        'sleep 600 & echo $(pgrep -g 0) >>"$0"; wait' "$PWD/pids" <in.tsr 3>&- &
    pid=$!
    eventually has_lines pids 2
    tr ' ' '\n' <pids >all
    kill -s "$signal" "$pid"
    wait "$pid" || status=$?
    equal "$status" $((128 + $(kill -l "$signal")))
    eventually are_gone all
    [[ ! -e unfinished.tsr ]]
}

# Words that a shell would expand or split.
# shellcheck disable=SC2016,SC2034,SC1003
SPECIAL=('a  b' "it's" '"' '$(touch pwned)' '`touch pwned`' '-n' '' '*' '~' '\' $'x\ny'
    '; exit' '!é')

# keeps_words ARGUMENT...: those words reach the command unchanged, also as file names.
keeps_words() {
    local word sends=()
    for word in "${SPECIAL[@]}"; do
        [[ -z $word ]] || { printf %s "$word" >"./$word" && sends+=(--send "$word"); }
    done
    # shellcheck disable=SC2016
    copies "$@" "${sends[@]}" -- sh -c \
        'for w; do printf "<%s>" "$w"; [ -z "$w" ] || cat "./$w"; done >"$0"; exec cat' \
        "$PWD/words" "${SPECIAL[@]}"
    equal "$(<words)" "$(for word in "${SPECIAL[@]}"; do printf '<%s>%s' "$word" "$word"; done)"
    equal "$(find "$BATS_TEST_TMPDIR" "$BATS_FILE_TMPDIR" -name pwned)" ''
}
