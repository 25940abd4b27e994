/* What the analyses know of an op from its name. One that they do not know has no traits, and any
 * element of its result may then come from any element of its inputs in the same lane. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    /* Which elements of its inputs an element of its result comes from. */
    HUSK_OP_POINTWISE = 1 << 0,
    HUSK_OP_ALONG = 1 << 1, /* those along its argument `dim` */
    HUSK_OP_PRODUCT = 1 << 2,
    HUSK_OP_RESHAPES = 1 << 3,
    HUSK_OP_SHAPE_ONLY = 1 << 4,  /* none of input 0 */
    HUSK_OP_REACH = (1 << 5) - 1, /* any of these */

    HUSK_OP_MOVES = 1 << 5,       /* it does no arithmetic */
    HUSK_OP_MASKS = 1 << 6,       /* an Inf that it is given as a number is a mask */
    HUSK_OP_KEEPS_MASKS = 1 << 7, /* a mask is still one in its result */

    HUSK_OP_VIEW = 1 << 8, /* its result shares the memory of input 0, or usually does */
    HUSK_OP_RANDOM = 1 << 9,
    HUSK_OP_SAVES_RESULT = 1 << 10, /* for its backward pass, and none of its inputs */
    HUSK_OP_READS_VALUES = 1 << 11, /* they decide a Python value, or the shape of its result */
} HuskOpTraits;

HuskOpTraits husk_op_traits(const char *name);

/* Whether @name is among the space-separated @names. Underscores around @name do not count. */
bool husk_op_is(const char *name, const char *names);
