#include "cli.h"

static percep_status export(struct run *run) {
    percep_bytes header;
    TRY(percep_export_c(run->model, NULL, run->options, &header, &run->report, &run->error));
    return write_output(run, OWN_OUTPUT, header);
}

const struct command export_command = {
    .name = "export",
    .task = PERCEP_EXPORT,
    .takes_model = true,
    .usage = "MODEL -o FILE.h",
    .summary = "write a model as standalone C",
    .examples = "  percep export model.percep --to c -o tumour.h\n",
    .run = export,
};
