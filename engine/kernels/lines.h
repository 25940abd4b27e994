/* The kernel of ops that need a whole line of elements at a time: scans, sorting, softmax. */
#pragma once

#include "engine/core/op.h"

typedef struct HuskLineFunction HuskLineFunction;

extern const HuskLineFunction husk_line_argmax, husk_line_argmin, husk_line_argsort;
extern const HuskLineFunction husk_line_cumprod, husk_line_cumsum;
extern const HuskLineFunction husk_line_log_softmax, husk_line_logsumexp, husk_line_softmax;
extern const HuskLineFunction husk_line_norm, husk_line_standardize, husk_line_standardize_backward;
extern const HuskLineFunction husk_line_logcumsumexp, husk_line_running_argmax,
    husk_line_running_argmin;

/* Applies the op's line function to its inputs, along the dimension or dimensions in argument 0. */
bool husk_kernel_lines(const HuskCall *call);
