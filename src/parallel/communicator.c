#include "parallel/communicator.h"

size_t communicator_total(const percep_team *communicator, size_t count) {
    double total = (double)count;
    communicator_sum(communicator, &total, 1);
    return (size_t)total;
}

percep_status communicator_gather(const percep_team *communicator, struct buffer *bytes,
                                  percep_error *error) {
    if (!communicator_present(communicator) || bytes->failed)
        return need_memory(!bytes->failed, error);
    struct buffer all = {};
    for (size_t root = 0; root < communicator->size && !all.failed; root++) {
        size_t size = bytes->size;
        communicator->broadcast(communicator->context, &size, sizeof size, root);
        char *place = buffer_extend(&all, size);
        if (place && bytes->bytes && root == communicator->rank)
            memcpy(place, bytes->bytes, size);
        if (place)
            communicator->broadcast(communicator->context, place, size, root);
    }
    buffer_free(bytes);
    *bytes = all;
    return need_memory(!all.failed, error);
}

percep_status communicator_merge_names(const percep_team *communicator, struct dictionary *names,
                                       percep_error *error) {
    if (!communicator_present(communicator))
        return PERCEP_OK;
    struct buffer bytes = {};
    for (size_t i = 0; i < names->size; i++) {
        BUFFER_PUSH(&bytes, size_t, dictionary_count(names, i));
        buffer_add(&bytes, dictionary_name(names, i), dictionary_span(names, i).size + 1);
    }
    percep_status status = communicator_gather(communicator, &bytes, error);
    dictionary_clear(names);
    for (size_t at = 0; status == PERCEP_OK && at < bytes.size;) {
        size_t count = 0;
        memcpy(&count, bytes.bytes + at, sizeof count);
        struct span name = span_of(bytes.bytes + at + sizeof count);
        status = need_memory(dictionary_add(names, name, count) != NONE, error);
        at += sizeof count + name.size + 1;
    }
    buffer_free(&bytes);
    return status;
}
