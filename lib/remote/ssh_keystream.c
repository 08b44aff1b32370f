#include "remote/ssh_keystream.h"

#include <dlfcn.h>
#include <string.h>

#include "base/size.h"

enum {
    BLOCK_SIZE = 16,
    KEYSTREAM_SIZE = 4096, /* stays in the level 1 cache */
    KEYSTREAMS = 4         /* one for each direction, and two more during a change of keys */
};

/* OpenSSL's types are opaque, so its headers are not needed. */
struct evp_cipher_st;
struct evp_cipher_ctx_st;

int EVP_CipherInit(struct evp_cipher_ctx_st *context, const struct evp_cipher_st *cipher,
                   const unsigned char *key, const unsigned char *iv, int encrypts);
int EVP_Cipher(struct evp_cipher_ctx_st *context, unsigned char *out, const unsigned char *in,
               unsigned size);
void EVP_CIPHER_CTX_free(struct evp_cipher_ctx_st *context);

static struct {
    __typeof__(EVP_CipherInit) *init;
    __typeof__(EVP_Cipher) *cipher;
    __typeof__(EVP_CIPHER_CTX_free) *free;
    const struct evp_cipher_st *(*counter_modes[3])(void);
} openssl;

static struct keystream {
    struct evp_cipher_ctx_st *context; /* NULL if this one is unused */
    size_t left;                       /* the bytes at the end of `bytes` that are unused */
    bool returns_size;                 /* as OpenSSL 3 does; earlier versions return 1 */
    unsigned char bytes[KEYSTREAM_SIZE];
} keystreams[KEYSTREAMS];

/* ISO C has no conversion from an object pointer to a function pointer. */
static void find_original(const char *name, void *pointer)
{
    void *address = dlsym(RTLD_NEXT, name);

    memcpy(pointer, &address, sizeof address);
}

void ssh_keystream_start(void)
{
    find_original("EVP_CipherInit", &openssl.init);
    find_original("EVP_Cipher", &openssl.cipher);
    find_original("EVP_CIPHER_CTX_free", &openssl.free);
    find_original("EVP_aes_128_ctr", &openssl.counter_modes[0]);
    find_original("EVP_aes_192_ctr", &openssl.counter_modes[1]);
    find_original("EVP_aes_256_ctr", &openssl.counter_modes[2]);
}

static struct keystream *find_keystream(const struct evp_cipher_ctx_st *context)
{
    for (size_t i = 0; i < KEYSTREAMS; i++) {
        if (keystreams[i].context == context)
            return &keystreams[i];
    }
    return NULL;
}

static void forget(const struct evp_cipher_ctx_st *context)
{
    struct keystream *keystream = find_keystream(context);

    if (keystream)
        explicit_bzero(keystream, sizeof *keystream);
}

int EVP_CipherInit(struct evp_cipher_ctx_st *context, const struct evp_cipher_st *cipher,
                   const unsigned char *key, const unsigned char *iv, int encrypts)
{
    forget(context);

    struct keystream *unused = find_keystream(NULL);
    for (size_t i = 0; unused && i < COUNT_OF(openssl.counter_modes); i++) {
        if (openssl.counter_modes[i] && cipher == openssl.counter_modes[i]())
            unused->context = context;
    }
    return openssl.init(context, cipher, key, iv, encrypts);
}

void EVP_CIPHER_CTX_free(struct evp_cipher_ctx_st *context)
{
    forget(context);
    openssl.free(context);
}

/* The encryption of zeros is the keystream. */
static bool refill(struct keystream *keystream)
{
    static const unsigned char zeros[KEYSTREAM_SIZE];
    int result = openssl.cipher(keystream->context, keystream->bytes, zeros, KEYSTREAM_SIZE);

    keystream->returns_size = result == KEYSTREAM_SIZE;
    keystream->left = result > 0 ? KEYSTREAM_SIZE : 0;
    return result > 0;
}

/* libssh2 loads the result at once, which stalls unless it was stored in one piece. */
static void apply_block(struct keystream *keystream, unsigned char *out, const unsigned char *in)
{
    unsigned char __attribute__((vector_size(BLOCK_SIZE))) block, key;

    memcpy(&block, in, BLOCK_SIZE);
    memcpy(&key, keystream->bytes + KEYSTREAM_SIZE - keystream->left, BLOCK_SIZE);
    keystream->left -= BLOCK_SIZE;
    block ^= key;
    memcpy(out, &block, BLOCK_SIZE);
}

/* Not inlined, so that the usual call saves no registers. */
__attribute__((noinline)) static int apply(struct keystream *keystream, unsigned char *out,
                                           const unsigned char *in, unsigned size)
{
    for (size_t at = 0; at < size;) {
        if (keystream->left == 0 && !refill(keystream))
            return 0;
        if (size - at >= BLOCK_SIZE && keystream->left >= BLOCK_SIZE) {
            apply_block(keystream, out + at, in + at);
            at += BLOCK_SIZE;
        } else {
            out[at] = in[at] ^ keystream->bytes[KEYSTREAM_SIZE - keystream->left--];
            at++;
        }
    }
    return keystream->returns_size ? (int)size : 1;
}

int EVP_Cipher(struct evp_cipher_ctx_st *context, unsigned char *out, const unsigned char *in,
               unsigned size)
{
    struct keystream *keystream = context ? find_keystream(context) : NULL;

    if (!keystream)
        return openssl.cipher(context, out, in, size);
    if (size != BLOCK_SIZE || keystream->left < BLOCK_SIZE)
        return apply(keystream, out, in, size);
    apply_block(keystream, out, in);
    return keystream->returns_size ? BLOCK_SIZE : 1;
}
