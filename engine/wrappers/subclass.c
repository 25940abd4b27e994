#include "engine/wrappers/subclass.h"

#include <stdio.h>
#include <string.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/core/write.h"
#include "engine/ops/table.h"

#define ACTION "delegated"

HuskTensor *husk_subclass_new(HuskTensor *layout, const HuskSubclassType *type, const char *name,
                              void *state)
{
    HuskSubclass *subclass = husk_tensor_make_fake(layout) ? husk_alloc(sizeof *subclass) : NULL;

    husk_begin_using_wrappers();
    if (!subclass) {
        type->release(state);
        return NULL;
    }
    *subclass = (HuskSubclass){1, type, state, .made_in = husk_thread.top};
    if (subclass->made_in)
        husk_level_ref(subclass->made_in);
    snprintf(subclass->name, sizeof subclass->name, "%s", name);
    layout->subclass = subclass;
    return layout;
}

HuskSubclass *husk_subclass_ref(HuskSubclass *subclass)
{
    if (subclass)
        husk_refs_add(&subclass->refs);
    return subclass;
}

static void free_parts(HuskPart *parts, int count)
{
    for (int i = 0; i < count; i++)
        husk_tensor_unref(parts[i].tensor);
    if (count > 0)
        husk_free(parts, (size_t)count * sizeof *parts);
}

void husk_subclass_unref(HuskSubclass *subclass)
{
    if (!subclass || !husk_refs_drop(&subclass->refs))
        return;
    free_parts(subclass->parts, subclass->n_parts);
    husk_level_unref(subclass->made_in);
    subclass->type->release(subclass->state);
    husk_free(subclass, sizeof *subclass);
}

bool husk_subclass_set_parts(HuskSubclass *subclass, const HuskPart *parts, int count)
{
    HuskPart *copies = count > 0 ? husk_alloc((size_t)count * sizeof *copies) : NULL;
    HuskSubclass earlier = *subclass;

    if (count > 0 && !copies)
        return false;
    for (int i = 0; i < count; i++) {
        copies[i] = parts[i];
        husk_tensor_ref(parts[i].tensor);
    }
    subclass->parts = copies;
    subclass->n_parts = count;
    subclass->is_flattened = true;
    free_parts(earlier.parts, earlier.n_parts);
    return true;
}

bool husk_subclass_flatten(HuskTensor *tensor)
{
    const HuskSubclassType *type = tensor->subclass->type;

    return !husk_thread.failed && (!type->flatten || type->flatten(tensor));
}

void husk_find_parts(HuskTensors tensors)
{
    for (int i = 0; i < tensors.count && !husk_thread.failed; i++) {
        HuskTensor *plain = tensors.items[i] ? husk_innermost(tensors.items[i]) : NULL;
        HuskSubclass *subclass = plain ? plain->subclass : NULL;

        if (!subclass || subclass->is_flattened)
            continue;

        /* Marked first, since flattening may run ops on the tensor itself. */
        subclass->is_flattened = true;
        husk_subclass_flatten(plain);
        for (int j = 0; j < subclass->n_parts; j++)
            husk_find_parts(HUSK_TENSORS(subclass->parts[j].tensor));
    }
}

HuskTensor *husk_subclass_map(HuskTensor *tensor, const HuskTensor *layout,
                              HuskTensor *(*change)(HuskTensor *part, int position, void *context),
                              void *context, bool same_values)
{
    const HuskSubclass *subclass = tensor->subclass;
    int count = husk_subclass_flatten(tensor) ? subclass->n_parts : 0;
    HuskTensor **parts = HUSK_SCRATCH(HuskTensor *, count);

    for (int i = 0; i < count && !husk_thread.failed; i++)
        parts[i] = change(subclass->parts[i].tensor, i, context);
    if (husk_thread.failed)
        return NULL;
    return subclass->type->rebuild(subclass, layout, (HuskTensors){parts, count}, same_values);
}

const HuskSubclass *husk_first_subclass(HuskTensors tensors)
{
    for (int i = 0; i < tensors.count; i++) {
        if (husk_innermost(tensors.items[i])->subclass)
            return husk_innermost(tensors.items[i])->subclass;
    }
    return NULL;
}

const HuskSubclass *husk_outermost_subclass(HuskTensors tensors)
{
    for (int i = 0; i < tensors.count; i++) {
        if (husk_is_outermost(tensors.items[i]))
            return tensors.items[i]->subclass;
    }
    return NULL;
}

bool husk_check_can_cross(HuskTensor *tensor, const char *who)
{
    return !tensor || !husk_is_outermost(tensor) ||
           husk_fail_on(tensor, HUSK_ERROR_NOT_IMPLEMENTED, HUSK_MISSING_RULE,
                        "%s cannot take or return %s, which lies around the transforms' wrappers. "
                        "Pass the tensors inside it, and put them together on the other side",
                        who, husk_show(tensor).text);
}

/* ---- Above the levels ---- */

HuskTensor *husk_dispatch_outermost(const HuskSubclass *subclass, HuskCall *call)
{
    HuskEvent event = {.step = HUSK_STEP_DISPATCH,
                       .name = husk_call_name(call),
                       .action = ACTION,
                       .mode = subclass->type->wrapper,
                       .inputs = husk_inputs(call),
                       .call = call};
    HuskTensor *out;

    husk_observe_begin(&event);
    out = subclass->type->dispatch(call);
    out = out && call->in_place ? call->in[0] : out;
    husk_observe_end(&event,
                     out && call->signature->returns_many ? call->results : HUSK_TENSORS(out));
    return out;
}

/* ---- In place of the kernel ---- */

/* The op that ATen would have chosen by now, which is the one that a subclass looks out for. */
static const HuskOp *exact_op(const HuskCall *call, const HuskShape *shape)
{
    const HuskTensor *first = call->in[0];

    if (call->op == &husk_op_reshape)
        return husk_make_view(call, shape) ? &husk_op_view : call->op;
    if (call->op == &husk_op_transpose && first->ndim == 2 &&
        call->args[0].integer != call->args[1].integer &&
        strcmp(husk_asked_name(call), call->op->name) != 0)
        return &husk_op_t;
    if (call->op != &husk_op_matmul)
        return call->op;

    const HuskTensor *second = call->in[1];
    if (first->ndim == 2 && second->ndim <= 2)
        return second->ndim == 2 ? &husk_op_mm : &husk_op_mv;
    if (first->ndim == 3 && second->ndim == 3 && husk_size_same(first->sizes[0], second->sizes[0]))
        return &husk_op_bmm;
    return first->ndim == 1 && second->ndim == 1 ? &husk_op_dot : call->op;
}

/* The levels are about to put their own state on the result, and to ask whose alias it is. */
static HuskTensor *adopt_result(const HuskCall *call, HuskTensor *out, bool is_view)
{
    bool is_taken = out->node || out->view || out->tangent;

    for (int i = 0; i < call->n_in; i++)
        is_taken |= out == call->in[i];
    if (is_taken)
        out = husk_plain_alias(out);
    if (out && is_view && out->subclass && call->in[0]->subclass) {
        HuskStorage *own = out->storage;

        out->storage = husk_storage_ref(call->in[0]->storage);
        husk_storage_unref(own);
    }
    return out;
}

static HuskTensor *process(HuskLevel *level, const HuskCall *call)
{
    HUSK_KEEP_POSTURE;
    const HuskSubclass *subclass = husk_first_subclass(husk_inputs(call));
    HuskCall exact = *call;
    HuskShape shape;
    HuskTensor *out;

    if (!call->op->shape(call, &shape))
        return NULL;
    exact.op = exact_op(call, &shape);
    exact.signature = &husk_entry_of(exact.op)->signature;
    husk_thread.no_grad = husk_thread.no_duals = true;
    out = husk_thread.failed ? NULL : subclass->type->dispatch(&exact);
    if (out && call->in_place) {
        if (call->in[0]->subclass)
            husk_count_write(call->in[0]);
        return !call->in[0]->subclass || husk_subclass_flatten(call->in[0]) ? call->in[0] : NULL;
    }
    out = out ? husk_revive(out, subclass->name) : NULL;
    if (out && !husk_sizes_eq(husk_sizes_of(out), husk_ints(&shape.sizes))) {
        return husk_fail_on(out, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                            "%s of %s returned %s, but the result of that op has the shape %s",
                            exact.op->name, subclass->name, husk_show(out).text,
                            husk_show_ints(husk_ints(&shape.sizes)).text);
    }
    return out ? adopt_result(call, out, call->op->view && exact.op != &husk_op_reshape) : NULL;
}

static void plan(const HuskLevel *level, const HuskCall *call, HuskEvent *event)
{
    event->action = ACTION;
    event->mode = husk_subclass_interpreter.name;
}

const HuskInterpreter husk_subclass_interpreter = {"subclass", HUSK_PLAIN, plan, process};
