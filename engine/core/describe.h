/* Shapes and tensors as words, for error messages. Returned by value, so they need no memory. */
#pragma once

#include "engine/core/thread.h"

typedef struct {
    char text[256];
} HuskWords;

/* "[2, 3]" */
HuskWords husk_show_ints(HuskInts ints);

/* "f32[2, 3]", as the calling code sees it. */
HuskWords husk_show(const HuskTensor *tensor);

/* "grad 2(vmap 1 at dim 0(f32[4, 2, 3]))" */
HuskWords husk_show_wrapped(const HuskTensor *tensor);

/* "vmap level 1", or "autograd" for NULL. */
HuskWords husk_show_level(const HuskLevel *level);
