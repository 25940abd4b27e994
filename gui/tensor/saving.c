#include "gui/tensor/saving.h"

#include "recorder/read/npy.h"
#include "recorder/read/save.h"

typedef struct {
    HuskValues *values;
    char *path;
} Saving;

static void write_npy(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    const Saving *saving = data;

    husk_npy_save(saving->values, saving->path, error);
}

static void finish_saving(void *session, void *data, const GError *error)
{
    if (error)
        husk_session_notify(session, "%s", error->message);
    else
        husk_session_notify(session, "Saved %s", ((Saving *)data)->path);
}

static void free_saving(void *data)
{
    Saving *saving = data;

    husk_values_free(saving->values);
    g_free(saving->path);
    g_free(saving);
}

void husk_saving_start(HuskWorker *worker, HuskSession *session, const HuskSlice *slice,
                       const char *path)
{
    static const HuskJobType type = {write_npy, finish_saving, free_saving, .patience_ms = 0};
    const HuskState *state = husk_session_state(session);

    if (!slice || !path || husk_save_would_replace(path, husk_trace_path(state->trace))) {
        husk_session_notify(session, "Choose a local file other than the trace");
        return;
    }

    Saving saving = {husk_slice_lane_values(slice), g_strdup(path)};

    husk_worker_start(worker, state->pool, &type, session, g_memdup2(&saving, sizeof saving));
}
