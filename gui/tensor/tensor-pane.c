#include "gui/tensor/tensor-pane.h"

#include "gui/application.h"
#include "gui/tensor/piece-view.h"
#include "gui/tensor/ring-box.h"
#include "gui/tensor/value-pane.h"
#include "gui/widgets/markup.h"
#include "recorder/read/provenance.h"

#define MAX_BUTTONS 3
#define MAX_MENU_ITEMS 200

struct _HuskTensorPane {
    HuskPane parent_instance;

    GtkLabel *title;
    GtkLabel *subtitle;
    GtkBox *operand_box;
    GtkMenuButton *more;
    GMenu *operand_menu;
    GtkStack *pages;
    GtkWidget *content;
    HuskRingBox *rings;
    GtkWidget *write_bar;
    GtkLabel *write;
    HuskPieceView *pieces;
    HuskValuePane *values;
    GtkWidget *empty;

    GActionMap *actions;
    GPtrArray *buttons;
    GArray *operands; /* of HuskOperand */
    int chosen;       /* among them */
    HuskOnion *onion; /* NULL if nothing is shown */

    /* What the user asked for. Each step grants it as far as the event allows. */
    HuskOperand wanted;
    int top_level;
    int derivative_level;
    bool before_write; /* these two last only until the next step */
    HuskId inner;      /* the tensor inside a subclass whose values are on show, or 0 */
};

G_DEFINE_FINAL_TYPE(HuskTensorPane, husk_tensor_pane, HUSK_TYPE_PANE)

static const HuskOperand *operand_at(HuskTensorPane *self, int index)
{
    return &g_array_index(self->operands, HuskOperand, index);
}

static int nearest_operand(HuskTensorPane *self)
{
    int best = 0;

    for (int i = 0; i < (int)self->operands->len; i++) {
        const HuskOperand *operand = operand_at(self, i);

        if (operand->role == self->wanted.role && (operand_at(self, best)->role != operand->role ||
                                                   operand->position <= self->wanted.position))
            best = i;
    }
    return best;
}

static HuskId outermost(const HuskState *state, const HuskOperand *operand)
{
    return husk_onion_outermost(state->trace, operand->tensor, state->event.id);
}

/* "In x", or "In 1" if it has no name. */
static char *operand_label(HuskTensorPane *self, int index)
{
    const HuskState *state = husk_pane_state(self);
    const HuskOperand *operand = operand_at(self, index);
    g_autofree char *name =
        husk_provenance_name_at(state->trace, outermost(state, operand), state->event.id);
    const char *role = operand->role == HUSK_ROLE_IN ? "In" : "Out";
    bool has_siblings = (index > 0 && operand[-1].role == operand->role) ||
                        (index + 1 < (int)self->operands->len && operand[1].role == operand->role);

    if (name)
        return g_strdup_printf("%s %s", role, name);
    return has_siblings ? g_strdup_printf("%s %d", role, operand->position) : g_strdup(role);
}

static void add_button(HuskTensorPane *self)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_MIDDLE,
                                    "max-width-chars", 14, NULL);
    GtkWidget *button = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "child", label, "focus-on-click",
                                     FALSE, "tooltip-text", "Show This Operand (O)", NULL);

    gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), "tensor.operand(0)");
    gtk_box_append(self->operand_box, button);
    g_ptr_array_add(self->buttons, button);
}

/* Of many operands, the buttons show the chosen one and its neighbours. The menu has them all. */
static void show_buttons(HuskTensorPane *self)
{
    int count = MIN((int)self->operands->len, MAX_BUTTONS);
    int first = CLAMP(self->chosen - 1, 0, (int)self->operands->len - count);

    for (int i = 0; i < count; i++) {
        g_autofree char *label = operand_label(self, first + i);
        GtkButton *button = self->buttons->pdata[i];

        husk_label_printf(GTK_LABEL(gtk_button_get_child(button)), "%s", label);
        gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "i", first + i);
    }
    husk_widgets_show_first(self->buttons, count);
}

static void fill_menu(GtkMenuButton *button, gpointer data)
{
    HuskTensorPane *self = data;
    const HuskState *state = husk_pane_state(self);

    g_menu_remove_all(self->operand_menu);
    for (int i = 0; i < MIN((int)self->operands->len, MAX_MENU_ITEMS); i++) {
        g_autofree char *label = operand_label(self, i);
        g_autofree char *action = g_strdup_printf("tensor.operand(%d)", i);
        g_autoptr(HuskText) text = husk_text_new();

        husk_text_plain(text, "%s    ", label);
        husk_describe_operand(text, state->trace, operand_at(self, i)->tensor, state->event.id);

        g_autofree char *plain = husk_text_to_plain(text);
        g_autofree char *item = husk_menu_label(plain);

        g_menu_append(self->operand_menu, item, action);
    }
}

static void set_state(HuskTensorPane *self, const char *action, int state)
{
    g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(self->actions, action)),
                              g_variant_new_int32(state));
}

/* NULL unless the wanted level has a ring here that carries a derivative. */
static const char *derivative_name(HuskTensorPane *self)
{
    const HuskRing *ring =
        &self->onion->rings[husk_subject_ring(self->onion, self->derivative_level)];

    if (husk_subject_level(ring) != self->derivative_level)
        return NULL;
    return husk_ring_derivative_name(husk_pane_state(self)->trace, ring);
}

/* A subclass has no elements of its own: either all its pieces are drawn, or one inner tensor. */
static void show_values(HuskTensorPane *self, HuskSubject *subject, int ring)
{
    const HuskState *state = husk_pane_state(self);
    const HuskRing *variable =
        &self->onion->rings[husk_subject_ring(self->onion, self->derivative_level)];
    HuskId shown = subject->tensor;
    bool holds = husk_onion_core(self->onion)->holder != NULL;

    if (holds && subject->derivative_level) {
        shown = husk_provenance_tangent(state->trace, variable);
        shown = shown ? shown : husk_provenance_gradient(state->trace, variable);
        holds = shown != 0;
        ring = 0;
    }
    if (holds && self->inner) {
        *subject = (HuskSubject){
            .event = subject->event, .tensor = self->inner, .top_level = HUSK_UNPEELED};
        g_snprintf(subject->name, sizeof subject->name, "#%" G_GINT64_FORMAT, self->inner);
        holds = false;
    }
    g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(self->actions, "inner")),
                              g_variant_new_int64(self->inner));
    gtk_widget_set_visible(GTK_WIDGET(self->values), !holds);
    husk_value_pane_show(self->values, holds ? NULL : subject);
    husk_piece_view_show(self->pieces, holds ? shown : 0, ring);
}

static void show_subject(HuskTensorPane *self, const HuskState *state)
{
    const HuskOnion *onion = self->onion;
    const char *what = derivative_name(self);
    const char *when = self->before_write ? " before the write" : "";
    g_autofree char *name = husk_provenance_name_at(state->trace, state->tensor, state->event.id);
    HuskOnionView view = {
        .onion = onion,
        .chosen = husk_subject_ring(onion, self->top_level),
        .at_cursor = husk_onion_find(onion, operand_at(self, self->chosen)->tensor),
        .trace = state->trace,
        .cursor = state->event.id,
    };
    HuskSubject subject = {
        .event = state->event.id,
        .tensor = onion->rings[0].tensor,
        .top_level = view.chosen > 0 ? self->top_level : HUSK_UNPEELED,
        .derivative_level = what ? self->derivative_level : 0,
    };

    g_snprintf(subject.name, sizeof subject.name, "%s%s", name ? name : "tensor",
               !what                          ? ""
               : g_str_equal(what, "Tangent") ? ".tangent"
                                              : ".grad");
    husk_label_printf(self->title, "%s%s%s%s", what ? what : "", what ? " of " : "",
                      name ? name : "Tensor", when);
    husk_label_printf(self->subtitle, "#%" G_GINT64_FORMAT, onion->rings[view.chosen].tensor);
    set_state(self, "derivative", subject.derivative_level);
    husk_ring_box_show(self->rings, &view, 0);
    show_values(self, &subject, view.chosen);
}

static void show_nothing(HuskTensorPane *self, const GError *error)
{
    husk_label_printf(self->title, "Tensor");
    husk_label_printf(self->subtitle, "%s", "");
    husk_value_pane_show(self->values, NULL);
    husk_piece_view_show(self->pieces, 0, 0);
    if (error)
        husk_status_page_set(self->empty, "Cannot Read This Tensor", error->message);
    else
        husk_status_page_set(self->empty, "No Tensor", "None goes in or comes out here.");
}

/* Offers both values of a tensor that was written. Returns the one to show. */
static HuskId show_write(HuskTensorPane *self, const HuskState *state)
{
    HuskId previous = husk_provenance_previous(state->trace, state->tensor);
    g_autoptr(HuskText) text = husk_text_new();

    self->before_write &= previous != 0;
    gtk_widget_set_visible(self->write_bar, previous != 0);
    if (previous) {
        husk_describe_write(text, state->trace, state->tensor);
        husk_label_set_styled(self->write, text);
        set_state(self, "before", self->before_write);
    }
    return self->before_write ? previous : state->tensor;
}

static void refresh(HuskTensorPane *self)
{
    HuskState *state = husk_pane_state(self);
    g_autoptr(GError) error = NULL;

    g_clear_pointer(&self->onion, husk_onion_free);
    self->inner = self->chosen == nearest_operand(self) ? self->inner : 0;
    self->chosen = nearest_operand(self);
    state->tensor = 0;
    if (self->operands->len > 0) {
        state->tensor = outermost(state, operand_at(self, self->chosen));
        self->onion =
            husk_onion_read_at(state->trace, show_write(self, state), state->event.id, &error);
    }

    show_buttons(self);
    set_state(self, "operand", self->chosen);
    gtk_widget_set_visible(GTK_WIDGET(self->more), self->operands->len > 0);
    if (self->onion)
        show_subject(self, state);
    else
        show_nothing(self, error);
    gtk_stack_set_visible_child(self->pages, self->onion ? self->content : self->empty);
}

static void choose_operand(GSimpleAction *action, GVariant *index, gpointer data)
{
    HuskTensorPane *self = data;

    if ((guint)g_variant_get_int32(index) < self->operands->len)
        self->wanted = *operand_at(self, g_variant_get_int32(index));
    refresh(self);
}

static void next_operand(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskTensorPane *self = data;

    if (self->operands->len > 0)
        self->wanted = *operand_at(self, (self->chosen + 1) % (int)self->operands->len);
    refresh(self);
}

static void peel_to(HuskTensorPane *self, int ring)
{
    if (self->onion && ring >= 0 && ring < self->onion->n_rings) {
        self->top_level = ring == 0 ? HUSK_UNPEELED : self->onion->rings[ring].level;
        refresh(self);
    }
}

static void choose_ring(GSimpleAction *action, GVariant *ring, gpointer self)
{
    peel_to(self, g_variant_get_int32(ring));
}

static void peel_or_restore(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskTensorPane *self = data;
    int by = g_str_equal(g_action_get_name(G_ACTION(action)), "peel") ? 1 : -1;

    if (self->onion)
        peel_to(self, husk_subject_ring(self->onion, self->top_level) + by);
}

static void toggle_derivative(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskTensorPane *self = data;
    int level = g_variant_get_int32(parameter);

    self->derivative_level = level == self->derivative_level ? 0 : level;
    refresh(self);
}

/* From the value through each ring's derivative, and back to the value. */
static void next_derivative(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskTensorPane *self = data;

    if (!self->onion)
        return;

    int first =
        derivative_name(self) ? husk_subject_ring(self->onion, self->derivative_level) + 1 : 0;
    const HuskRing *ring = &self->onion->rings[first];
    const HuskRing *core = husk_onion_core(self->onion);

    while (ring <= core && !husk_ring_derivative_name(husk_pane_state(self)->trace, ring))
        ring++;
    self->derivative_level = ring <= core ? husk_subject_level(ring) : 0;
    refresh(self);
}

static void toggle_inner(GSimpleAction *action, GVariant *tensor, gpointer data)
{
    HuskTensorPane *self = data;

    self->inner = g_variant_get_int64(tensor) == self->inner ? 0 : g_variant_get_int64(tensor);
    refresh(self);
}

static void choose_moment(GSimpleAction *action, GVariant *before, gpointer data)
{
    HuskTensorPane *self = data;

    self->before_write = before ? g_variant_get_int32(before) != 0 : !self->before_write;
    refresh(self);
}

/* A goal may name any ring of an operand, or a tensor that the event does not handle. */
static void aim_at(HuskTensorPane *self, const HuskState *state, HuskId tensor)
{
    self->wanted = (HuskOperand){.role = HUSK_ROLE_OUT};
    self->top_level = HUSK_UNPEELED;
    self->derivative_level = 0;
    for (int i = 0; tensor && i < MIN((int)self->operands->len, MAX_MENU_ITEMS); i++) {
        g_autoptr(HuskOnion) onion =
            husk_onion_read(state->trace, outermost(state, operand_at(self, i)), NULL);

        if (onion && husk_onion_find(onion, tensor) >= 0)
            self->wanted = *operand_at(self, i);
    }
}

static void husk_tensor_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskTensorPane *self = HUSK_TENSOR_PANE(pane);

    if (changes & HUSK_CHANGED_CURSOR) {
        self->before_write = false;
        self->inner = 0;
    }
    g_array_unref(self->operands);
    self->operands = state->event.id ? husk_event_operands(state->trace, state->event.id)
                                     : g_array_new(FALSE, FALSE, sizeof(HuskOperand));
    if (state->goal)
        aim_at(self, state, state->goal->tensor);
    refresh(self);
}

/* Its keys work wherever the focus is in it, so the pane itself will do if nothing is drawn. */
static gboolean husk_tensor_pane_grab_focus(GtkWidget *widget)
{
    HuskTensorPane *self = HUSK_TENSOR_PANE(widget);

    return self->onion && (gtk_widget_grab_focus(GTK_WIDGET(self->values)) ||
                           gtk_widget_grab_focus(self->content));
}

static void husk_tensor_pane_finalize(GObject *object)
{
    HuskTensorPane *self = HUSK_TENSOR_PANE(object);

    g_object_unref(self->actions);
    g_ptr_array_unref(self->buttons);
    g_array_unref(self->operands);
    G_OBJECT_CLASS(husk_tensor_pane_parent_class)->finalize(object);
}

static void husk_tensor_pane_class_init(HuskTensorPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = husk_tensor_pane_finalize;
    HUSK_PANE_CLASS(class)->update = husk_tensor_pane_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_CURSOR | HUSK_CHANGED_STYLE;
    widget_class->grab_focus = husk_tensor_pane_grab_focus;
    g_type_ensure(HUSK_TYPE_PIECE_VIEW);
    g_type_ensure(HUSK_TYPE_RING_BOX);
    g_type_ensure(HUSK_TYPE_VALUE_PANE);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "tensor-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, title);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, subtitle);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, operand_box);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, more);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, operand_menu);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, pages);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, content);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, rings);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, write_bar);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, write);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, pieces);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, values);
    gtk_widget_class_bind_template_child(widget_class, HuskTensorPane, empty);
}

static void husk_tensor_pane_init(HuskTensorPane *self)
{
    static const GActionEntry actions[] = {
        {.name = "operand", .activate = choose_operand, .parameter_type = "i", .state = "0"},
        {.name = "next-operand", .activate = next_operand},
        {.name = "ring", .activate = choose_ring, .parameter_type = "i"},
        {.name = "peel", .activate = peel_or_restore},
        {.name = "restore", .activate = peel_or_restore},
        {.name = "derivative", .activate = toggle_derivative, .parameter_type = "i", .state = "0"},
        {.name = "next-derivative", .activate = next_derivative},
        {.name = "inner", .activate = toggle_inner, .parameter_type = "x", .state = "int64 0"},
        {.name = "before", .activate = choose_moment, .parameter_type = "i", .state = "0"},
        {.name = "other-moment", .activate = choose_moment},
    };
    GtkWidget *widget = GTK_WIDGET(self);

    self->wanted.role = HUSK_ROLE_OUT;
    self->top_level = HUSK_UNPEELED;
    self->buttons = g_ptr_array_new();
    self->operands = g_array_new(FALSE, FALSE, sizeof(HuskOperand));
    self->actions = G_ACTION_MAP(g_simple_action_group_new());
    g_action_map_add_action_entries(self->actions, actions, G_N_ELEMENTS(actions), self);

    gtk_widget_init_template(widget);
    gtk_widget_insert_action_group(widget, "tensor", G_ACTION_GROUP(self->actions));
    gtk_widget_insert_action_group(widget, "values", husk_value_pane_actions(self->values));
    gtk_menu_button_set_create_popup_func(self->more, fill_menu, self, NULL);
    for (int i = 0; i < MAX_BUTTONS; i++)
        add_button(self);
}
