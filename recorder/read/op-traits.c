#include "recorder/read/op-traits.h"

static const struct {
    HuskOpTraits traits;
    const char *names;
} families[] = {
    {HUSK_OP_POINTWISE | HUSK_OP_KEEPS_MASKS,
     "add sub mul div true_divide maximum minimum fmax fmin clamp clamp_min clamp_max clip "
     "logaddexp logaddexp2"},
    {HUSK_OP_POINTWISE | HUSK_OP_SAVES_RESULT,
     "exp exp2 expm1 reciprocal relu rsqrt sigmoid sqrt tan tanh"},
    {HUSK_OP_POINTWISE,
     "abs acos acosh addcdiv addcmul asin asinh atan atan2 atanh ceil celu copysign cos cosh "
     "digamma elu elu_backward erf erfc erfinv exact_gelu floor floor_divide fmod frac gelu "
     "gelu_backward hardtanh hardtanh_backward hypot leaky_relu leaky_relu_backward lerp lgamma "
     "log log10 log1p log2 log_sigmoid logit mish nan_to_num neg polygamma pow remainder round "
     "rsub selu sigmoid_backward silu silu_backward sin sinc sinh softplus softplus_backward "
     "square tanh_backward threshold threshold_backward trunc xlogy"},
    {HUSK_OP_POINTWISE,
     "bitwise_and bitwise_not bitwise_or bitwise_xor eq ge gt isfinite isinf isnan le logical_and "
     "logical_not logical_or logical_xor lt ne sgn sign"},
    {HUSK_OP_POINTWISE | HUSK_OP_MOVES | HUSK_OP_MASKS, "where masked_fill"},
    {HUSK_OP_POINTWISE | HUSK_OP_MOVES,
     "clone expand_copy lift_fresh lift_fresh_copy to to_copy tril triu"},
    {HUSK_OP_POINTWISE | HUSK_OP_MOVES | HUSK_OP_VIEW,
     "alias broadcast_to contiguous detach expand expand_as"},
    {HUSK_OP_POINTWISE | HUSK_OP_MOVES | HUSK_OP_SHAPE_ONLY, "copy fill"},
    {HUSK_OP_MOVES | HUSK_OP_SHAPE_ONLY | HUSK_OP_MASKS, "full_like new_full"},
    {HUSK_OP_MOVES | HUSK_OP_SHAPE_ONLY,
     "empty_like new_empty new_empty_strided new_ones new_zeros ones_like zeros_like"},
    {HUSK_OP_MOVES | HUSK_OP_SHAPE_ONLY | HUSK_OP_RANDOM, "rand_like randint_like randn_like"},
    {HUSK_OP_MOVES | HUSK_OP_MASKS, "full constant_pad_nd"},
    {HUSK_OP_ALONG | HUSK_OP_KEEPS_MASKS, "amax amin cummax cummin logcumsumexp logsumexp max min"},
    {HUSK_OP_ALONG | HUSK_OP_KEEPS_MASKS | HUSK_OP_SAVES_RESULT,
     "log_softmax safe_softmax softmax"},
    {HUSK_OP_ALONG,
     "cumprod cumsum linalg_vector_norm log_softmax_backward_data mean nanmean nansum prod "
     "softmax_backward_data standardize standardize_backward std sum var"},
    {HUSK_OP_ALONG | HUSK_OP_MOVES,
     "cat gather index_select scatter select_backward select_scatter slice_backward slice_scatter "
     "sort stack topk"},
    {HUSK_OP_PRODUCT, "addmm baddbmm bmm matmul mm"},
    {HUSK_OP_RESHAPES | HUSK_OP_MOVES | HUSK_OP_VIEW,
     "flatten reshape squeeze unflatten unsafe_view unsqueeze view view_as"},
    {HUSK_OP_RESHAPES | HUSK_OP_MOVES, "squeeze_copy unsqueeze_copy view_copy"},
    {HUSK_OP_MOVES | HUSK_OP_VIEW,
     "as_strided chunk diagonal mT movedim narrow numpy_T permute select slice split "
     "split_with_sizes swapaxes t tensor_split transpose unbind unfold"},
    {HUSK_OP_MOVES | HUSK_OP_READS_VALUES, "masked_select repeat_interleave"},
    {HUSK_OP_MOVES,
     "diag diag_embed diagonal_scatter embedding empty empty_strided flip index index_copy "
     "index_put index_put_impl repeat roll scalar_tensor"},
    {HUSK_OP_RANDOM,
     "alpha_dropout bernoulli binomial cauchy dropout exponential feature_alpha_dropout "
     "feature_dropout geometric log_normal multinomial native_dropout normal poisson rand randint "
     "randn random randperm rrelu rrelu_with_noise sample_dirichlet standard_gamma uniform"},
    {HUSK_OP_READS_VALUES,
     "allclose argwhere bincount equal is_nonzero item local_scalar_dense nonzero nonzero_numpy "
     "one_hot unique unique2 unique_consecutive unique_dim"},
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
