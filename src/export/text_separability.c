#include "export/text.h"

void text_separability(const json_t *root, struct buffer *out) {
    json_write(out, root);
}
