/* Standard error: errors, notices and the progress bar. */
#include "cli.h"

#include <stdarg.h>
#include <time.h>
#include <unistd.h>

static bool bar_shown;
static double next_bar;

double seconds_elapsed(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

percep_status refuse(struct run *run, percep_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(run->error.message, sizeof run->error.message, format, arguments);
    va_end(arguments);
    for (char *c = run->error.message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    return run->error.status = status;
}

/* With a null message, only clears the bar. */
void console_say(const char *kind, const char *message) {
    if (bar_shown)
        (void)fputs("\r\033[K", stderr);
    bar_shown = false;
    if (message)
        (void)fprintf(stderr, "percep: %s: %s\n", kind, message);
}

static void show_notice(void *context, bool warning, const char *message) {
    const struct run *run = context;
    if (!run->follower && (warning || !run->own[OWN_QUIET]))
        console_say(warning ? "warning" : "note", message);
}

static bool show_progress(void *context, const char *stage, double done) {
    enum { BAR_WIDTH = 30 };
    double now = seconds_elapsed();
    if (now < next_bar || !stage)
        return true;
    next_bar = now + 0.1;
    int filled = done < 0 ? 0 : (int)(done * BAR_WIDTH);
    if (done < 0)
        (void)fprintf(stderr, "\r%s %c\033[K", stage, "|/-\\"[(long)(now * 10) % 4]);
    else
        (void)fprintf(stderr, "\r%s [%.*s%*s] %d%%\033[K", stage, filled,
                      "##############################", BAR_WIDTH - filled, "", (int)(100 * done));
    bar_shown = true;
    return true;
}

percep_listener console_listener(struct run *run) {
    /* A bar would run into predictions printed on the same terminal. */
    bool printing =
        run->command->task == PERCEP_PREDICT && !run->own[OWN_OUTPUT] && isatty(STDOUT_FILENO);
    bool bar = isatty(STDERR_FILENO) && !run->own[OWN_QUIET] && !run->follower && !printing;
    next_bar = seconds_elapsed() + 0.5;
    return (percep_listener){
        .context = run, .notice = show_notice, .progress = bar ? show_progress : nullptr};
}
