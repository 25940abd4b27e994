/* Numbers as the viewer prints them. */
#pragma once

#include <stdint.h>

typedef struct {
    char text[48];
} HuskNumber;

/* @value in at most @width characters, as far as its exponent allows: "−1.02", "3e−7", "NaN". */
HuskNumber husk_number_fit(double value, int width);

/* "1,234,567" */
HuskNumber husk_number_count(int64_t count);
