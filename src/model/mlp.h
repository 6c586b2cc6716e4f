/* The units of a multilayer perceptron, and what it keeps beside its layers. */
#pragma once

#include "model/model.h"

/* The automatic L2 penalty. It is `most` times the root of the loss over `constant_loss`, which is
 * that of a model without inputs. */
struct mlp_penalty {
    double most, constant_loss;
    double present; /* from the last epoch's loss */
};

/* null if the model's penalty is the setting "l2". */
static inline struct mlp_penalty *mlp_penalty_of(const percep_model *model) {
    return model->arrays[0].size ? (struct mlp_penalty *)model->arrays[0].bytes : nullptr;
}

double mlp_activate(int activation, double x);
/* These two are as in struct model_kind. */
percep_status mlp_hidden_sizes(const percep_options *settings, size_t *sizes, size_t *count,
                               percep_error *error);
percep_status mlp_forward(const percep_model *model, size_t rows, struct scored *scored,
                          percep_error *error);
