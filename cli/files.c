/* Outputs: checked before the work, written whole, and cleaned up when a signal ends the run. */
#include "cli.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t OUTPUTS = OWN_CHECKPOINT + 1;

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static char temporaries[OUTPUTS][PATH_MAX];
static volatile sig_atomic_t reader_left;

static void end_on_signal(int number) {
    for (size_t i = 0; i < OUTPUTS; i++)
        if (temporaries[i][0])
            unlink(temporaries[i]);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void note_broken_pipe(int number) {
    reader_left = 1;
}

bool pipe_broke(void) {
    return reader_left;
}

void handle_signals(void) {
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (signal(ending_signals[i], end_on_signal) == SIG_IGN && ending_signals[i] == SIGHUP)
            (void)signal(SIGHUP, SIG_IGN); /* under nohup */
    /* These two then show as failed writes, which are reported and cleaned up after. */
    (void)signal(SIGPIPE, note_broken_pipe);
    (void)signal(SIGXFSZ, SIG_IGN);
}

percep_status open_output(struct run *run, enum own_option which) {
    if (run->outputs[which])
        return PERCEP_OK;
    /* No signal may come between making the temporary file and noting its name. */
    sigset_t ending, before;
    sigemptyset(&ending);
    struct stat about;
    const char *path = run->own[which] ? run->own[which] : "-";
    bool may_wait = stat(path, &about) == 0 && S_ISFIFO(about.st_mode);
    for (size_t i = 0; !may_wait && i < COUNT_OF(ending_signals); i++)
        sigaddset(&ending, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &ending, &before);
    percep_status status = percep_output_open(path, &run->outputs[which], &run->error);
    const char *temporary =
        status == PERCEP_OK ? percep_output_temporary(run->outputs[which]) : nullptr;
    (void)snprintf(temporaries[which], PATH_MAX, "%s", temporary ? temporary : "");
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return status;
}

static void discard_output(struct run *run, enum own_option which) {
    percep_output_free(run->outputs[which]);
    run->outputs[which] = nullptr;
    temporaries[which][0] = '\0';
}

void discard_outputs(struct run *run) {
    console_say(nullptr, nullptr);
    for (enum own_option which = 0; which < OUTPUTS; which++)
        discard_output(run, which);
}

percep_status commit_output(struct run *run, enum own_option which) {
    TRY(percep_output_commit(run->outputs[which], &run->error));
    discard_output(run, which);
    return PERCEP_OK;
}

percep_status write_output(struct run *run, enum own_option which, percep_bytes bytes) {
    percep_status status = open_output(run, which);
    if (status == PERCEP_OK)
        status = percep_output_write(run->outputs[which], bytes.bytes, bytes.size, &run->error);
    free(bytes.bytes);
    TRY(status);
    return commit_output(run, which);
}

static bool same_node(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* For files that do not exist yet. */
static bool same_place(const char *first, const char *second) {
    const char *paths[] = {first, second}, *names[2];
    struct stat folders[2];
    for (size_t i = 0; i < 2; i++) {
        char folder[PATH_MAX];
        names[i] = strrchr(paths[i], '/') ? strrchr(paths[i], '/') + 1 : paths[i];
        (void)snprintf(folder, sizeof folder, "%.*s.", (int)(names[i] - paths[i]), paths[i]);
        if (stat(folder, &folders[i]) != 0)
            return false;
    }
    return same_node(&folders[0], &folders[1]) && strcmp(names[0], names[1]) == 0;
}

bool is_standard_output(const char *path) {
    struct stat named, standard;
    return strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
            same_node(&named, &standard));
}

static bool same_file(const char *output, const char *other) {
    struct stat a, b;
    if (!other || strcmp(output, "-") == 0)
        return false;
    if (stat(output, &a) != 0)
        return same_place(output, other);
    bool found = (strcmp(other, "-") == 0 ? fstat(STDIN_FILENO, &b) : stat(other, &b)) == 0;
    return found && S_ISREG(a.st_mode) && same_node(&a, &b);
}

static bool replaces_input(const struct run *run, enum own_option which) {
    const char *path = run->own[which];
    bool found = same_file(path, run->model_path) || same_file(path, run->labels) ||
                 same_file(path, run->own[OWN_CHECK]) || same_file(path, run->own[OWN_AGAINST]);
    for (size_t i = 0; i < run->path_count; i++)
        found |= same_file(path, run->paths[i]);
    if (which == OWN_REPORT)
        found |= same_file(path, run->own[OWN_OUTPUT]) ||
                 same_file(path, run->own[OWN_CHECKPOINT]) || same_file(path, run->own[OWN_RESUME]);
    return found;
}

percep_status check_outputs(struct run *run) {
    for (enum own_option which = 0; which < OUTPUTS && !run->follower; which++) {
        if (!run->own[which])
            continue;
        if (which != OWN_OUTPUT && strcmp(run->own[which], "-") == 0)
            return refuse(run, PERCEP_BAD_USAGE, "--%s needs a file name, not -",
                          own_options[which].name);
        if (replaces_input(run, which))
            return refuse(run, PERCEP_BAD_USAGE,
                          "--%s would overwrite %s, which this run also uses; choose another name",
                          own_options[which].name, run->own[which]);
        if (which == OWN_REPORT || run->command->task == PERCEP_TRAIN)
            TRY(percep_output_check(run->own[which],
                                    which == OWN_REPORT ? PERCEP_PAGE_FILE : PERCEP_MODEL_FILE,
                                    &run->error));
        TRY(open_output(run, which));
        /* A pipe stays open. A temporary file would outlive a `kill -9`, so it is made again later.
         */
        if (percep_output_temporary(run->outputs[which]))
            discard_output(run, which);
    }
    return PERCEP_OK;
}

percep_status deliver_report(struct run *run, bool print) {
    percep_bytes text;
    console_say(nullptr, nullptr);
    if (run->own[OWN_REPORT]) {
        TRY(percep_report_write(run->report, PERCEP_HTML, &text, &run->error));
        TRY(write_output(run, OWN_REPORT, text));
    }
    if (!print)
        return PERCEP_OK;
    TRY(percep_report_write(run->report, run->json ? PERCEP_JSON : PERCEP_TEXT, &text,
                            &run->error));
    bool written = fwrite(text.bytes, 1, text.size, stdout) == text.size && fflush(stdout) == 0;
    free(text.bytes);
    return written ? PERCEP_OK
                   : refuse(run, PERCEP_SYSTEM_FAULT, "cannot write standard output: %s",
                            strerror(errno));
}
