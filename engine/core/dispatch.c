#include "engine/core/dispatch.h"

#include "engine/core/describe.h"
#include "engine/core/dims.h"
#include "engine/core/enclosure.h"
#include "engine/core/level.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/core/write.h"
#include "engine/kernels/pointwise.h"
#include "engine/symbolic/arguments.h"
#include "engine/transforms/capture.h"
#include "engine/wrappers/fake.h"
#include "engine/wrappers/subclass.h"

static HuskTensor *refuse_escaped(HuskTensor *tensor, const char *who)
{
    const HuskLevel *level = tensor->level;
    const char *rest = level->alive ? "is not running here. Pass the tensor as an argument of the "
                                      "custom function instead of closing over it"
                                    : "has ended. Return the tensor from the transformed function "
                                      "instead of keeping it elsewhere";

    return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_ESCAPED_TENSOR,
                        "%s: the tensor %s belongs to %s level %d, which %s", who,
                        husk_show_wrapped(tensor).text, level->interpreter->name, level->number,
                        rest);
}

/* Its level has ended, or is lowered, as it is for what a custom function's forward closes over. */
static bool is_stranded(const HuskTensor *tensor)
{
    return tensor->level && (!tensor->level->alive || tensor->level->number > husk_current_level());
}

HuskTensor *husk_revive(HuskTensor *tensor, const char *who)
{
    if (husk_thread.enclosure)
        tensor = husk_admit(tensor);
    for (; tensor && is_stranded(tensor); tensor = tensor->inner) {
        if (tensor->wrapper == HUSK_BATCHED)
            return refuse_escaped(tensor, who);
        if (tensor->wrapper == HUSK_FUNCTIONAL)
            husk_refresh_ring(tensor);
        if (husk_observed())
            husk_observe_peeled(tensor);
    }
    return tensor;
}

HuskTensor **husk_receive(HuskTensors inputs, const char *who)
{
    HuskTensor **in = HUSK_SCRATCH(HuskTensor *, inputs.count);

    for (int i = 0; in && i < inputs.count && !husk_thread.failed; i++) {
        in[i] = husk_revive(inputs.items[i], who);
        if (in[i] && in[i]->level == husk_thread.top && husk_view_is_stale(in[i]) &&
            husk_check_custom_view(in[i], who))
            husk_refresh_ring(in[i]);
    }
    return husk_thread.failed ? NULL : in;
}

bool husk_receive_all(HuskTensors *tensors, const char *who)
{
    if (husk_tensors_check(*tensors))
        tensors->items = husk_receive(*tensors, who);
    return !husk_thread.failed;
}

static bool has_outdated_input(const HuskCall *call)
{
    for (int i = 0; i < call->n_in; i++) {
        const HuskTensor *input = call->in[i];

        if (input->level == husk_thread.top ? husk_view_is_stale(input) : is_stranded(input))
            return true;
    }
    return false;
}

HuskTensor *husk_make_view(const HuskCall *call, const HuskShape *shape)
{
    const HuskTensor *base = call->in[0];
    HuskLayout layout;

    layout.sizes = husk_ints(&shape->sizes);
    layout.offset = base->offset;
    for (int i = 0; i < base->ndim; i++)
        layout.strides[i] = husk_strides(base)[i];
    if (!husk_sizes_check(layout.sizes) || !call->op->view(call, &layout))
        return NULL;
    return husk_tensor_view(base, layout.sizes, layout.strides, layout.offset);
}

bool husk_is_faked(const HuskCall *call)
{
    bool fakes = husk_is_faking() || husk_thread.makes_fakes;

    for (int i = 0; i < call->n_in; i++)
        fakes |= husk_is_fake(call->in[i]);
    return fakes;
}

HuskTensor *husk_compute(const HuskCall *call)
{
    const HuskOp *op = call->op;
    HuskCall filling = *call;
    bool has_data = true;
    bool is_factory = true;
    bool fakes = husk_is_faking() || husk_thread.makes_fakes;
    HuskShape shape;

    for (int i = 0; i < call->n_in; i++) {
        const HuskTensor *input = call->in[i];

        if (input->level)
            return refuse_escaped(call->in[i], husk_asked_name(call));
        has_data &= input->storage || input->is_number;
        fakes |= input->storage && input->storage->fake;
        is_factory &= input->is_number;
    }
    if (call->in_place)
        return husk_write_memory(call);
    if (!op->shape(call, &shape))
        return NULL;
    if (op->view) {
        HuskTensor *view = husk_make_view(call, &shape);

        if (view || husk_thread.failed)
            return view;
    }
    if (!has_data || (is_factory && husk_thread.on_meta))
        return husk_tensor_without_data(shape.dtype, husk_ints(&shape.sizes));
    filling.out =
        fakes
            ? husk_tensor_make_fake(husk_tensor_without_data(shape.dtype, husk_ints(&shape.sizes)))
            : husk_tensor_empty(shape.dtype, husk_ints(&shape.sizes));
    if (filling.out && op->keeps_layout && husk_is_dense(call->in[0])) {
        for (int dim = 0; dim < filling.out->ndim; dim++)
            filling.out->sizes[filling.out->ndim + dim] = husk_strides(call->in[0])[dim];
    }
    if (filling.out && fakes && op->kernel == husk_kernel_pointwise)
        husk_lay_out_pointwise(&filling);
    return filling.out && (fakes || op->kernel(&filling)) ? filling.out : NULL;
}

static HuskEvent event_of(HuskStep step, HuskLevel *level, const HuskCall *call)
{
    return (HuskEvent){.step = step,
                       .name = husk_call_name(call),
                       .level = level,
                       .inputs = husk_inputs(call),
                       .call = call};
}

HuskTensor *husk_run_kernel(const HuskCall *call)
{
    if (!husk_observed())
        return husk_compute(call);

    HuskEvent event = event_of(HUSK_STEP_KERNEL, NULL, call);
    HuskTensor *out;

    husk_observe_begin(&event);
    out = husk_compute(call);
    husk_observe_end(&event, HUSK_TENSORS(out));
    return out;
}

static HuskTensor *handle(const HuskInterpreter *interpreter, HuskLevel *level,
                          const HuskCall *call)
{
    HuskLevel *top = husk_thread.top;
    HuskTensor *out;

    husk_thread.top = level ? level->below : NULL;
    out = interpreter->process(level, call);
    husk_thread.top = top;
    return out;
}

static HuskTensor *handle_observed(const HuskInterpreter *interpreter, HuskLevel *level,
                                   const HuskCall *call)
{
    HuskEvent event = event_of(HUSK_STEP_DISPATCH, level, call);
    HuskTensor *out;

    interpreter->plan(level, call, &event);
    if (!event.action)
        return handle(interpreter, level, call);
    husk_observe_begin(&event);
    out = handle(interpreter, level, call);
    husk_observe_end(&event, HUSK_TENSORS(out));
    return out;
}

HuskTensor *husk_descend_past_capture(const HuskCall *call)
{
    if (!husk_uses_wrappers())
        return husk_run_kernel(call);
    if (husk_first_subclass(husk_inputs(call)))
        return handle_observed(&husk_subclass_interpreter, NULL, call);
    return husk_fake_mode() ? handle_observed(&husk_fake_interpreter, NULL, call)
                            : husk_run_kernel(call);
}

HuskTensor *husk_descend_to_kernel(const HuskCall *call)
{
    HuskEnclosure *enclosure = husk_thread.enclosure;

    if (enclosure) {
        enclosure->drew |= call->op->random;
        enclosure->wrote |= call->in_place != NULL;
    }
    if (!husk_current_capture())
        return husk_descend_past_capture(call);
    return handle_observed(&husk_capture_interpreter, NULL, call);
}

HuskTensor *husk_descend(const HuskCall *call)
{
    HuskScope scope = husk_scope_open();
    HuskLevel *level = husk_thread.top;
    const HuskInterpreter *interpreter = level ? level->interpreter : &husk_autograd_interpreter;
    HuskTensor *out = NULL;
    HuskCall received;

    if (has_outdated_input(call)) {
        received = *call;
        received.in = husk_receive(husk_inputs(call), husk_asked_name(call));
        call = &received;
    }
    if (!husk_thread.failed)
        out = (husk_observed() ? handle_observed : handle)(interpreter, level, call);
    return husk_scope_keep(&scope, husk_thread.failed ? NULL : out);
}

HuskTensor *husk_descend_with(const HuskCall *call, HuskTensor *const *in)
{
    HuskCall again = *call;

    again.in = in;
    return !husk_thread.failed && husk_tensors_check(husk_inputs(&again)) ? husk_descend(&again)
                                                                          : NULL;
}

HuskTensor *husk_return_many(HuskCall *call, HuskTensors results)
{
    call->results = husk_tensors_copy(results);
    if (!husk_tensors_check(call->results))
        return NULL;
    return results.count ? results.items[0] : husk_none();
}

static inline HuskTensor *proceed(HuskCall *call)
{
    if (call->in_place)
        return husk_write(call);
    return call->op->compose ? call->op->compose(call) : husk_descend(call);
}

static HuskTensor *proceed_among_wrappers(HuskCall *call)
{
    const HuskSubclass *outermost = husk_outermost_subclass(husk_inputs(call));

    if (outermost && outermost->type->takes(call))
        return husk_dispatch_outermost(outermost, call);
    return husk_settle_arguments(call) ? proceed(call) : NULL;
}

static HuskTensor *run(HuskCall *call)
{
    HUSK_SCOPE(scope);
    HuskArg args[HUSK_MAX_PARAMETERS];
    HuskCall normal = *call;
    HuskTensor *out;

    if (call->signature->has_dims) {
        if (!husk_normalise_dims(call, args))
            return NULL;
        normal.args = args;
    }
    out = husk_uses_wrappers() ? proceed_among_wrappers(&normal) : proceed(&normal);
    if (husk_thread.failed)
        return NULL;
    if (!call->signature->returns_many)
        return husk_scope_keep(scope, out);
    call->results = normal.results;
    return husk_scope_keep_all(scope, &call->results) ? out : NULL;
}

static bool check_scalars(const HuskCall *call)
{
    for (int i = 0; call->signature->has_scalars && i < call->signature->count; i++) {
        const HuskParameter *parameter = &call->signature->parameters[i];

        if (parameter->type == HUSK_TYPE_SCALAR && !call->in[parameter->index]->is_number) {
            return husk_fail(HUSK_ERROR_TYPE, NULL, "%s: %s must be a number, not a tensor",
                             husk_call_name(call), parameter->name);
        }
    }
    return true;
}

/* Rules mix the two freely, since their own constants have data. */
static bool check_one_device(const HuskCall *call)
{
    HuskTensor *meta = NULL;
    bool has_data = false;

    for (int i = 0; call->n_in > 1 && !call->in_place && i < call->n_in; i++) {
        if (husk_is_meta(call->in[i]))
            meta = call->in[i];
        else
            has_data |= call->in[i]->ndim > 0;
    }
    return !meta || !has_data ||
           husk_fail_on(meta, HUSK_ERROR_RUNTIME, NULL,
                        "%s: %s is on the meta device, but another input is on the CPU",
                        husk_call_name(call), husk_show(meta).text);
}

static HuskTensor *run_checked(HuskCall *call, HuskAsker asker)
{
    if (!check_scalars(call) || !check_one_device(call))
        return NULL;
    if (husk_uses_wrappers() && asker == HUSK_ASKER_USER && !husk_fake_check_inputs(call))
        return NULL;
    if (husk_current_capture() && (call->op->compose || call->in_place))
        return husk_capture_whole(call, run);
    return run(call);
}

static HuskTensor *run_observed(HuskCall *call, HuskAsker asker)
{
    HuskEvent event = event_of(HUSK_STEP_CALL, NULL, call);
    HuskTensor *out;

    event.action = asker == HUSK_ASKER_TRANSFORM ? "internal" : NULL;
    husk_observe_begin(&event);
    out = run_checked(call, asker);
    husk_observe_end(&event,
                     out && call->signature->returns_many ? call->results : HUSK_TENSORS(out));
    return out;
}

static HuskTensor *start(HuskCall *call)
{
    HuskAsker asker = husk_thread.asker;
    const char *asked = husk_thread.asked;
    HuskTensor *out;

    /* So that the call's inputs are recorded with their present values. */
    for (int i = 0; husk_observed() && i < call->n_in; i++)
        husk_refresh(call->in[i]);
    husk_thread.asker = HUSK_ASKER_RULE;
    husk_thread.asked = husk_call_name(call);
    out = husk_observed() ? run_observed(call, asker) : run_checked(call, asker);
    husk_thread.asker = asker;
    husk_thread.asked = asked;
    return out;
}

static bool can_be_hoisted(const HuskCall *call)
{
    bool can = husk_thread.enclosure->hoists && !husk_thread.top && !call->op->random;

    for (int i = 0; can && i < call->n_in; i++)
        can = husk_can_hoist_read(call->in[i]);
    return can && (!call->in_place || husk_can_hoist_write(call->in[0]));
}

static HuskTensor *start_outside(HuskCall *call)
{
    HUSK_KEEP_POSTURE;
    HUSK_KEEP_ENCLOSURE;
    HuskTensor *out;

    husk_hoist();
    out = husk_dispatch(call);
    if (out)
        husk_note_hoisted(kept_enclosure, husk_inputs(call),
                          call->signature->returns_many ? call->results : HUSK_TENSORS(out));
    return husk_thread.failed ? NULL : out;
}

static HuskTensor *start_enclosed(HuskCall *call)
{
    HuskTensor **in = HUSK_SCRATCH(HuskTensor *, call->n_in);
    HuskCall admitted = *call;
    HuskTensor *out;

    if (!in)
        return NULL;
    for (int i = 0; i < call->n_in; i++)
        in[i] = husk_admit(call->in[i]);
    admitted.in = in;
    out = husk_thread.failed ? NULL : start(&admitted);
    call->results = admitted.results;
    return out;
}

static HuskTensor *start_here(HuskCall *call)
{
    if (!husk_thread.enclosure)
        return start(call);
    return can_be_hoisted(call) ? start_outside(call) : start_enclosed(call);
}

/* A fake tensor brings its mode along, so that the zeros of a rule are fake too. */
static HuskTensor *start_in_mode(HuskCall *call)
{
    HUSK_KEEP_FAKE_MODE;

    husk_fake_follow(husk_inputs(call));
    return start_here(call);
}

HuskTensor *husk_dispatch(HuskCall *call)
{
    if (!husk_tensors_check(husk_inputs(call)))
        return NULL;
    if (husk_thread.asker == HUSK_ASKER_RULE)
        return run(call);
    return husk_uses_wrappers() ? start_in_mode(call) : start_here(call);
}
