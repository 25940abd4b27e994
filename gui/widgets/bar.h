/* A strip across the window with one message and one button. */
#pragma once

#include "recorder/read/text.h"

#include <adwaita.h>

typedef enum {
    HUSK_TONE_CALM,
    HUSK_TONE_WARNING,
    HUSK_TONE_ERROR,
    HUSK_TONE_NON_FINITE,
} HuskTone;

/* All but the first three may be left out. */
typedef struct {
    HuskTone tone;
    const char *title;
    const HuskText *message;
    const char *icon;       /* in place of the tone's */
    const double *progress; /* from 0 to 1 */
    const char *count;      /* "1 of 2", on a button that leads to the findings */
    const char *details;
    const char *button;
    const char *action; /* of that button */
} HuskBarContent;

#define HUSK_TYPE_BAR (husk_bar_get_type())
G_DECLARE_FINAL_TYPE(HuskBar, husk_bar, HUSK, BAR, AdwBin)

/* NULL hides the bar. Once the user has dismissed it, it stays hidden until the title changes. */
void husk_bar_show(HuskBar *self, const HuskBarContent *content);
