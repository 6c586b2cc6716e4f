#include "io/formats/archive.h"

#include <minizip/unzip.h>

enum { FREE_MEGABYTES = 64, MOST_GROWTH = 100, ANY_CASE = 2 };

static percep_status check(int result, percep_error *error) {
    TRY(need_memory(result != UNZ_INTERNALERROR && result != Z_MEM_ERROR, error));
    if (result < 0)
        return fail(error, PERCEP_BAD_DATA, "the workbook's zip archive is damaged or cut short");
    return PERCEP_OK;
}

static voidpf open_given(voidpf file, const void *name, int mode) {
    return file;
}

static int leave_open(voidpf context, voidpf file) {
    return 0;
}

percep_status archive_open(struct archive *archive, FILE *file, size_t size, percep_error *error) {
    zlib_filefunc64_def calls;
    fill_fopen64_filefunc(&calls);
    calls.zopen64_file = open_given;
    calls.zclose_file = leave_open;
    calls.opaque = file;
    archive->most_bytes = ((size_t)FREE_MEGABYTES << 20) + MOST_GROWTH * size;
    archive->zip = unzOpen2_64("", &calls);
    return check(archive->zip ? UNZ_OK : UNZ_BADZIPFILE, error);
}

percep_status archive_find(struct archive *archive, const char *name, bool *found,
                           percep_error *error) {
    const int result = unzLocateFile(archive->zip, name, ANY_CASE);
    *found = result == UNZ_OK;
    if (result == UNZ_END_OF_LIST_OF_FILE || result == UNZ_PARAMERROR)
        return PERCEP_OK;
    TRY(check(result, error));
    unz_file_info64 about;
    TRY(check(unzGetCurrentFileInfo64(archive->zip, &about, nullptr, 0, nullptr, 0, nullptr, 0),
              error));
    /* No more is ever unpacked than the archive declares. */
    if (about.uncompressed_size > archive->most_bytes)
        return fail(error, PERCEP_BAD_DATA,
                    "part %s unpacks to more than the limit of %d MB and %d times the file's size",
                    name, FREE_MEGABYTES, MOST_GROWTH);
    archive->part_bytes = archive->bytes_left = about.uncompressed_size;
    return check(unzOpenCurrentFile(archive->zip), error);
}

percep_status archive_read(struct archive *archive, size_t size, struct buffer *out,
                           percep_error *error) {
    size = MIN(size, archive->bytes_left);
    TRY(need_memory(buffer_reserve(out, size), error));
    const int got = unzReadCurrentFile(archive->zip, out->bytes + out->size, (unsigned)size);
    TRY(check(got >= 0 && (size_t)got != size ? UNZ_BADZIPFILE : got, error));
    out->size += size;
    archive->bytes_left -= size;
    return archive->bytes_left ? PERCEP_OK : check(unzCloseCurrentFile(archive->zip), error);
}

void archive_close(struct archive *archive) {
    if (archive->zip)
        unzClose(archive->zip);
}
