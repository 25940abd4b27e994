/* How each op is written in Python. */
#pragma once

#include <stdbool.h>

/**
 * Returns a template for the op, whose operands the two recorders may order differently.
 *
 * In it, "{0|self|=1}" is the first that the call has of: input 0, the argument `self`, the text
 * "1"; else None. "{2+}" lists the inputs from 2 on, and "{2:}" does so as an index. "{...}" is all
 * inputs, "{1-}" those from 1 but the "{last}", and "{*}" the arguments not yet used, as keywords.
 * "{name}" is the op's name, and "{tail}" that without its first word. NULL if PyTorch lacks it.
 */
const char *husk_op_spelling(const char *name, bool is_from_pytorch);

/* The template with an operator, for a call with no further arguments; NULL if there is none. */
const char *husk_op_operator(const char *name);
