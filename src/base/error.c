#include "base/error.h"

#include "base/unicode.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MESSAGE_SIZE sizeof(((percep_error *)0)->message)

__attribute__((format(printf, 2, 0))) static void compose(char *message, const char *format,
                                                          va_list arguments) {
    char raw[MESSAGE_SIZE];
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    unicode_printable(message, MESSAGE_SIZE, raw);
}

void error_set(percep_error *error, percep_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    compose(error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void error_from_errno(percep_error *error, const char *action, const char *path) {
    error_set(error, PERCEP_SYSTEM_FAULT, "cannot %s %s: %s", action, path, strerror(errno));
}

void error_prefix(percep_error *error, const char *format, ...) {
    if (!error)
        return;
    char place[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    compose(place, format, arguments);
    va_end(arguments);
    error_set(error, error->status, "%s: %s", place, error->message);
}

__attribute__((format(printf, 3, 0))) static void
tell(const percep_listener *listener, bool warning, const char *format, va_list arguments) {
    if (!listener->notice)
        return;
    char message[MESSAGE_SIZE];
    compose(message, format, arguments);
    listener->notice(listener->context, warning, message);
}

void notify(const percep_listener *listener, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tell(listener, false, format, arguments);
    va_end(arguments);
}

void warn_user(const percep_listener *listener, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tell(listener, true, format, arguments);
    va_end(arguments);
}

percep_status report_progress(const percep_listener *listener, const char *stage, double done,
                              percep_error *error) {
    if (listener && listener->progress && !listener->progress(listener->context, stage, done))
        return fail(error, PERCEP_CANCELLED, "cancelled");
    return PERCEP_OK;
}
