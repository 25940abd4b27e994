#include "gui/tensor/selector.h"

#include "gui/application.h"
#include "gui/tensor/index-strip.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/number.h"
#include "gui/widgets/palette.h"

struct _HuskSelector {
    GtkBox parent_instance;

    GtkWidget *heading;
    GtkLabel *chip;
    GtkLabel *size;
    GtkWidget *strip;
    GtkLabel *remark;
    GtkSpinButton *spin;
    GtkToggleButton *all;

    HuskSelection selection;
};

G_DEFINE_FINAL_TYPE(HuskSelector, husk_selector, GTK_TYPE_BOX)

static guint chosen_signal;

/* The row runs ahead of the values, so that quick steps add up. */
static void choose(HuskSelector *self, int64_t index, bool tiled)
{
    HuskSelection *selection = &self->selection;

    index = CLAMP(index, selection->first, selection->first + selection->size - 1);
    if (index == selection->chosen && tiled == selection->tiled)
        return;
    selection->chosen = index;
    selection->tiled = tiled;
    husk_index_strip_show(HUSK_INDEX_STRIP(self->strip), selection);
    g_signal_emit(self, chosen_signal, 0);
}

static void on_picked(HuskSelector *self, gint64 index)
{
    choose(self, index, false);
}

static void on_spin(HuskSelector *self)
{
    choose(self, (int64_t)gtk_spin_button_get_value(self->spin), false);
}

void husk_selector_step(HuskSelector *self, int by)
{
    choose(self, self->selection.chosen + by, false);
}

void husk_selector_toggle_all(HuskSelector *self)
{
    choose(self, self->selection.chosen, !self->selection.tiled);
}

static void show_spin(HuskSelector *self, const HuskSelection *selection)
{
    g_signal_handlers_block_by_func(self->spin, on_spin, self);
    gtk_spin_button_set_range(self->spin, (double)selection->first,
                              (double)(selection->first + selection->size - 1));
    gtk_spin_button_set_value(self->spin, (double)selection->chosen);
    g_signal_handlers_unblock_by_func(self->spin, on_spin, self);
}

void husk_selector_show(HuskSelector *self, const HuskSelection *selection)
{
    bool has_choice = selection->axis >= 0;
    bool has_spin = has_choice && selection->size > HUSK_INDEX_STRIP_MAX_CELLS;

    self->selection = *selection;
    if (selection->level)
        husk_label_printf(self->chip, "vmap %d", selection->level);
    else if (selection->name)
        husk_label_printf(self->chip, "%s", selection->name);
    else
        husk_label_printf(self->chip, "axis %d", selection->number);
    husk_palette_tint(GTK_WIDGET(self->chip), selection->level);
    husk_label_printf(self->size, "size %s", husk_number_count(selection->size).text);
    husk_label_printf(self->remark, "%s", has_choice ? "" : selection->remark);
    husk_index_strip_show(HUSK_INDEX_STRIP(self->strip), selection);
    husk_accessible_set_label(self->strip, gtk_label_get_text(self->chip));
    husk_accessible_set_label(self->spin, gtk_label_get_text(self->chip));
    gtk_toggle_button_set_active(self->all, selection->tiled);
    if (has_spin)
        show_spin(self, selection);

    gtk_widget_set_visible(self->strip, has_choice);
    gtk_widget_set_visible(GTK_WIDGET(self->all), has_choice && !selection->one_at_a_time);
    gtk_widget_set_visible(GTK_WIDGET(self->spin), has_spin);
    gtk_widget_set_visible(GTK_WIDGET(self->remark), !has_choice);
}

const HuskSelection *husk_selector_selection(HuskSelector *self)
{
    return &self->selection;
}

static void husk_selector_class_init(HuskSelectorClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    chosen_signal = g_signal_new("chosen", HUSK_TYPE_SELECTOR, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
    g_type_ensure(HUSK_TYPE_INDEX_STRIP);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "selector.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskSelector, heading);
    gtk_widget_class_bind_template_child(widget_class, HuskSelector, chip);
    gtk_widget_class_bind_template_child(widget_class, HuskSelector, size);
    gtk_widget_class_bind_template_child(widget_class, HuskSelector, strip);
    gtk_widget_class_bind_template_child(widget_class, HuskSelector, remark);
    gtk_widget_class_bind_template_child(widget_class, HuskSelector, spin);
    gtk_widget_class_bind_template_child(widget_class, HuskSelector, all);
    gtk_widget_class_bind_template_callback(widget_class, on_picked);
    gtk_widget_class_bind_template_callback(widget_class, on_spin);
    gtk_widget_class_bind_template_callback(widget_class, husk_selector_toggle_all);
}

static void husk_selector_init(HuskSelector *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *husk_selector_new(GtkSizeGroup *headings)
{
    HuskSelector *self = g_object_new(HUSK_TYPE_SELECTOR, NULL);

    gtk_size_group_add_widget(headings, self->heading);
    return GTK_WIDGET(self);
}
