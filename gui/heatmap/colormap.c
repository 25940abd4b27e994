#include "gui/heatmap/colormap.h"

#include <math.h>

#define CLIP_AT_RMS 3

typedef struct {
    uint32_t below, low, middle, high, above;
} Ramp;

/* Indexed by whether the style is dark. */
static const Ramp diverging_ramps[] = {
    {0xff124a94, 0xff2370cc, 0xfff4f3f1, 0xffdd5a2e, 0xffa8330f},
    {0xff9ccaff, 0xff4a97f0, 0xff323236, 0xffee6f3f, 0xffffab85},
};
static const Ramp one_hue_ramps[] = {
    {0xffffffff, 0xffecf4ed, 0xff74b98a, 0xff17683f, 0xff0b4327},
    {0xff202020, 0xff2f3833, 0xff3c8a5c, 0xff8fe3ae, 0xffc8f7d8},
};

HuskScale husk_scale_for_floats(double min, double max, double rms)
{
    double limit = fmin(fmax(fabs(min), fabs(max)), CLIP_AT_RMS * rms);

    if (!(limit > 0))
        limit = 1;
    return (HuskScale){.diverging = true, .low = -limit, .high = limit};
}

HuskScale husk_scale_for_integers(double min, double max)
{
    if (min == max)
        return (HuskScale){.low = fmin(min, 0), .high = fmax(max, 1)};
    return (HuskScale){.low = min, .high = max};
}

bool husk_scale_clips(const HuskScale *scale, double value)
{
    return isfinite(value) && (value < scale->low || value > scale->high);
}

double husk_scale_fraction(const HuskScale *scale, double value)
{
    /* Dividing by one end keeps the widest and the narrowest scales in range. */
    double fraction = scale->diverging ? (value / scale->high + 1) / 2
                                       : (value - scale->low) / (scale->high - scale->low);

    return fraction > 1 ? 1 : fraction > 0 ? fraction : 0;
}

static uint32_t blend(uint32_t from, uint32_t to, double amount)
{
    uint32_t color = 0;

    for (int shift = 0; shift < 32; shift += 8) {
        double a = (from >> shift) & 0xff;
        double b = (to >> shift) & 0xff;

        color |= (uint32_t)lround(a + (b - a) * amount) << shift;
    }
    return color;
}

void husk_colormap_init(HuskColormap *map, HuskScale scale, bool dark)
{
    const Ramp *ramp = scale.diverging ? &diverging_ramps[dark] : &one_hue_ramps[dark];

    map->scale = scale;
    map->below = ramp->below;
    map->above = ramp->above;
    for (int i = 0; i < HUSK_COLORMAP_STEPS; i++) {
        double position = 2.0 * i / (HUSK_COLORMAP_STEPS - 1) - 1;

        map->steps[i] = blend(ramp->middle, position < 0 ? ramp->low : ramp->high, fabs(position));
    }
}

uint32_t husk_colormap_color(const HuskColormap *map, double value)
{
    if (isnan(value))
        return HUSK_COLOR_NAN;
    if (isinf(value))
        return value > 0 ? HUSK_COLOR_PLUS_INF : HUSK_COLOR_MINUS_INF;
    if (value < map->scale.low)
        return map->below;
    if (value > map->scale.high)
        return map->above;

    int half_steps = (int)(husk_scale_fraction(&map->scale, value) * 2 * (HUSK_COLORMAP_STEPS - 1));

    return map->steps[(half_steps + 1) / 2];
}

uint32_t husk_color_ink(uint32_t background)
{
    double luma = 0.299 * ((background >> 16) & 0xff) + 0.587 * ((background >> 8) & 0xff) +
                  0.114 * (background & 0xff);

    return luma > 130 ? 0xff1c1c1c : 0xffffffff;
}
