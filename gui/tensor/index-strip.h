/*
 * Picks one index of an axis: a cell for each, or a density strip if there are many.
 *
 * Signal "picked" (gint64 index): the user chose an index.
 */
#pragma once

#include "gui/tensor/slice.h"

#include <gtk/gtk.h>

#define HUSK_INDEX_STRIP_MAX_CELLS 32

#define HUSK_TYPE_INDEX_STRIP (husk_index_strip_get_type())
G_DECLARE_FINAL_TYPE(HuskIndexStrip, husk_index_strip, HUSK, INDEX_STRIP, GtkWidget)

/* Borrows @indices->non_finite until the next call. */
void husk_index_strip_show(HuskIndexStrip *self, const HuskSelection *indices);
