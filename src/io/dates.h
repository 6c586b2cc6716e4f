/* Dates and times that a format stores as numbers, written as a text file would have them. */
#pragma once

#include "base/number.h"

enum { DAY_SECONDS = 86400 };

/* As "2024-01-05", or "2024-01-05 10:30:00", from seconds since 1970. */
struct number_text date_format(double seconds);
/* As "10:30:00". */
struct number_text time_format(double seconds);
