#include "recorder/export/repro/spellings.h"

#include "recorder/findings/origins.h"

typedef struct {
    const char *names;
    const char *spelling;
} Family;

static const Family operators[] = {
    {" add ", "{0|self} + {1|other}"},
    {" sub ", "{0|self} - {1|other}"},
    {" rsub ", "{1|other} - {0|self}"},
    {" mul ", "{0|self} * {1|other}"},
    {" div ", "{0|self} / {1|other}"},
    {" pow ", "{0|self} ** {1|exponent}"},
    {" matmul ", "{0} @ {1}"},
    {" neg ", "-{0}"},
    {" bitwise_not ", "~{0}"},
    {" eq ", "{0} == {1|other}"},
    {" ne ", "{0} != {1|other}"},
    {" lt ", "{0} < {1|other}"},
    {" le ", "{0} <= {1|other}"},
    {" gt ", "{0} > {1|other}"},
    {" ge ", "{0} >= {1|other}"},
    {" __and__ bitwise_and ", "{0|self} & {1|other}"},
    {" __or__ bitwise_or ", "{0|self} | {1|other}"},
    {" __xor__ bitwise_xor ", "{0|self} ^ {1|other}"},
};

static const Family shared[] = {
    {" print ", "print({0})"},
    {" is_nonzero ", "bool({0})"},
    {" item _local_scalar_dense ", "{0}.item()"},
    {" backward autograd.grad ", "{0}.sum().backward()"},
    {" numpy_T ", "{0}.T"},
    {" mT mH ", "{0}.{name}"},
    {" to _to_copy ", "{0}.to({dtype|1|=\"cpu\"})"},
    {" index ", "{0}[{1:}]"},
    {" slice ", "torch.ops.aten.slice({0}, {dim|=0}, {start}, {end}, {step|=1})"},
    {" alias ", "{0}[...]"},
    {" _unsafe_view ", "{0}.reshape({size})"},
    {" view reshape expand repeat permute flip tile broadcast_to sum_to_size new_zeros new_ones"
     " new_empty ",
     "{0}.{name}({size|shape|dims|repeats|dtype}{*})"},
    {" new_full ", "{0}.new_full({size}, {fill_value}{*})"},
    {" unflatten ", "{0}.unflatten({dim}, {sizes})"},
    {" unfold ", "{0}.unfold({dimension}, {size}, {step})"},
    {" split split_with_sizes ", "{0}.split({split_size|split_sizes}{*})"},
    {" tensor_split ", "{0}.tensor_split({1|indices|sections|indices_or_sections}{*})"},
    {" zeros ones empty rand randn ", "torch.{name}({size}{*})"},
    {" full ", "torch.full({size}, {fill_value}{*})"},
    {" scalar_tensor ", "torch.scalar_tensor({s}{*})"},
    {" arange ", "torch.arange({start|=0}, {end}, {step|=1}{*})"},
    {" uniform_ ", "{0}.uniform_({from|=0}, {to|=1})"},
    {" where ", "torch.where({0}, {1|self|input}, {2|other})"},
    {" clamp clamp_ clip clip_ ", "{0}.{name}({1|min}, {2|max})"},
    {" masked_fill masked_fill_ ", "{0}.{name}({1}, {2|value})"},
    {" fill_ ", "{0}.fill_({1|value})"},
    {" copy_ ", "{0}.copy_({1|src})"},
    {" add_ sub_ mul_ div_ pow_ ", "{0}.{name}({1|other|exponent}{*})"},
    {" add sub mul div pow remainder fmod floor_divide xlogy ",
     "torch.{name}({0|self}, {1|other|exponent}{*})"},
    {" gather index_select ", "{0}.{name}({dim}, {1})"},
    {" scatter scatter_ scatter_add scatter_add_ scatter_reduce scatter_reduce_ index_add "
     "index_add_"
     " index_copy index_copy_ index_fill index_fill_ index_reduce index_reduce_ ",
     "{0}.{name}({dim}, {1}, {2|value|src}{*})"},
    {" cat concat concatenate stack hstack vstack dstack column_stack row_stack ",
     "torch.{name}([{0+}]{*})"},
    {" block_diag broadcast_tensors cartesian_prod meshgrid ", "torch.{name}({0+}{*})"},
    {" linalg_multi_dot ", "torch.linalg.multi_dot([{0+}])"},
    {" einsum ", "torch.einsum({equation}, {0+})"},
    {" polygamma ", "torch.polygamma({n}, {0})"},
    {" dropout dropout1d dropout2d dropout3d alpha_dropout ",
     "F.{name}({0}, {p}, training={training|train})"},
    {" layer_norm ", "F.layer_norm({0}, {normalized_shape}, {1}, {2}, {eps|=1e-05})"},
    {" rms_norm ", "F.rms_norm({0}, {normalized_shape}, {1}, {eps})"},
    {" group_norm ", "F.group_norm({0}, {num_groups}, {1}, {2}, {eps|=1e-05})"},
    {" linear conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d gelu silu "
     "mish"
     " softplus leaky_relu hardtanh hardswish hardsigmoid glu pad one_hot cosine_similarity"
     " scaled_dot_product_attention ",
     "F.{name}({...}{*})"},
    {" log_sigmoid ", "F.logsigmoid({0})"},
    {" sum mean prod amax amin max min argmax argmin all any std var norm cumsum cumprod logsumexp"
     " softmax log_softmax clone detach contiguous t transpose squeeze unsqueeze flatten movedim"
     " narrow select diagonal unbind chunk expand_as view_as reshape_as type_as tolist nonzero ",
     "{0}.{name}({1+}{*})"},
    {" abs acos acosh addmm asin asinh atan atan2 atanh bmm ceil cos cosh diag diag_embed dot erf"
     " exp expm1 eye floor full_like isfinite isinf isnan linspace log log10 log1p log2 logical_and"
     " logical_not logical_or masked_select maximum minimum mm mv nan_to_num ones_like outer"
     " rand_like randn_like reciprocal relu roll round rsqrt sigmoid sign sin sinh sqrt square tan"
     " tanh topk trace tril triu zeros_like ",
     "torch.{name}({...}{*})"},
};

/* The engine's ops take the arguments of the public functions. */
static const Family of_engine[] = {
    {" index_put index_put_ ", "torch.ops.aten.{name}({0}, [{2+}], {1}{*})"},
    {" binary_cross_entropy_with_logits ", "F.{name}({0}, {1}, {2}, pos_weight={3}{*})"},
    {" embedding ", "F.embedding({0}, {1}{*})"},
    {" huber_loss l1_loss mse_loss ", "F.{name}({0}, {1}{*})"},
    {" diff ", "torch.diff({0}, prepend={1}, append={2}{*})"},
    {" searchsorted ", "torch.searchsorted({0}, {1|input}, sorter={2}{*})"},
    {" batch_norm instance_norm ", "F.{name}({0}, {1}, {2}, {3}, {4}{*})"},
    {" adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d"
     " adaptive_max_pool2d adaptive_max_pool3d adaptive_max_pool1d_with_indices"
     " adaptive_max_pool2d_with_indices adaptive_max_pool3d_with_indices avg_pool1d avg_pool2d"
     " avg_pool3d binary_cross_entropy celu cross_entropy elu hardshrink kl_div logsigmoid"
     " margin_ranking_loss max_pool1d_with_indices max_pool2d_with_indices max_pool3d_with_indices"
     " nll_loss normalize relu6 selu smooth_l1_loss soft_margin_loss softshrink softsign tanhshrink"
     " threshold ",
     "F.{name}({...}{*})"},

    /* Its own primitives, which a graph or a rule calls by themselves. */
    {" lift_fresh lift_fresh_copy ", "{0}.clone()"},
    {" copy ", "{0}.clone().copy_({1|src})"},
    {" zero ", "torch.zeros_like({0})"},
    {" trunc_divide ", "torch.div({0|self}, {1|other}, rounding_mode=\"trunc\")"},
    {" gelu_backward sigmoid_backward tanh_backward ", "torch.ops.aten.{name}({0}, {1})"},
    {" exact_gelu ", "F.gelu({0})"},
    {" standardize ",
     "F.layer_norm({0}.movedim({dim}, -1), [{0}.size({dim})], eps={eps}).movedim(-1, {dim})"},
    {" running_argmax ", "{0}.cummax({dim}).indices"},
    {" running_argmin ", "{0}.cummin({dim}).indices"},
    {" solve ", "torch.linalg.solve({0}, {1})"},
    {" inverse ", "torch.linalg.inv({0})"},
    {" cholesky ", "torch.linalg.cholesky({0}, upper={upper|=False})"},
    {" det_sign ", "torch.linalg.slogdet({0}).sign"},
    {" log_abs_det ", "torch.linalg.slogdet({0}).logabsdet"},
};

static const char primitives_that_pytorch_lacks[] =
    " check_index check_range cholesky_info cofactors cofactors_slope convolution_filters"
    " convolution_image convolution_response eigenvalues eigenvectors eigh_factors left_vectors"
    " lu_info peak_positions pseudoinverse qr_basis right_vectors scatter_amax scatter_amin shift"
    " singular_values standardize_backward substitute surprise svd_factors ties weigh_gradient ";

/* PyTorch's take those of ATen's schemas. */
static const Family of_pytorch[] = {
    {" index_put index_put_ ", "torch.ops.aten.{name}({0}, [{1-}], {last}{*})"},
    {" batch_norm ", "F.batch_norm({0}, {3}, {4}, {1}, {2}, {training}, {momentum}, {eps})"},
    {" instance_norm ",
     "F.instance_norm({0}, {3}, {4}, {1}, {2}, {use_input_stats}, {momentum}, {eps})"},
    {" diff ", "torch.diff({0}, prepend={1}, append={2}{*})"},
    {" embedding ", "F.embedding({1}, {0})"},
    {" cross_entropy_loss nll_loss_nd binary_cross_entropy ",
     "torch.ops.aten.{name}({0}, {1}, {2}{*})"},
};

static const char *find(const Family *families, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (husk_name_is_among(name, families[i].names))
            return families[i].spelling;
    }
    return NULL;
}

const char *husk_op_operator(const char *name)
{
    return find(operators, G_N_ELEMENTS(operators), name);
}

const char *husk_op_spelling(const char *name, bool is_from_pytorch)
{
    const char *spelling = is_from_pytorch ? find(of_pytorch, G_N_ELEMENTS(of_pytorch), name)
                                           : find(of_engine, G_N_ELEMENTS(of_engine), name);

    spelling = spelling ? spelling : find(shared, G_N_ELEMENTS(shared), name);
    if (spelling)
        return spelling;
    if (g_str_has_prefix(name, "linalg_"))
        return "torch.linalg.{tail}({...}{*})";
    if (*name != '_' && g_str_has_suffix(name, "_"))
        return "{0}.{name}({1+}{*})";
    if (is_from_pytorch)
        return "torch.ops.aten.{name}({...}{*})";
    if (g_str_has_prefix(name, "special_"))
        return "torch.special.{tail}({...}{*})";
    if (*name == '_' || husk_name_is_among(name, primitives_that_pytorch_lacks))
        return NULL;
    return "torch.{name}({...}{*})";
}
