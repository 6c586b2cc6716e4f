#include "io/dates.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

/* Anything larger is no date, and stays a number. */
static const double most_seconds = 1e12;

struct number_text date_format(double seconds) {
    struct tm parts;
    struct number_text out;
    if (!(fabs(seconds) < most_seconds) || !gmtime_r(&(time_t){llround(seconds)}, &parts))
        return number_format(seconds);
    const bool timed = parts.tm_hour || parts.tm_min || parts.tm_sec;
    (void)strftime(out.text, sizeof out.text, timed ? "%F %T" : "%F", &parts);
    return out;
}

struct number_text time_format(double seconds) {
    if (!(fabs(seconds) < most_seconds))
        return number_format(seconds);
    struct number_text out;
    const unsigned long long whole = (unsigned long long)llround(fabs(seconds));
    (void)snprintf(out.text, sizeof out.text, "%s%02llu:%02llu:%02llu", seconds < 0 ? "-" : "",
                   whole / 3600, whole / 60 % 60, whole % 60);
    return out;
}
