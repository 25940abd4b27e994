/* Shapes and tensors as words, for error messages. Returned by value, so they need no memory. */
#pragma once

#include <husk/types.h>

typedef struct {
    char text[256];
} HuskWords;

/* "[2, 3]" */
HuskWords husk_show_ints(HuskInts ints);

/* "f32[2, 3]", as the calling code sees it. */
HuskWords husk_show(const HuskTensor *tensor);
