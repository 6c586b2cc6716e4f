#include "report/json/export.h"

static json_t *macro_json(const struct export_summary *summary, const struct export_macro *macro) {
    return json_pack("{ss ss}", "name", summary->text.bytes + macro->name, "macro",
                     summary->text.bytes + macro->macro);
}

static json_t *inputs_json(const struct export_summary *summary) {
    const struct export_macro *macro = (const struct export_macro *)summary->macros.bytes;
    const struct export_macro *end = macro + summary->macros.size / sizeof *macro;
    json_t *inputs = json_array();
    while (macro < end) {
        const struct export_macro *input = macro++;
        json_t *entry = macro_json(summary, input);
        if (input->kind == MACRO_CATEGORY) {
            json_t *levels = json_array();
            while (macro < end && macro->kind == MACRO_LEVEL)
                json_push(&levels, macro_json(summary, macro++));
            json_put(&entry, "levels", levels);
        } else if (summary->integers) {
            json_put(&entry, "scale", json_real(input->scale));
            json_put(&entry, "offset", json_real(input->offset));
        }
        json_push(&inputs, entry);
    }
    return inputs;
}

json_t *json_export(const percep_report *report) {
    const struct export_summary *summary = &report->export;
    json_t *root = json_pack("{ss ss ss}", "name", summary->name, "to",
                             summary->integers ? "c-int" : "c", "input_type", summary->input_type);
    json_put(&root, "classes", json_names(&summary->classes));
    json_put(&root, "inputs", inputs_json(summary));
    json_put(&root, "flash_bytes", json_count(summary->flash_bytes));
    json_put(&root, "label_bytes", json_count(summary->label_bytes));
    json_put(&root, "self_test_bytes", json_count(summary->self_test_bytes));
    json_put(&root, "ram_bytes", json_count(summary->ram_bytes));
    json_put(&root, "stack_bytes", json_count(summary->stack_bytes));
    if (summary->rows) {
        json_put(&root, "rows", json_count(summary->rows));
        json_put(&root, "differences", json_count(summary->differences));
        json_put(&root, "clipped", json_count(summary->clipped));
        json_put(&root, "self_test_rows", json_count(summary->self_test_rows));
    }
    return root;
}
