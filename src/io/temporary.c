#include "io/temporary.h"

#include <unistd.h>

enum { MOST_IN_MEMORY = 16 << 20 };

static percep_status fault(percep_error *error) {
    error_from_errno(error, "use a temporary file in", temporary_folder());
    error_prefix(error, "this format needs room in TMPDIR");
    return PERCEP_SYSTEM_FAULT;
}

static percep_status move_to_file(struct temporary *temporary, percep_error *error) {
    const int file = open_unnamed_file();
    if (file < 0)
        return fault(error);
    if (!(temporary->file = fdopen(file, "w+b"))) {
        close(file);
        return fail_memory(error);
    }
    const bool written = write_all(file, temporary->memory.bytes, temporary->memory.size);
    buffer_free(&temporary->memory);
    return written ? PERCEP_OK : fault(error);
}

percep_status temporary_write(struct temporary *temporary, const void *bytes, size_t size,
                              percep_error *error) {
    temporary->size += size;
    if (!temporary->file && temporary->size > MOST_IN_MEMORY)
        TRY(move_to_file(temporary, error));
    if (temporary->file)
        return write_all(fileno(temporary->file), bytes, size) ? PERCEP_OK : fault(error);
    buffer_add(&temporary->memory, bytes, size);
    return need_memory(!temporary->memory.failed, error);
}

percep_status temporary_rewind(struct temporary *temporary, percep_error *error) {
    if (temporary->file)
        return fseek(temporary->file, 0, SEEK_SET) == 0 ? PERCEP_OK : fault(error);
    TRY(need_memory(buffer_reserve(&temporary->memory, 1), error));
    temporary->file = fmemopen(temporary->memory.bytes, temporary->size, "rb");
    return need_memory(temporary->file, error);
}

percep_status temporary_read(struct temporary *temporary, void *bytes, size_t size,
                             percep_error *error) {
    return fread(bytes, 1, size, temporary->file) == size ? PERCEP_OK : fault(error);
}

void temporary_free(struct temporary *temporary) {
    if (temporary->file)
        (void)fclose(temporary->file);
    buffer_free(&temporary->memory);
    *temporary = (struct temporary){};
}
