/* Losses, and the distances that they are built on. */
#include <string.h>

#include "engine/kernels/pointwise.h"
#include "engine/ops/nn/formulas.h"

#define REDUCING "bool? size_average=None, bool? reduce=None, str reduction='mean'"

static const HuskArg *arg_named(const HuskCall *call, const char *name)
{
    static const HuskArg none = {.absent = true};

    for (int i = 0; i < call->signature->count; i++) {
        if (strcmp(call->signature->parameters[i].name, name) == 0)
            return &call->args[call->signature->parameters[i].index];
    }
    return &none;
}

/* The two older flags, if either is given, overrule the word. */
static const char *reduction_of(const HuskCall *call)
{
    const HuskArg *average = arg_named(call, "size_average");
    const HuskArg *reduce = arg_named(call, "reduce");

    if (average->absent && reduce->absent)
        return arg_named(call, "reduction")->text;
    if (!reduce->absent && !reduce->flag)
        return "none";
    return average->absent || average->flag ? "mean" : "sum";
}

static bool reduces_by(const HuskCall *call, const char *reduction)
{
    return strcmp(reduction_of(call), reduction) == 0;
}

static HuskTensor *total(HuskTensor *tensor)
{
    return husk_sum(tensor, HUSK_NO_INTS, false);
}

static HuskTensor *reduced(const HuskCall *call, HuskTensor *losses)
{
    if (reduces_by(call, "mean"))
        return husk_mean(losses, HUSK_NO_INTS, false);
    if (reduces_by(call, "sum"))
        return total(losses);
    if (reduces_by(call, "none"))
        return losses;
    return husk_fail(HUSK_ERROR_VALUE, NULL, "%s: reduction is 'none', 'mean' or 'sum', not '%s'",
                     call->op->name, reduction_of(call));
}

/* For @losses that have been multiplied by the optional @weights, whose sum a mean divides by. */
static HuskTensor *reduced_by_weight(const HuskCall *call, HuskTensor *losses, HuskTensor *weights)
{
    if (husk_is_none(weights) || !reduces_by(call, "mean"))
        return reduced(call, losses);
    losses = total(losses);
    return husk_div(losses, total(weights));
}

static bool require_input_shape(const HuskCall *call, int i, const char *name)
{
    return husk_is_none(call->in[i]) ||
           husk_sizes_eq(husk_sizes_of(call->in[i]), husk_sizes_of(call->in[0])) ||
           husk_fail_on(call->in[i], HUSK_ERROR_VALUE, HUSK_SHAPE_MISMATCH,
                        "%s: the %s %s must have the shape of the input %s", call->op->name, name,
                        husk_show(call->in[i]).text, husk_show(call->in[0]).text);
}

/* ---- Regression ---- */

static HuskTensor *residual(const HuskCall *call)
{
    return husk_sub(call->in[0], call->in[1]);
}

static HuskTensor *weighted_errors(const HuskCall *call, HuskTensor *errors)
{
    if (!require_input_shape(call, 2, "weight"))
        return NULL;
    return reduced_by_weight(call, husk_weighted(errors, call->in[2]), call->in[2]);
}

static HuskTensor *compose_mse_loss(HuskCall *call)
{
    return weighted_errors(call, husk_square(residual(call)));
}
HUSK_FUNCTIONAL(mse_loss, "Tensor input, Tensor target, " REDUCING ", Tensor? weight=None");

static HuskTensor *compose_l1_loss(HuskCall *call)
{
    return weighted_errors(call, husk_abs(residual(call)));
}
HUSK_FUNCTIONAL(l1_loss, "Tensor input, Tensor target, " REDUCING ", Tensor? weight=None");

/* Half the square up to @delta, and its tangent line beyond. */
static HuskTensor *huber(const HuskCall *call, const char *name, double delta)
{
    if (!(delta > 0)) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "%s: %s must be positive, not %g",
                         call->op->name, name, delta);
    }

    HuskTensor *error = residual(call);
    HuskTensor *slope = husk_clip(error, -delta, delta);
    return husk_mul(slope, husk_sub(error, husk_times(slope, 0.5)));
}

static HuskTensor *compose_huber_loss(HuskCall *call)
{
    if (!require_input_shape(call, 2, "weight"))
        return NULL;
    return reduced(call, husk_weighted(huber(call, "delta", call->args[1].real), call->in[2]));
}
HUSK_FUNCTIONAL(huber_loss, "Tensor input, Tensor target, str reduction='mean', float delta=1.0, "
                            "Tensor? weight=None");

static HuskTensor *compose_smooth_l1_loss(HuskCall *call)
{
    double beta = call->args[3].real;

    return reduced(call, beta == 0 ? husk_abs(residual(call))
                                   : husk_over(huber(call, "beta", beta), beta));
}
HUSK_FUNCTIONAL(smooth_l1_loss, "Tensor input, Tensor target, " REDUCING ", float beta=1.0");

/* ---- Two classes ---- */

static HuskTensor *one_minus(HuskTensor *x)
{
    return husk_rsub(x, husk_number(1));
}

/* The logarithms stop at -100, so that a sure and wrong answer has a finite loss. */
static double surprise(double p, double target)
{
    if (!(p >= 0 && p <= 1 && target >= 0 && target <= 1)) {
        husk_error_format(HUSK_ERROR_RUNTIME, NULL, NULL,
                          "binary_cross_entropy: the input %g and its target %g must both be from "
                          "0 to 1. For logits, use binary_cross_entropy_with_logits",
                          p, target);
    }
    return (target - 1) * fmax(log1p(-p), -100) - target * fmax(log(p), -100);
}

static HuskTensor *surprise_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *p = call->in[0];
    HuskTensor *q = one_minus(p);

    if (arg == 1)
        return husk_mul(seed, husk_log(husk_div(q, p)));

    HuskTensor *variance = husk_clamp_min(husk_mul(p, q), husk_number(1e-12F));
    return husk_div(husk_mul(seed, husk_sub(p, call->in[1])), variance);
}

HUSK_FLOAT_LOOPS(surprise, surprise(a, b))
static const HuskLoops surprise_loops = {.of = {HUSK_OF_FLOATS(surprise)}, .raises = true};

const HuskOp husk_op_surprise = {
    HUSK_NAMED(surprise, "Tensor input, Tensor target"),
    .home = HUSK_HIDDEN,
    HUSK_POINTWISE(surprise_loops, pointwise),
    HUSK_CHAIN(surprise_chain),
    .saves = {HUSK_SAVE_BOTH, HUSK_SAVE(0)},
};

static HuskTensor *keeping_input_shape(const HuskCall *call, HuskTensor *losses)
{
    if (!losses || husk_sizes_eq(husk_sizes_of(losses), husk_sizes_of(call->in[0])))
        return losses;
    return husk_fail_shape("%s: the weights widen the input %s to %s", call->op->name,
                           husk_show(call->in[0]).text, husk_show(losses).text);
}

static HuskTensor *compose_binary_cross_entropy(HuskCall *call)
{
    if (!require_input_shape(call, 1, "target") ||
        !husk_require_parameter(call, 1, "the target", husk_sizes_of(call->in[0])))
        return NULL;

    HuskTensor *losses = husk_weighted(husk_surprise(call->in[0], call->in[1]), call->in[2]);
    return reduced(call, keeping_input_shape(call, losses));
}
HUSK_FUNCTIONAL(binary_cross_entropy,
                "Tensor input, Tensor target, Tensor? weight=None, " REDUCING);

static HuskTensor *compose_binary_cross_entropy_with_logits(HuskCall *call)
{
    HuskTensor *logit = call->in[0];
    HuskTensor *target = call->in[1];

    if (!require_input_shape(call, 1, "target") || !husk_require_float(call, 1))
        return NULL;

    HuskTensor *log_p = husk_logsigmoid(logit);
    if (!husk_is_none(call->in[3]))
        log_p = husk_mul(log_p, husk_plus(husk_mul(husk_plus(call->in[3], -1), target), 1));

    HuskTensor *losses = husk_sub(husk_mul(one_minus(target), logit), log_p);
    losses = keeping_input_shape(call, husk_weighted(losses, call->in[2]));
    return reduced(call, husk_to(losses, target->dtype));
}
HUSK_FUNCTIONAL(binary_cross_entropy_with_logits,
                "Tensor input, Tensor target, Tensor? weight=None, " REDUCING
                ", Tensor? pos_weight=None");

/* ---- Many classes ---- */

static int class_axis(const HuskCall *call)
{
    return call->in[0]->ndim > 1;
}

static HuskSize count_classes(const HuskCall *call)
{
    return call->in[0]->sizes[class_axis(call)];
}

static bool check_scores(const HuskCall *call)
{
    if (call->in[0]->ndim == 0) {
        return husk_fail(HUSK_ERROR_VALUE, HUSK_SHAPE_MISMATCH,
                         "%s: the input is 0-d, and needs an axis of classes", call->op->name);
    }
    return husk_require_real(call) &&
           husk_require_parameter(call, 2, "weight", HUSK_INTS(count_classes(call)));
}

/* The target, with the input's shape less its axis of classes. */
static HuskTensor *labels_of(const HuskCall *call)
{
    HuskTensor *input = call->in[0];
    HuskTensor *labels = call->in[1];
    bool lone = input->ndim == 1 && labels->ndim == 1 && husk_size_eq(labels->sizes[0], 1);
    HuskShape shape;

    husk_shape_without(call, HUSK_INTS(class_axis(call)), false, &shape);
    if (!lone && !husk_sizes_eq(husk_sizes_of(labels), husk_ints(&shape.sizes))) {
        bool other_batch = input->ndim == 1
                               ? labels->ndim == 1
                               : !labels->ndim || !husk_size_eq(labels->sizes[0], input->sizes[0]);

        return husk_fail_on(labels, other_batch ? HUSK_ERROR_VALUE : HUSK_ERROR_RUNTIME,
                            HUSK_SHAPE_MISMATCH,
                            "%s: the input %s has its classes along dimension %d, so the labels "
                            "must have the shape %s, not %s",
                            call->op->name, husk_show(input).text, class_axis(call),
                            husk_show_ints(husk_ints(&shape.sizes)).text, husk_show(labels).text);
    }
    if (labels->dtype != HUSK_INT64) {
        return husk_fail_dtype("%s: labels must be int64, not %s. Convert them with .long()",
                               call->op->name, husk_show(labels).text);
    }
    return husk_reshape_if_needed(labels, husk_ints(&shape.sizes));
}

static HuskTensor *sum_over_classes(const HuskCall *call, HuskTensor *terms)
{
    HuskTensor *weights = husk_along_channels(call->in[2], call->in[0]->ndim);

    return husk_sum(husk_weighted(terms, weights), HUSK_INTS(class_axis(call)), false);
}

static HuskTensor *loss_at_labels(const HuskCall *call, HuskTensor *log_p, double smoothing)
{
    int axis = class_axis(call);
    HuskTensor *zero = husk_integer(0);
    HuskTensor *labels = labels_of(call);
    HuskTensor *counted = husk_ne(labels, husk_integer(arg_named(call, "ignore_index")->integer));
    HuskTensor *weights = counted;

    labels = husk_check_index(husk_where(counted, labels, zero), zero,
                              husk_integer(count_classes(call)));

    HuskTensor *index = husk_unsqueeze(labels, axis);
    HuskTensor *picked = husk_squeeze(husk_gather(log_p, axis, index), HUSK_INTS(axis));
    if (picked && !husk_is_none(call->in[2])) {
        weights = husk_gather(call->in[2], 0, husk_flatten(labels, 0, -1));
        weights = husk_where(counted, husk_reshape(weights, husk_sizes_of(picked)), zero);
        picked = husk_mul(picked, weights);
    }
    if (smoothing > 0) {
        HuskTensor *spread = husk_times(sum_over_classes(call, log_p),
                                        smoothing / (double)husk_size_fix(count_classes(call)));

        picked = husk_add(husk_times(picked, 1 - smoothing), spread);
    }
    return reduced_by_weight(call, husk_where(counted, husk_neg(picked), zero), weights);
}

#define CLASSIFYING                                                               \
    "Tensor input, Tensor target, Tensor? weight=None, bool? size_average=None, " \
    "int ignore_index=-100, bool? reduce=None, str reduction='mean'"

static HuskTensor *compose_nll_loss(HuskCall *call)
{
    return check_scores(call) ? loss_at_labels(call, call->in[0], 0) : NULL;
}
HUSK_FUNCTIONAL(nll_loss, CLASSIFYING);

static HuskTensor *compose_cross_entropy(HuskCall *call)
{
    HuskTensor *target = call->in[1];
    double smoothing = fmax(arg_named(call, "label_smoothing")->real, 0);

    if (!check_scores(call))
        return NULL;
    if (smoothing > 1) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "cross_entropy: label_smoothing %g is above 1",
                         smoothing);
    }

    HuskTensor *log_p = husk_log_softmax(call->in[0], class_axis(call));
    if (!husk_sizes_eq(husk_sizes_of(target), husk_sizes_of(call->in[0])))
        return loss_at_labels(call, log_p, smoothing);
    if (!husk_is_float(target->dtype) || arg_named(call, "ignore_index")->integer >= 0) {
        return husk_fail_dtype("cross_entropy: the target %s has the input's shape, so it holds "
                               "probabilities: it must be floating-point, with no ignore_index",
                               husk_show(target).text);
    }
    if (smoothing > 0)
        target = husk_plus(husk_times(target, 1 - smoothing),
                           smoothing / (double)husk_size_fix(count_classes(call)));
    return reduced(call, husk_neg(sum_over_classes(call, husk_mul(log_p, target))));
}
HUSK_FUNCTIONAL(cross_entropy, CLASSIFYING ", float label_smoothing=0.0");

static HuskTensor *divergences(HuskTensor *log_q, HuskTensor *target, bool is_logarithm)
{
    HuskTensor *p = is_logarithm ? husk_exp(target) : target;

    if (is_logarithm)
        return husk_mul(p, husk_sub(target, log_q));

    HuskTensor *log_p = husk_log(husk_where(husk_eq(p, husk_integer(0)), husk_integer(1), p));
    return husk_mul(p, husk_sub(log_p, log_q));
}

static HuskTensor *compose_kl_div(HuskCall *call)
{
    if (!husk_require_float(call, 0) || !husk_require_float(call, 1))
        return NULL;

    HuskTensor *terms = divergences(call->in[0], call->in[1], call->args[3].flag);
    if (!reduces_by(call, "batchmean"))
        return reduced(call, terms);
    return husk_div(total(terms), husk_integer(husk_size_at(call->in[0], 0)));
}
HUSK_FUNCTIONAL(kl_div, "Tensor input, Tensor target, " REDUCING ", bool log_target=False");

/* ---- Margins ---- */

static HuskTensor *compose_soft_margin_loss(HuskCall *call)
{
    return reduced(call, husk_neg(husk_logsigmoid(husk_mul(call->in[0], call->in[1]))));
}
HUSK_FUNCTIONAL(soft_margin_loss, "Tensor input, Tensor target, " REDUCING);

static HuskTensor *compose_margin_ranking_loss(HuskCall *call)
{
    if (!husk_require_ndim(call, 1, call->in[0]->ndim, call->in[0]->ndim) ||
        !husk_require_ndim(call, 2, call->in[0]->ndim, call->in[0]->ndim))
        return NULL;

    HuskTensor *lead = husk_mul(call->in[2], residual(call));
    HuskTensor *shortfall = husk_rsub(lead, husk_number(call->args[0].real));
    return reduced(call, husk_clamp_min(shortfall, husk_integer(0)));
}
HUSK_FUNCTIONAL(margin_ranking_loss,
                "Tensor input1, Tensor input2, Tensor target, float margin=0.0, " REDUCING);
