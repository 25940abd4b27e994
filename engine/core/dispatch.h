/* The one door that every op goes through. */
#pragma once

#include "engine/core/op.h"

/* Runs @call as it was asked for, and returns its first result. Sets @call->results if the op has
 * several. */
HuskTensor *husk_dispatch(HuskCall *call);

/* Hands a primitive whose arguments are already normalised to the top of the stack. */
HuskTensor *husk_descend(const HuskCall *call);

/* For rules: the op of @call again, with other inputs, which may be NULL after a failure. */
HuskTensor *husk_descend_with(const HuskCall *call, HuskTensor *const *in);

/* For kernels: the view that @call takes of a plain tensor. NULL if the op would have to copy. */
HuskTensor *husk_make_view(const HuskCall *call, const HuskShape *shape);

/* Admits @tensor to the enclosure, and takes its dead grad and jvp wrappers off. Refuses one that
 * has escaped from a vmap, in the name of @who. */
HuskTensor *husk_revive(HuskTensor *tensor, const char *who);

/* For composites: makes @results what @call returns. */
HuskTensor *husk_return_many(HuskCall *call, HuskTensors results);

/* @inputs, revived and up to date for the top of the stack, in the innermost scope. */
HuskTensor **husk_receive(HuskTensors inputs, const char *who);

/* The same, in place, for tensors from the user's code: raises if one is NULL. */
bool husk_receive_all(HuskTensors *tensors, const char *who);

/* Whether @call, on plain tensors, runs on shapes alone. */
bool husk_is_faked(const HuskCall *call);

/* Hands a call on plain tensors to what lies below autograd: the capture, a subclass, a fake mode,
 * and at last the kernel. The second starts below the capture. */
HuskTensor *husk_descend_to_kernel(const HuskCall *call);
HuskTensor *husk_descend_past_capture(const HuskCall *call);

/* Runs the kernel of @call on plain tensors. Observers see only the second. */
HuskTensor *husk_compute(const HuskCall *call);
HuskTensor *husk_run_kernel(const HuskCall *call);
