/* Noticing values far outside those of training, as after a change of unit. */
#pragma once

#include "encode/numbers.h"

#include <pthread.h>
#include <stdatomic.h>

struct range_watch {
    const struct transformer *numbers;
    const percep_listener *listener; /* null if there is nothing to watch or nobody to tell */
    atomic_size_t rows;              /* looked at */

    pthread_mutex_t lock; /* over the rest */
    struct strays {
        size_t outside; /* by more than the training range is wide */
        double farthest, distance;
    } *columns; /* null until the first stray */
    bool out_of_memory;
};

void range_watch_open(struct range_watch *watch, const struct encoder *encoder,
                      const percep_listener *listener);
/* Workers may add their pieces at once, in any order. */
void range_watch_add(struct range_watch *watch, const struct rows *rows);
/* Releases the watch, and warns if `status`, that of the work watched, is good. */
percep_status range_watch_close(struct range_watch *watch, percep_status status,
                                percep_error *error);
