/* The reader's styled text, for Pango. */
#pragma once

#include "recorder/read/describe.h"

#include <gtk/gtk.h>

/* Returns Pango markup in the colours of the current style. */
char *husk_markup_from_text(const HuskText *text);

void husk_label_set_styled(GtkLabel *label, const HuskText *text);
GtkWidget *husk_label_new_styled(const HuskText *text);

/* One that breaks into lines, a dozen at most. @css_class may be NULL. */
GtkWidget *husk_label_new_wrapped(const HuskText *text, const char *css_class);

/* @scale multiplies the size of the font. */
void husk_layout_set_styled(PangoLayout *layout, const HuskText *text, double scale);

/* Formats the text of @label. What is not printable is spelled out. */
void husk_label_printf(GtkLabel *label, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Shows a level's label, "vmap 3", in its colour. */
void husk_chip_set(GtkLabel *chip, const HuskText *label, int level);

/* A status page's description is markup; this takes plain text. */
void husk_status_page_set(GtkWidget *page, const char *title, const char *description);

/* A label for a list of events: "41  vmap 3 mul  train.py:6". */
GtkWidget *husk_event_summary_new(HuskTrace *trace, HuskId id);

/* A list row around @child that jumps to @event. */
GtkWidget *husk_event_link_new(GtkWidget *child, HuskId event);

/* Returns @text as the label of a menu item, where a lone underscore would be a mnemonic. */
char *husk_menu_label(const char *text);

void husk_accessible_set_label(gpointer widget, const char *label);
void husk_list_box_clear(GtkListBox *list);
void husk_widget_set_class(gpointer widget, const char *css_class, bool present);

/* Shows the first @count of @widgets and hides the rest. Panes keep their rows from step to step,
 * because making widgets is what costs most. */
void husk_widgets_show_first(GPtrArray *widgets, guint count);
