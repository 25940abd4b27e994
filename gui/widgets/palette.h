/* The colours that code and CSS share, for the current light or dark style. */
#pragma once

#include <adwaita.h>
#include <stdbool.h>
#include <stdint.h>

/* Defines the colours for CSS, and keeps them in step with the style. */
void husk_palette_install(GdkDisplay *display);

bool husk_palette_is_dark(void);

/* Colours are 0xAARRGGBB. Level 0, which is no level, is grey. */
uint32_t husk_palette_level(int level);
uint32_t husk_palette_text(void);
uint32_t husk_palette_background(void);
uint32_t husk_palette_cursor(void);
uint32_t husk_palette_non_finite(void);
uint32_t husk_palette_error(void);

uint32_t husk_color_fade(uint32_t color, double opacity);
GdkRGBA husk_color_to_rgba(uint32_t color);

/* Gives @widget the CSS class for @level's colour, in place of any other level's. */
void husk_palette_tint(GtkWidget *widget, int level);
