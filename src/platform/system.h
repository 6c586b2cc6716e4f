/* What Percep asks of the operating system, apart from threads and the user's files. With
 * LINUX_TUNING it also heeds affinity and cgroups, and asks for huge pages. */
#pragma once

#include <stddef.h>
#include <stdint.h>

double seconds_now(void);
size_t usable_cores(void);
/* The bytes that this process can expect to use: the least of RAM, rlimits and its cgroups. */
size_t memory_limit(void);
bool can_map_memory(size_t bytes);
void prefer_huge_pages(void *start, size_t size);

const char *temporary_folder(void);
/* Opens a file there that has no name, so that it goes however the process ends. -1, with errno, on
 * failure. */
int open_unnamed_file(void);
/* False if the disk is known to lack the room. */
bool reserve_file_room(int file, size_t size);
/* Starts to read part of a file from the disk, and does not wait. */
void prefetch_file(int file, size_t start, size_t size);
/* False, with errno, on failure. */
bool write_all(int file, const void *bytes, size_t size);

/* Loads a shared library; with LINUX_TUNING, as if there were one core. null on failure. */
void *library_open(const char *name);
/* Sets the function pointer that `function` points to. */
bool library_find(void *library, const char *name, void *function);
const char *library_failure(void);

/* The upper half of the 128-bit product. */
static inline uint64_t multiply_high(uint64_t a, uint64_t b) {
    return (uint64_t)(__extension__((unsigned __int128)a * b) >> 64);
}
