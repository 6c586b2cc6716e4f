/* Statuses, messages and notices. */
#pragma once

#include "percep.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        percep_status tried = (call);                                                              \
        if (tried != PERCEP_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

/* Macros, so that the compiler and the analyser see which status comes back. */
#define fail(error, status, ...) (error_set(error, status, __VA_ARGS__), status)
#define fail_text(error, status, text)                                                             \
    (error_set(error, status, "%s", ""), error_append(error, text), status)
#define fail_memory(error) fail(error, PERCEP_NO_MEMORY, "out of memory")
#define fail_system(error, action, path)                                                           \
    (error_from_errno(error, action, path), PERCEP_SYSTEM_FAULT)
#define need_memory(allocated, error) ((allocated) ? PERCEP_OK : fail_memory(error))

/* Messages quote users' text, so control characters and broken UTF-8 are escaped here. An
 * option counts as mentioned if its dashes are in the format, so users' text is never taken for
 * one. */
void error_set(percep_error *error, percep_status status, const char *format, ...) PRINTF_LIKE(3);
/* For text of our own, in which every option counts as mentioned. */
void error_append(percep_error *error, const char *text);
void error_from_errno(percep_error *error, const char *action, const char *path);
/* Puts where it happened in front of the message. */
void error_prefix(percep_error *error, const char *format, ...) PRINTF_LIKE(2);

void notice_send(const percep_listener *listener, bool warning, const char *format, ...)
    PRINTF_LIKE(3);
#define notify(listener, ...) notice_send(listener, false, __VA_ARGS__)
#define warn_user(listener, ...) notice_send(listener, true, __VA_ARGS__)
percep_status report_progress(const percep_listener *listener, const char *stage, double done,
                              percep_error *error);

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}
