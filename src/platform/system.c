#include "platform/system.h"

#include "platform/cgroup.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

double seconds_now(void) {
    struct timespec now = {};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

size_t usable_cores(void) {
    size_t cores = 0, quota = LINUX_TUNING ? cgroup_cores("") : SIZE_MAX;
#if LINUX_TUNING
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = (size_t)CPU_COUNT(&allowed);
#endif
    cores = cores ? cores : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    return quota < cores ? quota : cores;
}

static size_t within_rlimit(size_t limit, int resource) {
    struct rlimit allowed;
    return getrlimit(resource, &allowed) == 0 && allowed.rlim_cur < limit ? allowed.rlim_cur
                                                                          : limit;
}

size_t memory_limit(void) {
    size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    limit = within_rlimit(within_rlimit(limit, RLIMIT_AS), RLIMIT_DATA);
    const size_t allowed = LINUX_TUNING ? cgroup_memory_bytes("") : SIZE_MAX;
    return allowed < limit ? allowed : limit;
}

bool can_map_memory(size_t bytes) {
    void *room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes) == 0;
}

/* Rows are visited in random order, which on small pages misses the TLB at every row. The advice
 * covers whole pages on both sides so that the mapping stays in one piece for realloc. */
void prefer_huge_pages(void *start, size_t size) {
#if LINUX_TUNING
    enum { WORTH_HUGE_PAGES = 4 << 20 };
    if (size >= WORTH_HUGE_PAGES) {
        size_t offset = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
        (void)madvise((char *)start - offset, size + offset + 1, MADV_HUGEPAGE);
    }
#endif
}

/* /tmp is often in memory, which is what a temporary file is meant to spare. */
const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/var/tmp";
}

void prefetch_file(int file, size_t start, size_t size) {
#ifdef POSIX_FADV_WILLNEED
    (void)posix_fadvise(file, (off_t)start, (off_t)size, POSIX_FADV_WILLNEED);
#endif
}

/* Both calls belong to an optional part of POSIX, which macOS lacks. */
bool reserve_file_room(int file, size_t size) {
#ifdef POSIX_FADV_WILLNEED
    return !size || (errno = posix_fallocate(file, 0, (off_t)size)) != ENOSPC;
#else
    return true;
#endif
}

int open_unnamed_file(void) {
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%s/percep-XXXXXX", temporary_folder());
    const int file = mkostemp(pattern, O_CLOEXEC);
    if (file < 0 || unlink(pattern) == 0)
        return file;
    close(file);
    return -1;
}

bool write_all(int file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(file, (const char *)bytes + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return true;
}

/* As it loads, OpenBLAS starts a thread for each further core that the loading thread may use. */
void *library_open(const char *name) {
#if LINUX_TUNING
    cpu_set_t allowed, one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
        sched_setaffinity(0, sizeof one, &one) == 0) {
        void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
        (void)sched_setaffinity(0, sizeof allowed, &allowed);
        return library;
    }
#endif
    return dlopen(name, RTLD_LAZY | RTLD_LOCAL);
}

bool library_find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

const char *library_failure(void) {
    return dlerror();
}
