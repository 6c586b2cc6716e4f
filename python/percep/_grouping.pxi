# Finding equal labels in one pass.
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

cdef uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15


cdef inline uint64_t hash_of(const char *item, size_t size) noexcept nogil:
    cdef uint64_t hash = 0, word
    cdef size_t at = 0
    while at + 8 <= size:
        memcpy(&word, item + at, 8)
        hash, at = (hash ^ word ^ (word >> 32)) * GOLDEN_RATIO, at + 8
    while at < size:
        hash, at = (hash ^ <unsigned char>item[at]) * GOLDEN_RATIO, at + 1
    return hash


def group(labels):
    cdef const char *items = <char *>address(labels)
    cdef size_t count = len(labels), size = labels.itemsize, row, found = 0
    samples_array, codes_array = empty(count, np.intp), empty(count, INT32)
    cdef size_t *samples = <size_t *>address(samples_array)
    cdef int32_t *codes = <int32_t *>address(codes_array)
    cdef uint64_t hash
    cdef int32_t code
    # For each hash, the latest group. A clash only starts another group of the same value.
    cdef uint64_t[4096] hashes
    cdef int32_t[4096] latest
    memset(latest, -1, sizeof(latest))
    for row in range(count):
        hash = hash_of(items + row * size, size)
        code = latest[hash >> 52]
        # The hash of one byte or one word is one to one.
        if code < 0 or hashes[hash >> 52] != hash or (
            size not in (1, 8) and memcmp(items + row * size, items + samples[code] * size, size)
        ):
            code = latest[hash >> 52] = found
            hashes[hash >> 52] = hash
            samples[found] = row
            found += 1
        codes[row] = code
    return samples_array[:found], codes_array


def renumber(int32_t[::1] codes, const int32_t[::1] places):
    cdef Py_ssize_t row
    for row in range(codes.shape[0]):
        codes[row] = places[codes[row]]
