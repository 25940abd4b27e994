#include "gui/diff/side.h"

#include "gui/widgets/markup.h"

static GtkLabel *add_label(GtkWidget *box, const char *css_class)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                                    PANGO_ELLIPSIZE_END, NULL);

    gtk_widget_add_css_class(label, css_class);
    gtk_box_append(GTK_BOX(box), label);
    return GTK_LABEL(label);
}

static GtkWidget *new_header(const HuskDiffSide *side, int run, const char *path)
{
    GtkWidget *header = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
    GtkWidget *button = gtk_button_new_with_mnemonic(run ? "Step Through _B" : "Step Through _A");
    g_autofree char *name = g_filename_display_basename(path);

    gtk_widget_add_css_class(header, "pane-header");
    husk_label_printf(add_label(header, "heading"), "%c  %s · %s", "AB"[run], name, side -> place);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "diff.step");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "i", run);
    gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
    gtk_box_append(GTK_BOX(header), button);
    return header;
}

GtkWidget *husk_diff_side_new(const HuskDiffSide *side, int run, const char *path)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);

    gtk_widget_add_css_class(box, "diff-side");
    gtk_box_append(GTK_BOX(box), new_header(side, run, path));
    for (int i = 0; i < HUSK_EXCERPT_LINES; i++) {
        GtkLabel *line = add_label(box, "code");

        husk_label_printf(line, "%s", side->excerpt[i] ? side->excerpt[i] : "");
        gtk_widget_add_css_class(GTK_WIDGET(line),
                                 i == HUSK_EXCERPT_LINES / 2 ? "current" : "dim-label");
    }

    GtkLabel *op = add_label(box, "code");
    gtk_widget_add_css_class(GTK_WIDGET(op), "op");
    husk_label_set_styled(op, side->op);
    return box;
}
