/* The metrics of sets and of sequences, with their intervals. */
#pragma once

#include "metrics/lists.h"
#include "metrics/metrics.h"

/* Adds up the counts of one of the classes, or of the types of entity. */
struct class_counts counts_over_batches(const struct buffer *counts, size_t item);
struct metric_list list_metrics_measure(const struct list_counts *counts, size_t repeats,
                                        struct arena *arena);
