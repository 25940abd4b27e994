/*
 * A wrapper subclass: a tensor that has a shape and no values, and whose type runs its ops on other
 * tensors, its parts.
 *
 * Such a tensor is plain. The levels, autograd and a capture treat it as any other, and its type
 * takes the kernel's place. But parts that a transform wraps would be out of reach down there. So a
 * subclass that was made inside a transform is *outermost* while that runs: its type gets each op
 * first, and the ops on the parts go through all the levels.
 */
#pragma once

#include "engine/core/level.h"

typedef struct {
    char name[40];
    HuskTensor *tensor;
} HuskPart;

typedef struct {
    const char *wrapper; /* as a trace names it */
    bool is_always_outermost;

    /* Whether it handles @call while it is outermost. If not, the op is taken apart first. */
    bool (*takes)(const HuskCall *call);
    HuskTensor *(*dispatch)(HuskCall *call);

    /* The only element of @tensor, as a number. */
    HuskTensor *(*read)(HuskTensor *tensor);

    /* Calls husk_subclass_set_parts() with what the parts are now. NULL if they never change. */
    bool (*flatten)(HuskTensor *tensor);

    /* A tensor as @like was when it was last flattened, but with @layout and around @parts. Those
     * may have other values unless they are @same_values. */
    HuskTensor *(*rebuild)(const HuskSubclass *like, const HuskTensor *layout, HuskTensors parts,
                           bool same_values);

    /* Whether two that have parts of the same names also agree in all that is no tensor. */
    bool (*are_alike)(const HuskSubclass *a, const HuskSubclass *b);
    void (*release)(void *state);
} HuskSubclassType;

/* Aliases that the engine makes for itself share one. */
struct HuskSubclass {
    HuskRefs refs;
    const HuskSubclassType *type;
    void *state;
    HuskLevel *made_in; /* the top of the stack at the time; may be NULL */
    char name[48];
    bool is_flattened;
    int n_parts;
    HuskPart *parts;
};

/* Makes @layout, a tensor without data, one of a subclass. Takes over @state, also on failure. */
HuskTensor *husk_subclass_new(HuskTensor *layout, const HuskSubclassType *type, const char *name,
                              void *state);

HuskSubclass *husk_subclass_ref(HuskSubclass *subclass);
void husk_subclass_unref(HuskSubclass *subclass);

bool husk_subclass_set_parts(HuskSubclass *subclass, const HuskPart *parts, int count);

/* Brings the parts of the plain @tensor up to date. */
bool husk_subclass_flatten(HuskTensor *tensor);

/* For observers, who cannot ask: flattens each subclass inside @tensors that has never been. */
void husk_find_parts(HuskTensors tensors);

/* @tensor rebuilt with @layout, around what @change makes of each part. */
HuskTensor *husk_subclass_map(HuskTensor *tensor, const HuskTensor *layout,
                              HuskTensor *(*change)(HuskTensor *part, int position, void *context),
                              void *context, bool same_values);

/* NULL if no subclass lies inside the wrappers of any of @tensors. */
const HuskSubclass *husk_first_subclass(HuskTensors tensors);

static inline bool husk_is_outermost(const HuskTensor *tensor)
{
    const HuskSubclass *subclass = tensor->subclass;

    return subclass && (subclass->type->is_always_outermost ||
                        (subclass->made_in && subclass->made_in->alive &&
                         subclass->made_in->number <= husk_current_level()));
}

const HuskSubclass *husk_outermost_subclass(HuskTensors tensors);
HuskTensor *husk_dispatch_outermost(const HuskSubclass *subclass, HuskCall *call);

/* Raises if @tensor is outermost, and so cannot cross the edge of the transform @who. */
bool husk_check_can_cross(HuskTensor *tensor, const char *who);
