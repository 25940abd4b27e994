#include "gui/tensor/ring-box.h"

#include "gui/application.h"
#include "gui/tensor/batch.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/palette.h"
#include "recorder/read/inner.h"
#include "recorder/read/provenance.h"

struct _HuskRingBox {
    GtkBox parent_instance;

    GtkActionable *button;
    GtkLabel *chip;
    GtkLabel *wrapper;
    GtkWidget *at_cursor;
    GtkButton *derivative;
    GtkLabel *shape;

    HuskRingBox *inner;
    GtkWidget *inners; /* a button for each tensor inside a subclass; NULL for any other ring */
};

G_DEFINE_FINAL_TYPE(HuskRingBox, husk_ring_box, GTK_TYPE_BOX)

const char *husk_ring_derivative_name(HuskTrace *trace, const HuskRing *ring)
{
    static const char *const names[] = {
        [HUSK_DERIVATIVE_GRADIENT] = "Gradient", [HUSK_DERIVATIVE_TANGENT] = "Tangent"};

    return names[husk_provenance_derivative(trace, ring)];
}

static void show_words(HuskRingBox *self, const HuskOnionView *view, int index, bool escaped)
{
    const HuskRing *ring = &view->onion->rings[index];
    g_autoptr(HuskText) label = husk_text_new();
    g_autoptr(HuskText) wrapper = husk_text_new();
    g_autoptr(HuskText) shape = husk_text_new();

    husk_describe_ring_label(label, ring);
    husk_describe_wrapper(wrapper, view->trace, view->onion, index);
    if (escaped)
        husk_text_add(wrapper, HUSK_STYLE_ALERT, 0, "  escaped");
    husk_describe_ring(shape, ring);
    husk_chip_set(self->chip, label, ring->level);
    husk_label_set_styled(self->wrapper, wrapper);
    husk_label_set_styled(self->shape, shape);
    gtk_widget_set_visible(self->at_cursor, view->at_cursor > 0 && index == view->at_cursor);
}

static GtkWidget *inner_button_new(HuskTrace *trace, const HuskInner *inner)
{
    g_autoptr(HuskText) text = husk_text_new();
    GtkWidget *button;

    husk_text_add(text, HUSK_STYLE_NAME, 0, "%s", inner->name);
    husk_text_plain(text, "  ");
    husk_describe_batched_operand(text, trace, inner->tensor, 0);
    button = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "child", husk_label_new_styled(text), "has-frame",
                          FALSE, "focus-on-click", FALSE, "tooltip-text",
                          "Show This Inner Tensor Alone", NULL);
    gtk_widget_add_css_class(button, "ring-text");
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "tensor.inner");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "x", (gint64)inner->tensor);
    return button;
}

static void show_inners(HuskRingBox *self, const HuskOnionView *view, int index)
{
    if (self->inners)
        gtk_box_remove(GTK_BOX(self), g_steal_pointer(&self->inners));
    if (!view->onion->rings[index].holder)
        return;

    g_autoptr(GArray) inners = husk_inners_of(view->trace, view->onion);
    self->inners = gtk_box_new(GTK_ORIENTATION_VERTICAL, 3);
    gtk_widget_add_css_class(self->inners, "inners");
    for (guint i = 0; i < inners->len; i++)
        gtk_box_append(GTK_BOX(self->inners),
                       inner_button_new(view->trace, &g_array_index(inners, HuskInner, i)));
    gtk_box_append(GTK_BOX(self), self->inners);
}

void husk_ring_box_show(HuskRingBox *self, const HuskOnionView *view, int index)
{
    const HuskRing *ring = &view->onion->rings[index];
    const char *derivative = husk_ring_derivative_name(view->trace, ring);
    bool escaped = ring->wrapper && husk_ring_has_escaped(view->trace, ring, view->cursor);
    bool innermost = index + 1 == view->onion->n_rings;

    show_words(self, view, index, escaped);
    show_inners(self, view, index);
    gtk_actionable_set_action_target(self->button, "i", index);
    gtk_widget_set_visible(GTK_WIDGET(self->derivative), derivative != NULL);
    if (derivative) {
        gtk_button_set_label(self->derivative, derivative);
        gtk_actionable_set_action_target(GTK_ACTIONABLE(self->derivative), "i",
                                         husk_subject_level(ring));
    }

    husk_palette_tint(GTK_WIDGET(self), ring->level);
    husk_widget_set_class(self, "chosen", index == view->chosen && view->onion->n_rings > 1);
    husk_widget_set_class(self, "peeled", index < view->chosen);
    husk_widget_set_class(self, "escaped", escaped);
    husk_widget_set_class(self, "innermost", innermost);

    if (innermost) {
        if (self->inner)
            gtk_widget_hide(GTK_WIDGET(self->inner));
        return;
    }
    if (!self->inner) {
        self->inner = g_object_new(HUSK_TYPE_RING_BOX, NULL);
        gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->inner));
    }
    gtk_widget_show(GTK_WIDGET(self->inner));
    husk_ring_box_show(self->inner, view, index + 1);
}

/* A click on the shape or the border counts as one on the button. */
static void on_click(HuskRingBox *self, int n_presses, double x, double y, GtkGesture *click)
{
    gtk_gesture_set_state(click, GTK_EVENT_SEQUENCE_CLAIMED);
    gtk_widget_activate_action_variant(GTK_WIDGET(self), "tensor.ring",
                                       gtk_actionable_get_action_target_value(self->button));
}

static void husk_ring_box_class_init(HuskRingBoxClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "ring-box.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskRingBox, button);
    gtk_widget_class_bind_template_child(widget_class, HuskRingBox, chip);
    gtk_widget_class_bind_template_child(widget_class, HuskRingBox, wrapper);
    gtk_widget_class_bind_template_child(widget_class, HuskRingBox, at_cursor);
    gtk_widget_class_bind_template_child(widget_class, HuskRingBox, derivative);
    gtk_widget_class_bind_template_child(widget_class, HuskRingBox, shape);
}

static void husk_ring_box_init(HuskRingBox *self)
{
    GtkGesture *click = gtk_gesture_click_new();

    gtk_widget_init_template(GTK_WIDGET(self));
    g_signal_connect_swapped(click, "released", G_CALLBACK(on_click), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(click));
}
