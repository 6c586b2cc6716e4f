/* The summary of `export`. */
#include "report/text/text.h"

static struct short_text count_text(const json_t *root, const char *key) {
    return grouped_digits(json_count_at(root, key));
}

static void write_check(const json_t *root, struct buffer *out) {
    const size_t rows = json_count_at(root, "rows");
    terminal_heading(out, "Check");
    terminal_print(out, "%s of %s prediction%s differ%s from the library's",
                   count_text(root, "differences").text, grouped_digits(rows).text, plural(rows),
                   json_count_at(root, "differences") == 1 ? "s" : "");
    if (json_count_at(root, "clipped"))
        terminal_print(out, "; values beyond the range of the inputs are in %s row%s",
                       count_text(root, "clipped").text, plural(json_count_at(root, "clipped")));
    if (json_count_at(root, "self_test_rows")) {
        terminal_heading(out, "");
        terminal_print(out, "%s_self_test() holds %s of these rows, in %s more bytes of flash",
                       json_text_at(root, "name"), count_text(root, "self_test_rows").text,
                       count_text(root, "self_test_bytes").text);
    }
}

void text_export(const json_t *root, struct buffer *out) {
    terminal_heading(out, "Call");
    terminal_print(out, "int %s_predict(const %s inputs[%zu])", json_text_at(root, "name"),
                   json_text_at(root, "input_type"),
                   json_array_size(json_object_get(root, "inputs")));
    terminal_heading(out, "Flash");
    terminal_print(out, "%s bytes of tables and %s of labels, besides the code",
                   count_text(root, "flash_bytes").text, count_text(root, "label_bytes").text);
    terminal_heading(out, "RAM");
    if (json_count_at(root, "ram_bytes"))
        terminal_print(out, "%s bytes of weights, and ", count_text(root, "ram_bytes").text);
    terminal_print(out, "%s bytes of sums on the stack, besides the inputs; no heap",
                   count_text(root, "stack_bytes").text);
    if (json_count_at(root, "rows"))
        write_check(root, out);
    else if (!strcmp(json_text_at(root, "to"), "c-int"))
        buffer_text(out, "\nRounding can change predictions; --check DATA counts how many.");
    buffer_text(out, "\n");
}
