/* A report is the typed result of one task. It stays valid when the data and the model are gone. */
#pragma once

#include "codegen/export.h"
#include "select/compare.h"
#include "select/train.h"
#include "separability/separable.h"

struct percep_report {
    percep_task task;
    struct arena arena;
    struct names options;      /* each that was given, as words of a command */
    struct read_summary *data; /* null unless the task read files */
    /* All but the task's own are zero. */
    struct training_result training;
    struct model_description model;
    struct cross_validation validation; /* a finished model has only its `evaluation` */
    struct comparison comparison;
    struct separability separability;
    struct export_summary export;
};
