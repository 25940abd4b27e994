#include "gui/panes/history-pane.h"

#include "gui/application.h"
#include "gui/widgets/markup.h"
#include "recorder/read/history.h"

struct _HuskHistoryPane {
    HuskPane parent_instance;

    GtkLabel *subtitle;
    GtkSpinner *spinner;
    GtkAdjustment *scroll;
    GtkListBox *steps;
    GtkLabel *ending;

    HuskPick pick;
    HuskHistory *history; /* NULL until it is read */
    HuskWorker reader;
};

G_DEFINE_FINAL_TYPE(HuskHistoryPane, husk_history_pane, HUSK_TYPE_PANE)

static const HuskHistoryStep *step_at(HuskHistoryPane *self, guint index)
{
    return &g_array_index(self->history->steps, HuskHistoryStep, index);
}

/* ---- Showing ---- */

static GtkWidget *operand_new(const HuskHistoryStep *step, guint number, int index)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
    g_autoptr(HuskText) text = husk_text_new();

    husk_text_dim(text, "%s ", index == step->followed ? "from" : "with");
    husk_text_append(text, g_array_index(step->operands, HuskHistoryValue, index).text);
    gtk_box_append(GTK_BOX(box), husk_label_new_wrapped(text, "code"));
    if (index != step->followed) {
        GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", "Follow", "valign",
                                         GTK_ALIGN_CENTER, "focus-on-click", FALSE, NULL);

        gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "(ui)", number, index);
        gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "history.follow");
        gtk_box_append(GTK_BOX(box), button);
    }
    return box;
}

static GtkWidget *place_new(HuskTrace *trace, HuskId id)
{
    g_autoptr(HuskText) text = husk_text_new();
    HuskEvent event;

    if (husk_event_get(trace, id, &event) && event.frame) {
        const char *source = husk_source_line(trace, event.frame->source, event.frame->line);

        husk_text_plain(text, "%s:%d   %s", husk_frame_basename(event.frame), event.frame->line,
                        source ? source + strspn(source, " \t") : "");
    }

    GtkWidget *label = husk_label_new_styled(text);
    gtk_widget_add_css_class(label, "note");
    return label;
}

static GtkWidget *step_new(HuskTrace *trace, const HuskHistoryStep *step, guint number)
{
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 1));
    g_autoptr(HuskText) deed = husk_text_new();
    g_autoptr(HuskText) remark = husk_text_new();

    husk_text_append(deed, step->deed);
    husk_text_plain(deed, " -> ");
    husk_text_append(deed, step->result.text);
    gtk_box_append(box, husk_label_new_wrapped(deed, "code"));
    for (int i = 0; i < (int)step->operands->len; i++)
        gtk_box_append(box, operand_new(step, number, i));
    gtk_box_append(box, place_new(trace, step->event));
    if (step->widens) {
        husk_text_plain(remark, "%s", husk_history_widening);
        gtk_box_append(box, husk_label_new_wrapped(remark, "widening"));
    }
    return GTK_WIDGET(box);
}

/* The first @n_kept rows are as they were. */
static void list_steps(HuskHistoryPane *self, guint n_kept)
{
    const GArray *steps = self->history ? self->history->steps : NULL;
    g_autoptr(HuskText) nothing = husk_text_new();
    GtkListBoxRow *row;

    while ((row = gtk_list_box_get_row_at_index(self->steps, (int)n_kept)))
        gtk_list_box_remove(self->steps, GTK_WIDGET(row));
    for (guint i = n_kept; steps && i < steps->len; i++)
        gtk_list_box_append(self->steps,
                            step_new(husk_pane_state(self)->trace, step_at(self, i), i));
    husk_label_set_styled(self->subtitle,
                          steps && steps->len ? step_at(self, 0)->result.text : nothing);
    husk_label_printf(self->ending, "%s", steps ? self->history->ending : "");
}

/* ---- Reading ---- */

typedef struct {
    HuskPick pick;
    GArray *choices;
    HuskHistory *history;
} Reading;

static void read_history(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Reading *reading = data;
    const HuskPick *pick = &reading->pick;
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, pick->tensor, error);
    HuskPlace place;

    if (onion && husk_place_pick(&place, trace, onion, 0, NULL, pick->index, pick->ndim, error))
        reading->history = husk_history_read(trace, &place, reading->choices);
}

static void finish_reading(void *owner, void *data, const GError *error)
{
    HuskHistoryPane *self = owner;
    Reading *reading = data;

    husk_history_free(self->history);
    self->history = error ? NULL : g_steal_pointer(&reading->history);
    list_steps(self, error ? 0 : MAX(reading->choices->len, 1) - 1);
    gtk_spinner_stop(self->spinner);
    if (error)
        husk_label_printf(self->ending, "%s", error->message);
}

static void free_reading(void *data)
{
    Reading *reading = data;

    husk_history_free(reading->history);
    g_array_unref(reading->choices);
    g_free(reading);
}

/* Takes @choices. */
static void start_reading(HuskHistoryPane *self, GArray *choices)
{
    static const HuskJobType type = {read_history, finish_reading, free_reading, .patience_ms = 50};
    Reading reading = {self->pick, .choices = choices};

    gtk_spinner_start(self->spinner);
    husk_worker_start(&self->reader, husk_pane_state(self)->pool, &type, self,
                      g_memdup2(&reading, sizeof reading));
}

static void close_history(HuskHistoryPane *self)
{
    husk_worker_cancel(&self->reader);
    g_clear_pointer(&self->history, husk_history_free);
    list_steps(self, 0);
    gtk_widget_hide(GTK_WIDGET(self));
}

void husk_history_pane_open(HuskHistoryPane *self, const HuskPick *pick)
{
    self->pick = *pick;
    g_clear_pointer(&self->history, husk_history_free);
    list_steps(self, 0);
    gtk_adjustment_set_value(self->scroll, 0);
    gtk_widget_show(GTK_WIDGET(self));
    start_reading(self, g_array_new(FALSE, FALSE, sizeof(int)));
}

/* The parameter is a step, and which of its operands to go on with. */
static void follow(GtkWidget *widget, const char *action, GVariant *parameter)
{
    HuskHistoryPane *self = HUSK_HISTORY_PANE(widget);
    GArray *choices = g_array_new(FALSE, FALSE, sizeof(int));
    guint number;
    int operand;

    g_variant_get(parameter, "(ui)", &number, &operand);
    for (guint i = 0; i < number; i++)
        g_array_append_vals(choices, &step_at(self, i)->followed, 1);
    g_array_append_val(choices, operand);
    start_reading(self, choices);
}

/* ---- Moving ---- */

static void on_activated(HuskHistoryPane *self, GtkListBoxRow *row)
{
    const HuskHistoryStep *step = step_at(self, gtk_list_box_row_get_index(row));

    husk_session_go_to_place(husk_pane_session(self), step->event, &step->result.place);
}

static void husk_history_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    if (changes & HUSK_CHANGED_TRACE)
        close_history(HUSK_HISTORY_PANE(pane));
    else
        list_steps(HUSK_HISTORY_PANE(pane), 0);
}

static gboolean husk_history_pane_grab_focus(GtkWidget *widget)
{
    GtkListBox *steps = HUSK_HISTORY_PANE(widget)->steps;
    GtkListBoxRow *row = gtk_list_box_get_selected_row(steps);

    row = row ? row : gtk_list_box_get_row_at_index(steps, 0);
    return row && gtk_widget_grab_focus(GTK_WIDGET(row));
}

static gboolean on_escape(GtkWidget *self, GVariant *parameter, gpointer unused)
{
    gtk_widget_activate_action(self, "win.focus", "s", "tensor");
    close_history(HUSK_HISTORY_PANE(self));
    return TRUE;
}

static void husk_history_pane_class_init(HuskHistoryPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    HUSK_PANE_CLASS(class)->update = husk_history_pane_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_STYLE;
    widget_class->grab_focus = husk_history_pane_grab_focus;
    gtk_widget_class_install_action(widget_class, "history.follow", "(ui)", follow);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Escape, 0, on_escape, NULL);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "history-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskHistoryPane, subtitle);
    gtk_widget_class_bind_template_child(widget_class, HuskHistoryPane, spinner);
    gtk_widget_class_bind_template_child(widget_class, HuskHistoryPane, scroll);
    gtk_widget_class_bind_template_child(widget_class, HuskHistoryPane, steps);
    gtk_widget_class_bind_template_child(widget_class, HuskHistoryPane, ending);
    gtk_widget_class_bind_template_callback(widget_class, on_activated);
    gtk_widget_class_bind_template_callback(widget_class, close_history);
}

static void husk_history_pane_init(HuskHistoryPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
