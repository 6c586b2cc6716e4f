#include "report/text/export.h"

#include "report/text/terminal.h"

static void write_check(const struct export_summary *summary, struct buffer *out) {
    terminal_heading(out, "Check");
    terminal_print(out, "%s of %s prediction%s differ%s from the library's",
                   grouped_digits(summary->differences).text, grouped_digits(summary->rows).text,
                   plural(summary->rows), summary->differences == 1 ? "s" : "");
    if (summary->clipped)
        terminal_print(out, "; values beyond the range of the inputs are in %s row%s",
                       grouped_digits(summary->clipped).text, plural(summary->clipped));
    if (summary->self_test_rows) {
        terminal_heading(out, "");
        terminal_print(out, "%s_self_test() holds %s made-up rows, in %s more bytes of flash",
                       summary->name, grouped_digits(summary->self_test_rows).text,
                       grouped_digits(summary->self_test_bytes).text);
    }
}

void text_export(const percep_report *report, struct buffer *out) {
    const struct export_summary *summary = &report->export;
    terminal_heading(out, "Call");
    if (summary->signals)
        terminal_print(out, "int %s_predict(const %s *samples, size_t length)", summary->name,
                       summary->input_type);
    else
        terminal_print(out, "int %s_predict(const %s inputs[%zu])", summary->name,
                       summary->input_type, summary->inputs);
    terminal_heading(out, "Flash");
    terminal_print(out, "%s bytes of tables and %s of labels, besides the code",
                   grouped_digits(summary->flash_bytes).text,
                   grouped_digits(summary->label_bytes).text);
    terminal_heading(out, "RAM");
    if (summary->ram_bytes)
        terminal_print(out, "%s bytes of weights, and ", grouped_digits(summary->ram_bytes).text);
    terminal_print(out, "%s bytes of sums on the stack, besides the inputs; no heap",
                   grouped_digits(summary->stack_bytes).text);
    if (summary->rows)
        write_check(summary, out);
    else if (summary->integers && !summary->signals)
        buffer_text(out, "\nRounding can change predictions; --check DATA counts how many.");
    buffer_text(out, "\n");
}
