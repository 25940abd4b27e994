#include "recorder/read/op-traits.h"

static const struct {
    HuskOpTraits traits;
    const char *names;
} families[] = {
    {HUSK_OP_POINTWISE | HUSK_OP_KEEPS_MASKS,
     "add sub mul div true_divide maximum minimum fmax fmin clamp clamp_min clamp_max clip "
     "logaddexp logaddexp2"},
    {HUSK_OP_POINTWISE,
     "abs acos acosh addcdiv addcmul asin asinh atan atan2 atanh ceil celu copysign cos cosh "
     "digamma elu elu_backward erf erfc erfinv exp exp2 expm1 floor floor_divide fmod frac gelu "
     "gelu_backward hardtanh hardtanh_backward hypot leaky_relu leaky_relu_backward lerp lgamma "
     "log log10 log1p log2 log_sigmoid logit mish nan_to_num neg polygamma pow reciprocal relu "
     "remainder round rsqrt rsub selu sigmoid sigmoid_backward silu silu_backward sin sinc sinh "
     "softplus softplus_backward sqrt square tan tanh tanh_backward threshold threshold_backward "
     "trunc xlogy"},
    {HUSK_OP_POINTWISE,
     "bitwise_and bitwise_not bitwise_or bitwise_xor eq ge gt isfinite isinf isnan le logical_and "
     "logical_not logical_or logical_xor lt ne sgn sign"},
    {HUSK_OP_POINTWISE | HUSK_OP_MOVES | HUSK_OP_MASKS, "where masked_fill"},
    {HUSK_OP_POINTWISE | HUSK_OP_MOVES,
     "alias clone contiguous detach expand expand_copy lift_fresh lift_fresh_copy to to_copy tril "
     "triu"},
    {HUSK_OP_POINTWISE | HUSK_OP_MOVES | HUSK_OP_SHAPE_ONLY, "copy fill"},
    {HUSK_OP_MOVES | HUSK_OP_SHAPE_ONLY | HUSK_OP_MASKS, "full_like new_full"},
    {HUSK_OP_MOVES | HUSK_OP_SHAPE_ONLY,
     "empty_like new_empty new_empty_strided new_ones new_zeros ones_like rand_like randn_like "
     "zeros_like"},
    {HUSK_OP_MOVES | HUSK_OP_MASKS, "full constant_pad_nd"},
    {HUSK_OP_ALONG | HUSK_OP_KEEPS_MASKS,
     "amax amin cummax cummin log_softmax logcumsumexp logsumexp max min safe_softmax softmax"},
    {HUSK_OP_ALONG,
     "cumprod cumsum linalg_vector_norm log_softmax_backward_data mean nanmean nansum prod "
     "softmax_backward_data std sum var"},
    {HUSK_OP_ALONG | HUSK_OP_MOVES,
     "cat gather index_select scatter select_backward select_scatter slice_backward slice_scatter "
     "sort stack topk"},
    {HUSK_OP_PRODUCT, "addmm baddbmm bmm matmul mm"},
    {HUSK_OP_RESHAPES | HUSK_OP_MOVES,
     "flatten reshape squeeze squeeze_copy unflatten unsafe_view unsqueeze unsqueeze_copy view "
     "view_copy"},
    {HUSK_OP_MOVES,
     "as_strided chunk diag diag_embed diagonal diagonal_scatter embedding empty empty_strided "
     "flip index index_copy index_put index_put_impl masked_select movedim narrow permute repeat "
     "repeat_interleave roll scalar_tensor select slice split split_with_sizes t tensor_split "
     "transpose unbind unfold"},
};

bool husk_op_is(const char *name, const char *names)
{
    name += name[0] == '_';

    size_t length = strlen(name) - g_str_has_suffix(name, "_");
    while (*names) {
        size_t span = strcspn(names, " ");

        if (span == length && strncmp(names, name, length) == 0)
            return true;
        names += span + (names[span] == ' ');
    }
    return false;
}

HuskOpTraits husk_op_traits(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (husk_op_is(name, families[i].names))
            return families[i].traits;
    }
    return 0;
}
