/*
 * Where a tensor came from and where it went. A function that "searches" may read much of the
 * trace before it finds nothing, and can be cancelled.
 */
#pragma once

#include "recorder/read/onion.h"

/* The tensor that the user's code got back from the transform @event; 0 if it got several, or one
 * that was put together afterwards. Of vmap(grad(f)), only vmap returns to the user's code. */
HuskId husk_provenance_returned(HuskTrace *trace, const HuskEvent *event);

/* Returns the variable or parameter that @tensor was bound to, or NULL. */
char *husk_provenance_name(HuskTrace *trace, HuskId tensor);

/* The op that made @tensor or last wrote it, seen through wraps and unwraps; 0 if it came from
 * outside the recording. */
HuskId husk_provenance_producer(HuskTrace *trace, HuskId tensor);

/* Searches for the first @limit ops that read @tensor, seen through wraps and unwraps. Returns an
 * array of HuskId. */
GArray *husk_provenance_consumers(HuskTrace *trace, HuskId tensor, guint limit);

/* The tangent that a jvp ring carries, or 0. */
HuskId husk_provenance_tangent(HuskTrace *trace, const HuskRing *ring);

/* Searches for the gradient that reached a grad ring; 0 if none did. */
HuskId husk_provenance_gradient(HuskTrace *trace, const HuskRing *ring);

/* In a backward node: its forward dispatch. In a forward op: searches for its backward nodes, one
 * for each grad level that recorded it. Returns an array of HuskId. */
GArray *husk_provenance_partners(HuskTrace *trace, HuskId event);
