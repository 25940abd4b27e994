/* Convolutions. Three primitives are each other's derivatives; see kernels/convolution.h. */
#include <string.h>

#include "engine/ops/nn/windows.h"

static const HuskOp *const primitives[HUSK_N_ROLES] = {
    &husk_op_convolution_image, &husk_op_convolution_filters, &husk_op_convolution_response};

/* How many axes are not part of the stack. */
static int own_ndim(const HuskCall *call)
{
    return call->args[HUSK_CONV_SIZE].ints.count + 2;
}

static HuskInts stack_of(const HuskCall *call, const HuskTensor *tensor)
{
    return (HuskInts){tensor->sizes, tensor->ndim - own_ndim(call)};
}

/* Only the composites below call the primitives, and they have checked the arguments. */
static bool convolution_shape(const HuskCall *call, HuskShape *shape)
{
    const HuskSize *first = husk_last_sizes(call->in[0], own_ndim(call)).items;
    const HuskSize *second = husk_last_sizes(call->in[1], own_ndim(call)).items;
    HuskInts size = call->args[HUSK_CONV_SIZE].ints;
    int64_t groups = call->args[HUSK_CONV_GROUPS].integer;
    const HuskSize leading[HUSK_N_ROLES][2] = {
        [HUSK_IMAGE] = {second[0], husk_size_mul(first[1], groups)},
        [HUSK_FILTERS] = {second[1], husk_size_div(first[1], groups)},
        [HUSK_RESPONSE] = {first[0], second[0]},
    };

    shape->dtype = call->in[0]->dtype;
    husk_sizes_set(&shape->sizes, stack_of(call, call->in[0]));
    husk_broadcast(&shape->sizes, stack_of(call, call->in[1]));
    husk_sizes_extend(&shape->sizes, leading[husk_computed_role(call)], 2);
    husk_sizes_extend(&shape->sizes, size.items, size.count);
    return true;
}

/* Where the filters are shared, the lanes become more samples, so that a gradient taken outside
 * the vmap never holds filters for each lane. */
static HuskTensor *convolution_batch(HuskBatch *batch)
{
    const HuskCall *call = batch->call;
    int samples = husk_computed_role(call) == HUSK_IMAGE;
    int ndim = batch->shape->sizes.count;

    if (husk_computed_role(call) != HUSK_FILTERS && batch->dims[1 - samples] < 0 &&
        ndim == own_ndim(call)) {
        batch->in[samples] = husk_flatten(husk_batch_front(batch, samples), 0, 1);
        return husk_batch_reshape(batch, husk_descend_with(call, batch->in));
    }
    for (int i = 0; i < call->n_in; i++)
        batch->in[i] = husk_batch_aligned(batch, i, ndim);
    return husk_descend_with(call, batch->in);
}

/* The seed takes the place of the result, and the input is computed in its turn. */
static HuskTensor *convolution_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *other = call->in[1 - arg];
    bool seed_first = husk_computed_role(call) < husk_input_role(call, 1 - arg);
    HuskArg args[HUSK_CONV_GROUPS + 1];

    memcpy(args, call->args, sizeof args);
    args[HUSK_CONV_SIZE].ints = husk_last_sizes(call->in[arg], own_ndim(call) - 2);
    return husk_call(primitives[husk_input_role(call, arg)],
                     seed_first ? HUSK_TENSORS(seed, other) : HUSK_TENSORS(other, seed), args);
}

static HuskTensor *convolution_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_call(call->op,
                     arg == 0 ? HUSK_TENSORS(seed, call->in[1]) : HUSK_TENSORS(call->in[0], seed),
                     call->args);
}

#define PRIMITIVE(op, role, inputs)                                                         \
    static const HuskRole op##_role = role;                                                 \
    const HuskOp husk_op_##op = {                                                           \
        HUSK_NAMED(op, inputs ", int[] size, int[] stride, int[] padding, int[] dilation, " \
                              "int groups"),                                                \
        .home = HUSK_HIDDEN,                                                                \
        .shape = convolution_shape,                                                         \
        .kernel = husk_kernel_convolution,                                                  \
        .loops = &op##_role,                                                                \
        .batch = convolution_batch,                                                         \
        .vjp = convolution_vjp,                                                             \
        .jvp = convolution_jvp,                                                             \
        .saves = {HUSK_SAVE(1), HUSK_SAVE(0)},                                              \
    }

PRIMITIVE(convolution_image, HUSK_IMAGE, "Tensor filters, Tensor response");
PRIMITIVE(convolution_filters, HUSK_FILTERS, "Tensor image, Tensor response");
PRIMITIVE(convolution_response, HUSK_RESPONSE, "Tensor image, Tensor filters");

HuskTensor *husk_convolve(HuskRole role, HuskTensor *first, HuskTensor *second,
                          const HuskWindow *window, int64_t groups)
{
    return husk_call(primitives[role], HUSK_TENSORS(first, second),
                     (HuskArg[]){{.ints = HUSK_PER_AXIS(window, size)},
                                 {.ints = HUSK_PER_AXIS(window, stride)},
                                 {.ints = HUSK_PER_AXIS(window, padding)},
                                 {.ints = HUSK_PER_AXIS(window, dilation)},
                                 {.integer = groups}});
}

/* ---- As scripts call them ---- */

typedef struct {
    HuskWindow window;
    HuskRole computed; /* the image, for a transposed convolution */
    int64_t groups;
} Layer;

/* Checks the input, the weight and the bias, and reads the taps and the stride. */
static bool start_layer(const HuskCall *call, Layer *layer)
{
    HuskTensor *input = call->in[0];
    HuskTensor *weight = call->in[1];
    int count = layer->window.count;
    bool transposed = layer->computed == HUSK_IMAGE;

    if (!husk_require_ndim(call, 0, count + 1, count + 2) ||
        !husk_require_ndim(call, 1, count + 2, count + 2) ||
        !husk_require_parameter(call, 1, "the weight", husk_sizes_of(weight)) ||
        !husk_require_real(call))
        return false;
    if (layer->groups < 1 || !husk_size_eq(husk_size_mod(weight->sizes[0], layer->groups), 0) ||
        husk_size_eq(husk_numel(weight), 0)) {
        return husk_fail_shape("%s: the weight %s is empty, or does not make %" PRId64
                               " equal groups",
                               call->op->name, husk_show(weight).text, layer->groups);
    }

    HuskSize channels[2] = {husk_size_mul(weight->sizes[1], layer->groups), weight->sizes[0]};
    if (!husk_size_eq(input->sizes[input->ndim - count - 1], channels[transposed])) {
        return husk_fail_on(input, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                            "%s: the weight %s, with groups=%" PRId64 ", needs %" PRId64
                            " channels in dimension %d of the input %s",
                            call->op->name, husk_show(weight).text, layer->groups,
                            channels[transposed], input->ndim - count - 1, husk_show(input).text);
    }
    for (int axis = 0; axis < count; axis++)
        layer->window.taps[axis] = husk_size_fix(weight->sizes[2 + axis]);
    return husk_require_parameter(call, 2, "the bias", HUSK_INTS(channels[!transposed])) &&
           husk_read_per_axis(call, 0, count, 1, layer->window.stride);
}

static HuskTensor *run_layer(const HuskCall *call, const Layer *layer)
{
    int ndim = layer->window.count + 2;
    bool lone = call->in[0]->ndim < ndim;
    HuskTensor *input = lone ? husk_unsqueeze(call->in[0], 0) : call->in[0];
    HuskTensor *out =
        layer->computed == HUSK_IMAGE
            ? husk_convolve(HUSK_IMAGE, call->in[1], input, &layer->window, layer->groups)
            : husk_convolve(HUSK_RESPONSE, input, call->in[1], &layer->window, layer->groups);

    if (lone)
        out = husk_squeeze(out, HUSK_INTS(0));
    return husk_is_none(call->in[2]) ? out : husk_add(out, husk_along_channels(call->in[2], ndim));
}

/* With 'same', an odd amount of padding has its greater half at the end. */
static bool pad_by_name(const HuskCall *call, HuskWindow *window)
{
    const char *padding = call->args[1].text;
    HuskInts sizes = husk_last_sizes(call->in[0], window->count);

    if (strcmp(padding, "valid") == 0)
        return husk_slide_window(call, window, false);
    if (strcmp(padding, "same") != 0 || husk_size_product(window->stride, window->count) != 1) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                         "%s: padding is '%s'; it can be numbers, 'valid', or with a stride of 1 "
                         "'same'",
                         call->op->name, padding);
    }
    for (int axis = 0; axis < window->count; axis++) {
        window->padding[axis] = husk_size_div(husk_window_span(window, axis) - 1, 2);
        window->size[axis] = sizes.items[axis];
    }
    return true;
}

static HuskTensor *convolution(const HuskCall *call, int count, bool named_padding)
{
    Layer layer = {{.count = count}, HUSK_RESPONSE, call->args[3].integer};
    HuskWindow *window = &layer.window;

    if (!start_layer(call, &layer) || !husk_read_per_axis(call, 2, count, 1, window->dilation))
        return NULL;
    if (named_padding)
        return pad_by_name(call, window) ? run_layer(call, &layer) : NULL;
    if (!husk_read_per_axis(call, 1, count, 0, window->padding) ||
        !husk_slide_window(call, window, false))
        return NULL;
    return run_layer(call, &layer);
}

static HuskTensor *transposed_convolution(const HuskCall *call, int count)
{
    Layer layer = {{.count = count}, HUSK_IMAGE, call->args[3].integer};
    HuskWindow *window = &layer.window;
    HuskSize extra[HUSK_MAX_SPATIAL];

    if (!start_layer(call, &layer) || !husk_read_per_axis(call, 1, count, 0, window->padding) ||
        !husk_read_per_axis(call, 2, count, 0, extra) ||
        !husk_read_per_axis(call, 4, count, 1, window->dilation))
        return NULL;
    for (int axis = 0; axis < count; axis++) {
        HuskSize steps = husk_size_sub(husk_last_sizes(call->in[0], count).items[axis], 1);

        window->size[axis] =
            husk_size_add(husk_size_mul(steps, window->stride[axis]),
                          husk_window_span(window, axis) - 2 * window->padding[axis] + extra[axis]);
        if (husk_size_lt(steps, 0) || husk_size_lt(window->size[axis], 1) ||
            extra[axis] >= husk_size_max(window->stride[axis], window->dilation[axis])) {
            return husk_fail_shape("%s: padding must leave something of the input %s, and "
                                   "output_padding be less than the stride or the dilation",
                                   call->op->name, husk_show(call->in[0]).text);
        }
    }
    return run_layer(call, &layer);
}

#define LAYER(id, op, formula, parameters)                                                        \
    static HuskTensor *compose_##id(HuskCall *call)                                               \
    {                                                                                             \
        return formula;                                                                           \
    }                                                                                             \
    HUSK_COMPOSITE(id, op,                                                                        \
                   "Tensor input, Tensor weight, Tensor? bias=None, int[] stride=1, " parameters, \
                   .home = HUSK_IN_TORCH_AND_FUNCTIONAL)

#define CONVOLUTIONS(n)                                                                \
    LAYER(conv##n##d, conv##n##d, convolution(call, n, false),                         \
          "int[] padding=0, int[] dilation=1, int groups=1");                          \
    LAYER(conv##n##d_named, conv##n##d, convolution(call, n, true),                    \
          "str padding='valid', int[] dilation=1, int groups=1");                      \
    LAYER(conv_transpose##n##d, conv_transpose##n##d, transposed_convolution(call, n), \
          "int[] padding=0, int[] output_padding=0, int groups=1, int[] dilation=1")

CONVOLUTIONS(1);
CONVOLUTIONS(2);
CONVOLUTIONS(3);
