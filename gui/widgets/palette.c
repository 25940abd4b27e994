#include "gui/widgets/palette.h"

#include <math.h>

enum {
    NO_LEVEL,
    TEAL,
    AMBER,
    VIOLET,
    TEXT,
    BACKGROUND,
    CURSOR,
    NON_FINITE,
    ERROR
};

static const struct {
    const char *name;
    uint32_t light, dark;
} colors[] = {
    [NO_LEVEL] = {"plain", 0xff66656b, 0xffb4b3b8},
    [TEAL] = {"teal", 0xff0a7c7e, 0xff52d1cb},
    [AMBER] = {"amber", 0xffa66100, 0xfff2b552},
    [VIOLET] = {"violet", 0xff7648d0, 0xffb9a0f7},
    [TEXT] = {"text", 0xff2e2e32, 0xffffffff},
    [BACKGROUND] = {"background", 0xffffffff, 0xff1e1e1e},
    [CURSOR] = {"cursor", 0xff1c71d8, 0xff78aeed},
    [NON_FINITE] = {"non_finite", 0xffc80f94, 0xffff70d2},
    [ERROR] = {"error", 0xffd01b24, 0xffff7b63},
};

static uint32_t current(size_t color)
{
    return husk_palette_is_dark() ? colors[color].dark : colors[color].light;
}

static int level_color(int level)
{
    return level > 0 ? TEAL + (level - 1) % 3 : NO_LEVEL;
}

static void define_colors(GtkCssProvider *provider)
{
    g_autoptr(GString) css = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(colors); i++)
        g_string_append_printf(css, "@define-color husk_%s #%06x;\n", colors[i].name,
                               current(i) & 0xffffff);
    gtk_css_provider_load_from_data(provider, css->str, -1);
}

void husk_palette_install(GdkDisplay *display)
{
    g_autoptr(GtkCssProvider) provider = gtk_css_provider_new();

    define_colors(provider);
    gtk_style_context_add_provider_for_display(display, GTK_STYLE_PROVIDER(provider),
                                               GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(define_colors), provider, G_CONNECT_SWAPPED);
}

bool husk_palette_is_dark(void)
{
    return adw_style_manager_get_dark(adw_style_manager_get_default());
}

uint32_t husk_palette_level(int level)
{
    return current(level_color(level));
}

uint32_t husk_palette_text(void)
{
    return current(TEXT);
}

uint32_t husk_palette_background(void)
{
    return current(BACKGROUND);
}

uint32_t husk_palette_cursor(void)
{
    return current(CURSOR);
}

uint32_t husk_palette_non_finite(void)
{
    return current(NON_FINITE);
}

uint32_t husk_palette_error(void)
{
    return current(ERROR);
}

uint32_t husk_color_fade(uint32_t color, double opacity)
{
    return (color & 0xffffff) | (uint32_t)lround(CLAMP(opacity, 0, 1) * (color >> 24)) << 24;
}

GdkRGBA husk_color_to_rgba(uint32_t color)
{
    return (GdkRGBA){
        .red = (float)((color >> 16) & 0xff) / 255,
        .green = (float)((color >> 8) & 0xff) / 255,
        .blue = (float)(color & 0xff) / 255,
        .alpha = (float)(color >> 24) / 255,
    };
}

void husk_palette_tint(GtkWidget *widget, int level)
{
    for (int i = NO_LEVEL; i <= VIOLET; i++) {
        if (i == level_color(level))
            gtk_widget_add_css_class(widget, colors[i].name);
        else
            gtk_widget_remove_css_class(widget, colors[i].name);
    }
}
