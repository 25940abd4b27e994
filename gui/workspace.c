#include "gui/workspace.h"

#include "gui/application.h"
#include "gui/attention/attention-pane.h"
#include "gui/commands.h"
#include "gui/events/event-pane.h"
#include "gui/panes/banner.h"
#include "gui/panes/find-bar.h"
#include "gui/panes/finding-pane.h"
#include "gui/panes/graph-pane.h"
#include "gui/panes/history-pane.h"
#include "gui/panes/mark-pane.h"
#include "gui/panes/source-pane.h"
#include "gui/panes/sql-pane.h"
#include "gui/panes/stack-pane.h"
#include "gui/tensor/tensor-pane.h"
#include "gui/timeline/timeline.h"
#include "gui/widgets/markup.h"

struct _HuskWorkspace {
    HuskPane parent_instance;

    HuskFindBar *find_bar;
    GtkWidget *busy;
    GtkLabel *busy_label;
    GtkSpinner *spinner;
    GtkStack *tabs;
    GtkStackPage *findings_page;
    GtkMenuButton *go_to_button;
    GtkLabel *position;
    GtkEditable *go_to_entry;
    GtkLabel *go_to_error;
    GtkPopover *choice;
    GtkLabel *choice_title;
    GtkListBox *choices;
    GtkStack *subjects;
    GtkWidget *tensor;
    GtkWidget *history;

    GActionMap *window;
};

G_DEFINE_FINAL_TYPE(HuskWorkspace, husk_workspace, HUSK_TYPE_PANE)

static void on_go_to(HuskWorkspace *self)
{
    g_autoptr(GString) digits = g_string_new(gtk_editable_get_text(self->go_to_entry));
    g_autoptr(GError) error = NULL;
    HuskEvent event;
    gint64 id;

    g_string_replace(digits, ",", "", 0);
    if (g_ascii_string_to_signed(g_strstrip(digits->str), 10, 0, G_MAXINT64, &id, &error) &&
        husk_event_require(husk_pane_state(self)->trace, id, &event, &error)) {
        gtk_menu_button_popdown(self->go_to_button);
        husk_session_jump(husk_pane_session(self), id);
    } else {
        husk_label_printf(self->go_to_error, "%s", error->message);
    }
    gtk_widget_set_visible(GTK_WIDGET(self->go_to_error), error != NULL);
}

static void on_choice(HuskWorkspace *self, const char *title, const GArray *events)
{
    husk_list_box_clear(self->choices);
    for (guint i = 0; i < events->len; i++) {
        HuskId id = g_array_index(events, HuskId, i);
        GtkWidget *summary = husk_event_summary_new(husk_pane_state(self)->trace, id);

        gtk_list_box_append(self->choices, husk_event_link_new(summary, id));
    }
    gtk_label_set_text(self->choice_title, title);
    gtk_popover_set_pointing_to(
        self->choice, &(GdkRectangle){gtk_widget_get_width(GTK_WIDGET(self)) / 2, 0, 1, 1});
    gtk_popover_popup(self->choice);
}

static void on_attention_toggled(HuskWorkspace *self, GParamSpec *spec, GtkWidget *pane)
{
    if (gtk_widget_get_visible(pane))
        gtk_stack_set_visible_child(self->subjects, pane);
}

static void find(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    husk_find_bar_open(HUSK_WORKSPACE(self)->find_bar);
}

static void find_next(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    husk_find_bar_find(HUSK_WORKSPACE(self)->find_bar, HUSK_FORWARDS);
}

static void find_previous(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    husk_find_bar_find(HUSK_WORKSPACE(self)->find_bar, HUSK_BACKWARDS);
}

static void go_to(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskWorkspace *self = data;

    gtk_widget_hide(GTK_WIDGET(self->go_to_error));
    gtk_editable_set_text(self->go_to_entry, "");
    gtk_menu_button_popup(self->go_to_button);
}

static void jump(GSimpleAction *action, GVariant *event, gpointer self)
{
    gtk_popover_popdown(HUSK_WORKSPACE(self)->choice);
    husk_session_jump(husk_pane_session(self), g_variant_get_int64(event));
}

static void save_tensor(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    gtk_widget_activate_action(HUSK_WORKSPACE(self)->tensor, "values.save", NULL);
}

/* The parameter is a pane's id in workspace.ui. */
static void focus(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskWorkspace *self = data;
    const char *name = g_variant_get_string(parameter, NULL);
    GObject *pane = gtk_widget_get_template_child(data, HUSK_TYPE_WORKSPACE, name);

    if (g_str_equal(name, "stack") && gtk_widget_get_visible(self->history))
        pane = G_OBJECT(self->history);
    if (gtk_stack_get_child_by_name(self->tabs, name))
        gtk_stack_set_visible_child_name(self->tabs, name);
    if (gtk_stack_get_child_by_name(self->subjects, name))
        gtk_stack_set_visible_child_name(self->subjects, name);
    if (HUSK_IS_PANE(pane) && gtk_widget_get_visible(GTK_WIDGET(pane)))
        gtk_widget_grab_focus(GTK_WIDGET(pane));
}

static const GActionEntry actions[] = {
    {.name = "find", .activate = find},
    {.name = "find-next", .activate = find_next},
    {.name = "find-previous", .activate = find_previous},
    {.name = "go-to", .activate = go_to},
    {.name = "jump", .activate = jump, .parameter_type = "x"},
    {.name = "save-tensor", .activate = save_tensor},
    {.name = "focus", .activate = focus, .parameter_type = "s"},
};

void husk_workspace_add_actions(HuskWorkspace *self, GActionMap *window)
{
    self->window = window;
    g_action_map_add_action_entries(window, actions, G_N_ELEMENTS(actions), self);
    g_signal_connect_object(husk_pane_session(self), "choice", G_CALLBACK(on_choice), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(husk_pane_session(self), "history", G_CALLBACK(husk_history_pane_open),
                            self->history, G_CONNECT_SWAPPED);
}

static void count_findings(HuskWorkspace *self, guint count)
{
    g_autofree char *title = g_strdup_printf("Findings %u", count);

    gtk_stack_page_set_title(self->findings_page, count ? title : "Findings");
}

static void husk_workspace_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskWorkspace *self = HUSK_WORKSPACE(pane);

    for (size_t i = 0; (changes & HUSK_CHANGED_TRACE) && i < G_N_ELEMENTS(actions); i++)
        husk_commands_enable(self->window, actions[i].name,
                             state->event.id != 0 ||
                                 (state->trace && actions[i].activate == focus));
    gtk_widget_set_visible(GTK_WIDGET(self->go_to_button), state->event.id != 0);
    husk_label_printf(self->position, "#%" G_GINT64_FORMAT, state->event.id);
    if (changes & HUSK_CHANGED_FINDINGS)
        count_findings(self, state->findings ? state->findings->found->len : 0);

    gtk_widget_set_visible(self->busy, state->search != NULL);
    gtk_spinner_set_spinning(self->spinner, state->search != NULL);
    if (state->search)
        husk_label_printf(self->busy_label, "%s…", state->search);
}

static void husk_workspace_class_init(HuskWorkspaceClass *class)
{
    static const char *const panes[] = {"events", "findings", "marks",    "sql",      "source",
                                        "graph",  "stack",    "timeline", "attention"};
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    HUSK_PANE_CLASS(class)->update = husk_workspace_update;
    HUSK_PANE_CLASS(class)->interests =
        HUSK_CHANGED_CURSOR | HUSK_CHANGED_SEARCH | HUSK_CHANGED_FINDINGS;
    g_type_ensure(HUSK_TYPE_ATTENTION_PANE);
    g_type_ensure(HUSK_TYPE_BANNER);
    g_type_ensure(HUSK_TYPE_EVENT_PANE);
    g_type_ensure(HUSK_TYPE_FIND_BAR);
    g_type_ensure(HUSK_TYPE_FINDING_PANE);
    g_type_ensure(HUSK_TYPE_GRAPH_PANE);
    g_type_ensure(HUSK_TYPE_HISTORY_PANE);
    g_type_ensure(HUSK_TYPE_MARK_PANE);
    g_type_ensure(HUSK_TYPE_SOURCE_PANE);
    g_type_ensure(HUSK_TYPE_SQL_PANE);
    g_type_ensure(HUSK_TYPE_STACK_PANE);
    g_type_ensure(HUSK_TYPE_TENSOR_PANE);
    g_type_ensure(HUSK_TYPE_TIMELINE_PANE);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "workspace.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, find_bar);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, busy);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, busy_label);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, spinner);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, tabs);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, findings_page);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, go_to_button);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, position);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, go_to_entry);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, go_to_error);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, choice);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, choice_title);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, choices);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, subjects);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, tensor);
    gtk_widget_class_bind_template_child(widget_class, HuskWorkspace, history);
    for (size_t i = 0; i < G_N_ELEMENTS(panes); i++)
        gtk_widget_class_bind_template_child_full(widget_class, panes[i], FALSE, 0);
    gtk_widget_class_bind_template_callback(widget_class, on_go_to);
    gtk_widget_class_bind_template_callback(widget_class, on_attention_toggled);
}

static void husk_workspace_init(HuskWorkspace *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
