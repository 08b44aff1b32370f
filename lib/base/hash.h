/* 64-bit hashes that chain: each call folds more into the hash so far. They guard against
 * accidents, not against forgery, and are the same on every machine. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);
uint64_t hash_number(uint64_t hash, uint64_t number);
uint64_t hash_text(uint64_t hash, const char *text);

#endif
