#include "engine/core/enclosure.h"

#include <husk/scope.h>

#include "engine/core/describe.h"
#include "engine/core/level.h"
#include "engine/wrappers/subclass.h"

void husk_enclosure_open(HuskEnclosure *enclosure)
{
    static atomic_uint_least64_t last_era;

    enclosure->fakes |= husk_is_faking();
    enclosure->outer = husk_thread.enclosure;
    enclosure->era = 1 + atomic_fetch_add_explicit(&last_era, 1, memory_order_relaxed);
    enclosure->outside = husk_posture();
    husk_enclosure_resume(&enclosure);
}

void husk_enclosure_close(HuskEnclosure *enclosure)
{
    husk_enclosure_resume(&enclosure->outer);
    husk_tensor_map_clear(&enclosure->replaced);
    husk_tensor_map_clear(&enclosure->hoisted);
}

static HuskTensor *replace(HuskEnclosure *enclosure, HuskTensor *tensor)
{
    HUSK_SCOPE(scope);
    HUSK_KEEP_POSTURE;
    HUSK_KEEP_ENCLOSURE;
    HuskTensor *replacement;

    husk_enclosure_resume(&enclosure->outer);
    husk_posture_restore(&enclosure->outside);
    replacement = enclosure->replace(enclosure, tensor);
    return husk_tensor_map_put(&enclosure->replaced, tensor, replacement) &&
                   husk_tensor_map_put(&enclosure->replaced, replacement, replacement)
               ? replacement
               : NULL;
}

/* Below the levels that were there when the enclosure opened, rules meet the insides of tensors
 * that have been admitted. A capture sets the stack aside, and so has no such levels. */
static bool is_in_force(const HuskEnclosure *enclosure)
{
    const HuskLevel *around = enclosure->outside.top;

    return enclosure->capture || !around || husk_current_level() >= around->number;
}

HuskTensor *husk_admit(HuskTensor *tensor)
{
    HuskEnclosure *enclosure = husk_thread.enclosure;

    while (enclosure && !enclosure->replace)
        enclosure = enclosure->outer;
    if (!enclosure || !tensor || tensor->is_number || tensor->era >= enclosure->era ||
        !is_in_force(enclosure))
        return tensor;

    /* Such a tensor is only a holder, whose parts are admitted as they are used. */
    if (tensor->subclass && tensor->subclass->type->is_always_outermost)
        return tensor;

    HuskTensor *known = husk_tensor_map_get(&enclosure->replaced, tensor);
    return known ? known : replace(enclosure, tensor);
}

bool husk_memory_predates(const HuskTensor *tensor, const HuskEnclosure *enclosure)
{
    const HuskTensor *ring = husk_memory_ring(tensor);

    return (ring->storage ? ring->storage->era : ring->era) < enclosure->era;
}

bool husk_enclosure_check_write(HuskTensor *target, const char *who)
{
    const HuskEnclosure *enclosure = husk_thread.enclosure;

    while (enclosure && !enclosure->role)
        enclosure = enclosure->outer;
    return !enclosure || !husk_memory_predates(target, enclosure) ||
           husk_fail_on(target, HUSK_ERROR_RUNTIME, HUSK_BRANCH_MUTATION,
                        "%s writes to %s, which comes from outside %s of %s. Write to a clone() of "
                        "it, and return that",
                        who, husk_show(target).text, enclosure->role, enclosure->owner);
}

void *husk_refuse_fake(HuskTensor *tensor, const char *who)
{
    for (HuskEnclosure *around = husk_thread.enclosure; around && around->fakes;
         around = around->outer)
        around->wanted_values = true;
    if (husk_innermost(tensor)->subclass) {
        return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_STORAGE_ACCESS,
                            "%s needs the values of %s, which has none of its own. Use a tensor "
                            "inside it",
                            who, husk_show(husk_innermost(tensor)).text);
    }
    husk_error_format_as(husk_is_faking() ? NULL : "DataDependentOutputException",
                         HUSK_DATA_DEPENDENT, tensor,
                         "%s needs the values of %s, which is %s and has none. Keep the "
                         "computation in tensor ops, such as torch.where or torch.cond",
                         who, husk_show(tensor).text, husk_is_faking() ? "only traced" : "fake");
    return NULL;
}

void husk_step_out_to(const HuskTensor *tensor)
{
    while (husk_thread.era > tensor->era)
        husk_enclosure_resume(&husk_thread.enclosure->outer);
}

/* ---- Hoisting ---- */

static bool has_alias_of(const HuskTensorMap *map, const HuskTensor *tensor)
{
    for (int i = 0; i < map->capacity; i++) {
        if (map->slots[i].key && husk_share_memory(map->slots[i].key, tensor))
            return true;
    }
    return false;
}

bool husk_can_hoist_write(const HuskTensor *target)
{
    const HuskEnclosure *enclosure = husk_thread.enclosure;

    return has_alias_of(&enclosure->hoisted, target) && !has_alias_of(&enclosure->replaced, target);
}

void husk_hoist(void)
{
    const HuskEnclosure *enclosure = husk_thread.enclosure;

    husk_enclosure_resume(&enclosure->outer);
    husk_thread.top = enclosure->outside.top;
    husk_thread.no_grad |= enclosure->outside.no_grad;
    husk_thread.no_forward |= enclosure->outside.no_forward;
}

void husk_note_hoisted(HuskEnclosure *enclosure, HuskTensors inputs, HuskTensors results)
{
    for (int i = 0; i < results.count; i++) {
        HuskTensor *result = results.items[i];
        bool is_own = true;

        for (int j = 0; j < inputs.count; j++)
            is_own &= !husk_share_memory(inputs.items[j], result) ||
                      !husk_memory_predates(inputs.items[j], enclosure);
        if (is_own)
            husk_tensor_map_put(&enclosure->hoisted, result, result);

        /* A capture further out runs a composite in an enclosure that is later than this one. */
        for (HuskTensor *ring = result; ring; ring = ring->inner) {
            if (ring->era >= enclosure->era)
                ring->era = husk_thread.era;
        }
    }
}
