#include "gui/screenshot.h"

#include "gui/worker.h"
#include "recorder/read/save.h"

/* Scrolling to a line takes a frame to measure the text and another to move. */
#define QUIET_FRAMES 3

void husk_screenshot_prepare(void)
{
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, "gtk-cursor-blink",
                 FALSE, "gtk-recent-files-enabled", FALSE, NULL);
}

void husk_screenshot_settle(GtkWindow *window)
{
    for (int quiet = 0; quiet < QUIET_FRAMES; quiet = husk_workers_are_idle() ? quiet + 1 : 0) {
        husk_workers_hurry();
        gtk_test_widget_wait_for_draw(GTK_WIDGET(window));
    }
}

GdkTexture *husk_screenshot_render(GtkWidget *widget)
{
    g_autoptr(GdkPaintable) paintable = gtk_widget_paintable_new(widget);
    GtkSnapshot *snapshot = gtk_snapshot_new();
    int width = gdk_paintable_get_intrinsic_width(paintable);
    int height = gdk_paintable_get_intrinsic_height(paintable);

    if (width > 0 && height > 0)
        gdk_paintable_snapshot(paintable, snapshot, width, height);

    g_autoptr(GskRenderNode) node = gtk_snapshot_free_to_node(snapshot);

    if (!node)
        return NULL;
    return gsk_renderer_render_texture(gtk_native_get_renderer(gtk_widget_get_native(widget)), node,
                                       &GRAPHENE_RECT_INIT(0, 0, (float)width, (float)height));
}

static bool write_bytes(const char *draft, const void *bytes, GError **error)
{
    gsize size;
    const char *data = g_bytes_get_data((GBytes *)bytes, &size);

    return g_file_set_contents_full(draft, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666,
                                    error);
}

bool husk_screenshot_save(GtkWindow *window, const char *path, GError **error)
{
    husk_screenshot_settle(window);

    g_autoptr(GdkTexture) texture = husk_screenshot_render(GTK_WIDGET(window));

    if (!texture) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, "the window was never drawn");
        return false;
    }

    g_autoptr(GBytes) png = gdk_texture_save_to_png_bytes(texture);

    return husk_save(path, write_bytes, png, error);
}
