#include "gui/attention/step-list.h"

#include "gui/attention/walkthrough.h"
#include "gui/widgets/markup.h"

struct _HuskStepList {
    AdwBin parent_instance;

    GtkListBox *list;
    GPtrArray *rows;
};

G_DEFINE_FINAL_TYPE(HuskStepList, husk_step_list, ADW_TYPE_BIN)

static GtkWidget *new_row(void)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);

    gtk_box_append(GTK_BOX(box),
                   g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                                PANGO_ELLIPSIZE_END, "max-width-chars", 1, NULL));
    gtk_box_append(GTK_BOX(box), gtk_label_new(NULL));
    gtk_widget_add_css_class(box, "code");
    return g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
}

static void show_row(GtkListBoxRow *widget, const HuskWalkthroughRow *row)
{
    GtkWidget *box = gtk_list_box_row_get_child(widget);

    husk_label_set_styled(GTK_LABEL(gtk_widget_get_first_child(box)), row->what);
    husk_label_set_styled(GTK_LABEL(gtk_widget_get_last_child(box)), row->value);
    husk_widget_set_class(widget, "title-row", row->is_title);
    gtk_list_box_row_set_activatable(widget, row->frame != 0);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(widget), "x", row->frame);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(widget), "attention.show-line");
}

void husk_step_list_show(HuskStepList *self, const GArray *rows)
{
    for (guint i = 0; rows && i < rows->len; i++) {
        if (i == self->rows->len) {
            g_ptr_array_add(self->rows, new_row());
            gtk_list_box_append(self->list, self->rows->pdata[i]);
        }
        show_row(self->rows->pdata[i], &g_array_index(rows, HuskWalkthroughRow, i));
    }
    husk_widgets_show_first(self->rows, rows ? rows->len : 0);
}

static void husk_step_list_finalize(GObject *object)
{
    g_ptr_array_unref(HUSK_STEP_LIST(object)->rows);
    G_OBJECT_CLASS(husk_step_list_parent_class)->finalize(object);
}

static void husk_step_list_class_init(HuskStepListClass *class)
{
    G_OBJECT_CLASS(class)->finalize = husk_step_list_finalize;
}

static void husk_step_list_init(HuskStepList *self)
{
    self->rows = g_ptr_array_new();
    self->list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
    gtk_widget_add_css_class(GTK_WIDGET(self->list), "steps");
    husk_accessible_set_label(self->list, "Steps at the picked cell");
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->list));
}
