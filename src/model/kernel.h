/* The kernel perceptron: its layers' scores, plus a weighted similarity to each of some landmarks.
 */
#pragma once

#include "model/model.h"

enum { MOST_KERNEL_FEATURES = 1 << 14 };

extern const struct model_kind kernel_kind;

/* A kernel over the numbers and slots of this encoder, with no landmarks yet. */
struct kernel kernel_for(const struct encoder *encoder, const percep_options *settings);
/* That of a model of the kernel kind. */
struct kernel kernel_of(const percep_model *model);
/* A landmark's weight in one score is at `output * kernel_stride + landmark`. */
void *kernel_weights(const percep_model *model);
/* Turns `kernel->count` encoded rows, each `kernel->features` wide, into `kernel->landmarks`, which
 * the caller frees. False if out of memory. */
bool kernel_place(struct kernel *kernel, const void *rows, size_t real_size);
/* Gives the model a copy of the kernel, with weights of 0. */
percep_status kernel_attach(percep_model *model, const struct kernel *kernel, percep_error *error);
/* Whether the model's landmarks are training rows, rather than centres of several. */
static inline bool holds_training_rows(const percep_model *model) {
    return model->kind == &kernel_kind && !model->settings.automatic;
}
