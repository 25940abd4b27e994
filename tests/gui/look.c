#include "tests/gui/look.h"

#include "gui/screenshot.h"

static void collect(GtkWidget *widget, GType type, GPtrArray *found)
{
    if (G_TYPE_CHECK_INSTANCE_TYPE(widget, type))
        g_ptr_array_add(found, widget);
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        collect(child, type, found);
}

GPtrArray *look_find_all(GtkWidget *root, GType type)
{
    GPtrArray *found = g_ptr_array_new();

    collect(root, type, found);
    return found;
}

GtkWidget *look_find(GtkWidget *root, GType type)
{
    g_autoptr(GPtrArray) found = look_find_all(root, type);

    return found->len > 0 ? found->pdata[0] : NULL;
}

GtkWidget *look_find_text(GtkWidget *root, const char *text)
{
    g_autoptr(GPtrArray) labels = look_find_all(root, GTK_TYPE_LABEL);

    for (guint i = 0; i < labels->len; i++)
        if (gtk_widget_get_mapped(labels->pdata[i]) &&
            strstr(gtk_label_get_text(labels->pdata[i]), text))
            return labels->pdata[i];
    return NULL;
}

char *look_read(GtkWidget *root)
{
    g_autoptr(GPtrArray) labels = look_find_all(root, GTK_TYPE_LABEL);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < labels->len; i++)
        if (gtk_widget_get_mapped(labels->pdata[i]) && *gtk_label_get_text(labels->pdata[i]))
            g_string_append_printf(text, "%s | ", gtk_label_get_text(labels->pdata[i]));
    g_string_replace(text, "\u00a0", " ", 0);
    return g_string_free(text, FALSE);
}

int look_count_pixels(GtkWidget *widget, uint32_t color)
{
    g_autoptr(GdkTexture) texture = husk_screenshot_render(widget);
    size_t width = gdk_texture_get_width(texture);
    size_t size = width * gdk_texture_get_height(texture);
    g_autofree uint32_t *pixels = g_new(uint32_t, size);
    int count = 0;

    gdk_texture_download(texture, (guchar *)pixels, width * sizeof *pixels);
    for (size_t i = 0; i < size; i++)
        count += pixels[i] == color;
    return count;
}
