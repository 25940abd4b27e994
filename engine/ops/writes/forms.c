/* Which ops have an in-place form. core/write.c derives that form from the op. */
#include <string.h>

#include "engine/ops/table.h"

static const char names[] =
    " abs acos acosh add addbmm addcdiv addcmul addmm addmv addr asin asinh atan atan2 atanh"
    " baddbmm bernoulli bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift"
    " bitwise_xor ceil celu clamp clamp_max clamp_min copy copysign cos cosh cumprod cumsum"
    " deg2rad digamma div dropout dropout1d dropout2d dropout3d elu eq erf erfc erfinv exp exp2"
    " expm1 exponential fill floor floor_divide fmod frac ge gt hardsigmoid hardswish hardtanh"
    " hypot index_add index_copy index_fill index_put le leaky_relu lerp lgamma log log10 log1p"
    " log2 logical_and logical_not logical_or logical_xor logit lt masked_fill masked_scatter"
    " mish mul nan_to_num ne neg normal polygamma pow rad2deg random reciprocal relu relu6"
    " remainder round rsqrt scatter scatter_add scatter_reduce selu sigmoid sign silu sin sinc"
    " sinh sqrt square sub tan tanh threshold tril triu trunc uniform xlogy zero ";

bool husk_has_in_place_form(const HuskEntry *entry)
{
    const char *first = entry->signature.parameters[0].name;

    return husk_op_is_among(entry->op, names) && !entry->signature.returns_many &&
           (strcmp(first, "self") == 0 || (strcmp(first, "input") == 0 && !entry->op->random) ||
            entry->op->home == HUSK_IN_FUNCTIONAL);
}
