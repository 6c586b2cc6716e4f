/* Files that appear whole or not at all. */
#include "base/memory.h"
#include "base/span.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct percep_output {
    int file;
    char *name;              /* as the user gave it */
    char *target;            /* with links followed; NULL if written in place */
    struct buffer temporary; /* empty unless that file exists */
};

/* Names of a file that is already open, which a rename would detach from its reader. */
static bool names_descriptor(const char *path) {
    struct span name = span_of(path);
    return span_starts(name, "/dev/std") || span_starts(name, "/dev/fd/") ||
           span_starts(name, "/proc/");
}

static percep_status open_temporary(percep_output *output, const struct stat *old,
                                    percep_error *error) {
    if (old && access(output->name, W_OK) != 0)
        return fail_system(error, "write", output->name);
    output->target = old ? realpath(output->name, NULL) : strdup(output->name);
    if (!output->target)
        return fail_system(error, "write", output->name);
    const char *slash = strrchr(output->target, '/');
    for (unsigned attempt = 0; output->file < 0; attempt++) {
        output->temporary.size = 0;
        buffer_add(&output->temporary, output->target,
                   slash ? (size_t)(slash + 1 - output->target) : 0);
        buffer_print(&output->temporary, ".percep-%ld-%u.tmp", (long)getpid(), attempt);
        if (output->temporary.failed)
            break;
        output->file =
            open(buffer_string(&output->temporary), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                 old ? old->st_mode & 0777 : 0666);
        if (output->file < 0 && errno != EEXIST)
            break;
    }
    if (output->file >= 0 && old)
        (void)fchmod(output->file, old->st_mode & 0777);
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
        return open_temporary(output, exists ? &old : NULL, error);
    return output->file < 0 ? fail_system(error, "write", output->name) : PERCEP_OK;
}

percep_status percep_output_open(const char *path, percep_output **output, percep_error *error) {
    TRY(need_memory(NEW(*output, 1), error));
    (*output)->file = -1;
    percep_status status = open_file(*output, path, error);
    if (status != PERCEP_OK) {
        percep_output_free(*output);
        *output = NULL;
    }
    return status;
}

percep_status percep_output_write(percep_output *output, const void *bytes, size_t size,
                                  percep_error *error) {
    return write_all(output->file, bytes, size) ? PERCEP_OK
                                                : fail_system(error, "write", output->name);
}

percep_status percep_output_commit(percep_output *output, percep_error *error) {
    if (output->target && fsync(output->file) != 0)
        return fail_system(error, "write", output->name);
    int closed = close(output->file);
    output->file = -1;
    if (closed != 0 || (output->target && rename(output->temporary.bytes, output->target) != 0))
        return fail_system(error, "write", output->name);
    output->temporary.size = 0;
    return PERCEP_OK;
}

const char *percep_output_temporary(const percep_output *output) {
    return output->temporary.size ? output->temporary.bytes : NULL;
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
