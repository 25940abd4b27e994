/*
 * The ops that the C API does not export: those that only rules call, and then those that only
 * scripts do. Overloads are tried in the order of the public list followed by this one.
 */
/* clang-format off */
HUSK_UNARY(alias)
HUSK_UNARY(contiguous_copy)
HUSK_UNARY(lift_fresh)
HUSK_BINARY(sigmoid_backward)
HUSK_BINARY(tanh_backward)
HUSK_BINARY(trunc_divide)
HUSK_OP(check_index, (HuskTensor *index, HuskTensor *lowest, HuskTensor *size),
        IN(index, lowest, size), NO_ARGS)
HUSK_OP(permutations, (HuskInts shape), NO_INPUTS, ARGS(INTS(shape)))
HUSK_OP(shift, (HuskTensor *self, int64_t dim, int64_t count, double fill),
        IN(self), ARGS(INT(dim), INT(count), REAL(fill)))
HUSK_OP(to_copy, (HuskTensor *self, HuskDType dtype), IN(self), ARGS(DTYPE(dtype)))
HUSK_FACTORY(randn_singly)
HUSK_OP(check_range, (HuskTensor *values, HuskTensor *lowest, HuskTensor *highest),
        IN(values, lowest, highest), NO_ARGS)
HUSK_OP(uniform, (HuskTensor *self, double from, double to), IN(self), ARGS(REAL(from), REAL(to)))
HUSK_OP(normal_like, (HuskTensor *self, double mean, double std),
        IN(self), ARGS(REAL(mean), REAL(std)))
HUSK_OP(exponential, (HuskTensor *self, double rate), IN(self), ARGS(REAL(rate)))
HUSK_BINARY(bernoulli)
HUSK_OP(index_add,
        (HuskTensor *self, int64_t dim, HuskTensor *index, HuskTensor *source, HuskTensor *alpha),
        IN(self, index, source, alpha), ARGS(INT(dim)))
HUSK_OP(index_copy, (HuskTensor *self, int64_t dim, HuskTensor *index, HuskTensor *source),
        IN(self, index, source), ARGS(INT(dim)))

/* arithmetic.c */
HUSK_SCRIPT_OP(add_scaled)
HUSK_SCRIPT_OP(sub_scaled)
HUSK_SCRIPT_OP(addcmul)
HUSK_SCRIPT_OP(addcdiv)
HUSK_SCRIPT_OP(lerp)
HUSK_SCRIPT_OP(positive)

/* functions.c */
HUSK_SCRIPT_OP(deg2rad)
HUSK_SCRIPT_OP(rad2deg)

/* rounding.c */
HUSK_SCRIPT_OP(round_decimals)
HUSK_SCRIPT_OP(frac)
HUSK_SCRIPT_OP(div_rounding)

/* logic.c */
HUSK_SCRIPT_OP(isclose)

/* selection.c */
HUSK_SCRIPT_OP(clamp)
HUSK_SCRIPT_OP(nan_to_num)
HUSK_SCRIPT_OP(tril)
HUSK_SCRIPT_OP(triu)

/* reductions.c */
HUSK_SCRIPT_OP(sum_in_dtype)
HUSK_SCRIPT_OP(mean_in_dtype)
HUSK_SCRIPT_OP(prod_in_dtype)
HUSK_SCRIPT_OP(count_nonzero)

/* statistics.c */
HUSK_SCRIPT_OP(var)
HUSK_SCRIPT_OP(std)
HUSK_SCRIPT_OP(var_of_all)
HUSK_SCRIPT_OP(std_of_all)
HUSK_SCRIPT_OP(var_mean)
HUSK_SCRIPT_OP(std_mean)
HUSK_SCRIPT_OP(p_norm)
HUSK_SCRIPT_OP(named_norm)
HUSK_SCRIPT_OP(max)
HUSK_SCRIPT_OP(max_of_two)
HUSK_SCRIPT_OP(max_along)
HUSK_SCRIPT_OP(min)
HUSK_SCRIPT_OP(min_of_two)
HUSK_SCRIPT_OP(min_along)
HUSK_SCRIPT_OP(sort)
HUSK_SCRIPT_OP(topk)

/* scans.c */
HUSK_SCRIPT_OP(cumsum_in_dtype)
HUSK_SCRIPT_OP(cumprod_in_dtype)
HUSK_SCRIPT_OP(softmax_in_dtype)
HUSK_SCRIPT_OP(log_softmax_in_dtype)
HUSK_SCRIPT_OP(diff)

/* parts.c */
HUSK_SCRIPT_OP(diag)
HUSK_SCRIPT_OP(trace)

/* shaping.c */
HUSK_SCRIPT_OP(t)
HUSK_SCRIPT_OP(unflatten)
HUSK_SCRIPT_OP(ravel)
HUSK_SCRIPT_OP(expand_as)
HUSK_SCRIPT_OP(reshape_as)
HUSK_SCRIPT_OP(view_as)
HUSK_SCRIPT_OP(broadcast_to)
HUSK_SCRIPT_OP(broadcast_tensors)
HUSK_SCRIPT_OP(tile)
HUSK_SCRIPT_OP(repeat)
HUSK_SCRIPT_OP(repeat_interleave)
HUSK_SCRIPT_OP(roll)

/* joining.c */
HUSK_SCRIPT_OP(cat_any)
HUSK_SCRIPT_OP(hstack)
HUSK_SCRIPT_OP(vstack)
HUSK_SCRIPT_OP(column_stack)
HUSK_SCRIPT_OP(unbind)
HUSK_SCRIPT_OP(split)
HUSK_SCRIPT_OP(split_sizes)
HUSK_SCRIPT_OP(chunk)

/* gathering.c */
HUSK_SCRIPT_OP(scatter_value)
HUSK_SCRIPT_OP(index_fill)
HUSK_SCRIPT_OP(take_along_dim)

/* indexing.c */
HUSK_SCRIPT_OP(index)
HUSK_SCRIPT_OP(masked_select)
HUSK_SCRIPT_OP(take)
HUSK_SCRIPT_OP(index_put)

/* factories.c */
HUSK_SCRIPT_OP(empty)
HUSK_SCRIPT_OP(empty_like)
HUSK_SCRIPT_OP(full_like)
HUSK_SCRIPT_OP(new_empty)
HUSK_SCRIPT_OP(new_full)
HUSK_SCRIPT_OP(new_ones)
HUSK_SCRIPT_OP(new_zeros)
HUSK_SCRIPT_OP(scalar_tensor)
HUSK_SCRIPT_OP(arange_to)
HUSK_SCRIPT_OP(randint_below)
HUSK_SCRIPT_OP(randperm)

/* draws.c */
HUSK_SCRIPT_OP(rand_like)
HUSK_SCRIPT_OP(randint_like)
HUSK_SCRIPT_OP(randint_like_below)
HUSK_SCRIPT_OP(random)
HUSK_SCRIPT_OP(random_below)
HUSK_SCRIPT_OP(randn_like)
HUSK_SCRIPT_OP(normal_sized)
HUSK_SCRIPT_OP(normal)
HUSK_SCRIPT_OP(bernoulli_of)

#include "engine/ops/linalg/list.h"
#include "engine/ops/nn/list.h"
#include "engine/ops/writes/list.h"
