#include "engine/core/inspect.h"

#include <math.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/level.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/kernels/walk.h"
#include "engine/transforms/capture.h"
#include "engine/wrappers/fake.h"
#include "engine/wrappers/subclass.h"

HuskWrapper husk_tensor_wrapper(const HuskTensor *tensor)
{
    return tensor->wrapper;
}

int husk_tensor_level(const HuskTensor *tensor)
{
    return tensor->level ? tensor->level->number : 0;
}

int husk_tensor_batch_dim(const HuskTensor *tensor)
{
    return tensor->batch_dim;
}

bool husk_tensor_is_dead(const HuskTensor *tensor)
{
    return tensor->level && !tensor->level->alive;
}

HuskTensor *husk_debug_unwrap(HuskTensor *tensor, bool recurse)
{
    if (!tensor || !tensor->inner)
        return tensor;
    husk_refresh(tensor);

    HuskTensor *result = recurse ? husk_innermost(tensor) : tensor->inner;
    HuskEvent event = {
        .step = HUSK_STEP_UNWRAP,
        .name = "debug_unwrap",
        .level = tensor->level,
        .inputs = {&tensor, 1},
    };

    if (husk_observed()) {
        husk_observe_begin(&event);
        for (HuskTensor *ring = tensor->inner; ring != result; ring = ring->inner)
            husk_observe_peeled(ring);
        husk_observe_end(&event, HUSK_TENSORS(result));
    }
    return husk_scope_adopt(husk_tensor_ref(result));
}

typedef enum {
    READ_ALL,
    READ_ONLY_ONE,
    READ_NUMBER, /* the same, but a subclass, or a fake that is open to reading, will do */
    READ_SNAPSHOT,
} Reading;

static bool takes_one(Reading reading)
{
    return reading == READ_ONLY_ONE || reading == READ_NUMBER;
}

HuskTensor *husk_open_to_reading(HuskTensor *tensor)
{
    HuskTensor *admitted = husk_admit(tensor);
    HuskTensor *plain = admitted ? husk_innermost(admitted) : NULL;

    return plain && plain->ndim == tensor->ndim && husk_is_fake(plain) &&
                   !plain->storage->constant && (!plain->subclass || husk_current_capture()) &&
                   husk_shape_env_for(plain)
               ? plain
               : NULL;
}

static HuskTensor *peel_for_reading(HuskTensor *tensor, Reading reading, const char *who)
{
    HuskTensor *ring = tensor;

    if (takes_one(reading) && !husk_size_eq(husk_numel(tensor), 1)) {
        return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                            "%s needs a tensor of one element, not %s", who,
                            husk_show(tensor).text);
    }
    if (husk_is_meta(tensor))
        return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, NULL, "%s: a meta tensor has no values",
                            who);
    while ((ring = husk_revive(ring, who)) && ring->inner) {
        if (ring->wrapper == HUSK_BATCHED) {
            return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_DATA_DEPENDENT,
                                "%s needs the values of %s, which vmap level %d batches, but "
                                "each lane has its own. Keep the computation in tensor ops, such "
                                "as torch.where, or look at it with torch.func.debug_unwrap",
                                who, husk_show_wrapped(tensor).text, ring->level->number);
        }
        if (husk_observed() && !takes_one(reading))
            husk_observe_peeled(ring);
        ring = ring->inner;
    }
    if (ring && reading == READ_NUMBER && husk_open_to_reading(ring))
        return ring;
    if (ring && husk_is_fake(ring) && !ring->storage->constant &&
        !(reading == READ_NUMBER && ring->subclass && !husk_current_capture()))
        return husk_refuse_fake(tensor, who);
    if (ring && reading != READ_SNAPSHOT && husk_capture_tracks(ring)) {
        return husk_fail_on(
            tensor, HUSK_ERROR_RUNTIME, HUSK_DATA_DEPENDENT,
            "%s needs the values of %s, which will be others when the captured "
            "graph runs. Keep the computation in tensor ops, such as torch.where or "
            "torch.cond",
            who, husk_show(tensor).text);
    }
    return ring;
}

/* To PyTorch, taking out one number is an op, and so it visits every level. */
static void show_descent(HuskTensor *tensor, HuskLevel *level, const char *who)
{
    for (; husk_tensor_is_dead(tensor); tensor = tensor->inner)
        husk_observe_peeled(tensor);
    if (!level)
        return;

    HuskEvent event = {
        .step = HUSK_STEP_DISPATCH,
        .name = who,
        .action = level->interpreter == &husk_vmap_interpreter ? "passed" : "lifted",
        .level = level,
        .inputs = {&tensor, 1},
    };

    husk_observe_begin(&event);
    show_descent(husk_unwrap_at(tensor, level), level->below, who);
    husk_observe_end(&event, (HuskTensors){0});
}

static HuskTensor *values_of(HuskTensor *tensor, Reading reading, const char *who)
{
    HUSK_KEEP_POSTURE;
    HUSK_KEEP_ENCLOSURE;
    HuskEvent event = {.step = HUSK_STEP_CALL, .name = who, .inputs = {&tensor, 1}};
    HuskTensor *plain;

    if (!husk_tensor_check(tensor))
        return NULL;
    while (husk_thread.asker != HUSK_ASKER_RULE && husk_can_hoist_read(tensor))
        husk_hoist();
    husk_refresh(tensor);
    if (husk_thread.asker == HUSK_ASKER_RULE || !husk_observed())
        return peel_for_reading(tensor, reading, who);
    husk_observe_begin(&event);
    plain = peel_for_reading(tensor, reading, who);
    if (plain && takes_one(reading))
        show_descent(tensor, husk_thread.top, who);
    husk_observe_end(&event, (HuskTensors){0});
    return plain;
}

HuskTensor *husk_values_of(HuskTensor *tensor, const char *who)
{
    return values_of(tensor, READ_ALL, who);
}

HuskTensor *husk_snapshot_of(HuskTensor *tensor, const char *who)
{
    return values_of(tensor, READ_SNAPSHOT, who);
}

HuskTensor *husk_only_value_of(HuskTensor *tensor, const char *who)
{
    return values_of(tensor, READ_ONLY_ONE, who);
}

HuskTensor *husk_number_in(HuskTensor *tensor, const char *who)
{
    HuskTensor *plain = values_of(tensor, READ_NUMBER, who);
    HuskKnown known;

    if (!plain)
        return NULL;
    known.dtype = husk_is_float(plain->dtype) ? HUSK_FLOAT64
                  : plain->dtype == HUSK_BOOL ? HUSK_BOOL
                                              : HUSK_INT64;
    if (plain->storage->fake && !plain->storage->constant) {
        if (husk_current_capture())
            return husk_number_of_size(husk_capture_value(plain, known.dtype), known.dtype);
        if (plain->subclass)
            return plain->subclass->type->read(plain);
        return husk_number_of_size(
            husk_data_symbol(husk_shape_env_for(plain), known.dtype, HUSK_ANY_INTEGER),
            known.dtype);
    }
    husk_copy_out(plain, known.dtype == HUSK_BOOL ? HUSK_INT64 : known.dtype, &known.integer);
    return husk_known_number(known);
}

bool husk_has_fixed_values(HuskTensor *tensor)
{
    tensor = husk_admit(tensor);
    return tensor && husk_innermost(tensor)->ndim == tensor->ndim &&
           (!husk_is_fake(tensor) || husk_innermost(tensor)->storage->constant) &&
           !husk_capture_tracks(tensor);
}

bool husk_tensor_read(HuskTensor *tensor, HuskDType dtype, void *elements)
{
    const HuskTensor *plain = husk_snapshot_of(tensor, "tolist");

    if (plain)
        husk_copy_out(plain, dtype, elements);
    return plain != NULL;
}

double husk_tensor_item(HuskTensor *tensor)
{
    const HuskTensor *plain = husk_only_value_of(tensor, "item");
    double value = NAN;

    if (plain)
        husk_copy_out(plain, HUSK_FLOAT64, &value);
    return value;
}
