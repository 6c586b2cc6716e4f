#include "schema/markers.h"

#include "base/number.h"

bool markers_exist(const struct request *request) {
    return request_marks(request) || request->schema->sentinels.size;
}

size_t markers_blank(const struct request *request, struct block *block, size_t input) {
    const char *marks = request_marks(request);
    const struct buffer *sentinels = &request->schema->sentinels;
    size_t count = 0;
    for (struct span rest = span_of(marks ? marks : ""); rest.size;) {
        const struct span mark = span_trim(span_take(&rest, ','));
        double value = 0;
        count +=
            number_parse(mark.start, mark.size, '.', &value) ? block_blank(block, input, value) : 0;
    }
    for (size_t i = 0; !keeps_marks(marks) && i < sentinels->size / sizeof(struct sentinel); i++) {
        const struct sentinel *sentinel = (const struct sentinel *)sentinels->bytes + i;
        count += sentinel->input == input ? block_blank(block, input, sentinel->value) : 0;
    }
    return count;
}

bool marks_no_category(const struct request *request, struct span cell, bool literal) {
    const char *marks = request_marks(request);
    return (is_missing_mark(cell) && (cell.size <= 1 || !(literal || keeps_marks(marks)))) ||
           is_listed_mark(marks, cell);
}
