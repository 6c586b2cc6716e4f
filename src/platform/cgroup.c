#include "platform/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The limit that one group's folder sets, or SIZE_MAX. */
typedef size_t group_limit(const char *folder, bool unified);

/* Empty if the file cannot be read. */
static void read_text(const char *folder, const char *name, char *text, size_t size) {
    char path[PATH_MAX];
    const bool fits = (size_t)snprintf(path, sizeof path, "%s/%s", folder, name) < sizeof path;
    const int file = fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    const ssize_t got = file < 0 ? 0 : read(file, text, size - 1);
    text[got < 0 ? 0 : got] = '\0';
    if (file >= 0)
        close(file);
}

/* The first number of a file, or SIZE_MAX for "max", -1 or none; and the second, if `next`. */
static size_t read_number(const char *folder, const char *name, size_t *next) {
    char text[64], *rest = nullptr;
    read_text(folder, name, text, sizeof text);
    const long long first = strtoll(text, &rest, 10);
    if (next)
        *next = strtoull(rest, nullptr, 10);
    return first > 0 ? (size_t)first : SIZE_MAX;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Above memory.high a process is not killed, but it is slowed to a crawl. */
static size_t memory_of(const char *folder, bool unified) {
    return unified ? least(read_number(folder, "memory.max", nullptr),
                           read_number(folder, "memory.high", nullptr))
                   : read_number(folder, "memory.limit_in_bytes", nullptr);
}

static size_t cores_of(const char *folder, bool unified) {
    size_t period = 0;
    const size_t quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", &period);
    if (quota == SIZE_MAX)
        return SIZE_MAX;
    period = unified ? period : read_number(folder, "cpu.cfs_period_us", nullptr);
    return period && period != SIZE_MAX ? (quota - 1) / period + 1 : SIZE_MAX;
}

/* A container sees its own group mounted as the top, and may be told a path that starts above that.
 * So each tail of the path is tried, and each group from there up to the top. */
static size_t least_on_path(const char *top, const char *path, bool unified, group_limit *limit) {
    char folder[PATH_MAX];
    for (;; path += 1 + strcspn(path + 1, "/")) {
        if ((size_t)snprintf(folder, sizeof folder, "%s%s", top, path) >= sizeof folder)
            return SIZE_MAX;
        if (!*path || access(folder, F_OK) == 0)
            break;
    }
    size_t found = limit(folder, unified);
    for (char *slash = nullptr; (slash = strrchr(folder + strlen(top), '/'));) {
        *slash = '\0';
        found = least(found, limit(folder, unified));
    }
    return found;
}

static bool lists(const char *names, const char *wanted) {
    for (size_t size = 0; *names; names += size + (names[size] == ',')) {
        size = strcspn(names, ",");
        if (size == strlen(wanted) && !strncmp(names, wanted, size))
            return true;
    }
    return false;
}

/* Each line of /proc/self/cgroup is "number:controllers:path". Version 2 lists no controllers. */
static size_t least_limit(const char *root, const char *controller, group_limit *limit) {
    char text[2 * PATH_MAX], top[PATH_MAX];
    read_text(root, "proc/self/cgroup", text, sizeof text);
    size_t found = SIZE_MAX;
    for (char *rest = text, *line = nullptr; (line = strsep(&rest, "\n"));) {
        (void)strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || (*controllers && !lists(controllers, controller)))
            continue;
        (void)snprintf(top, sizeof top, "%s/sys/fs/cgroup/%s", root,
                       *controllers ? controller : "");
        found = least(found, least_on_path(top, line + !strcmp(line, "/"), !*controllers, limit));
    }
    return found;
}

size_t cgroup_memory_bytes(const char *root) {
    return least_limit(root, "memory", memory_of);
}

size_t cgroup_cores(const char *root) {
    return least_limit(root, "cpu", cores_of);
}
