/*
 * The ops that the C API does not export: those that only rules call, and then those that only
 * scripts do. Overloads are tried in the order of this list, and then of the public one.
 */
/* clang-format off */
HUSK_UNARY(alias)
HUSK_UNARY(contiguous_copy)
HUSK_UNARY(lift_fresh)
HUSK_UNARY(lift_fresh_copy)
HUSK_UNARY(t)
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
HUSK_OP(check_range,
        (HuskTensor *values, HuskTensor *lowest, HuskTensor *highest, const char *what),
        IN(values, lowest, highest), ARGS({.text = what}))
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
HUSK_UNARY(digamma)
HUSK_UNARY(logit)
HUSK_BINARY(polygamma)
HUSK_BINARY(xlogy)
HUSK_BINARY(ties)
HUSK_REDUCTION(largest)
HUSK_REDUCTION(smallest)
HUSK_ALONG(running_argmax)
HUSK_ALONG(running_argmin)
HUSK_OP(search_rows, (HuskTensor *sorted, HuskTensor *values, bool right),
        IN(sorted, values), ARGS(FLAG(right)))
HUSK_OP(scatter_value, (HuskTensor *self, int64_t dim, HuskTensor *index, HuskTensor *value),
        IN(self, index, value), ARGS(INT(dim)))
HUSK_OP(scatter_amax, (HuskTensor *self, int64_t dim, HuskTensor *index, HuskTensor *src),
        IN(self, index, src), ARGS(INT(dim)))
HUSK_OP(scatter_amin, (HuskTensor *self, int64_t dim, HuskTensor *index, HuskTensor *src),
        IN(self, index, src), ARGS(INT(dim)))

/* arithmetic.c */
HUSK_SCRIPT_OP(add_scaled)
HUSK_SCRIPT_OP(sub_scaled)
HUSK_SCRIPT_OP(addcmul)
HUSK_SCRIPT_OP(addcdiv)
HUSK_SCRIPT_OP(lerp)
HUSK_SCRIPT_OP(positive)
HUSK_SCRIPT_OP(logaddexp2)
HUSK_SCRIPT_OP(copysign)
HUSK_SCRIPT_OP(float_power)
HUSK_SCRIPT_OP(rsub_scaled)
HUSK_SCRIPT_OP(conj)
HUSK_SCRIPT_OP(real)

/* functions.c */
HUSK_SCRIPT_OP(deg2rad)
HUSK_SCRIPT_OP(rad2deg)

/* rounding.c */
HUSK_SCRIPT_OP(round_decimals)
HUSK_SCRIPT_OP(frac)
HUSK_SCRIPT_OP(div_rounding)

/* logic.c */
HUSK_SCRIPT_OP(isclose)
HUSK_SCRIPT_OP(signbit)
HUSK_SCRIPT_OP(bitwise_left_shift)
HUSK_SCRIPT_OP(bitwise_right_shift)

/* selection.c */
HUSK_SCRIPT_OP(clamp)
HUSK_SCRIPT_OP(nan_to_num)
HUSK_SCRIPT_OP(tril)
HUSK_SCRIPT_OP(triu)
HUSK_SCRIPT_OP(fmax)
HUSK_SCRIPT_OP(fmin)
HUSK_SCRIPT_OP(heaviside)

/* reductions.c */
HUSK_SCRIPT_OP(sum_in_dtype)
HUSK_SCRIPT_OP(mean_in_dtype)
HUSK_SCRIPT_OP(prod_in_dtype)
HUSK_SCRIPT_OP(count_nonzero)
HUSK_SCRIPT_OP(aminmax)
HUSK_SCRIPT_OP(all_listed)
HUSK_SCRIPT_OP(any_listed)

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
HUSK_SCRIPT_OP(var_mean_of_all)
HUSK_SCRIPT_OP(std_mean_of_all)
HUSK_SCRIPT_OP(cummax)
HUSK_SCRIPT_OP(cummin)
HUSK_SCRIPT_OP(msort)
HUSK_SCRIPT_OP(cov)
HUSK_SCRIPT_OP(corrcoef)
HUSK_SCRIPT_OP(p_norm_in_dtype)

/* scans.c */
HUSK_SCRIPT_OP(cumsum_in_dtype)
HUSK_SCRIPT_OP(cumprod_in_dtype)
HUSK_SCRIPT_OP(softmax_in_dtype)
HUSK_SCRIPT_OP(log_softmax_in_dtype)
HUSK_SCRIPT_OP(diff)
HUSK_SCRIPT_OP(logcumsumexp)

/* parts.c */
HUSK_SCRIPT_OP(diag)
HUSK_SCRIPT_OP(trace)

/* shaping.c */
HUSK_SCRIPT_OP(squeeze_listed)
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
HUSK_SCRIPT_OP(atleast_1d)
HUSK_SCRIPT_OP(atleast_1d_each)
HUSK_SCRIPT_OP(atleast_2d)
HUSK_SCRIPT_OP(atleast_2d_each)
HUSK_SCRIPT_OP(atleast_3d)
HUSK_SCRIPT_OP(atleast_3d_each)
HUSK_SCRIPT_OP(dstack)
HUSK_SCRIPT_OP(flipud)
HUSK_SCRIPT_OP(fliplr)
HUSK_SCRIPT_OP(rot90)

/* joining.c */
HUSK_SCRIPT_OP(cat_any)
HUSK_SCRIPT_OP(hstack)
HUSK_SCRIPT_OP(vstack)
HUSK_SCRIPT_OP(column_stack)
HUSK_SCRIPT_OP(unbind)
HUSK_SCRIPT_OP(split)
HUSK_SCRIPT_OP(split_sizes)
HUSK_SCRIPT_OP(chunk)
HUSK_SCRIPT_OP(tensor_split)
HUSK_SCRIPT_OP(tensor_split_at)
HUSK_SCRIPT_OP(split_with_sizes)

/* gathering.c */
HUSK_SCRIPT_OP(index_fill)
HUSK_SCRIPT_OP(take_along_dim)
HUSK_SCRIPT_OP(gather_sparse)

/* indexing.c */
HUSK_SCRIPT_OP(index)
HUSK_SCRIPT_OP(masked_select)
HUSK_SCRIPT_OP(take)
HUSK_SCRIPT_OP(index_put)
HUSK_SCRIPT_OP(argwhere)
HUSK_SCRIPT_OP(where_true)
HUSK_SCRIPT_OP(masked_scatter)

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
HUSK_SCRIPT_OP(logspace)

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
HUSK_SCRIPT_OP(multinomial)

/* special.c */
HUSK_SCRIPT_OP(lgamma)
HUSK_SCRIPT_OP(polygamma_of)
HUSK_UNARY(erfinv)
HUSK_SCRIPT_OP(logit_clamped)
HUSK_UNARY(sinc)

/* searching.c */
HUSK_SCRIPT_OP(searchsorted)
HUSK_SCRIPT_OP(bucketize)
HUSK_SCRIPT_OP(isin)
HUSK_SCRIPT_OP(unique)
HUSK_SCRIPT_OP(bincount)
HUSK_SCRIPT_OP(histc)
HUSK_SCRIPT_OP(repeat_each)
HUSK_SCRIPT_OP(repeat_positions)

/* ranks.c */
HUSK_SCRIPT_OP(median)
HUSK_SCRIPT_OP(median_along)
HUSK_SCRIPT_OP(nanmedian)
HUSK_SCRIPT_OP(nanmedian_along)
HUSK_SCRIPT_OP(kthvalue)
HUSK_SCRIPT_OP(quantile)
HUSK_SCRIPT_OP(nanquantile)

/* combining.c */
HUSK_SCRIPT_OP(scatter_reduce)
HUSK_SCRIPT_OP(index_reduce)
HUSK_SCRIPT_OP(scatter_combining)

/* grids.c */
HUSK_SCRIPT_OP(meshgrid)
HUSK_SCRIPT_OP(cartesian_prod)
HUSK_SCRIPT_OP(block_diag)
HUSK_SCRIPT_OP(diagflat)
HUSK_SCRIPT_OP(tril_indices)
HUSK_SCRIPT_OP(triu_indices)

/* measures.c */
HUSK_SCRIPT_OP(dist)
HUSK_SCRIPT_OP(cdist)
HUSK_SCRIPT_OP(trapezoid)
HUSK_SCRIPT_OP(cumulative_trapezoid)
HUSK_SCRIPT_OP(nansum)
HUSK_SCRIPT_OP(nanmean)

#include "engine/ops/linalg/list.h"
#include "engine/ops/nn/list.h"
#include "engine/ops/writes/list.h"
