#include "gui/panes/banner.h"

#include "gui/widgets/bar.h"
#include "gui/widgets/markup.h"
#include "recorder/read/opening.h"

struct _HuskBanner {
    HuskPane parent_instance;

    HuskBar *recording;
    HuskBar *trouble;
};

G_DEFINE_FINAL_TYPE(HuskBanner, husk_banner, HUSK_TYPE_PANE)

/* ---- The recording ---- */

static void show_recording(HuskBanner *self, const HuskState *state)
{
    g_autoptr(HuskText) text = husk_text_new();
    bool is_running = state->recording == HUSK_RECORDING_RUNNING;
    HuskBarContent bar = {HUSK_TONE_CALM, .message = text};
    HuskEvent last;

    if (husk_event_next(state->trace, G_MAXINT64, HUSK_BACKWARDS, 0, &last)) {
        husk_text_plain(text, "It %s event %" G_GINT64_FORMAT ", ",
                        is_running ? "has got to" : "ends at", last.id);
        husk_describe_event(text, state->trace, &last, HUSK_DESCRIBE_NAME);
        if (last.frame)
            husk_text_plain(text, " at %s:%d", husk_frame_basename(last.frame), last.frame->line);
        husk_text_plain(text, ".");
        bar.button = is_running ? "Follow the End" : "Go to End";
        bar.action = "banner.end";
    } else {
        husk_text_plain(text,
                        is_running ? "No op has run yet." : "It ends before the first event.");
    }

    if (is_running) {
        bar.title = "Still recording";
        bar.icon = "media-record-symbolic";
    } else if (state->recording == HUSK_RECORDING_COMPLETE) {
        bar.title = "Recording complete";
        bar.icon = "object-select-symbolic";
    } else {
        bar.title = "Recording cut short";
        bar.tone = HUSK_TONE_WARNING;
        husk_text_plain(text, " The program was killed, or the disk was full.");
    }
    husk_bar_show(self->recording, &bar);
}

static void go_to_end(GtkWidget *self, const char *action, GVariant *parameter)
{
    HuskEvent last;

    if (husk_event_next(husk_pane_state(self)->trace, G_MAXINT64, HUSK_BACKWARDS, 0, &last))
        husk_session_jump(husk_pane_session(self), last.id);
}

/* ---- What went wrong ---- */

static const HuskFinding *finding_on_show(const HuskState *state)
{
    const GPtrArray *found = state->findings ? state->findings->found : NULL;

    return found && state->finding < found->len ? found->pdata[state->finding] : NULL;
}

static void show_finding(HuskBanner *self, const HuskState *state, const char *traceback)
{
    const HuskFinding *finding = finding_on_show(state);
    g_autoptr(HuskText) text = husk_text_new();
    g_autofree char *count =
        g_strdup_printf("%u of %u", state->finding + 1, state->findings->found->len);
    HuskTone silent =
        finding->kind == HUSK_FINDING_NON_FINITE ? HUSK_TONE_NON_FINITE : HUSK_TONE_WARNING;

    husk_describe_finding(text, state->trace, finding);
    husk_bar_show(self->trouble,
                  &(HuskBarContent){traceback ? HUSK_TONE_ERROR : silent,
                                    husk_finding_kind_name(finding->kind), text, .count = count,
                                    .details = traceback, .button = "Go to Cause",
                                    .action = "banner.cause"});
}

static void show_progress(HuskBanner *self, const HuskState *state)
{
    g_autoptr(HuskText) text = husk_text_new();

    husk_text_dim(text, "%s", state->analysis);
    husk_bar_show(self->trouble,
                  &(HuskBarContent){HUSK_TONE_CALM, "Looking for findings…", text,
                                    "edit-find-symbolic", &state->analysed, .button = "Stop",
                                    .action = "win.stop-analysis"});
}

/* This much is known without a search. */
static void show_exception(HuskBanner *self, HuskTrace *trace, const HuskEvent *error,
                           const char *traceback)
{
    g_autoptr(HuskText) text = husk_text_new();

    if (error->frame)
        husk_text_dim(text, "%s:%d   ", husk_frame_basename(error->frame), error->frame->line);
    husk_describe_event(text, trace, error, HUSK_DESCRIBE_INPUTS);
    husk_bar_show(self->trouble,
                  &(HuskBarContent){HUSK_TONE_ERROR, error->name, text, .details = traceback,
                                    .button = "Go to Error", .action = "banner.cause"});
}

static void show_trouble(HuskBanner *self, const HuskState *state)
{
    HuskTrace *trace = state->trace;
    const char *traceback = NULL;
    HuskErrorDetails details;
    HuskEvent error;

    if (husk_event_get(trace, husk_event_fatal_error(trace), &error) &&
        husk_event_error(trace, error.id, &details))
        traceback = details.traceback ? details.traceback : details.message;

    /* The error that ended the program is the first finding. */
    if (state->analysis && !traceback)
        show_progress(self, state);
    else if (finding_on_show(state))
        show_finding(self, state, state->finding == 0 ? traceback : NULL);
    else if (traceback)
        show_exception(self, trace, &error, traceback);
    else
        husk_bar_show(self->trouble, NULL);
}

static void go_to_cause(GtkWidget *self, const char *action, GVariant *parameter)
{
    const HuskState *state = husk_pane_state(self);
    const HuskFinding *finding = finding_on_show(state);

    if (finding)
        husk_session_go_to_mark(husk_pane_session(self), finding,
                                husk_finding_get_mark(finding, HUSK_MARK_CAUSE));
    else
        husk_session_jump(
            husk_pane_session(self),
            husk_opening_failing_op(state->trace, husk_event_fatal_error(state->trace)));
}

static void husk_banner_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskBanner *self = HUSK_BANNER(pane);

    if (changes & HUSK_CHANGED_TRACE) {
        husk_bar_show(self->recording, NULL);
        husk_bar_show(self->trouble, NULL);
    }
    if (!state->trace)
        return;
    if ((changes & HUSK_CHANGED_EXTENT) &&
        (state->was_followed || state->recording != HUSK_RECORDING_COMPLETE))
        show_recording(self, state);
    if (changes & HUSK_CHANGED_PROGRESS)
        show_trouble(self, state);
}

static void husk_banner_class_init(HuskBannerClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    HUSK_PANE_CLASS(class)->update = husk_banner_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_EXTENT | HUSK_CHANGED_PROGRESS;
    gtk_widget_class_install_action(widget_class, "banner.end", NULL, go_to_end);
    gtk_widget_class_install_action(widget_class, "banner.cause", NULL, go_to_cause);
}

static void husk_banner_init(HuskBanner *self)
{
    self->recording = g_object_new(HUSK_TYPE_BAR, NULL);
    self->trouble = g_object_new(HUSK_TYPE_BAR, NULL);
    gtk_widget_set_parent(GTK_WIDGET(self->recording), GTK_WIDGET(self));
    gtk_widget_set_parent(GTK_WIDGET(self->trouble), GTK_WIDGET(self));
}
