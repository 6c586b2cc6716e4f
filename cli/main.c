#include "cli.h"

#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

const struct command *const commands[] = {&train_command,     &predict_command, &eval_command,
                                          &show_command,      &cv_command,      &compare_command,
                                          &separable_command, &export_command};
const size_t command_count = COUNT_OF(commands);

static percep_status find_command(struct run *run, const char *name) {
    const char *names[COUNT_OF(commands)];
    for (size_t i = 0; i < command_count; i++) {
        names[i] = commands[i]->name;
        if (strcmp(names[i], name) == 0) {
            run->command = commands[i];
            return PERCEP_OK;
        }
    }
    const char *nearest = percep_nearest_name(name, names, command_count);
    if (nearest)
        return refuse(run, PERCEP_BAD_USAGE, "there is no command '%s'; did you mean '%s'?", name,
                      nearest);
    return refuse(run, PERCEP_BAD_USAGE, "there is no command '%s'; `percep --help` lists them",
                  name);
}

static percep_status dispatch(struct run *run, int count, char **arguments) {
    const char *first = arguments[1];
    if (strcmp(first, "--version") == 0) {
        printf("percep %s (%s)\n", PERCEP_VERSION, percep_instruction_set());
        return PERCEP_OK;
    }
    bool help =
        strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;
    if (help && count == 2) {
        print_overview(stdout);
        return PERCEP_OK;
    }
    TRY(find_command(run, arguments[1 + help]));
    if (!help)
        TRY(parse_arguments(run, count - 1, arguments + 1));
    if (help || run->own[OWN_HELP]) {
        print_help(run->command, stdout);
        return PERCEP_OK;
    }
    if (run->own[OWN_MPI])
        TRY(ranks_join(run));
    percep_listener listener = console_listener(run);
    percep_options_listen(run->options, &listener);
    if (!run->own[OWN_RESUME]) /* A resumed model brings settings of its own. */
        TRY(percep_options_check(run->options, &run->error));
    TRY(check_outputs(run));
    if (run->model_path)
        TRY(percep_model_load(run->model_path, &run->model, &run->error));
    return run->command->run(run);
}

int main(int count, char **arguments) {
    if (count < 2) {
        print_overview(stderr);
        return 2;
    }
#ifdef M_ARENA_MAX
    /* Each further arena reserves 64 MB of addresses, which counts against `ulimit -v`. */
    mallopt(M_ARENA_MAX, 1);
#endif
    handle_signals();
    struct run run = {};
    percep_status status = dispatch(&run, count, arguments);
    if (status == PERCEP_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = refuse(&run, PERCEP_SYSTEM_FAULT, "cannot write standard output");
    if (status == PERCEP_NO_MEMORY && run.data && run.command->task == PERCEP_TRAIN)
        refuse(
            &run, status,
            "out of memory in training; try --stream, --threads 1, or fewer features or classes");
    /* `| head` has had all that it wants, which is nothing to complain of. */
    if (status != PERCEP_OK && !(pipe_broke() && !run.own[OWN_OUTPUT]))
        console_say("error", run.error.message);

    discard_outputs(&run);
    percep_report_free(run.report);
    percep_data_free(run.data);
    percep_model_free(run.model);
    percep_model_free(run.start);
    percep_options_free(run.options);
    free((void *)run.paths);
    int exit_status = status == PERCEP_OK ? 0 : status == PERCEP_BAD_USAGE ? 2 : 1;
    ranks_leave(exit_status);
    return exit_status;
}
