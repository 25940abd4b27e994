#include "gui/panes/finding-pane.h"

#include "gui/application.h"
#include "gui/widgets/markup.h"

/* Each takes a dozen widgets. */
#define MAX_LISTED 50

struct _HuskFindingPane {
    HuskPane parent_instance;

    GtkStack *pages;
    GtkWidget *scroller;
    GtkBox *cards;
    GtkWidget *status;
    GtkWidget *footer;
    GtkLabel *remark;
};

G_DEFINE_FINAL_TYPE(HuskFindingPane, husk_finding_pane, HUSK_TYPE_PANE)

/* The parameter is whether it is a note, its index, and the index of its mark. */
static void go_to_mark(GtkWidget *self, const char *action, GVariant *parameter)
{
    const HuskFindings *findings = husk_pane_state(self)->findings;
    gboolean is_note;
    guint index, mark;

    g_variant_get(parameter, "(buu)", &is_note, &index, &mark);

    const HuskFinding *finding = (is_note ? findings->notes : findings->found)->pdata[index];
    husk_session_go_to_mark(husk_pane_session(self), finding,
                            &g_array_index(finding->marks, HuskMark, mark));
}

static void add_sentence(GtkBox *box, const char *lead, const char *sentence, const char *style)
{
    g_autoptr(HuskText) text = husk_text_new();

    husk_text_dim(text, "%s", lead);
    husk_text_plain(text, "%s", sentence);
    gtk_box_append(box, husk_label_new_wrapped(text, style));
}

static GtkWidget *mark_row_new(HuskTrace *trace, const HuskMark *mark, GVariant *target)
{
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 2));
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
    g_autoptr(HuskText) heading = husk_text_new();
    HuskFrame place;
    const HuskFrame *frame = husk_mark_place(trace, mark, &place);
    const char *source = frame ? husk_source_line(trace, frame->source, frame->line) : NULL;

    if (mark->role == HUSK_MARK_CAUSE)
        husk_text_add(heading, HUSK_STYLE_ALERT, 0, "Cause  ");
    if (frame)
        husk_text_dim(heading, "%s:%d  ", husk_frame_basename(frame), frame->line);
    husk_text_plain(heading, "%s", mark->label);
    gtk_box_append(box, husk_label_new_wrapped(heading, "statistics"));
    if (source)
        add_sentence(box, "", source + strspn(source, " \t"), "code");
    gtk_actionable_set_action_target_value(GTK_ACTIONABLE(row), target);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "findings.go");
    return row;
}

static GtkWidget *card_new(HuskTrace *trace, const HuskFinding *finding, bool is_note, guint index)
{
    GtkBox *card = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 6));
    GtkWidget *marks =
        g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                     (const char *[]){"boxed-list", "story", NULL}, NULL);
    g_autoptr(HuskText) title = husk_text_new();

    husk_text_plain(title, "%s%s", is_note ? "Note: " : "", husk_finding_kind_name(finding->kind));
    if (finding->lane->len) {
        husk_text_plain(title, " in lane ");
        husk_describe_finding_lane(title, finding);
    }
    if (finding->count > 1)
        husk_text_dim(title, "  %" G_GINT64_FORMAT " times", finding->count);
    gtk_box_append(card, husk_label_new_wrapped(title, "heading"));
    add_sentence(card, "", finding->message, NULL);
    for (guint i = 0; i < MIN(finding->marks->len, MAX_LISTED); i++)
        gtk_list_box_append(GTK_LIST_BOX(marks),
                            mark_row_new(trace, &g_array_index(finding->marks, HuskMark, i),
                                         g_variant_new("(buu)", is_note, index, i)));
    husk_accessible_set_label(marks, "Places");
    gtk_box_append(card, marks);
    for (guint i = 0; i < finding->details->len; i++)
        add_sentence(card, "", finding->details->pdata[i], "note");
    if (finding->advice)
        add_sentence(card, "Help: ", finding->advice, "statistics");
    return GTK_WIDGET(card);
}

static void add_cards(HuskFindingPane *self, HuskTrace *trace, const GPtrArray *list,
                      bool are_notes)
{
    for (guint i = 0; i < MIN(list->len, MAX_LISTED); i++)
        gtk_box_append(self->cards, card_new(trace, list->pdata[i], are_notes, i));
    if (list->len > MAX_LISTED)
        add_sentence(self->cards, "", "There are more, which `husk why` lists.", "note");
}

static void list_findings(HuskFindingPane *self, const HuskState *state)
{
    const HuskFindings *findings = state->findings;
    GtkWidget *card;

    while ((card = gtk_widget_get_first_child(GTK_WIDGET(self->cards))))
        gtk_box_remove(self->cards, card);
    if (!findings)
        return;
    if (findings->found->len == 0 && findings->notes->len + findings->gaps->len > 0)
        add_sentence(self->cards, "", "No findings", "heading");
    add_cards(self, state->trace, findings->found, false);
    add_cards(self, state->trace, findings->notes, true);
    for (guint i = 0; i < findings->gaps->len; i++)
        add_sentence(self->cards, "", findings->gaps->pdata[i], "note");
}

static void show_status(HuskFindingPane *self, const HuskState *state)
{
    bool is_running = state->recording == HUSK_RECORDING_RUNNING;
    bool has_cards = gtk_widget_get_first_child(GTK_WIDGET(self->cards)) != NULL;

    if (state->analysis || (!state->findings && !state->no_findings))
        husk_status_page_set(self->status, "Looking for Findings…", state->analysis);
    else if (state->no_findings)
        husk_status_page_set(self->status, "Findings Unknown", state->no_findings);
    else
        husk_status_page_set(self->status, "No Findings",
                             "No error ended the program, no NaN or Inf reached a result, and no "
                             "gradient was cut off.");
    gtk_stack_set_visible_child(self->pages, has_cards ? self->scroller : self->status);
    gtk_label_set_text(self->remark, is_running ? "As of the last search" : "");
    gtk_widget_set_visible(self->footer, !state->analysis && (is_running || state->no_findings));
}

static void husk_finding_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    if (changes & (HUSK_CHANGED_FINDINGS | HUSK_CHANGED_STYLE))
        list_findings(HUSK_FINDING_PANE(pane), state);
    show_status(HUSK_FINDING_PANE(pane), state);
}

static gboolean husk_finding_pane_grab_focus(GtkWidget *widget)
{
    return gtk_widget_get_focus_child(widget) ||
           gtk_widget_child_focus(GTK_WIDGET(HUSK_FINDING_PANE(widget)->cards),
                                  GTK_DIR_TAB_FORWARD);
}

static void husk_finding_pane_class_init(HuskFindingPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    HUSK_PANE_CLASS(class)->update = husk_finding_pane_update;
    HUSK_PANE_CLASS(class)->interests =
        HUSK_CHANGED_FINDINGS | HUSK_CHANGED_PROGRESS | HUSK_CHANGED_STYLE;
    widget_class->grab_focus = husk_finding_pane_grab_focus;
    gtk_widget_class_install_action(widget_class, "findings.go", "(buu)", go_to_mark);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "finding-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskFindingPane, pages);
    gtk_widget_class_bind_template_child(widget_class, HuskFindingPane, scroller);
    gtk_widget_class_bind_template_child(widget_class, HuskFindingPane, cards);
    gtk_widget_class_bind_template_child(widget_class, HuskFindingPane, status);
    gtk_widget_class_bind_template_child(widget_class, HuskFindingPane, footer);
    gtk_widget_class_bind_template_child(widget_class, HuskFindingPane, remark);
}

static void husk_finding_pane_init(HuskFindingPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
