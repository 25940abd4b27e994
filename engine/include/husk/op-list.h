/*
 * The ops of the C API; ops.h explains it. A line gives the name and the parameters, and then how
 * those reach the dispatcher, which callers can ignore. This file is included several times.
 */
/* clang-format off */

/* Making tensors */
HUSK_FACTORY(zeros)
HUSK_FACTORY(ones)
HUSK_FACTORY(rand)
HUSK_FACTORY(randn)
HUSK_OP(full, (HuskInts shape, HuskTensor *number, HuskDType dtype),
        IN(number), ARGS(INTS(shape), DTYPE(dtype)))
HUSK_OP(zeros_like, (HuskTensor *self), IN(self), ARGS(NONE))
HUSK_OP(ones_like, (HuskTensor *self), IN(self), ARGS(NONE))
HUSK_OP(eye, (int64_t rows, int64_t columns, HuskDType dtype),
        NO_INPUTS, ARGS(INT(rows), INT(columns), DTYPE(dtype)))
HUSK_OP(arange, (HuskTensor *start, HuskTensor *end, HuskTensor *step, HuskDType dtype),
        IN(start, end, step), ARGS(DTYPE(dtype)))
HUSK_OP(linspace, (double start, double end, int64_t steps, HuskDType dtype),
        NO_INPUTS, ARGS(REAL(start), REAL(end), INT(steps), DTYPE(dtype)))
HUSK_OP(randint, (int64_t low, int64_t high, HuskInts shape, HuskDType dtype),
        NO_INPUTS, ARGS(INT(low), INT(high), INTS(shape), DTYPE(dtype)))

/* Arithmetic */
HUSK_UNARY(abs)
HUSK_UNARY(neg)
HUSK_BINARY(add)
HUSK_BINARY(sub)
HUSK_BINARY(rsub)
HUSK_BINARY(mul)
HUSK_BINARY(div)
HUSK_BINARY(pow)
HUSK_BINARY(atan2)
HUSK_BINARY(hypot)
HUSK_BINARY(logaddexp)

/* Real functions */
HUSK_UNARY(square)
HUSK_UNARY(sqrt)
HUSK_UNARY(rsqrt)
HUSK_UNARY(reciprocal)
HUSK_UNARY(exp)
HUSK_UNARY(exp2)
HUSK_UNARY(expm1)
HUSK_UNARY(log)
HUSK_UNARY(log2)
HUSK_UNARY(log10)
HUSK_UNARY(log1p)
HUSK_UNARY(sin)
HUSK_UNARY(cos)
HUSK_UNARY(tan)
HUSK_UNARY(asin)
HUSK_UNARY(acos)
HUSK_UNARY(atan)
HUSK_UNARY(sinh)
HUSK_UNARY(cosh)
HUSK_UNARY(tanh)
HUSK_UNARY(asinh)
HUSK_UNARY(acosh)
HUSK_UNARY(atanh)
HUSK_UNARY(sigmoid)
HUSK_UNARY(erf)
HUSK_UNARY(erfc)

/* Rounding */
HUSK_UNARY(ceil)
HUSK_UNARY(floor)
HUSK_UNARY(round)
HUSK_UNARY(trunc)
HUSK_UNARY(sign)
HUSK_BINARY(floor_divide)
HUSK_BINARY(remainder)
HUSK_BINARY(fmod)

/* Comparison and logic */
HUSK_BINARY(eq)
HUSK_BINARY(ne)
HUSK_BINARY(lt)
HUSK_BINARY(le)
HUSK_BINARY(gt)
HUSK_BINARY(ge)
HUSK_BINARY(logical_and)
HUSK_BINARY(logical_or)
HUSK_BINARY(logical_xor)
HUSK_UNARY(logical_not)
HUSK_BINARY(bitwise_and)
HUSK_BINARY(bitwise_or)
HUSK_BINARY(bitwise_xor)
HUSK_UNARY(bitwise_not)
HUSK_UNARY(isfinite)
HUSK_UNARY(isinf)
HUSK_UNARY(isnan)
HUSK_UNARY(isneginf)
HUSK_UNARY(isposinf)

/* Selection */
HUSK_UNARY(relu)
HUSK_BINARY(maximum)
HUSK_BINARY(minimum)
HUSK_BINARY(clamp_min)
HUSK_BINARY(clamp_max)
HUSK_OP(where, (HuskTensor *condition, HuskTensor *if_true, HuskTensor *if_false),
        IN(condition, if_true, if_false), NO_ARGS)
HUSK_OP(masked_fill, (HuskTensor *self, HuskTensor *mask, HuskTensor *value),
        IN(self, mask, value), NO_ARGS)

/* Reductions. With HUSK_NO_INTS they take in all dimensions. The norm is Euclidean. */
HUSK_REDUCTION(sum)
HUSK_REDUCTION(mean)
HUSK_REDUCTION(prod)
HUSK_REDUCTION(amax)
HUSK_REDUCTION(amin)
HUSK_REDUCTION(argmax)
HUSK_REDUCTION(argmin)
HUSK_REDUCTION(all)
HUSK_REDUCTION(any)
HUSK_REDUCTION(logsumexp)
HUSK_REDUCTION(norm)
HUSK_WITH_INTS(sum_to_size)

/* Along one dimension */
HUSK_ALONG(cumsum)
HUSK_ALONG(cumprod)
HUSK_ALONG(softmax)
HUSK_ALONG(log_softmax)
HUSK_OP(argsort, (HuskTensor *self, int64_t dim, bool descending),
        IN(self), ARGS(INT(dim), FLAG(descending), NONE))

/* Views and copies */
HUSK_UNARY(clone)
HUSK_UNARY(contiguous)
HUSK_UNARY(detach)
HUSK_OP(to, (HuskTensor *self, HuskDType dtype), IN(self), ARGS(DTYPE(dtype)))
HUSK_WITH_INTS(reshape)
HUSK_WITH_INTS(view)
HUSK_WITH_INTS(expand)
HUSK_WITH_INTS(permute)
HUSK_WITH_INTS(squeeze)
HUSK_WITH_INTS(flip)
HUSK_ALONG(unsqueeze)
HUSK_OP(transpose, (HuskTensor *self, int64_t dim0, int64_t dim1),
        IN(self), ARGS(INT(dim0), INT(dim1)))
HUSK_OP(movedim, (HuskTensor *self, HuskInts source, HuskInts destination),
        IN(self), ARGS(INTS(source), INTS(destination)))
HUSK_OP(flatten, (HuskTensor *self, int64_t first, int64_t last),
        IN(self), ARGS(INT(first), INT(last)))

/* Parts */
HUSK_OP(select, (HuskTensor *self, int64_t dim, int64_t index),
        IN(self), ARGS(INT(dim), INT(index)))
HUSK_OP(select_scatter, (HuskTensor *self, HuskTensor *src, int64_t dim, int64_t index),
        IN(self, src), ARGS(INT(dim), INT(index)))
HUSK_OP(slice, (HuskTensor *self, int64_t dim, int64_t start, int64_t end, int64_t step),
        IN(self), ARGS(INT(dim), INT(start), INT(end), INT(step)))
HUSK_OP(slice_scatter,
        (HuskTensor *self, HuskTensor *src, int64_t dim, int64_t start, int64_t end, int64_t step),
        IN(self, src), ARGS(INT(dim), INT(start), INT(end), INT(step)))
HUSK_OP(narrow, (HuskTensor *self, int64_t dim, int64_t start, int64_t length),
        IN(self), ARGS(INT(dim), INT(start), INT(length)))
HUSK_OP(diagonal, (HuskTensor *self, int64_t offset, int64_t dim1, int64_t dim2),
        IN(self), ARGS(INT(offset), INT(dim1), INT(dim2)))
HUSK_OP(diagonal_scatter,
        (HuskTensor *self, HuskTensor *src, int64_t offset, int64_t dim1, int64_t dim2),
        IN(self, src), ARGS(INT(offset), INT(dim1), INT(dim2)))
HUSK_OP(diag_embed, (HuskTensor *self, int64_t offset, int64_t dim1, int64_t dim2),
        IN(self), ARGS(INT(offset), INT(dim1), INT(dim2)))

/* Joining */
HUSK_OP(cat, (HuskTensors tensors, int64_t dim), tensors, ARGS(INT(dim)))
HUSK_OP(stack, (HuskTensors tensors, int64_t dim), tensors, ARGS(INT(dim)))

/* Indices */
HUSK_UNARY(nonzero)
HUSK_OP(gather, (HuskTensor *self, int64_t dim, HuskTensor *index),
        IN(self, index), ARGS(INT(dim)))
HUSK_OP(index_select, (HuskTensor *self, int64_t dim, HuskTensor *index),
        IN(self, index), ARGS(INT(dim)))
HUSK_OP(scatter, (HuskTensor *self, int64_t dim, HuskTensor *index, HuskTensor *src),
        IN(self, index, src), ARGS(INT(dim)))
HUSK_OP(scatter_add, (HuskTensor *self, int64_t dim, HuskTensor *index, HuskTensor *src),
        IN(self, index, src), ARGS(INT(dim)))

/* Products */
HUSK_BINARY(matmul)
HUSK_BINARY(dot)
HUSK_BINARY(mv)
HUSK_BINARY(mm)
HUSK_BINARY(bmm)
HUSK_BINARY(outer)
