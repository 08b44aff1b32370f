#!/usr/bin/env bats
# trun through the OpenSSH client, against a real sshd.

load lib/common
load lib/sshd
load lib/trun
load lib/ssh_cases

export TRANSPORT=ssh

@test "ssh: results equal the local run" { case_product; }
@test "ssh: --resume asks the host for its programs and files" { case_resume; }
@test "ssh: the nodes of an allocation, and a URI with a port" { case_uri_and_allocation; }
@test "ssh: a gigabyte each way, in little memory" { case_gigabyte; }
@test "ssh: small socket buffers and rekeying" { case_small_buffers_and_rekeying; }
@test "ssh: a file is sent once, and not to a host that has it" { case_send_once; }
@test "ssh: a changed, revoked or unknown host key" { case_host_keys; }
@test "ssh: key files and the agent" { case_logins; }
@test "ssh: a dead host" { case_dead_host; }
@test "ssh: a host that never answers" { case_silent_host; }
@test "ssh: a dropped connection" { case_dropped_connection; }
@test "ssh: a connection that stalls" { case_frozen_connection; }
@test "ssh: a crash" { case_crash; }
@test "ssh: a host without the tools gets them once" { case_bare_host; }
@test "ssh: with --shards only results travel, through a killed worker too" { case_shared_disk; }
@test "ssh: photos and video travel compressed" { case_compressed; }
@test "ssh: an interrupt leaves no remote process" { case_interrupt; }
@test "ssh: arguments and names are not interpreted by a shell" { case_words; }

@test "ssh: more slots than sshd lets log in at once" {
    tshard -n 14 A.npy >in.tsr
    copies "${SSH[@]}" -H testhost:14 --strategy round-robin --retries 0 -- cat
    equal "$(<messages)" ''
}

@test "ssh: a configuration made for interactive logins" {
    configure 'RequestTTY force' 'RemoteCommand echo hello'
    copies -F config -H testhost -- cat
}
