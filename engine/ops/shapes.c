#include <float.h>

#include "engine/kernels/pointwise.h"
#include "engine/ops/family.h"

/* That they are equal is the guard that most other inputs will pass. */
static bool broadcast_symbolic(HuskSize *size, HuskSize other)
{
    if (!husk_either_symbolic(*size, other))
        return false;
    if (!husk_size_eq(*size, other) && !husk_size_eq(*size, 1))
        return husk_size_eq(other, 1);
    if (!husk_is_symbolic(other) || husk_size_same(*size, 1))
        *size = other;
    return true;
}

bool husk_broadcast(HuskSizes *sizes, HuskInts other)
{
    int missing = other.count - sizes->count;

    if (missing > 0) {
        for (int i = other.count - 1; i >= 0; i--)
            sizes->items[i] = i >= missing ? sizes->items[i - missing] : 1;
        sizes->count = other.count;
    }
    for (int i = 0; i < other.count; i++) {
        HuskSize *size = &sizes->items[sizes->count - other.count + i];

        if (*size == 1)
            *size = other.items[i];
        else if (other.items[i] != 1 && other.items[i] != *size &&
                 !broadcast_symbolic(size, other.items[i]))
            return false;
    }
    return true;
}

bool husk_broadcast_all(HuskSizes *sizes, HuskTensors tensors, const char *who)
{
    sizes->count = 0;
    for (int i = 0; i < tensors.count; i++) {
        HuskTensor *tensor = tensors.items[i];

        if (sizes->count == 0) {
            husk_sizes_set(sizes, husk_sizes_of(tensor));
        } else if (tensor->ndim > 0 && !husk_broadcast(sizes, husk_sizes_of(tensor))) {
            husk_broadcast_all(sizes, (HuskTensors){tensors.items, i}, who);
            return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                                "%s: the shapes %s and %s do not broadcast", who,
                                husk_show_ints(husk_ints(sizes)).text,
                                husk_show_ints(husk_sizes_of(tensor)).text);
        }
    }
    return true;
}

bool husk_shape_same(const HuskCall *call, HuskShape *shape)
{
    shape->dtype = call->in[0]->dtype;
    husk_sizes_set(&shape->sizes, husk_sizes_of(call->in[0]));
    return true;
}

bool husk_shape_same_float(const HuskCall *call, HuskShape *shape)
{
    return husk_require_float(call, 0) && husk_shape_same(call, shape);
}

bool husk_shape_pointwise(const HuskCall *call, HuskShape *shape)
{
    const HuskLoops *loops = call->op->loops;
    HuskDType dtype = husk_operand_dtype(call, call->in);

    if (!loops->of[dtype]) {
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DTYPE_MISMATCH,
                         "%s is not defined for %s", call->op->name, husk_dtype_name(dtype));
    }
    if (loops->n_conditions && call->in[0]->dtype != HUSK_BOOL) {
        return husk_fail_dtype("%s: the condition must be bool, not %s", call->op->name,
                               husk_show(call->in[0]).text);
    }
    if (loops->selects && !husk_require_numbers_fit(call, dtype))
        return false;
    shape->dtype = loops->gives == HUSK_GIVES_BOOL ? HUSK_BOOL : dtype;
    return husk_broadcast_all(&shape->sizes, husk_inputs(call), call->op->name);
}

void husk_shape_without(const HuskCall *call, HuskInts dims, bool keepdim, HuskShape *shape)
{
    const HuskTensor *self = call->in[0];
    uint64_t gone = husk_dim_mask(dims);

    shape->dtype = self->dtype;
    shape->sizes.count = 0;
    for (int dim = 0; dim < self->ndim; dim++) {
        if (!husk_has_dim(gone, dim))
            husk_sizes_push(&shape->sizes, self->sizes[dim]);
        else if (keepdim)
            husk_sizes_push(&shape->sizes, 1);
    }
}

bool husk_require_float(const HuskCall *call, int i)
{
    return husk_is_float(call->in[i]->dtype) ||
           husk_fail_on(call->in[i], HUSK_ERROR_RUNTIME, HUSK_DTYPE_MISMATCH,
                        "%s needs a floating-point tensor, not %s", call->op->name,
                        husk_show(call->in[i]).text);
}

bool husk_require_ndim(const HuskCall *call, int i, int least, int most)
{
    HuskTensor *tensor = call->in[i];
    bool too_few = tensor->ndim < least;
    const char *bound = too_few ? "at least " : "at most ";

    return (!too_few && tensor->ndim <= most) ||
           husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                        "%s needs a tensor that is %s%d-d, not %s", call->op->name,
                        least == most ? "" : bound, too_few ? least : most, husk_show(tensor).text);
}

bool husk_require_axis(const HuskCall *call)
{
    return call->in[0]->ndim > 0 ||
           husk_fail_on(call->in[0], HUSK_ERROR_INDEX, HUSK_BAD_INDEX,
                        "%s: a 0-d tensor cannot be indexed", call->op->name);
}

static bool fits(double value, HuskDType dtype)
{
    if (dtype == HUSK_INT32 || dtype == HUSK_INT64)
        return dtype == HUSK_INT32 ? value > INT32_MIN - 1.0 && value < INT32_MAX + 1.0
                                   : fabs(value) <= 0x1p63;
    return dtype != HUSK_FLOAT32 || !isfinite(value) || fabs(value) <= FLT_MAX;
}

bool husk_require_numbers_fit(const HuskCall *call, HuskDType dtype)
{
    for (int i = 0; i < call->n_in; i++) {
        const HuskTensor *input = call->in[i];

        if (input->is_number && !husk_is_none(input) && !input->storage->fake &&
            !fits(husk_number_value(input), dtype)) {
            return husk_fail_dtype("%s: %g is out of the range of %s", husk_asked_name(call),
                                   husk_number_value(input), husk_dtype_name(dtype));
        }
    }
    return true;
}

HuskSize husk_count_along(const HuskTensor *tensor, HuskInts dims)
{
    HuskSize count = 1;

    for (int i = 0; i < dims.count; i++)
        count = husk_size_mul(count, tensor->sizes[dims.items[i]]);
    return count;
}
