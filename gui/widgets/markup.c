#include "gui/widgets/markup.h"

#include "gui/widgets/palette.h"

#include <adwaita.h>

#define MAX_LINES 12
#define NO_BREAK_SPACE "\u00a0"

/* Pango takes long over more, and no label has room for it. */
#define MAX_LABEL_BYTES 2000

static void open_span(GString *markup, const HuskSpan *span)
{
    uint32_t color = span->style == HUSK_STYLE_ALERT ? husk_palette_non_finite()
                                                     : husk_palette_level(span->level);

    g_string_append(markup, "<span");
    switch (span->style) {
    case HUSK_STYLE_PLAIN:
    case HUSK_STYLE_NAME:
        break;
    case HUSK_STYLE_DIM:
        g_string_append(markup, " alpha='62%'");
        break;
    case HUSK_STYLE_BATCH_AXIS:
        g_string_append(markup, " underline='single'");
        G_GNUC_FALLTHROUGH;
    case HUSK_STYLE_LEVEL:
    case HUSK_STYLE_ALERT:
        g_string_append_printf(markup, " weight='bold' color='#%06x'", color & 0xffffff);
        break;
    }
    g_string_append_c(markup, '>');
}

char *husk_markup_from_text(const HuskText *text)
{
    GString *markup = g_string_new(NULL);
    bool in_shape = false;
    size_t room = MAX_LABEL_BYTES;

    for (guint i = 0; i < text->spans->len && room > 0; i++) {
        const HuskSpan *span = &g_array_index(text->spans, HuskSpan, i);
        g_autofree char *start = husk_excerpt(span->text, strlen(span->text), room);
        g_autofree char *escaped = g_markup_escape_text(start, -1);

        room -= MIN(strlen(start), room);
        open_span(markup, span);
        for (const char *c = escaped; *c; c++) {
            in_shape = *c == '[' || (in_shape && *c != ']');
            if (in_shape && *c == ' ')
                g_string_append(markup, NO_BREAK_SPACE);
            else
                g_string_append_c(markup, *c);
        }
        g_string_append(markup, "</span>");
    }
    g_string_replace(markup, " -&gt; ", " →" NO_BREAK_SPACE, 0);
    return g_string_free(markup, FALSE);
}

void husk_label_set_styled(GtkLabel *label, const HuskText *text)
{
    g_autofree char *markup = husk_markup_from_text(text);

    gtk_label_set_markup(label, markup);
}

GtkWidget *husk_label_new_styled(const HuskText *text)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                                    PANGO_ELLIPSIZE_END, "max-width-chars", 60, NULL);

    husk_label_set_styled(GTK_LABEL(label), text);
    return label;
}

GtkWidget *husk_label_new_wrapped(const HuskText *text, const char *css_class)
{
    GtkWidget *label = husk_label_new_styled(text);

    g_object_set(label, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "lines", MAX_LINES, NULL);
    if (css_class)
        gtk_widget_add_css_class(label, css_class);
    return label;
}

void husk_layout_set_styled(PangoLayout *layout, const HuskText *text, double scale)
{
    g_autofree char *markup = husk_markup_from_text(text);

    pango_layout_set_markup(layout, markup, -1);
    pango_attr_list_insert(pango_layout_get_attributes(layout), pango_attr_scale_new(scale));
}

void husk_label_printf(GtkLabel *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *start = husk_excerpt(text, strlen(text), MAX_LABEL_BYTES);
    g_autofree char *printable = husk_printable(start);

    if (!g_str_equal(gtk_label_get_label(label), printable))
        gtk_label_set_text(label, printable);
}

void husk_chip_set(GtkLabel *chip, const HuskText *label, int level)
{
    g_autofree char *text = husk_text_to_plain(label);

    husk_label_printf(chip, "%s", text);
    husk_palette_tint(GTK_WIDGET(chip), level);
}

void husk_status_page_set(GtkWidget *page, const char *title, const char *description)
{
    g_autofree char *valid = g_utf8_make_valid(description ? description : "", -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);

    adw_status_page_set_title(ADW_STATUS_PAGE(page), title);
    adw_status_page_set_description(ADW_STATUS_PAGE(page), escaped);
}

GtkWidget *husk_event_summary_new(HuskTrace *trace, HuskId id)
{
    g_autoptr(HuskText) text = husk_text_new();
    HuskEvent event;

    husk_text_add(text, HUSK_STYLE_DIM, 0, "%" G_GINT64_FORMAT "  ", id);
    if (husk_event_get(trace, id, &event)) {
        guint n_spans = text->spans->len;

        husk_describe_label(text, &event);
        husk_text_add(text, HUSK_STYLE_PLAIN, 0, "%s", text->spans->len > n_spans ? " " : "");
        husk_describe_event(text, trace, &event, HUSK_DESCRIBE_NAME);
        if (event.frame)
            husk_text_add(text, HUSK_STYLE_DIM, 0, "  %s:%d", husk_frame_basename(event.frame),
                          event.frame->line);
    }
    return husk_label_new_styled(text);
}

GtkWidget *husk_event_link_new(GtkWidget *child, HuskId event)
{
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", child, NULL);

    gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "x", event);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.jump");
    return row;
}

char *husk_menu_label(const char *text)
{
    GString *label = g_string_new(text);

    g_string_replace(label, "_", "__", 0);
    return g_string_free(label, FALSE);
}

void husk_accessible_set_label(gpointer widget, const char *label)
{
    gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                   -1);
}

void husk_list_box_clear(GtkListBox *list)
{
    GtkListBoxRow *row;

    while ((row = gtk_list_box_get_row_at_index(list, 0)))
        gtk_list_box_remove(list, GTK_WIDGET(row));
}

void husk_widget_set_class(gpointer widget, const char *css_class, bool present)
{
    if (present)
        gtk_widget_add_css_class(widget, css_class);
    else
        gtk_widget_remove_css_class(widget, css_class);
}

void husk_widgets_show_first(GPtrArray *widgets, guint count)
{
    for (guint i = 0; i < widgets->len; i++)
        gtk_widget_set_visible(widgets->pdata[i], i < count);
}
