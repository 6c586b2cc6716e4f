#include "base/error.h"

#include "base/printable.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MESSAGE_SIZE sizeof(((percep_error *)0)->message)

/* Programs built against an earlier header allocate it. */
static_assert(sizeof(percep_error) == sizeof(percep_status) + 1024, "the size is part of the ABI");

/* Prints only the first `size` bytes of the format. */
[[gnu::format(printf, 2, 0)]] static void print(char *message, const char *format, size_t size,
                                                va_list arguments) {
    char part[MESSAGE_SIZE], raw[MESSAGE_SIZE];
    va_list copy;
    va_copy(copy, arguments);
    (void)snprintf(part, sizeof part, "%.*s", (int)size, format);
    (void)vsnprintf(raw, sizeof raw, part, copy);
    va_end(copy);
    unicode_printable(message, MESSAGE_SIZE, raw);
}

static void add_mention(percep_error *error, size_t start) {
    const char *name = error->message + strnlen(error->message, start);
    const size_t size = strspn(name, "-abcdefghijklmnopqrstuvwxyz0123456789");
    percep_mention *mention = error->mentions;
    while (mention->size)
        mention++;
    if (size > strlen("--") && mention + 1 < error->mentions + COUNT_OF(error->mentions))
        *mention = (percep_mention){(uint16_t)start, (uint16_t)size};
}

[[gnu::format(printf, 2, 0)]] static percep_error compose(percep_status status, const char *format,
                                                          va_list arguments) {
    percep_error error = {.status = status};
    char before[MESSAGE_SIZE];
    print(error.message, format, strlen(format), arguments);
    for (const char *at = format; (at = strstr(at, "--")); at += 2) {
        print(before, format, (size_t)(at - format), arguments);
        add_mention(&error, strlen(before));
    }
    return error;
}

void error_set(percep_error *error, percep_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    *error = compose(status, format, arguments);
    va_end(arguments);
}

void error_append(percep_error *error, const char *text) {
    if (!error)
        return;
    const size_t end = strlen(error->message);
    unicode_printable(error->message + end, MESSAGE_SIZE - end, text);
    for (const char *at = error->message + end; (at = strstr(at, "--")); at += 2)
        add_mention(error, (size_t)(at - error->message));
}

void error_from_errno(percep_error *error, const char *action, const char *path) {
    error_set(error, PERCEP_SYSTEM_FAULT, "cannot %s %s: %s", action, path, strerror(errno));
}

void error_prefix(percep_error *error, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    const percep_error place = compose(error->status, format, arguments), cause = *error;
    va_end(arguments);
    error_set(error, cause.status, "%s: %s", place.message, cause.message);
    for (size_t i = 0; place.mentions[i].size; i++)
        add_mention(error, place.mentions[i].start);
    for (size_t i = 0; i < COUNT_OF(cause.mentions) && cause.mentions[i].size; i++)
        add_mention(error, strlen(place.message) + strlen(": ") + cause.mentions[i].start);
}

/* A notice is the message of a percep_error, so its mentions lie beside it. */
const percep_mention *percep_notice_mentions(const char *message) {
    return ((const percep_error *)(message - offsetof(percep_error, message)))->mentions;
}

void notice_send(const percep_listener *listener, bool warning, const char *format, ...) {
    if (!listener->notice)
        return;
    va_list arguments;
    va_start(arguments, format);
    const percep_error notice = compose(PERCEP_OK, format, arguments);
    va_end(arguments);
    listener->notice(listener->context, warning, notice.message);
}

percep_status report_progress(const percep_listener *listener, const char *stage, double done,
                              percep_error *error) {
    if (listener && listener->progress && !listener->progress(listener->context, stage, done))
        return fail(error, PERCEP_CANCELLED, "cancelled");
    return PERCEP_OK;
}
