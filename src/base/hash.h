/* xxHash, inlined: most of what Percep hashes is a few bytes long. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>
