#include "recorder/read/fused-call.h"

#include "recorder/read/lanes.h"
#include "recorder/read/program.h"
#include "recorder/read/scan.h"

/* These keep sums of indices in range, and bound the cost of one score. */
#define MAX_LENGTH (INT64_C(1) << 31)
#define MAX_WIDTH (INT64_C(1) << 16)

/* Positions among the kernel's operands. */
enum {
    IN_QUERY = 0,
    IN_KEY = 1,
    IN_BLOCKS = 3,
    IN_TABLES = 4,
    OUT_PEAK = 2,
    OUT_TOTAL = 3,
    SAVED_PEAK = 1, /* of a backward kernel, counted from the end of the tables */
    SAVED_TOTAL = 2,
};

typedef struct {
    HuskTrace *trace;
    HuskFusedCall *call;
    GError **error;
    int64_t width; /* of a query */
} Reader;

/* An operand, less its lane axes. */
typedef struct {
    const HuskElementType *type;
    int ndim;
    int64_t sizes[HUSK_TRACE_MAX_DIMS];
} Operand;

static bool refuse(const Reader *reader, const char *what, const char *flaw)
{
    if (husk_trace_check(reader->trace, reader->error))
        husk_database_damaged(reader->trace, reader->error,
                              "the %s of the attention in event %" G_GINT64_FORMAT " %s", what,
                              reader->call->kernel, flaw);
    return false;
}

static bool misfit(const Reader *reader, const char *what)
{
    return refuse(reader, what, "has the wrong shape or dtype");
}

static HuskId input_at(const Reader *reader, int position)
{
    return husk_event_operand(reader->trace, reader->call->kernel, HUSK_ROLE_IN, position);
}

/* The query is read first, and sets the sizes of the lane axes. */
static bool read_operand(const Reader *reader, HuskId tensor, const char *what, Operand *operand)
{
    HuskFusedCall *call = reader->call;

    if (!tensor)
        return refuse(reader, what, "is missing");

    g_autoptr(HuskOnion) onion = husk_onion_read(reader->trace, tensor, reader->error);
    if (!onion)
        return false;

    const HuskRing *core = husk_onion_core(onion);
    operand->type = husk_stored_type_find(core->dtype);
    operand->ndim = core->ndim - call->n_lane_axes;
    if (onion->n_rings > 1 || !operand->type || operand->ndim < 0 ||
        !husk_ring_has_known_shape(core))
        return misfit(reader, what);
    for (int i = 0; i < call->n_lane_axes; i++) {
        if (tensor == call->query)
            call->axes[i].size = core->axes[i].size;
        if (core->axes[i].size != call->axes[i].size)
            return misfit(reader, what);
    }
    for (int i = 0; i < operand->ndim; i++)
        operand->sizes[i] = core->axes[call->n_lane_axes + i].size;
    return true;
}

static bool read_query(Reader *reader)
{
    HuskFusedCall *call = reader->call;
    Operand query = {0};

    call->query = input_at(reader, IN_QUERY);
    if (!read_operand(reader, call->query, "query", &query))
        return false;
    if (query.ndim != 4 || query.type->category != HUSK_ELEMENT_FLOAT)
        return misfit(reader, "query");
    call->type = query.type;
    call->axes[call->n_lane_axes].size = query.sizes[0];
    call->axes[call->n_lane_axes + 1].size = query.sizes[1];
    call->n_queries = query.sizes[2];
    reader->width = query.sizes[3];
    return true;
}

/* Each of the operand's batches and heads serves a whole number of the query's. */
static bool is_shared_evenly(const HuskFusedCall *call, const Operand *operand)
{
    for (int i = 0; i < 2; i++) {
        int64_t size = call->axes[call->n_lane_axes + i].size;

        if (size > 0 && (operand->sizes[i] == 0 || size % operand->sizes[i] != 0))
            return false;
    }
    return true;
}

static bool read_key(const Reader *reader)
{
    HuskFusedCall *call = reader->call;
    Operand key = {0};

    call->key = input_at(reader, IN_KEY);
    if (!read_operand(reader, call->key, "key", &key))
        return false;
    if (key.ndim != 4 || key.type != call->type || key.sizes[3] != reader->width ||
        !is_shared_evenly(call, &key))
        return misfit(reader, "key");
    call->n_keys = key.sizes[2];
    if (MAX(call->n_queries, call->n_keys) <= MAX_LENGTH && reader->width <= MAX_WIDTH)
        return true;
    g_set_error(reader->error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                "husk recomputes at most %" G_GINT64_FORMAT " queries and keys, of width up to"
                " %" G_GINT64_FORMAT,
                MAX_LENGTH, MAX_WIDTH);
    return false;
}

static bool covers(int64_t n_blocks, int64_t block_size, int64_t length)
{
    return length == 0 || (length - 1) / block_size < n_blocks;
}

static bool read_blocks(const Reader *reader)
{
    HuskFusedCall *call = reader->call;
    Operand blocks = {0};

    call->blocks = input_at(reader, IN_BLOCKS);
    if (call->query_block < 1 || call->key_block < 1)
        return refuse(reader, "block size", "is not positive");
    if (!read_operand(reader, call->blocks, "block mask", &blocks))
        return false;
    if (blocks.ndim != 4 || blocks.type->category != HUSK_ELEMENT_INTEGER ||
        !is_shared_evenly(call, &blocks) ||
        !covers(blocks.sizes[2], call->query_block, call->n_queries) ||
        !covers(blocks.sizes[3], call->key_block, call->n_keys))
        return misfit(reader, "block mask");
    return true;
}

static bool read_mod(const Reader *reader, HuskId id, int first_table, HuskMod *mod)
{
    const HuskFusedCall *call = reader->call;
    const HuskStoredProgram *program = &mod->program;
    bool is_mask = mod == &call->mask_mod;

    if (!id)
        return true;
    if (!husk_stored_program_read(reader->trace, id, &mod->program, call->names, reader->error))
        return false;

    const HuskElementType *result = program->steps[program->result].type;
    if (is_mask ? result->category != HUSK_ELEMENT_BOOL
                : result != call->type || program->steps[0].type != call->type)
        return refuse(reader, is_mask ? "mask_mod" : "score_mod", "has the wrong dtype");
    for (int i = 0; i < program->n_tables; i++) {
        Operand table = {0};

        mod->tables[i] = input_at(reader, first_table + i);
        if (!read_operand(reader, mod->tables[i], "table", &table))
            return false;
        if (table.ndim > HUSK_TRACE_MAX_STEP_OPERANDS)
            return misfit(reader, "table");
    }
    return true;
}

static bool check_per_query(const Reader *reader, HuskId tensor, const char *what)
{
    const HuskFusedCall *call = reader->call;
    Operand row = {0};

    if (!read_operand(reader, tensor, what, &row))
        return false;
    if (row.ndim != 3 || row.type->category != HUSK_ELEMENT_FLOAT ||
        row.sizes[0] != call->axes[call->n_lane_axes].size ||
        row.sizes[1] != call->axes[call->n_lane_axes + 1].size || row.sizes[2] != call->n_queries)
        return misfit(reader, what);
    return true;
}

static bool read_normalisers(const Reader *reader, const HuskEvent *kernel)
{
    HuskFusedCall *call = reader->call;
    int arity = IN_TABLES + call->score_mod.program.n_tables + call->mask_mod.program.n_tables;

    if (g_str_has_suffix(kernel->name, "_backward")) {
        call->peak = input_at(reader, arity + SAVED_PEAK);
        call->total = input_at(reader, arity + SAVED_TOTAL);
    } else {
        call->peak = husk_event_operand(reader->trace, kernel->id, HUSK_ROLE_OUT, OUT_PEAK);
        call->total = husk_event_operand(reader->trace, kernel->id, HUSK_ROLE_OUT, OUT_TOTAL);
    }
    return (!call->peak && !call->total) || (check_per_query(reader, call->peak, "peak") &&
                                             check_per_query(reader, call->total, "total"));
}

/* Each batching rule puts its axis in front, so the one nearest the kernel has the first. */
static void name_lane_axes(HuskTrace *trace, HuskFusedCall *call, HuskEvent event)
{
    int n_named = 0;

    while (n_named < call->n_lane_axes && husk_event_climb(trace, &event) &&
           event.kind == HUSK_EVENT_DISPATCH) {
        if (husk_event_is_batching(&event))
            call->axes[n_named++].level = event.level;
    }

    g_autoptr(GArray) levels = husk_lane_levels_at(trace, call->kernel);
    for (guint i = 0; i < levels->len; i++) {
        const HuskLaneLevel *level = &g_array_index(levels, HuskLaneLevel, i);

        for (int axis = 0; axis < n_named; axis++) {
            if (call->axes[axis].level == level->level)
                call->axes[axis].first = level->first;
        }
    }
}

HuskFusedCall *husk_fused_call_read(HuskTrace *trace, HuskId kernel, GError **error)
{
    g_autoptr(HuskFusedCall) call = g_atomic_rc_box_new0(HuskFusedCall);
    g_auto(HuskRows) row = husk_rows(trace,
                                     "SELECT scale, query_block, key_block, lane_axes, score_mod,"
                                     " mask_mod FROM attention WHERE event = ?",
                                     kernel);
    Reader reader = {trace, call, error, 0};
    HuskEvent event;

    call->kernel = kernel;
    call->names = g_string_chunk_new(256);
    if (!husk_rows_next(&row) || !husk_event_get(trace, kernel, &event)) {
        refuse(&reader, "kernel", "is missing");
        return NULL;
    }

    int64_t n_lane_axes = husk_rows_integer(&row, 3);
    call->scale = husk_rows_real(&row, 0);
    call->query_block = husk_rows_integer(&row, 1);
    call->key_block = husk_rows_integer(&row, 2);
    if (n_lane_axes < 0 || n_lane_axes > HUSK_TRACE_MAX_DIMS - 4) {
        refuse(&reader, "number of lane axes", "is impossible");
        return NULL;
    }
    call->n_lane_axes = (int)n_lane_axes;
    if (!read_query(&reader) || !read_key(&reader) || !read_blocks(&reader) ||
        !read_mod(&reader, husk_rows_integer(&row, 4), IN_TABLES, &call->score_mod) ||
        !read_mod(&reader, husk_rows_integer(&row, 5), IN_TABLES + call->score_mod.program.n_tables,
                  &call->mask_mod) ||
        !read_normalisers(&reader, &event))
        return NULL;
    name_lane_axes(trace, call, event);
    return g_steal_pointer(&call);
}

HuskFusedCall *husk_fused_call_ref(HuskFusedCall *call)
{
    return g_atomic_rc_box_acquire(call);
}

static void clear_call(void *data)
{
    HuskFusedCall *call = data;

    g_free(call->score_mod.program.steps);
    g_free(call->mask_mod.program.steps);
    g_string_chunk_free(call->names);
}

void husk_fused_call_unref(HuskFusedCall *call)
{
    g_atomic_rc_box_release_full(call, clear_call);
}
