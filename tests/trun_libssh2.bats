#!/usr/bin/env bats
# trun through libssh2, against a real sshd.

load lib/common
load lib/sshd
load lib/trun
load lib/ssh_cases

export TRANSPORT=libssh2

# libssh2 1.10 leaks a few bytes of its own in a change of keys, and in reading an ECDSA key.
suppress_leaks_in() {
    echo "leak:$1" >leaks.supp
    export LSAN_OPTIONS=suppressions=$PWD/leaks.supp:print_suppressions=0
}

@test "libssh2: results equal the local run" { case_product; }
@test "libssh2: --resume asks the host for its programs and files" { case_resume; }
@test "libssh2: the nodes of an allocation, and a URI with a port" { case_uri_and_allocation; }
@test "libssh2: a gigabyte each way, in little memory" { case_gigabyte; }
@test "libssh2: small socket buffers and rekeying" {
    suppress_leaks_in libssh2.so
    case_small_buffers_and_rekeying
}
@test "libssh2: a file is sent once, and not to a host that has it" { case_send_once; }
@test "libssh2: a changed, revoked or unknown host key" { case_host_keys; }
@test "libssh2: key files and the agent" { case_logins; }
@test "libssh2: a dead host" { case_dead_host; }
@test "libssh2: a host that never answers" { case_silent_host; }
@test "libssh2: a dropped connection" { case_dropped_connection; }
@test "libssh2: a connection that stalls" { case_frozen_connection; }
@test "libssh2: a crash" { case_crash; }
@test "libssh2: a host without the tools gets them once" { case_bare_host; }
@test "libssh2: with --shards only results travel, through a killed worker too" { case_shared_disk; }
@test "libssh2: an interrupt leaves no remote process" { case_interrupt; }
@test "libssh2: arguments and names are not interpreted by a shell" { case_words; }

@test "libssh2: it is chosen, and reads the configuration itself, where there is no ssh" {
    mkdir bare
    configure 'Host elsewhere !testhost' 'Port 1' 'ProxyJump there'
    PATH=$PWD/bare "$BUILD/bin/trun" -F config -H testhost -- cat <in.tsr >out.tsr
    cmp in.tsr out.tsr
    fails 1 'no ssh on PATH' env PATH="$PWD/bare" "$BUILD/bin/trun" --transport ssh -H testhost cat
}

@test "libssh2: an unsupported setting is refused by name" {
    cp config plain
    for setting in 'ProxyJump testhost2' 'ProxyCommand false' "RevokedHostKeys $PWD/known_hosts"; do
        cp plain config
        configure "$setting"
        run_fails "has ${setting%% *}.*OpenSSH client" "${SSH[@]}" -H testhost --retries 0 -- cat
    done
}

@test "libssh2: an entry in known_hosts applies to one port" {
    sed -i /HostKeyAlias/d config
    echo "127.0.0.1 $(<"$SSHD/host_key.pub")" >known_hosts
    run_fails 'not in known_hosts' "${SSH[@]}" -H testhost -- cat
    cp "$SSHD/known_hosts" .
    copies "${SSH[@]}" -H testhost -- cat
}

# Either the library is new enough for it, or the error names the cause.
works_or_fails() {
    if pkg-config --atleast-version=1.11 libssh2; then
        copies "${SSH[@]}" -H testhost -- cat
    else
        run_fails "$1" "${SSH[@]}" -H testhost --retries 0 -- cat
    fi
}

@test "libssh2: kinds of keys" {
    ssh-keygen -q -t ecdsa -N '' -f ecdsa
    ssh-keygen -q -t rsa -b 2048 -N '' -f rsa
    ssh-keygen -q -t ed25519 -N 'a passphrase' -f locked
    cat ecdsa.pub rsa.pub locked.pub >authorized
    start_own_sshd "HostKey $PWD/ecdsa" "HostKey $PWD/rsa" "AuthorizedKeysFile $PWD/authorized"
    log_in_with() { sed -i "s|^IdentityFile.*|IdentityFile $PWD/$1|" config; }

    log_in_with rsa && works_or_fails 'cannot log in with RSA'
    log_in_with locked && run_fails 'passphrase must be in ssh-agent' "${SSH[@]}" -H testhost -- cat
    log_in_with ecdsa
    suppress_leaks_in CRYPTO_zalloc
    echo "server $(<ecdsa.pub)" >known_hosts && copies "${SSH[@]}" -H testhost -- cat
    echo "server $(<rsa.pub)" >known_hosts && works_or_fails 'only by an RSA key'
    echo "@cert-authority * $(<ecdsa.pub)" >known_hosts
    run_fails 'only by a certificate' "${SSH[@]}" -H testhost -- cat
}

@test "libssh2: a server with only GCM, and one with only a weak cipher" {
    start_own_sshd 'Ciphers aes256-gcm@openssh.com'
    works_or_fails 'share no cipher.*GCM'
    sshd_stop own
    rm -r own
    start_own_sshd 'Ciphers 3des-cbc'
    run_fails 'share no cipher' "${SSH[@]}" -H testhost --retries 0 -- cat
}

@test "libssh2: the client gives the command's status, or 255" {
    run -7 trun -F config --connect testhost -- 'echo hello; exit 7'
    equal "$output" hello
    # shellcheck disable=SC2016
    run -255 trun -F config --connect testhost -- 'kill -KILL $$'
    [[ $output == *SIGKILL ]]
    run -0 trun -F config --connect testhost -- 'head -c 3 | wc -c' </dev/zero
    equal "$output" 3
}
