/* An .npz with an array for each tensor that the range's events read or made. */
#include "recorder/export/job.h"
#include "recorder/export/zip-stream.h"
#include "recorder/read/inner.h"

#define MAX_NAME_LENGTH 60
#define MAX_NESTING 8

typedef struct {
    HuskZipStream *stream;
    GHashTable *seen; /* of HuskId */
} Archive;

/* "t42.npy", or "t42_logits.npy" for a tensor that was bound to a variable. */
static char *member_name(HuskExportJob *job, HuskId id, HuskId as_bound)
{
    g_autofree char *variable = husk_job_tensor_name(job, as_bound);
    GString *name = g_string_new(NULL);
    bool starts_word = true;

    g_string_printf(name, "t%" G_GINT64_FORMAT, id);
    for (const char *c = variable; c && *c && name->len < MAX_NAME_LENGTH;
         c = g_utf8_next_char(c)) {
        bool is_letter = g_unichar_isalnum(g_utf8_get_char(c));

        if (is_letter && starts_word)
            g_string_append_c(name, '_');
        if (is_letter)
            g_string_append_unichar(name, g_utf8_get_char(c));
        starts_word = !is_letter;
    }
    return g_string_free(g_string_append(name, ".npy"), FALSE);
}

/* The ring whose value is saved: the plain tensor or, for a lane, the outermost batched wrapper. */
static int ring_to_save(const HuskExportJob *job, const HuskOnion *onion)
{
    for (int r = 0; job->options.n_lanes > 0 && r < onion->n_rings; r++) {
        if (onion->rings[r].batch_dim >= 0)
            return r;
    }
    return onion->n_rings - 1;
}

static bool add_tensor(HuskExportJob *job, Archive *archive, HuskId tensor, const HuskLanes *lanes,
                       int depth, GError **error)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(job->trace, tensor, error);

    if (!onion)
        return false;

    int ring = ring_to_save(job, onion);
    HuskId id = onion->rings[ring].tensor;
    if (!g_hash_table_add(archive->seen, g_memdup2(&id, sizeof id)))
        return true;

    g_autoptr(GArray) inners = depth < MAX_NESTING ? husk_inners_of(job->trace, onion) : NULL;
    for (guint i = 0; inners && i < inners->len; i++) {
        if (!add_tensor(job, archive, g_array_index(inners, HuskInner, i).tensor, lanes, depth + 1,
                        error))
            return false;
    }
    if (husk_onion_core(onion)->holder)
        return true;
    job->summary.tensors++;

    const char *why_absent = husk_values_why_absent(job->trace, onion);
    if (why_absent && !job->summary.first_absent) {
        job->summary.first_absent = id;
        g_strlcpy(job->summary.why_absent, why_absent, sizeof job->summary.why_absent);
    }
    if (why_absent)
        return true;

    g_autoptr(HuskValues) values = husk_values_read(job->trace, onion, ring, lanes, error);
    g_autofree char *name = member_name(job, id, tensor);
    job->summary.values++;
    return values && husk_zip_add(archive->stream, name, values, job->monitor.cancellable, error);
}

/* An input of a transform is saved at its wrap, which knows the parameter's name. Below a call the
 * batch axes are bare, and outside a transform's edge lies the whole batch, so neither has lanes.
 */
static bool is_wanted(const HuskExportJob *job, const HuskEvent *event, HuskRole role)
{
    bool by_lane = job->options.n_lanes > 0;

    switch (event->kind) {
    case HUSK_EVENT_CALL:
    case HUSK_EVENT_BACKWARD:
        return true;
    case HUSK_EVENT_WRAP:
        return role == HUSK_ROLE_OUT;
    case HUSK_EVENT_TRANSFORM:
        return role == HUSK_ROLE_OUT && !by_lane;
    case HUSK_EVENT_UNWRAP:
        return role == HUSK_ROLE_IN || !by_lane;
    default:
        return !by_lane;
    }
}

static bool add_operands(HuskExportJob *job, const HuskEvent *event, void *data, GError **error)
{
    HuskLanes lanes;

    if ((!is_wanted(job, event, HUSK_ROLE_IN) && !is_wanted(job, event, HUSK_ROLE_OUT)) ||
        !husk_job_lanes_at(job, event->id, &lanes, NULL))
        return true;

    g_autoptr(GArray) operands = husk_event_operands(job->trace, event->id);
    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

        if (is_wanted(job, event, operand->role) &&
            !add_tensor(job, data, operand->tensor, &lanes, 0, error))
            return false;
    }
    return true;
}

static bool has_members(const HuskExportJob *job, GError **error)
{
    const char *why = job->options.n_lanes > 0 ? "no op in the range ran in that lane"
                                               : "no event in the range has a tensor";

    if (job->summary.values == 0)
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NO_VALUES,
                    "there are no elements to export: %s",
                    job->summary.first_absent ? job->summary.why_absent : why);
    return job->summary.values > 0;
}

bool husk_export_npz(HuskExportJob *job, const char *draft, GError **error)
{
    if (job->options.values != HUSK_KEEP_ALL) {
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NO_VALUES,
                    "an npz holds nothing but elements, which --values %s leaves out",
                    husk_keep_name(job->options.values));
        return false;
    }

    g_autoptr(HuskZipStream) stream = husk_zip_open(draft, job->output, error);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Archive archive = {.stream = stream, .seen = seen};

    if (!stream)
        return false;

    bool written = husk_job_walk(job, add_operands, &archive, error) &&
                   husk_trace_check(job->trace, error) && has_members(job, error);
    return husk_zip_close(stream, written ? error : NULL) && written;
}
