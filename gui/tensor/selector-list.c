#include "gui/tensor/selector-list.h"

#include "gui/tensor/selector.h"
#include "gui/widgets/markup.h"

struct _HuskSelectorList {
    GtkBox parent_instance;

    GtkSizeGroup *headings;
    GPtrArray *selectors;
    guint active; /* the one that the keys act on */
};

G_DEFINE_FINAL_TYPE(HuskSelectorList, husk_selector_list, GTK_TYPE_BOX)

static guint chosen_signal;

static void on_chosen(HuskSelectorList *self, HuskSelector *selector)
{
    g_ptr_array_find(self->selectors, selector, &self->active);
    g_signal_emit(self, chosen_signal, 0, husk_selector_selection(selector));
}

void husk_selector_list_show(HuskSelectorList *self, const GArray *selections)
{
    guint count = selections ? selections->len : 0;

    for (guint i = 0; i < count; i++) {
        if (i == self->selectors->len) {
            GtkWidget *selector = husk_selector_new(self->headings);

            g_signal_connect_swapped(selector, "chosen", G_CALLBACK(on_chosen), self);
            gtk_box_append(GTK_BOX(self), selector);
            g_ptr_array_add(self->selectors, selector);
        }
        husk_selector_show(self->selectors->pdata[i], &g_array_index(selections, HuskSelection, i));
    }
    husk_widgets_show_first(self->selectors, count);
}

static bool offers_choice(HuskSelectorList *self, guint index)
{
    return index < self->selectors->len && gtk_widget_get_visible(self->selectors->pdata[index]) &&
           husk_selector_selection(self->selectors->pdata[index])->axis >= 0;
}

/* NULL if none offers a choice. */
static HuskSelector *active_selector(HuskSelectorList *self)
{
    g_ptr_array_find(self->selectors, gtk_widget_get_focus_child(GTK_WIDGET(self)), &self->active);
    if (offers_choice(self, self->active))
        return self->selectors->pdata[self->active];
    for (guint i = 0; i < self->selectors->len; i++)
        if (offers_choice(self, i))
            return self->selectors->pdata[i];
    return NULL;
}

static void change_index(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    const char *name = g_action_get_name(G_ACTION(action));
    HuskSelector *selector = active_selector(self);

    if (selector && g_str_equal(name, "all-indices"))
        husk_selector_toggle_all(selector);
    else if (selector)
        husk_selector_step(selector, g_str_equal(name, "next-index") ? 1 : -1);
}

void husk_selector_list_add_actions(HuskSelectorList *self, GActionMap *actions)
{
    static const GActionEntry entries[] = {
        {.name = "next-index", .activate = change_index},
        {.name = "previous-index", .activate = change_index},
        {.name = "all-indices", .activate = change_index},
    };

    g_action_map_add_action_entries(actions, entries, G_N_ELEMENTS(entries), self);
}

static void husk_selector_list_finalize(GObject *object)
{
    g_object_unref(HUSK_SELECTOR_LIST(object)->headings);
    g_ptr_array_unref(HUSK_SELECTOR_LIST(object)->selectors);
    G_OBJECT_CLASS(husk_selector_list_parent_class)->finalize(object);
}

static void husk_selector_list_class_init(HuskSelectorListClass *class)
{
    G_OBJECT_CLASS(class)->finalize = husk_selector_list_finalize;
    chosen_signal = g_signal_new("chosen", HUSK_TYPE_SELECTOR_LIST, G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
}

static void husk_selector_list_init(HuskSelectorList *self)
{
    self->headings = gtk_size_group_new(GTK_SIZE_GROUP_HORIZONTAL);
    self->selectors = g_ptr_array_new();
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
}
