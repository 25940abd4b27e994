/* Shapes and tensors as words, for error messages. Returned by value, so they need no memory. */
#pragma once

#include "engine/core/thread.h"

typedef struct {
    char text[256];
} HuskWords;

/* "3", or "2*s0" for a symbolic size. */
HuskWords husk_show_size(int64_t size);

/* A further line for a message: "@what @happened at f.py:3: y = x + 1". Empty without a @place. */
struct HuskPlace;
HuskWords husk_show_place(const char *what, const char *happened, const struct HuskPlace *place);

/* "[2, 3]" */
HuskWords husk_show_ints(HuskInts ints);

/* "f32[2, 3]", as the calling code sees it. */
HuskWords husk_show(const HuskTensor *tensor);

/* "grad 2(vmap 1 at dim 0(f32[4, 2, 3]))" */
HuskWords husk_show_wrapped(const HuskTensor *tensor);

/* "vmap level 1", or "autograd" for NULL. */
HuskWords husk_show_level(const HuskLevel *level);
