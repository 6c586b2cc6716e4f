#include "cli.h"

#include <stdlib.h>
#include <string.h>

/* The file's name without its folder and extension. The library makes an identifier of it. */
static percep_status name_after(struct run *run, const char *path) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const char *dot = strrchr(base, '.');
    char name[256];
    (void)snprintf(name, sizeof name, "%.*s", (int)(dot ? (size_t)(dot - base) : strlen(base)),
                   base);
    return name[0] ? percep_options_set(run->options, "name", name, &run->error) : PERCEP_OK;
}

static percep_status export(struct run *run) {
    const char *path = run->own[OWN_OUTPUT];
    const bool to_file = path && strcmp(path, "-") != 0;
    if (run->json && !to_file)
        return refuse(run, PERCEP_BAD_USAGE,
                      "--json and the header cannot share standard output; add -o FILE.h");
    if (to_file && !run->named)
        TRY(name_after(run, path));
    if (run->own[OWN_CHECK])
        TRY(percep_data_open(&run->own[OWN_CHECK], 1, percep_model_schema(run->model), run->options,
                             &run->data, &run->error));
    percep_bytes header;
    TRY(percep_export_c(run->model, run->data, run->options, &header, &run->report, &run->error));
    TRY(write_output(run, OWN_OUTPUT, header));
    if (to_file || run->own[OWN_QUIET])
        return deliver_report(run, run->json || !run->own[OWN_QUIET]);
    percep_bytes summary;
    TRY(percep_report_write(run->report, PERCEP_TEXT, &summary, &run->error));
    console_say(nullptr, nullptr);
    (void)fputs(summary.bytes, stderr);
    free(summary.bytes);
    return PERCEP_OK;
}

const struct command export_command = {
    .name = "export",
    .task = PERCEP_EXPORT,
    .takes_model = true,
    .usage = "MODEL [--to c|c-int] -o FILE.h",
    .summary = "write a model as standalone C",
    .examples = "  percep export model.percep --to c -o tumour.h\n"
                "  percep export model.percep --to c-int --check held-out.csv -o tumour.h\n",
    .run = export,
};
