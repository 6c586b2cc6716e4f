#include "report/html/page.h"
#include "report/text/evaluation.h"

enum { HEADING_WIDTH = 10, MOST_TEXT_LINES = 200 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body{font:15px/1.45 Helvetica,Arial,sans-serif;color:#1f2933;background:#f5f7fa;"
    "max-width:1104px;margin:0 auto;padding:16px 20px 40px;overflow-wrap:anywhere}\n"
    "h1{font-size:24px;margin:12px 0}\n"
    "h2{font-size:18px;margin:0;padding-top:12px}\n"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:2px 18px}\n"
    "dt,th,figcaption{color:#52606d}\n"
    "dd{margin:0}\n"
    "main{columns:500px 2;column-gap:28px;margin:18px 0}\n"
    "main>h2,main>p,main>pre,.wide{column-span:all}\n"
    "main>p{margin:4px 0 14px}\n"
    "figure,section,pre{background:#fff;border:1px solid #d9dee4;border-radius:6px;"
    "margin:0 0 16px;break-inside:avoid}\n"
    ".wide{margin-top:16px}\n"
    "figure{padding:4px 8px 10px}\n"
    "section,pre{box-sizing:border-box;padding:12px 22px;overflow-x:auto}\n"
    "svg{display:block;max-width:100%;height:auto}\n"
    "label,figcaption{display:flex;gap:14px;align-items:center;padding:4px 14px 0;font-size:13px}\n"
    "input,figcaption span{flex:1}\n"
    "button{white-space:nowrap;cursor:pointer}\n"
    "table{border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums}\n"
    "caption{text-align:left;font-weight:bold;font-size:15px;padding-bottom:6px}\n"
    "th,td{text-align:right;padding:3px 0 3px 28px;border-top:1px solid "
    "#e4e7eb;white-space:nowrap}\n"
    "tr>:first-child,td.words{text-align:left;white-space:normal;min-width:8em}\n"
    "tr>:first-child{padding-left:0}\n"
    "summary{cursor:pointer;margin-bottom:8px}\n"
    "@media print{body{background:#fff}main{columns:300px 2}button,label,details{display:none}}\n"
    "</style>\n";

/* The drawings are complete without it: it only works the slider and the buttons. */
static const char script[] =
    "<script>\n"
    "for (const figure of document.querySelectorAll('figure')) {\n"
    "  const frames = figure.querySelectorAll('.frame');\n"
    "  figure.querySelector('input')?.addEventListener('input', ({target}) => {\n"
    "    frames.forEach((frame, index) =>\n"
    "      frame.setAttribute('display', index === target.valueAsNumber ? 'inline' : 'none'));\n"
    "    target.ariaValueText = "
    "frames[target.valueAsNumber].querySelector('.moment').textContent;\n"
    "  });\n"
    "  figure.querySelector('button').addEventListener('click', () => {\n"
    "    const drawing = figure.querySelector('svg').cloneNode(true);\n"
    "    drawing.querySelectorAll('[display=none]').forEach(frame => frame.remove());\n"
    "    const text = new XMLSerializer().serializeToString(drawing).replace(/\\n+/g, '\\n');\n"
    "    const link = document.createElement('a');\n"
    "    link.href = URL.createObjectURL(new Blob([text, '\\n'], {type: 'image/svg+xml'}));\n"
    "    link.download = figure.id + '.svg';\n"
    "    link.click();\n"
    "  });\n"
    "}\n"
    "</script>\n";

/* What it takes to run this again, and to know that the data is the same. */
static void write_provenance(const percep_report *report, struct buffer *out) {
    const struct read_summary *data = report->data;
    const char *command = report->task == PERCEP_TRAIN      ? "train"
                          : report->task == PERCEP_EVALUATE ? "eval MODEL"
                          : report->task == PERCEP_COMPARE  ? "compare"
                                                            : "cv";
    struct buffer words = {0};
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
    const struct dictionary *counts = data ? &data->counts[COUNT_MISSING] : NULL;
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
