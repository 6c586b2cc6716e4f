/* Helper threads, which can serve a long run of very short jobs, such as the steps of
 * back-propagation. A job's tasks go to whoever is free, so a helper that is not running holds
 * nobody up. */
#pragma once

#include <stddef.h>

enum { MOST_WORKERS = 64 };

typedef void crew_task(void *context, size_t task);

struct crew;

/* The caller is one of the `workers`. NULL if there is no memory. */
struct crew *crew_new(size_t workers);
/* Sets the helpers to work, and returns. The job before must be finished. */
void crew_start(struct crew *crew, crew_task *task, void *context, size_t tasks);
/* No job will follow, so the helpers leave when they find no task. */
void crew_dismiss(struct crew *crew);
/* thread_hasten for each helper. Only the crew's owner calls this. */
void crew_hasten(struct crew *crew);
/* Joins in, and returns when every task is done. */
void crew_finish(struct crew *crew);
void crew_free(struct crew *crew);
