/* Files that appear whole or not at all. */
#include "base/memory.h"
#include "base/span.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct percep_output {
    int file;
    char *name;              /* as the user gave it */
    char *target;            /* with links followed; null if written in place */
    struct buffer temporary; /* empty unless that file exists */
    bool overwrites;         /* the finished file is copied over the target, not renamed */
};

/* Names of a file that is already open, which a rename would detach from its reader. */
static bool names_descriptor(const char *path) {
    struct span name = span_of(path);
    return span_starts(name, "/dev/std") || span_starts(name, "/dev/fd/") ||
           span_starts(name, "/proc/");
}

/* The length of a path's folder, with its slash. */
static size_t folder_size(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *name) {
    enum { MOST_LINKS = 40 };
    char path[2 * PATH_MAX], link[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", name);
    for (int i = 0; i < MOST_LINKS; i++) {
        const ssize_t size = readlink(path, link, sizeof link);
        if (size <= 0)
            return errno == EINVAL || errno == ENOENT ? strdup(path) : nullptr;
        const size_t kept = link[0] == '/' ? 0 : folder_size(path);
        (void)snprintf(path + kept, sizeof path - kept, "%.*s", (int)size, link);
    }
    errno = ELOOP;
    return nullptr;
}

/* Only root can give a file away. For others, a file of another owner is overwritten instead. */
static void keep_ownership(percep_output *output, const struct stat *old) {
    struct stat made;
    const bool alike =
        fstat(output->file, &made) == 0 && made.st_uid == old->st_uid && made.st_gid == old->st_gid;
    output->overwrites = !alike && fchown(output->file, old->st_uid, old->st_gid) != 0;
    if (!output->overwrites)
        (void)fchmod(output->file, old->st_mode & 0777);
}

static percep_status open_temporary(percep_output *output, const struct stat *old,
                                    percep_error *error) {
    if (old && access(output->name, W_OK) != 0)
        return fail_system(error, "write", output->name);
    output->target = follow_links(output->name);
    if (!output->target)
        return fail_system(error, "write", output->name);

    for (unsigned attempt = 0; output->file < 0; attempt++) {
        output->temporary.size = 0;
        buffer_add(&output->temporary, output->target, folder_size(output->target));
        buffer_print(&output->temporary, ".percep-%ld-%u.tmp", (long)getpid(), attempt);
        if (output->temporary.failed)
            break;
        output->file = open(buffer_string(&output->temporary),
                            O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
        if (output->file < 0 && errno != EEXIST)
            break;
    }
    if (output->file >= 0 && old)
        keep_ownership(output, old);
    if (output->file >= 0)
        return PERCEP_OK;
    output->temporary.size = 0;
    return output->temporary.failed ? fail_memory(error)
                                    : fail_system(error, "write", output->name);
}

static percep_status open_file(percep_output *output, const char *path, percep_error *error) {
    bool standard = strcmp(path, "-") == 0;
    output->name = strdup(standard ? "standard output" : path);
    TRY(need_memory(output->name, error));
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (standard)
        output->file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && (!S_ISREG(old.st_mode) || names_descriptor(path)))
        output->file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    else if (path[0])
        return open_temporary(output, exists ? &old : nullptr, error);
    return output->file < 0 ? fail_system(error, "write", output->name) : PERCEP_OK;
}

percep_status percep_output_open(const char *path, percep_output **output, percep_error *error) {
    TRY(need_memory(NEW(*output, 1), error));
    (*output)->file = -1;
    percep_status status = open_file(*output, path, error);
    if (status != PERCEP_OK) {
        percep_output_free(*output);
        *output = nullptr;
    }
    return status;
}

percep_status percep_output_write(percep_output *output, const void *bytes, size_t size,
                                  percep_error *error) {
    return write_all(output->file, bytes, size) ? PERCEP_OK
                                                : fail_system(error, "write", output->name);
}

/* Room is reserved first, so that a full disk leaves the old contents. */
static bool copy_over(int source, int target) {
    struct stat about;
    if (fstat(source, &about) != 0 || !reserve_file_room(target, (size_t)about.st_size))
        return false;
    char bytes[1 << 15];
    for (off_t done = 0; done < about.st_size;) {
        const ssize_t got = pread(source, bytes, sizeof bytes, done);
        if (got <= 0 || !write_all(target, bytes, (size_t)got))
            return false;
        done += got;
    }
    return ftruncate(target, about.st_size) == 0 && fsync(target) == 0;
}

static bool overwrite(const percep_output *output) {
    const int target = open(output->target, O_WRONLY | O_CLOEXEC);
    if (target < 0)
        return false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const bool copied = copy_over(output->file, target);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return close(target) == 0 && copied;
}

/* Makes a rename outlast a power cut. Not every file system can, and the file is whole anyway. */
static void sync_folder(const char *path) {
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%.*s.", (int)folder_size(path), path);
    const int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        (void)fsync(folder);
        close(folder);
    }
}

percep_status percep_output_commit(percep_output *output, percep_error *error) {
    if (output->overwrites)
        return overwrite(output) ? PERCEP_OK : fail_system(error, "write", output->name);
    if (output->target && fsync(output->file) != 0)
        return fail_system(error, "write", output->name);
    int closed = close(output->file);
    output->file = -1;
    if (closed != 0 || (output->target && rename(output->temporary.bytes, output->target) != 0))
        return fail_system(error, "write", output->name);
    output->temporary.size = 0;
    if (output->target)
        sync_folder(output->target);
    return PERCEP_OK;
}

percep_status percep_output_check(const char *path, percep_content content, percep_error *error) {
    static const struct {
        const char *name, *extension, *opening;
        size_t offset;
    } contents[] = {[PERCEP_MODEL_FILE] = {"model", ".percep", "{\"__metadata__\"", 8},
                    [PERCEP_PAGE_FILE] = {"page", ".html", "<!doctype html", 0}};
    const char *extension = strrchr(path, '.'), *name = contents[content].name;
    struct stat old;
    if (!strcmp(path, "-") || names_descriptor(path) || stat(path, &old) != 0 ||
        !S_ISREG(old.st_mode) || !old.st_size ||
        (extension && span_among(span_of(extension), contents[content].extension)))
        return PERCEP_OK;
    char start[16];
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_system(error, "read", path);
    const ssize_t got = pread(file, start, sizeof start, (off_t)contents[content].offset);
    close(file);
    if (got > 0 && span_starts((struct span){start, (size_t)got}, contents[content].opening))
        return PERCEP_OK;
    return fail(
        error, PERCEP_BAD_USAGE,
        "the %s would overwrite %s, which is not a %s; give it a name of its own, such as %s%s",
        name, path, name, name, contents[content].extension);
}

const char *percep_output_temporary(const percep_output *output) {
    return output->temporary.size ? output->temporary.bytes : nullptr;
}

void percep_output_free(percep_output *output) {
    if (!output)
        return;
    if (output->file >= 0)
        close(output->file);
    if (output->temporary.size)
        unlink(output->temporary.bytes);
    buffer_free(&output->temporary);
    free(output->target);
    free(output->name);
    free(output);
}
