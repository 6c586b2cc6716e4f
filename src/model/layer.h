/* Making and copying layers. A zeroed layer is absent. */
#pragma once

#include "base/memory.h"
#include "simd/simd.h"

/* With zero weights. */
bool layer_init(struct layer *layer, size_t outputs, size_t width, size_t slots, size_t real_size);
bool layer_init_like(struct layer *layer, const struct layer *shape, size_t real_size);
/* Both have the same shape. */
void layer_assign(struct layer *layer, const struct layer *source, size_t real_size);
/* Adds `times` the weights of one output of `source` to one output of `layer`. */
void layer_add_output(struct layer *layer, size_t output, const struct layer *source,
                      size_t source_output, double times, size_t real_size);
bool layer_finite(const struct layer *layer, size_t real_size);
void layer_free(struct layer *layer);
