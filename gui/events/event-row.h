/* One row of the event tree.
 * A click on its expander activates "events.toggle" with its position. */
#pragma once

#include "gui/events/outline-model.h"
#include "gui/session.h"

#include <gtk/gtk.h>

#define HUSK_EVENT_ROW_HEIGHT 24

#define HUSK_TYPE_EVENT_ROW (husk_event_row_get_type())
G_DECLARE_FINAL_TYPE(HuskEventRow, husk_event_row, HUSK, EVENT_ROW, GtkWidget)

/* Makes the child of @item. */
GtkWidget *husk_event_row_new(HuskSession *session, HuskOutlineModel *model, GtkListItem *item);

/* Redraws the row if its item stands for something else now, and has not merely moved. */
void husk_event_row_refresh(HuskEventRow *self);

guint husk_event_row_position(HuskEventRow *self);
