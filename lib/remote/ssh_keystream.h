/* Makes libssh2's AES-CTR fast.
 *
 * libssh2 calls OpenSSL once for each block of 16 bytes, and the calls cost ten times as much as
 * AES does. In counter mode the keystream does not depend on the data. So this program defines the
 * three functions of OpenSSL that libssh2 uses for a cipher, has OpenSSL compute the keystream a
 * few kilobytes at a time, and only applies it to each block. Other ciphers are passed on
 * unchanged, and a libssh2 that is built on another library is not affected. */
#ifndef REMOTE_SSH_KEYSTREAM_H
#define REMOTE_SSH_KEYSTREAM_H

/* Call it before any function of libssh2. Afterwards only one thread may use libssh2. */
void ssh_keystream_start(void);

#endif
