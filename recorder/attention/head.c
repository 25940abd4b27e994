#include "recorder/attention/head.h"

#define MAP(kind) (1U << (kind))

/* The maps that need an input. */
#define NEED_SCORE_MOD (MAP(HUSK_MAP_MODIFIED) | MAP(HUSK_MAP_PROBABILITIES))
#define NEED_SCORES (MAP(HUSK_MAP_SCORES) | NEED_SCORE_MOD)
#define NEED_MASK_MOD (MAP(HUSK_MAP_MASK) | MAP(HUSK_MAP_PROBABILITIES))
#define NEED_BLOCKS (MAP(HUSK_MAP_BLOCKS) | NEED_MASK_MOD)

typedef struct {
    HuskTrace *trace;
    HuskHead *head;
    GError **error;
} Reader;

static void give_up(HuskHead *head, unsigned maps, const char *what, const char *reason)
{
    for (HuskMapKind kind = 0; kind < HUSK_N_MAPS; kind++) {
        if ((maps & MAP(kind)) && !head->absent[kind])
            head->absent[kind] = g_strdup_printf("This needs %s, but %s.", what, reason);
    }
}

/* The engine takes a bool's byte for 0 or 1. */
static void tidy_bools(HuskValues *values)
{
    gsize size = 0;
    guint8 *bytes = values->bytes ? (guint8 *)g_bytes_get_data(values->bytes, &size) : NULL;

    for (gsize i = 0; i < size; i++)
        bytes[i] = bytes[i] != 0;
}

/* A table has the lane axes alone. Any other tensor may share a batch or a head among several. */
static bool read_part(const Reader *reader, HuskId tensor, bool is_table, const char *what,
                      unsigned maps, HuskValues **part)
{
    const HuskFusedCall *call = reader->head->call;
    g_autoptr(HuskOnion) onion = husk_onion_read(reader->trace, tensor, reader->error);
    g_autoptr(GError) failure = NULL;
    int n_indices = call->n_lane_axes + (is_table ? 0 : 2);
    int64_t index[HUSK_TRACE_MAX_DIMS];

    if (!onion)
        return false;
    for (int i = 0; i < MIN(n_indices, onion->rings[0].ndim); i++) {
        int64_t sharers = call->axes[i].size / MAX(onion->rings[0].axes[i].size, 1);

        index[i] = reader->head->index[i] / MAX(sharers, 1);
    }
    *part = husk_values_read_part(reader->trace, onion, index, n_indices, &failure);
    if (g_error_matches(failure, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NO_VALUES)) {
        give_up(reader->head, maps, what, failure->message);
        return true;
    }
    if (!*part)
        g_propagate_error(reader->error, g_steal_pointer(&failure));
    else if ((*part)->type->category == HUSK_ELEMENT_BOOL)
        tidy_bools(*part);
    return *part != NULL;
}

static bool read_tables(const Reader *reader, const HuskMod *mod, const char *what, unsigned maps,
                        HuskValues **tables)
{
    for (int i = 0; i < mod->program.n_tables; i++) {
        if (!read_part(reader, mod->tables[i], true, what, maps, &tables[i]))
            return false;
    }
    return true;
}

static bool read_normalisers(const Reader *reader)
{
    static const char what[] = "the kernel's results";
    unsigned maps = MAP(HUSK_MAP_PROBABILITIES);
    HuskHead *head = reader->head;

    if (!head->call->peak) {
        give_up(head, maps, what, "it gave none. The other maps do without them");
        return true;
    }
    return read_part(reader, head->call->peak, false, what, maps, &head->peak) &&
           read_part(reader, head->call->total, false, what, maps, &head->total);
}

HuskHead *husk_head_read(HuskTrace *trace, HuskFusedCall *call, const int64_t *index,
                         GError **error)
{
    g_autoptr(HuskHead) head = g_atomic_rc_box_new0(HuskHead);
    Reader reader = {trace, head, error};
    bool has_cells = call->n_queries > 0 && call->n_keys > 0;

    head->call = husk_fused_call_ref(call);
    for (int i = 0; i < call->n_lane_axes + 2; i++) {
        head->index[i] = index[i];
        has_cells &= index[i] >= 0 && index[i] < call->axes[i].size;
    }
    if (!has_cells) {
        g_set_error_literal(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                            "this attention has no scores there");
        return NULL;
    }

    bool is_read =
        read_part(&reader, call->query, false, "the query", NEED_SCORES, &head->query) &&
        read_part(&reader, call->key, false, "the key", NEED_SCORES, &head->key) &&
        read_part(&reader, call->blocks, false, "the block mask", NEED_BLOCKS, &head->blocks) &&
        read_tables(&reader, &call->score_mod, "a tensor that score_mod reads", NEED_SCORE_MOD,
                    head->score_tables) &&
        read_tables(&reader, &call->mask_mod, "a tensor that mask_mod reads", NEED_MASK_MOD,
                    head->mask_tables) &&
        read_normalisers(&reader);

    return is_read ? g_steal_pointer(&head) : NULL;
}

HuskHead *husk_head_ref(HuskHead *head)
{
    return g_atomic_rc_box_acquire(head);
}

static void clear_head(void *data)
{
    HuskHead *head = data;

    for (HuskMapKind kind = 0; kind < HUSK_N_MAPS; kind++)
        g_free(head->absent[kind]);
    for (int i = 0; i < HUSK_TRACE_MAX_TABLES; i++) {
        husk_values_free(head->score_tables[i]);
        husk_values_free(head->mask_tables[i]);
    }
    husk_values_free(head->query);
    husk_values_free(head->key);
    husk_values_free(head->blocks);
    husk_values_free(head->peak);
    husk_values_free(head->total);
    husk_fused_call_unref(head->call);
}

void husk_head_unref(HuskHead *head)
{
    g_atomic_rc_box_release_full(head, clear_head);
}
