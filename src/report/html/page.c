#include "report/html/page.h"
#include "report/text/evaluation.h"

enum { HEADING_WIDTH = 10, MOST_TEXT_LINES = 200 };

static const char head[] = {
#embed "head.html" suffix(, 0)
};

/* The drawings are complete without it: it only works the slider and the buttons. */
static const char script[] = {
#embed "script.html" suffix(, 0)
};

/* What it takes to run this again, and to know that the data is the same. */
static void write_provenance(const percep_report *report, struct buffer *out) {
    const struct read_summary *data = report->data;
    const char *command = report->task == PERCEP_TRAIN      ? "train"
                          : report->task == PERCEP_EVALUATE ? "eval MODEL"
                          : report->task == PERCEP_COMPARE  ? "compare"
                                                            : "cv";
    struct buffer words = {};
    for (size_t at = 0; data && at < data->files.size; at += strlen(data->files.bytes + at) + 1) {
        text_command((struct names){1, (const char *[]){data->files.bytes + at}}, &words);
        buffer_text(&words, " ");
    }
    text_command(report->options, &words);
    markup(out, "<dt>Command</dt><dd>percep %s", command);
    for (struct span rest = span_of(buffer_string(&words)); rest.size;)
        markup(out, " %s", caption_of(span_take(&rest, ' ')).text);
    markup(out, "</dd>\n<dt>Version</dt><dd>Percep " PERCEP_VERSION "</dd>\n");
    if (data)
        markup(out, "<dt>Checksum</dt><dd>%s (XXH3 of the data's bytes)</dd>\n",
               caption("%016llx", (unsigned long long)data->checksum).text);
    out->failed |= words.failed;
    buffer_free(&words);
}

static void write_missing(const struct read_summary *data, struct buffer *out) {
    enum { IN_THE_SUMMARY = 8, MOST_COLUMNS_LISTED = 200 };
    const struct dictionary *counts = data ? &data->counts[COUNT_MISSING] : nullptr;
    if (!counts || counts->size <= IN_THE_SUMMARY)
        return;
    markup(out,
           "<section id=\"missing\" class=\"narrow\"><table><caption>Missing cells</caption>\n");
    for (size_t i = 0; i < MIN(counts->size, MOST_COLUMNS_LISTED); i++)
        if (dictionary_count(counts, i))
            markup(out, "<tr><td>%s</td><td>%zu</td></tr>\n", dictionary_name(counts, i),
                   dictionary_count(counts, i));
    markup(out, "</table></section>\n");
}

/* A summary opens with lines that terminal_heading began, up to a blank one. */
static void write_facts(const percep_report *report, struct span summary, struct buffer *out) {
    markup(out, "<dl>\n");
    write_provenance(report, out);
    for (struct span line = span_take(&summary, '\n'); line.size > HEADING_WIDTH;
         line = span_take(&summary, '\n'))
        markup(out, "<dt>%s</dt><dd>%s</dd>\n",
               caption_of(span_trim((struct span){line.start, HEADING_WIDTH})).text,
               caption_of(span_after(line, HEADING_WIDTH)).text);
    markup(out, "</dl>\n");
}

static void write_text(struct span summary, struct buffer *out) {
    markup(out, "<details><summary>The report as text</summary><pre>\n");
    for (size_t i = 0; i < MOST_TEXT_LINES && summary.size; i++)
        markup(out, "%s\n", caption_of(span_take(&summary, '\n')).text);
    markup(out, "%s</pre></details>\n", summary.size ? "(the command prints the rest)" : "");
}

void page_write(const char *title, const char *summary, const percep_report *report,
                void (*body)(const percep_report *report, struct buffer *out), struct buffer *out) {
    const char *file = report->data ? report->data->files.bytes : "";
    buffer_text(out, head);
    markup(out, "<title>%s%s%s</title>\n</head>\n<body>\n<h1>%s</h1>\n", title, file[0] ? ": " : "",
           file, title);
    if (body) {
        write_facts(report, span_of(summary), out);
        markup(out, "<main>\n");
        write_missing(report->data, out);
        body(report, out);
        markup(out, "</main>\n");
    }
    write_text(span_of(summary), out);
    buffer_text(out, script);
    markup(out, "</body>\n</html>\n");
}
