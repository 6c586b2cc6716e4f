/* Nyström's method (Williams and Seeger, 2001). With L Lᵀ the landmarks' own kernel matrix, a row's
 * similarities times L⁻ᵀ are features whose dot products are about the kernel's values. A linear
 * unit learns on those, and L⁻ᵀ then folds into its weights, so that predicting needs no L. */
#pragma once

#include "learn/landmarks.h"

/* Overwrites the similarities. `options` are those of the linear unit. */
percep_status learn_nystrom(const struct landmarks *landmarks, percep_options *options,
                            percep_model *model, percep_error *error);
