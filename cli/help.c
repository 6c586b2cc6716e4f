#include "cli.h"

#include <string.h>

enum { LINE_WIDTH = 100, HELP_COLUMN = 30 };

void print_overview(FILE *out) {
    (void)fputs("Percep trains, evaluates and exports perceptrons.\n\nUsage: percep COMMAND "
                "ARGUMENTS [OPTIONS]\n\n",
                out);
    for (size_t i = 0; i < command_count; i++)
        (void)fprintf(out, "  %-10s %-22s %s\n", commands[i]->name, commands[i]->usage,
                      commands[i]->summary);
    (void)fputs(
        "\nDATA is one or more files, or - for standard input: delimited text, a workbook, JSON "
        "Lines,\n"
        "SPSS, Stata, SAS, svmlight, ARFF, NumPy or labelled lines, gzipped or not.\n\nExamples:\n"
        "  percep train patients.csv --label diagnosis -o model.percep\n"
        "  percep predict model.percep new-patients.csv\n\n"
        "`percep COMMAND --help` lists a command's options, and `percep --version` the version.\n",
        out);
}

static void print_wrapped(const char *text, int column, FILE *out) {
    while (*text) {
        int word = (int)strcspn(text, " ");
        if (column + 1 + word > LINE_WIDTH)
            column = fprintf(out, "\n%*s", HELP_COLUMN - 1, "") - 1;
        column += fprintf(out, " %.*s", word, text);
        text += word + (text[word] == ' ');
    }
}

static void print_flag(const percep_option *flag, FILE *out) {
    int column = fprintf(out, "  --%s%s%s", flag->name, flag->value ? " " : "",
                         flag->value ? flag->value : "");
    if (column >= HELP_COLUMN - 1)
        column = fprintf(out, "\n") - 1;
    (void)fprintf(out, "%*s", HELP_COLUMN - 1 - column, "");
    char help[256];
    (void)snprintf(help, sizeof help, flag->initial ? "%s (default: %s)" : "%s", flag->help,
                   flag->initial);
    print_wrapped(help, HELP_COLUMN - 1, out);
    (void)fputc('\n', out);
}

static bool is_common(const percep_option *flag) {
    static const char *const names[] = {"label", "ignore", "group",  "auto",   "sensitivity",
                                        "proba", "to",     "output", "report", "json"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(flag->name, names[i]))
            return true;
    return false;
}

/* The options come in groups, each of which begins at one of these. */
static const char *group_from(const percep_option *flag) {
    static const char *const groups[][2] = {{"label", "columns"},
                                            {"format", "files"},
                                            {"rule", "learning"},
                                            {"epochs", "the run"},
                                            {"calibrate", "decisions and folds"},
                                            {"explain", "output"}};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        if (!strcmp(flag->name, groups[i][0]))
            return groups[i][1];
    return nullptr;
}

void print_help(const struct command *command, FILE *out) {
    (void)fprintf(out, "Usage: percep %s %s [OPTIONS]\n\nTo %s.\n\nOptions:\n", command->name,
                  command->usage, command->summary);
    for (size_t i = 0; flag_at(i); i++)
        if (flag_at(i)->tasks & command->task && is_common(flag_at(i)))
            print_flag(flag_at(i), out);
    const char *group = nullptr;
    for (size_t i = 0; flag_at(i); i++) {
        const percep_option *flag = flag_at(i);
        group = group_from(flag) ? group_from(flag) : group;
        if (!(flag->tasks & command->task) || is_common(flag))
            continue;
        if (group)
            (void)fprintf(out, "\nOptions for %s:\n", group);
        group = nullptr;
        print_flag(flag, out);
    }
    (void)fprintf(out, "\nExamples:\n%s", command->examples);
}
