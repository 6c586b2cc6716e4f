/* What the parts of the `percep` command share. It uses only the library's public header. */
#pragma once

#include <percep.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Options that the command acts on itself. */
enum own_option {
    OWN_OUTPUT,
    OWN_REPORT,
    OWN_CHECKPOINT,
    OWN_RESUME,
    OWN_CHECK,
    OWN_AGAINST,
    OWN_MPI,
    OWN_QUIET,
    OWN_HELP,
    OWN_COUNT
};
extern const percep_option own_options[OWN_COUNT];

/* One run of a command, with all that it has opened. main() releases it. */
struct run {
    const struct command *command;
    percep_options *options;
    const char *own[OWN_COUNT]; /* the values of the command's own options; "" for a switch */
    const char *labels;
    bool json, trace, named, one_epoch;
    const char *model_path;
    const char **paths;
    size_t path_count;

    percep_model *model, *start;
    percep_data *data;
    percep_report *report;
    percep_output *outputs[OWN_CHECKPOINT + 1];
    bool follower; /* an MPI rank other than the first, which writes nothing but errors */
    double next_checkpoint;
    percep_error error;
};

struct command {
    const char *name;
    percep_task task;
    bool takes_model, takes_data;
    const char *usage, *summary, *examples;
    percep_status (*run)(struct run *run);
};

extern const struct command train_command, predict_command, eval_command, show_command, cv_command,
    compare_command, separable_command, export_command;
extern const struct command *const commands[];
extern const size_t command_count;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        percep_status tried = (call);                                                              \
        if (tried != PERCEP_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

/* arguments.c */
percep_status parse_arguments(struct run *run, int count, char **arguments);
/* Every option that has a flag: the library's, then the command's own. null past the last. */
const percep_option *flag_at(size_t index);

/* help.c */
void print_overview(FILE *out);
void print_help(const struct command *command, FILE *out);

/* console.c */
percep_status refuse(struct run *run, percep_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* A listener that shows notices and a progress bar on standard error. */
percep_listener console_listener(struct run *run);
void console_say(const char *kind, const char *message);
double seconds_elapsed(void);

/* files.c */
void handle_signals(void);
bool pipe_broke(void);
bool is_standard_output(const char *path);
/* Refuses, before any work, outputs that cannot be written or that would replace an input. */
percep_status check_outputs(struct run *run);
percep_status open_output(struct run *run, enum own_option which);
percep_status commit_output(struct run *run, enum own_option which);
/* Writes a whole output, and frees `bytes`. */
percep_status write_output(struct run *run, enum own_option which, percep_bytes bytes);
/* Prints the run's report, and writes its HTML page if one was asked for. */
percep_status deliver_report(struct run *run, bool print);
void discard_outputs(struct run *run);

/* ranks.c */
percep_status ranks_join(struct run *run);
/* Ends every rank if `exit_status` is not 0. */
void ranks_leave(int exit_status);
