# What both SSH transports must do. A suite sets TRANSPORT, and has a test for each case_*.
# shellcheck shell=bash disable=SC2016,SC2154 # scripts are quoted on purpose; bats sets $output

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
}

teardown_file() {
    sshd_stop "$BATS_FILE_TMPDIR/sshd"
}

setup() {
    trun_setup
    mkdir own
    use_sshd "$BATS_FILE_TMPDIR/sshd"
}

teardown() {
    sshd_stop own
    [[ ! -s server_pids ]] || xargs kill <server_pids
}

# use_sshd DIR: SSH has the options for it, with a configuration and known_hosts of this test's own.
# Keys are known by an alias, so that a proxy's port makes no difference.
use_sshd() {
    SSHD=$1
    echo "server $(cut -d' ' -f1,2 "$SSHD/host_key.pub")" >known_hosts
    printf '%s\n' "UserKnownHostsFile $PWD/known_hosts" 'HostKeyAlias server' |
        cat - "$SSHD/ssh_config" >config
    SSH=(--transport "$TRANSPORT" -F "$PWD/config")
}

start_own_sshd() {
    sshd_start "$PWD/own" "$@"
    use_sshd "$PWD/own"
}

# configure LINE...: these override earlier ones. They apply to every host, unless they name one.
configure() {
    printf '%s\n' "$@" 'Host *' | cat - config >config.new
    mv config.new config
}

# start_proxy MODE [BYTES]: testhost_far is reached through it.
start_proxy() {
    "${PYTHON:-/usr/bin/python3}" "$ROOT/tests/lib/proxy.py" "$(<"$SSHD/port")" proxy "$@" 3>&- &
    echo $! >>server_pids
    eventually test -e proxy
    configure 'Host testhost_far' "Port $(<proxy)"
}

# testhost_dead is at a port that this test holds without listening on it.
add_dead_host() {
    "${PYTHON:-/usr/bin/python3}" -uc 'import signal, socket
held = socket.socket()
held.bind(("127.0.0.1", 0))
print(held.getsockname()[1])
signal.pause()' >dead 3>&- &
    echo $! >>server_pids
    eventually has_lines dead 1
    configure 'Host testhost_dead' "Port $(<dead)"
}

case_product() {
    multiplies "${SSH[@]}" -H "testhost,$(id -un)@testhost2:3" --send B.npy -- "${PRODUCT[@]}"
    equal "$(<messages)" ''
    trun "${SSH[@]}" -H testhost --send B.npy -- "${PRODUCT[@]}" <in.tsr >out.tsr
    "${PRODUCT[@]}" <in.tsr >expected.tsr
    cmp expected.tsr out.tsr
    tshard -n 2 A.npy >in.tsr
    multiplies "${SSH[@]}" -H testhost --send B.npy --fresh -- \
        sh -c 'tcat --to npy | tmatmul --backend cpu - B.npy --to npy'
}

case_resume() {
    local job=("${SSH[@]}" -H testhost --resume kept) before
    multiplies "${job[@]}" --send B.npy -- "${PRODUCT[@]}"
    before=$(ls -i kept)
    multiplies "${job[@]}" --send B.npy -- "${PRODUCT[@]}"
    equal "$(ls -i kept)$(<messages)" "$before"
    multiplies "${job[@]}" -- tmatmul --backend cpu - "$PWD/B.npy"
    logged 'on testhost, .*B.npy is a file that was not sent; --trust-command'
}

case_uri_and_allocation() {
    SLURM_JOB_ID=1 SLURM_JOB_NODELIST='testhost[7]' SLURM_TASKS_PER_NODE=1 \
        copies "${SSH[@]}" -- sh -c 'echo "${SSH_CONNECTION##* }" >&2; exec cat'
    equal "$(<messages)" "trun: testhost7: $(<"$SSHD/port")"
    add_dead_host
    copies "${SSH[@]}" -H "ssh://$(id -un)@testhost_dead:$(<"$SSHD/port")" -- cat
}

case_gigabyte() {
    local shape=1048576x256 bound=(within_megabytes 40)
    [[ -z ${TENSORUTILS_SANITIZED:-} ]] || { shape=32768x256 && bound=(); }
    configure 'Ciphers aes128-gcm@openssh.com'
    tgen uniform "$shape" | tshard -n 32 |
        "${bound[@]}" trun "${SSH[@]}" -H testhost --retries 0 -- cat |
        tgather | tcmp - <(tgen uniform "$shape")
}

case_small_buffers_and_rekeying() {
    start_own_sshd 'RekeyLimit 512K' 'LogLevel DEBUG1'
    start_proxy narrow
    tgen uniform 3000x1000 | tshard -n 3 >in.tsr
    cc -shared -fPIC -o small.so "$ROOT/tests/lib/small_buffers.c"
    LD_PRELOAD=$PWD/small.so ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 \
        copies "${SSH[@]}" -H testhost_far --retries 0 -- \
        sh -c 'yes noise | head -n 20000 >&2 & cat; wait'
    equal "$(sort messages | uniq -c | xargs)" '20000 trun: testhost_far: noise'
    (($(grep -c 'NEWKEYS received' own/log) >= 4))
}

case_send_once() {
    start_proxy plain
    # sent_by FILE: how many times its size a run sends.
    sent_by() {
        rm -f proxy.sent
        copies "${SSH[@]}" -H testhost_far:3 --strategy round-robin --send "$1" -- \
            sh -c 'cmp "$0" "$1" && exec cat' "$1" "$PWD/$1"
        eventually has_lines proxy.sent 3
        awk '{ sum += $1 } END { print int(sum / 3000000) }' proxy.sent
    }
    head -c 3000000 /dev/urandom >big
    equal "$(sent_by big)" 1
    mv big renamed
    equal "$(sent_by renamed)" 0
    printf oops | dd of=renamed bs=1 seek=2999000 conv=notrunc
    equal "$(sent_by renamed)" 1
}

case_host_keys() {
    local key
    key=$(cut -d' ' -f1,2 "$SSHD/host_key.pub")
    ssh-keygen -q -t ed25519 -N '' -f other
    refused() {
        run_fails 'Host key verification failed' "${SSH[@]}" -H testhost -- touch "$PWD/ran"
        grep -qiE "$1" messages
        equal "$(grep -c '^trun: testhost: .*verification failed' messages)" 2
        [[ ! -e ran ]]
    }
    echo "server $(<other.pub)" >known_hosts
    refused changed
    printf '%s\n' "server $key" "@revoked * $key" >known_hosts
    refused revoked
    echo "elsewhere $key" >known_hosts
    refused 'not in known_hosts|host key is known'

    printf '%s\n' "server $(<other.pub)" "server $key" >known_hosts
    ssh-keygen -q -H -f known_hosts
    sed -i '1i nonsense' known_hosts
    grep -q '^|1|' known_hosts
    copies "${SSH[@]}" -H testhost -- cat
}

case_logins() {
    sed -i /IdentityFile/d config
    ssh-keygen -q -t ed25519 -N '' -f stranger
    configure "IdentityFile $PWD/stranger"
    run_fails 'Permission denied' "${SSH[@]}" -H testhost -- cat

    eval "$(ssh-agent -s -a "$PWD/agent" 3>&-)"
    echo "$SSH_AGENT_PID" >>server_pids
    ssh-add -q "$SSHD/user_key"
    run_fails 'Permission denied' "${SSH[@]}" -H testhost -- cat
    configure 'IdentitiesOnly no'
    copies "${SSH[@]}" -H testhost -- cat
}

case_dead_host() {
    add_dead_host
    copies "${SSH[@]}" -H testhost_dead,testhost --strategy round-robin --retries 1 -- cat
    logged '^trun: testhost_dead: .*Connection refused'
    run_fails 'testhost_dead: cannot connect.*Connection refused' \
        "${SSH[@]}" -H testhost_dead --retries 1 -- cat

    run -1 trun --ping "${SSH[@]}" -H testhost_dead,testhost
    [[ ${lines[0]} == 'testhost_dead  unreachable: '*'Connection refused' ]]
    [[ ${lines[1]} == "testhost       ok, tensorutils "*", $(nproc) core"* ]]
    trun --ping "${SSH[@]}" -H testhost
}

case_silent_host() {
    start_proxy freeze 0
    run_fails 'testhost_far: timed out: no answer' "${SSH[@]}" -H testhost_far --timeout 0.5 -- cat
}

case_dropped_connection() {
    start_proxy cut 100000
    copies "${SSH[@]}" -H testhost_far --retries 1 -- cat
    logged 'warning: testhost_far: the connection was lost.*will run again'
}

case_frozen_connection() {
    start_proxy freeze 50000
    copies "${SSH[@]}" -H testhost_far,testhost --strategy round-robin --timeout 3 --retries 99 \
        -- cat
    logged 'warning: testhost_far: timed out.*will run again'
}

case_crash() {
    copies "${SSH[@]}" -H testhost,testhost2 --strategy round-robin -- \
        "${WORKER[@]}" testhost:4:say=bye testhost:4:crash
    logged '^trun: testhost: bye$'
    logged 'warning: testhost: .*status 137; shard 4 will run again'
    run_fails 'shard 4 failed 2 times, last: testhost2: .*bye' "${SSH[@]}" -H testhost,testhost2 \
        --strategy round-robin --retries 1 -- "${WORKER[@]}" '*:4:say=bye' '*:4:crash'
}

# bytes_of CONNECTIONS: sets SENT and RECEIVED to what has crossed the proxy since the last call.
bytes_of() {
    eventually has_lines proxy.sent "$1"
    read -r SENT RECEIVED < <(awk '{ a += $1; b += $2 } END { print a, b }' proxy.sent)
    rm proxy.sent
    echo "sent $SENT, received $RECEIVED"
}

case_bare_host() {
    start_own_sshd "SetEnv HOME=$PWD/own PATH=/usr/bin:/bin ASAN_OPTIONS=${ASAN_OPTIONS:-}"
    start_proxy plain
    local job=("${SSH[@]}" -H testhost_far:2 --strategy round-robin --send B.npy -- "${PRODUCT[@]}")
    multiplies "${job[@]}"
    bytes_of 2
    local program=(own/.cache/tensorutils/sent/*-500) size
    size=$(wc -c <"${program[0]}")
    ((SENT > size && SENT < size + 400000))
    multiplies "${job[@]}"
    bytes_of 2
    ((SENT < 400000))
    equal "$(<messages)" ''
}

case_shared_disk() {
    start_proxy plain
    tgen normal 16000x64 -o A.npy
    tmatmul --backend cpu A.npy B.npy -o C.npy
    local shard='cd "$0" && tshard -n $TRUN_SHARDS -i $TRUN_SHARD A.npy | tmatmul --backend cpu - B.npy'
    multiplies "${SSH[@]}" -H testhost_far --shards 8 -- \
        sh -c "[ \$TRUN_SHARD != 5 ] || ! mkdir \"\$0/killed\" 2>&- || kill -KILL 0; $shard" "$PWD"
    logged 'shard 5 will run again'
    bytes_of 2
    (((SENT + RECEIVED) * 10 < $(wc -c <C.npy) * 11))
}

case_compressed() {
    start_proxy plain
    tgen uniform 256x256x3 --dtype u8 --records 8 -o 'photos/%d.jpg'
    tcat photos -o clip.mp4
    for input in photos clip.mp4; do
        tshard -n 2 $input | trun "${SSH[@]}" -H testhost_far -- iscale --size 8x8 | tgather |
            tcmp - <(iscale --size 8x8 $input)
        bytes_of 1
        ((SENT * 10 < $(find $input -type f -exec cat {} + | wc -c) * 12))
    done
}

case_interrupt() {
    ends_workers_on INT "${SSH[@]}" -H testhost:2
    ends_workers_on KILL "${SSH[@]}" -H testhost:2
}

case_words() {
    keeps_words "${SSH[@]}" -H testhost
    # Whatever the name, the configuration leads to the test's own server.
    configure 'HostName 127.0.0.1' "Port $(<"$SSHD/port")"
    for host in '-oProxyCommand=touch pwned' 'x$(touch pwned)'; do
        run -1 trun "${SSH[@]}" -H "$host" --retries 0 -o out.tsr -- false <in.tsr
        [[ $output == *"$host"* && ! -e pwned ]]
    done
}
