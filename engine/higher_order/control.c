/* What every control flow op does before and after its own work. */
#include "engine/higher_order/control.h"

#include <husk/ops.h>
#include <string.h>

#include "engine/attention/attention.h"
#include "engine/core/dispatch.h"
#include "engine/core/enclosure.h"
#include "engine/core/memory.h"
#include "engine/core/view.h"
#include "engine/wrappers/fake.h"
#include "engine/wrappers/subclass.h"

static bool (*interrupt_check)(void);

void husk_set_interrupt_check(bool (*check)(void))
{
    interrupt_check = check;
}

bool husk_check_interrupt(void)
{
    return !husk_thread.failed && (!interrupt_check || interrupt_check());
}

static size_t copy_bytes(const HuskControl *control)
{
    return sizeof *control + (control->modes ? (size_t)control->n_leading * sizeof(int64_t) : 0);
}

HuskControl *husk_control_copy(const HuskControl *control)
{
    HuskControl *copy = husk_alloc(copy_bytes(control));

    if (!copy)
        return NULL;
    *copy = *control;
    copy->inputs.items = NULL;
    for (int i = 0; i < 2; i++)
        copy->bodies[i] = (HuskBody){.graph = husk_graph_ref(control->bodies[i].graph)};
    if (control->modes)
        copy->modes = memcpy(copy + 1, control->modes, copy_bytes(control) - sizeof *copy);
    if (control->attention && !(copy->attention = husk_attention_copy(control->attention))) {
        husk_control_free(copy);
        return NULL;
    }
    return copy;
}

void husk_control_free(HuskControl *control)
{
    if (!control)
        return;
    husk_graph_free(control->bodies[0].graph);
    husk_graph_free(control->bodies[1].graph);
    husk_attention_free(control->attention);
    husk_free(control, copy_bytes(control));
}

int husk_control_groups(const HuskControl *control, HuskControlGroup groups[HUSK_MAX_GROUPS])
{
    const HuskControlOp *op = control->op;
    int rest = control->n_leading + control->n_mapped;
    int count = 0;

    if (op != &husk_control_cond && op != &husk_control_map)
        groups[count++] = (HuskControlGroup){0, control->n_leading};
    if (op == &husk_control_map || op == &husk_control_scan)
        groups[count++] = (HuskControlGroup){control->n_leading, control->n_mapped};
    if (op != &husk_control_vmap)
        groups[count++] = (HuskControlGroup){rest, control->inputs.count - rest};
    return count;
}

HuskTensors husk_tensors_join(HuskTensors first, HuskTensors second)
{
    HuskTensor **joined = HUSK_SCRATCH(HuskTensor *, first.count + second.count);

    if (!joined)
        return (HuskTensors){0};
    for (int i = 0; i < first.count; i++)
        joined[i] = first.items[i];
    for (int i = 0; i < second.count; i++)
        joined[first.count + i] = second.items[i];
    return (HuskTensors){joined, first.count + second.count};
}

static bool aliases_any(const HuskTensor *tensor, HuskTensors others)
{
    for (int i = 0; i < others.count; i++) {
        if (husk_share_memory(tensor, others.items[i]))
            return true;
    }
    return false;
}

HuskTensors husk_unalias(HuskTensors outputs, HuskTensors inputs)
{
    HuskTensor **apart = HUSK_SCRATCH(HuskTensor *, outputs.count);

    for (int i = 0; i < outputs.count && !husk_thread.failed; i++) {
        apart[i] = outputs.items[i];
        if (aliases_any(apart[i], inputs) || aliases_any(apart[i], (HuskTensors){apart, i}))
            apart[i] = husk_clone(apart[i]);
    }
    return husk_thread.failed ? (HuskTensors){0} : (HuskTensors){apart, outputs.count};
}

bool husk_control_apply(const HuskControl *control, HuskTensors *outputs)
{
    HUSK_SCOPE(scope);
    HUSK_KEEP_POSTURE;
    HUSK_KEEP_FAKE_MODE;
    HuskControl received = *control;
    HuskTensors results = {0};
    HuskEvent event = {.step = HUSK_STEP_CALL,
                       .name = control->op->name,
                       .action = husk_thread.asker == HUSK_ASKER_USER ? NULL : "internal"};

    *outputs = results;
    if (!husk_tensors_check(control->inputs))
        return false;
    for (int i = 0; i < control->inputs.count; i++) {
        husk_refresh(control->inputs.items[i]);
        if (husk_current_capture())
            husk_check_can_cross(control->inputs.items[i], event.name);
    }
    husk_fake_follow(control->inputs);
    received.inputs.items = husk_receive(control->inputs, event.name);
    if (husk_thread.failed)
        return false;
    event.inputs = received.inputs;
    husk_observe_begin(&event);
    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    (husk_current_capture() && !control->attention ? husk_control_stage
                                                   : control->op->run)(&received, &results);
    husk_observe_end(&event, husk_thread.failed ? (HuskTensors){0} : results);
    if (!husk_thread.failed && husk_scope_keep_all(scope, &results))
        *outputs = results;
    return !husk_thread.failed;
}
