#include "gui/application.h"

#include "gui/commands.h"
#include "gui/resources.h"
#include "gui/widgets/palette.h"

#include "recorder/read/patience.h"
#include <gtksourceview/gtksource.h>

struct _HuskApplication {
    AdwApplication parent_instance;
};

G_DEFINE_FINAL_TYPE(HuskApplication, husk_application, ADW_TYPE_APPLICATION)

static void show_about(GSimpleAction *action, GVariant *parameter, gpointer application)
{
    adw_show_about_window(gtk_application_get_active_window(application), "application-name",
                          "Husk", "application-icon", HUSK_APPLICATION_ID, "version", HUSK_VERSION,
                          "comments", "Step through a recording of nested vmap, grad and jvp.",
                          NULL);
}

static void change_style(GSimpleAction *action, GVariant *state, gpointer application)
{
    const char *name = g_variant_get_string(state, NULL);

    adw_style_manager_set_color_scheme(adw_style_manager_get_default(),
                                       g_str_equal(name, "dark")    ? ADW_COLOR_SCHEME_FORCE_DARK
                                       : g_str_equal(name, "light") ? ADW_COLOR_SCHEME_FORCE_LIGHT
                                                                    : ADW_COLOR_SCHEME_DEFAULT);
    g_simple_action_set_state(action, state);
}

/* On this thread, a task is whatever keeps the main loop from turning. */
static gboolean renew_patience(GSource *source, int *timeout)
{
    husk_patience_renew();
    *timeout = -1;
    return FALSE;
}

static void watch_main_loop(void)
{
    static GSourceFuncs functions = {.prepare = renew_patience};
    g_autoptr(GSource) source = g_source_new(&functions, sizeof *source);

    g_source_set_priority(source, G_PRIORITY_HIGH);
    g_source_attach(source, NULL);
}

static void husk_application_startup(GApplication *application)
{
    static const GActionEntry actions[] = {
        {.name = "about", .activate = show_about},
        {.name = "style", .parameter_type = "s", .state = "'system'", .change_state = change_style},
    };

    G_APPLICATION_CLASS(husk_application_parent_class)->startup(application);

    /* Without this, GTK 4.8 cuts the top row of pixels off some lines of text. */
    g_object_set(gtk_settings_get_default(), "gtk-hint-font-metrics", TRUE, NULL);
    watch_main_loop();
    gtk_source_init();
    husk_palette_install(gdk_display_get_default());
    gtk_window_set_default_icon_name(HUSK_APPLICATION_ID);
    g_action_map_add_action_entries(G_ACTION_MAP(application), actions, G_N_ELEMENTS(actions),
                                    application);
    husk_commands_bind_keys(GTK_APPLICATION(application));
}

static void husk_application_class_init(HuskApplicationClass *class)
{
    G_APPLICATION_CLASS(class)->startup = husk_application_startup;
    husk_register_resource();
}

static void husk_application_init(HuskApplication *self)
{
}

HuskApplication *husk_application_new(void)
{
    g_set_application_name("Husk");
    return g_object_new(HUSK_TYPE_APPLICATION, "application-id", HUSK_APPLICATION_ID, "flags",
                        G_APPLICATION_NON_UNIQUE, NULL);
}
