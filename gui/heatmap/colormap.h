/* From a number to its colour. Colours are 0xAARRGGBB. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HUSK_COLOR_NAN 0xffd6119fU
#define HUSK_COLOR_PLUS_INF 0xfff8e45cU
#define HUSK_COLOR_MINUS_INF 0xff5ee6f2U
#define HUSK_COLORMAP_STEPS 255

/* The values that get the two ends of the colours. */
typedef struct {
    bool diverging; /* blue, neutral, red; otherwise one hue */
    double low, high;
} HuskScale;

/* Symmetric about zero, and clipped at three times @rms. */
HuskScale husk_scale_for_floats(double min, double max, double rms);
HuskScale husk_scale_for_integers(double min, double max);

bool husk_scale_clips(const HuskScale *scale, double value);

/* Where a finite @value lies between the ends: 0 to 1. */
double husk_scale_fraction(const HuskScale *scale, double value);

typedef struct {
    HuskScale scale;
    uint32_t steps[HUSK_COLORMAP_STEPS];
    uint32_t below, above; /* for clipped values */
} HuskColormap;

void husk_colormap_init(HuskColormap *map, HuskScale scale, bool dark);
uint32_t husk_colormap_color(const HuskColormap *map, double value);

/* Black or white, whichever reads better on @background. */
uint32_t husk_color_ink(uint32_t background);
