/* A ring of the onion, with the next one inside it. It activates "tensor.ring" with its index, and
 * "tensor.derivative" with its level. That of a subclass activates "tensor.inner" with a tensor. */
#pragma once

#include "recorder/read/onion.h"

#include <gtk/gtk.h>

#define HUSK_TYPE_RING_BOX (husk_ring_box_get_type())
G_DECLARE_FINAL_TYPE(HuskRingBox, husk_ring_box, HUSK, RING_BOX, GtkBox)

typedef struct {
    const HuskOnion *onion;
    int chosen;    /* the ring whose values are on show */
    int at_cursor; /* the ring that the event at the cursor handles */
    HuskTrace *trace;
    HuskId cursor;
} HuskOnionView;

/* Shows ring @index and all that is inside it. */
void husk_ring_box_show(HuskRingBox *self, const HuskOnionView *view, int index);

/* "Gradient" or "Tangent"; NULL for a ring that has neither. */
const char *husk_ring_derivative_name(HuskTrace *trace, const HuskRing *ring);
