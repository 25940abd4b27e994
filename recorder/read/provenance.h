/*
 * Where a tensor came from and where it went. A function that "searches" may read much of the
 * trace before it finds nothing, and can be cancelled.
 */
#pragma once

#include "recorder/read/onion.h"

/* The tensor that the user's code got back from a transform, if @event is that transform or the
 * internal call that finished its result; 0 if it got several. Of vmap(grad(f)), only vmap returns
 * to the user's code. */
HuskId husk_provenance_returned(HuskTrace *trace, const HuskEvent *event);

/* The variable that the result of @event is assigned to, or NULL. */
const char *husk_provenance_target(HuskTrace *trace, const HuskEvent *event);

/* Returns the variable or parameter that @tensor was bound to, or NULL. A write keeps the name. */
char *husk_provenance_name(HuskTrace *trace, HuskId tensor);

/* The same as the code at @event knows it: a custom function has its own name for its result. */
char *husk_provenance_name_at(HuskTrace *trace, HuskId tensor, HuskId event);

/* The same tensor as it was last seen before a write; 0 if it has not been written. */
HuskId husk_provenance_previous(HuskTrace *trace, HuskId tensor);

/* The op that made @tensor or last wrote it, seen through wraps and unwraps; 0 if it came from
 * outside the recording. */
HuskId husk_provenance_producer(HuskTrace *trace, HuskId tensor);

/* Searches for the first @limit ops that read @tensor, seen through wraps and unwraps. Returns an
 * array of HuskId. */
GArray *husk_provenance_consumers(HuskTrace *trace, HuskId tensor, guint limit);

typedef enum {
    HUSK_DERIVATIVE_NONE,
    HUSK_DERIVATIVE_GRADIENT,
    HUSK_DERIVATIVE_TANGENT,
} HuskDerivative;

/* What is tracked for @ring, by its level or, of the plain tensor, by autograd. */
HuskDerivative husk_provenance_derivative(HuskTrace *trace, const HuskRing *ring);

/* The tangent that a jvp ring or a dual tensor carries, or 0. */
HuskId husk_provenance_tangent(HuskTrace *trace, const HuskRing *ring);

/* Searches for the gradient that reached a grad ring or a plain tensor; 0 if none did. */
HuskId husk_provenance_gradient(HuskTrace *trace, const HuskRing *ring);

/* In a backward node: its forward dispatch. In a forward op: searches for its backward nodes, one
 * for each grad level that recorded it. Returns an array of HuskId. */
GArray *husk_provenance_partners(HuskTrace *trace, HuskId event);
