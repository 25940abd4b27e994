#include "gui/analysis.h"

/* A search that ends sooner than this shows no progress at all. */
#define PROGRESS_INTERVAL_MS 300
#define PROGRESS_STEPS 1000

typedef struct {
    const char *task; /* these two are atomic */
    int steps;
    HuskFindings *findings;
} Job;

typedef struct {
    HuskSession *session;
    HuskWorker worker;
    Job *job; /* while the worker is busy */
    guint timer;
} Analysis;

static void note_progress(const char *task, double fraction, void *data)
{
    Job *job = data;

    g_atomic_pointer_set(&job->task, g_intern_string(task));
    g_atomic_int_set(&job->steps, (int)(fraction * PROGRESS_STEPS));
}

static void work(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Job *job = data;

    husk_trace_set_progress(trace, note_progress, job);
    job->findings = husk_findings_find(trace, error);
    husk_trace_set_progress(trace, NULL, NULL);
}

static void free_job(void *data)
{
    husk_findings_free(((Job *)data)->findings);
    g_free(data);
}

static void cancel(Analysis *self)
{
    husk_worker_cancel(&self->worker);
    g_clear_handle_id(&self->timer, g_source_remove);
    self->job = NULL;
}

/* Takes @findings. Without them, @excuse says why. */
static void conclude(Analysis *self, HuskFindings *findings, const char *excuse)
{
    HuskState *state = husk_session_state(self->session);

    cancel(self);
    husk_findings_free(state->findings);
    g_free(state->no_findings);
    state->findings = findings;
    state->no_findings = g_strdup(excuse);
    state->finding = 0;
    state->analysis = NULL;
    husk_findings_set_stops(findings, state->cursor);
    husk_session_changed(self->session, HUSK_CHANGED_FINDINGS | HUSK_CHANGED_PROGRESS);
}

static void finish(void *self, void *data, const GError *error)
{
    conclude(self, error ? NULL : g_steal_pointer(&((Job *)data)->findings),
             error ? error->message : NULL);
}

static gboolean show_progress(gpointer data)
{
    Analysis *self = data;
    HuskState *state = husk_session_state(self->session);

    state->analysis = g_atomic_pointer_get(&self->job->task);
    state->analysed = (double)g_atomic_int_get(&self->job->steps) / PROGRESS_STEPS;
    husk_session_changed(self->session, HUSK_CHANGED_PROGRESS);
    return G_SOURCE_CONTINUE;
}

static void start(Analysis *self)
{
    static const HuskJobType type = {work, finish, free_job, .patience_ms = 0};
    const HuskState *state = husk_session_state(self->session);

    cancel(self);
    if (!state->trace)
        return;
    self->job = g_new0(Job, 1);
    self->job->task = "Reading the trace";
    self->timer = g_timeout_add(PROGRESS_INTERVAL_MS, show_progress, self);
    husk_worker_start(&self->worker, state->pool, &type, self, self->job);
}

static void on_changed(Analysis *self, HuskChanges changes)
{
    if (changes & HUSK_CHANGED_RECORDING)
        start(self);
}

static void analyse(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    start(self);
}

static void stop(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    Analysis *self = data;

    if (self->job)
        conclude(self, NULL, "The search was stopped.");
}

static void free_analysis(void *self)
{
    cancel(self);
    g_free(self);
}

void husk_analysis_install(GActionMap *window, HuskSession *session)
{
    static const GActionEntry actions[] = {
        {.name = "analyse", .activate = analyse},
        {.name = "stop-analysis", .activate = stop},
    };
    Analysis *self = g_new0(Analysis, 1);

    self->session = session;
    g_object_set_data_full(G_OBJECT(session), "analysis", self, free_analysis);
    g_signal_connect_swapped(session, "changed", G_CALLBACK(on_changed), self);
    g_action_map_add_action_entries(window, actions, G_N_ELEMENTS(actions), self);
}
