/* Compiled once per instruction set and precision; the build names the table with SIMD. */
#include "simd/gradient_loops.h"
#include "simd/input_loops.h"
#include "simd/kernel_loops.h"
#include "simd/loss_loops.h"
#include "simd/panel_loops.h"
#include "simd/penalty_loops.h"
#include "simd/row_loops.h"
#include "simd/sequence_loops.h"
#include "simd/signal_loops.h"
#include "simd/unit_loops.h"

const struct simd SIMD = {
    .real_size = sizeof(real),
    .scale_rows = scale_rows,
    .sum_columns = sum_columns,
    .copy_rows = copy_rows,
    .hash_values = hash_values,
    .any_zero = any_zero,
    .scale_entries = scale_entries,
    .score_source = score_source,
    .score_panels = score_panels,
    .transpose = transpose,
    .seek_within_margin = seek_within_margin,
    .score = score,
    .score_tile = score_tile,
    .largest = largest,
    .split = split,
    .all_finite = all_finite,
    .squared_norm = squared_norm,
    .add = add,
    .clip = clip,
    .combine = combine,
    .sigmoid_errors = sigmoid_errors,
    .softmax_errors = softmax_errors,
    .add_outer_products = add_outer_products,
    .add_entries = add_entries,
    .adagrad = adagrad,
    .adagrad_row = adagrad_row,
    .dot = dot,
    .add_scaled = add_scaled,
    .pool_signals = pool_signals,
    .pieces = pieces,
    .score_tokens = score_tokens,
    .viterbi = viterbi,
    .kernel_rows = kernel_rows,
    .activate = activate,
    .differentiate = differentiate,
    .output_errors = output_errors,
    .sum_rows = sum_rows,
    .sparse_forward = sparse_forward,
    .sparse_backward = sparse_backward,
    .descend = descend,
};
