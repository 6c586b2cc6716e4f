/* From the command line to options and operands. */
#include "cli.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { EVERY_TASK = 255, MOST_FLAGS = 128, FIRST_FLAG = 256 };

const percep_option own_options[OWN_COUNT] = {
    [OWN_OUTPUT] = {"output", "FILE", nullptr, "where to write it; -o for short",
                    PERCEP_TRAIN | PERCEP_PREDICT | PERCEP_CROSS_VALIDATE | PERCEP_EXPORT},
    [OWN_REPORT] = {"report", "FILE.html", nullptr, "also write a page with plots",
                    PERCEP_TRAIN | PERCEP_EVALUATE | PERCEP_CROSS_VALIDATE | PERCEP_COMPARE},
    [OWN_CHECKPOINT] = {"checkpoint", "FILE", nullptr,
                        "save the state of the run here between epochs", PERCEP_TRAIN},
    [OWN_RESUME] = {"resume", "FILE", nullptr, "go on from a checkpoint or a model", PERCEP_TRAIN},
    [OWN_CHECK] = {"check", "DATA", nullptr,
                   "compare with the library on these rows, and add a self-test", PERCEP_EXPORT},
    [OWN_AGAINST] = {"against", "MODEL", nullptr,
                     "also report the paired differences from this model", PERCEP_EVALUATE},
    [OWN_MPI] = {"mpi", nullptr, nullptr, "share the work among the ranks that mpirun starts",
                 PERCEP_TRAIN},
    [OWN_QUIET] = {"quiet", nullptr, nullptr, "print only results and warnings; -q for short",
                   EVERY_TASK},
    [OWN_HELP] = {"help", nullptr, nullptr, "show this help", EVERY_TASK},
};

const percep_option *flag_at(size_t index) {
    for (size_t i = 0; percep_option_at(i); i++)
        /* --report and --output set these two. */
        if (strcmp(percep_option_at(i)->name, "plots") != 0 &&
            strcmp(percep_option_at(i)->name, "predictions") != 0 && index-- == 0)
            return percep_option_at(i);
    return index < OWN_COUNT ? &own_options[index] : nullptr;
}

static percep_status refuse_unknown(struct run *run, const char *argument) {
    const char *names[MOST_FLAGS];
    char typed[64];
    size_t count = 0;
    (void)snprintf(typed, sizeof typed, "%.*s", (int)strcspn(argument, "="), argument);
    for (size_t i = 0; flag_at(i); i++)
        if (flag_at(i)->tasks & run->command->task)
            names[count++] = flag_at(i)->name;
    const char *nearest = percep_nearest_name(typed + strspn(typed, "-"), names, count);
    if (nearest && strcmp(nearest, typed + 2) == 0)
        return refuse(run, PERCEP_BAD_USAGE, "%s takes no value", typed);
    if (nearest)
        return refuse(run, PERCEP_BAD_USAGE, "there is no option %s; did you mean --%s?", typed,
                      nearest);
    return refuse(run, PERCEP_BAD_USAGE, "there is no option %s; `percep %s --help` lists them",
                  typed, run->command->name);
}

static percep_status take_flag(struct run *run, const percep_option *flag, const char *value) {
    if (!(flag->tasks & run->command->task))
        return refuse(run, PERCEP_BAD_USAGE, "--%s does not apply to `percep %s`", flag->name,
                      run->command->name);
    for (enum own_option own = 0; own < OWN_COUNT; own++)
        if (flag == &own_options[own]) {
            run->own[own] = value ? value : "";
            if (value && !value[0])
                return refuse(run, PERCEP_BAD_USAGE, "--%s needs a file name", flag->name);
            return own == OWN_REPORT
                       ? percep_options_set(run->options, "plots", nullptr, &run->error)
                       : PERCEP_OK;
        }
    run->json |= strcmp(flag->name, "json") == 0;
    run->trace |= strcmp(flag->name, "trace") == 0 || strcmp(flag->name, "steps") == 0;
    run->named |= strcmp(flag->name, "name") == 0;
    if (strcmp(flag->name, "epochs") == 0)
        run->one_epoch = strtod(value, nullptr) == 1;
    if (strcmp(flag->name, "labels") == 0)
        run->labels = value;
    return percep_options_set(run->options, flag->name, value, &run->error);
}

static void take_operand(struct run *run, const char *operand) {
    if (run->command->takes_model && !run->model_path)
        run->model_path = operand;
    else
        run->paths[run->path_count++] = operand;
}

static percep_status take_arguments(struct run *run, int count, char **arguments) {
    struct option flags[MOST_FLAGS] = {};
    for (size_t i = 0; flag_at(i); i++)
        flags[i] = (struct option){flag_at(i)->name, flag_at(i)->value != nullptr, nullptr,
                                   FIRST_FLAG + (int)i};
    for (;;) {
        const char *argument = arguments[optind];
        int found = getopt_long(count, arguments, "-:o:qh", flags, nullptr);
        const percep_option *flag =
            found >= FIRST_FLAG ? flag_at((size_t)found - FIRST_FLAG) : nullptr;
        if (found == -1)
            break;
        if (found == 1)
            take_operand(run, optarg);
        else if (found == ':')
            return refuse(run, PERCEP_BAD_USAGE, "%s needs a value", argument);
        /* An abbreviation would stop working as soon as another option shared it. */
        else if (found == '?' ||
                 (flag && strncmp(argument + 2, flag->name, strlen(flag->name)) != 0))
            return refuse_unknown(run, argument);
        else
            TRY(take_flag(run,
                          flag ? flag
                               : &own_options[found == 'o'   ? OWN_OUTPUT
                                              : found == 'q' ? OWN_QUIET
                                                             : OWN_HELP],
                          optarg));
    }
    while (optind < count)
        take_operand(run, arguments[optind++]);
    return PERCEP_OK;
}

percep_status parse_arguments(struct run *run, int count, char **arguments) {
    const struct command *command = run->command;
    TRY(percep_options_new(command->task, &run->options, &run->error));
    run->paths = (const char **)calloc((size_t)count, sizeof *run->paths);
    if (!run->paths)
        return refuse(run, PERCEP_NO_MEMORY, "out of memory");
    TRY(take_arguments(run, count, arguments));
    if (!run->own[OWN_HELP] && ((command->takes_model && !run->model_path) ||
                                command->takes_data != (run->path_count > 0)))
        return refuse(run, PERCEP_BAD_USAGE, "usage: percep %s %s", command->name, command->usage);
    return PERCEP_OK;
}
