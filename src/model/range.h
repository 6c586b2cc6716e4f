/* Noticing values far outside those of training, as after a change of unit. */
#pragma once

#include "encode/encoder.h"

struct range_watch {
    const struct encoder *encoder;
    size_t rows, skip; /* looked at, and to pass over before the next */
    struct strays {
        size_t outside; /* by more than the training range is wide */
        double farthest, distance;
    } * columns; /* NULL if there is nothing to watch or nobody to tell */
};

percep_status range_watch_open(struct range_watch *watch, const struct encoder *encoder,
                               const percep_listener *listener, percep_error *error);
void range_watch_add(struct range_watch *watch, const struct rows *rows);
/* Warns, unless `listener` is NULL, and releases the watch. */
void range_watch_close(struct range_watch *watch, const percep_listener *listener);
