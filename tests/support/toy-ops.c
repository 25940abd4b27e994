/* The toy's kernels and derivatives. */
#include <math.h>

#include "tests/support/toy-internal.h"

static Toy *allocate_like(int ndim, const int64_t *shape)
{
    Toy *x = toy_allocate(sizeof *x);

    x->ndim = ndim;
    x->length = 1;
    for (int axis = ndim - 1; axis >= 0; axis--) {
        x->shape[axis] = shape[axis];
        x->strides[axis] = x->length;
        x->length *= shape[axis];
    }
    x->data = toy_allocate((x->length + 1) * sizeof *x->data);
    x->memo = toy_allocate(sizeof *x->memo);
    return x;
}

Toy *toy_tensor_of(int ndim, const int64_t *shape, const float *elements)
{
    Toy *x = allocate_like(ndim, shape);

    for (int64_t i = 0; i < x->length; i++)
        x->data[i] = elements ? elements[i] : (float)(i + 1);
    return toy_record_plain(x);
}

/* The element at @index in row-major order. */
static float element(const Toy *x, int64_t index)
{
    int64_t offset = 0;

    for (int axis = x->ndim - 1; axis >= 0; index /= x->shape[axis--])
        offset += index % x->shape[axis] * x->strides[axis];
    return x->data[offset];
}

static void remove_axis(Toy *x, int axis)
{
    for (x->ndim--; axis < x->ndim; axis++) {
        x->shape[axis] = x->shape[axis + 1];
        x->strides[axis] = x->strides[axis + 1];
    }
}

static void insert_axis(Toy *x, int axis, int64_t size, int64_t stride)
{
    for (int i = x->ndim++; i > axis; i--) {
        x->shape[i] = x->shape[i - 1];
        x->strides[i] = x->strides[i - 1];
    }
    x->shape[axis] = size;
    x->strides[axis] = stride;
}

static Toy *view_of(const Toy *x)
{
    Toy *view = toy_allocate(sizeof *view);

    *view = *x;
    return view;
}

static Toy *pointwise_kernel(const ToyCall *call)
{
    const Toy *a = call->in[0];
    const Toy *b = call->in[1];
    Toy *out = allocate_like(a->ndim, a->shape);

    g_assert(!b || memcmp(a->shape, b->shape, a->ndim * sizeof *a->shape) == 0);
    for (int64_t i = 0; i < out->length; i++)
        out->data[i] = call->op->element(element(a, i), b ? element(b, i) : (float)call->number);
    return out;
}

static Toy *sum_kernel(const ToyCall *call)
{
    const Toy *x = call->in[0];
    Toy slice = *x;

    remove_axis(&slice, call->dims[0]);
    Toy *out = allocate_like(slice.ndim, slice.shape);
    for (int64_t k = 0; k < x->shape[call->dims[0]]; k++) {
        slice.data = x->data + k * x->strides[call->dims[0]];
        for (int64_t i = 0; i < out->length; i++)
            out->data[i] += element(&slice, i);
    }
    return out;
}

static Toy *expand_kernel(const ToyCall *call)
{
    Toy *view = view_of(call->in[0]);

    insert_axis(view, call->dims[0], (int64_t)call->number, 0);
    return view;
}

static Toy *movedim_kernel(const ToyCall *call)
{
    const Toy *x = call->in[0];
    Toy *view = view_of(x);

    remove_axis(view, call->dims[0]);
    insert_axis(view, call->dims[1], x->shape[call->dims[0]], x->strides[call->dims[0]]);
    return view;
}

#define POINTWISE(function, op_name, saved_inputs, value, derivative)       \
    static float function##_element(float a, float b)                       \
    {                                                                       \
        return value;                                                       \
    }                                                                       \
    static Toy *function##_chain(const ToyCall *call, Toy *seed, int index) \
    {                                                                       \
        return derivative;                                                  \
    }                                                                       \
    static const ToyOp function##_op = {.name = op_name,                    \
                                        .saved = (saved_inputs) << 1,       \
                                        .kernel = pointwise_kernel,         \
                                        .element = function##_element,      \
                                        .chain = function##_chain}

POINTWISE(sin, "sin", 1, sinf(a), toy_mul(seed, toy_cos(call->in[0])));
POINTWISE(cos, "cos", 1, cosf(a), toy_mul(seed, toy_scale(toy_sin(call->in[0]), -1)));
POINTWISE(log, "log", 1, logf(a), toy_div(seed, call->in[0]));
POINTWISE(add, "add", 0, a + b, seed);
POINTWISE(mul, "mul", 3, (a * b), toy_mul(seed, call->in[1 - index]));
POINTWISE(scale, "mul", 0, (a * b), toy_scale(seed, call->number));
POINTWISE(div, "div", 3, a / b,
          toy_div(index ? toy_mul(seed, toy_scale(call->out, -1)) : seed, call->in[1]));

static Toy *sum_chain(const ToyCall *call, Toy *seed, int index)
{
    return toy_expand(seed, call->dims[0], call->in[0]->shape[call->dims[0]]);
}

static Toy *expand_chain(const ToyCall *call, Toy *seed, int index)
{
    return toy_sum(seed, call->dims[0]);
}

static Toy *movedim_chain(const ToyCall *call, Toy *seed, int index)
{
    return toy_movedim(seed, call->dims[1], call->dims[0]);
}

Toy *toy_sin(Toy *x)
{
    return toy_call((ToyCall){&sin_op, .in = {x}});
}

Toy *toy_cos(Toy *x)
{
    return toy_call((ToyCall){&cos_op, .in = {x}});
}

Toy *toy_log(Toy *x)
{
    return toy_call((ToyCall){&log_op, .in = {x}});
}

Toy *toy_add(Toy *a, Toy *b)
{
    return toy_call((ToyCall){&add_op, .in = {a, b}});
}

Toy *toy_mul(Toy *a, Toy *b)
{
    return toy_call((ToyCall){&mul_op, .in = {a, b}});
}

Toy *toy_div(Toy *a, Toy *b)
{
    return toy_call((ToyCall){&div_op, .in = {a, b}});
}

Toy *toy_scale(Toy *x, double factor)
{
    return toy_call((ToyCall){&scale_op, .in = {x}, .number = factor});
}

Toy *toy_sum(Toy *x, int dim)
{
    static const ToyOp op = {"sum", {"dim"}, .kernel = sum_kernel, .chain = sum_chain};

    return toy_call((ToyCall){&op, .in = {x}, .dims = {dim}});
}

Toy *toy_expand(Toy *x, int dim, int64_t size)
{
    static const ToyOp op = {"expand", {"dim"}, .kernel = expand_kernel, .chain = expand_chain};

    return toy_call((ToyCall){&op, .in = {x}, .dims = {dim}, .number = (double)size});
}

Toy *toy_movedim(Toy *x, int source, int destination)
{
    static const ToyOp op = {
        "movedim", {"source", "destination"}, .kernel = movedim_kernel, .chain = movedim_chain};

    return toy_call((ToyCall){&op, .in = {x}, .dims = {source, destination}});
}
