/*
 * The row that chooses an index of one vmap level or of one axis.
 *
 * Signal "chosen": the user changed the index, or whether all are on show.
 */
#pragma once

#include "gui/tensor/slice.h"

#include <gtk/gtk.h>

#define HUSK_TYPE_SELECTOR (husk_selector_get_type())
G_DECLARE_FINAL_TYPE(HuskSelector, husk_selector, HUSK, SELECTOR, GtkBox)

/* The headings in @headings share one width. */
GtkWidget *husk_selector_new(GtkSizeGroup *headings);

/* Borrows what @selection points to until the next call. */
void husk_selector_show(HuskSelector *self, const HuskSelection *selection);
const HuskSelection *husk_selector_selection(HuskSelector *self);

/* Both do what the user could. */
void husk_selector_step(HuskSelector *self, int by);
void husk_selector_toggle_all(HuskSelector *self);
