/* The colour scale with a histogram over it, and the counts of what is not finite. */
#pragma once

#include "gui/tensor/slice.h"

#include <gtk/gtk.h>

#define HUSK_TYPE_LEGEND (husk_legend_get_type())
G_DECLARE_FINAL_TYPE(HuskLegend, husk_legend, HUSK, LEGEND, GtkWidget)

/* Borrows @slice until the next call; NULL shows nothing. */
void husk_legend_show(HuskLegend *self, const HuskSlice *slice);
