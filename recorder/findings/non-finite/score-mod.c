#include "recorder/findings/non-finite/score-mod.h"

#include <math.h>

#include "recorder/attention/cell.h"
#include "recorder/attention/map.h"

enum {
    DIGITS = 4,
};

static double value_of(const HuskHeadCell *cell, const HuskStoredProgram *program, int64_t step)
{
    return program->steps[step].type->real(&cell->score_mod.elements[step], 0);
}

/* The first key that @query sees with a score that spoils the softmax, or -1. */
static int64_t spoiled_key(const HuskHead *head, int64_t query, bool *sees_any)
{
    HuskSample row = {query, 1, 1}, keys = {0, 1, head->call->n_keys};
    g_autoptr(HuskMap) scores = husk_map_compute(head, HUSK_MAP_MODIFIED, row, keys, NULL, NULL);
    g_autoptr(HuskMap) mask = husk_map_compute(head, HUSK_MAP_MASK, row, keys, NULL, NULL);

    *sees_any = !scores || !mask;
    for (int64_t key = 0; scores && mask && key < keys.count; key++) {
        double score = scores->values->type->real(scores->values->data, key);

        if (mask->values->type->real(mask->values->data, key) == 0 || score == -INFINITY)
            continue;
        *sees_any = true;
        if (!isfinite(score))
            return key;
    }
    return -1;
}

/* The operand of @step that best accounts for its value, or -1. */
static int64_t step_before(const HuskHeadCell *cell, const HuskStoredProgram *program, int64_t step)
{
    const HuskStoredStep *own = &program->steps[step];
    HuskElement effect = {.value = value_of(cell, program, step)};
    int64_t best = -1;
    int most = 0;

    if (g_strcmp0(own->op, "where") == 0 && own->n_operands == 3)
        return own->operands[value_of(cell, program, own->operands[0]) != 0 ? 1 : 2];
    for (int i = 0; i < own->n_operands; i++) {
        int64_t operand = own->operands[i];
        int suspicion = husk_element_suspicion(value_of(cell, program, operand), effect, false);

        /* An Inf written in the source is meant, so the fault lies with the op that uses it. */
        if (suspicion > most && program->steps[operand].kind != HUSK_STORED_NUMBER) {
            best = operand;
            most = suspicion;
        }
    }
    return best;
}

static HuskScoreStep describe_step(const HuskHeadCell *cell, const HuskStoredProgram *program,
                                   int64_t step)
{
    const HuskStoredStep *own = &program->steps[step];
    const char *op = own->op ? own->op : husk_stored_kind_name(own->kind);
    GString *sum = g_string_new(op);
    char text[HUSK_NUMBER_TEXT_SIZE];

    for (int i = 0; i < own->n_operands; i++) {
        husk_format_real(value_of(cell, program, own->operands[i]), DIGITS, text);
        g_string_append_printf(sum, "%s%s%s", i ? ", " : "(", text,
                               i == own->n_operands - 1 ? ")" : "");
    }
    return (HuskScoreStep){
        .frame = own->frame,
        .sum = g_string_free(sum, false),
        .op = g_intern_string(op),
        .value = value_of(cell, program, step),
        .score = cell->values[HUSK_MAP_MODIFIED],
        .query = cell->query,
        .key = cell->key,
    };
}

/* Searches @tensor in the lanes of @spot, which has one index for each of the @n_fixed axes. */
static HuskElement search(HuskTrace *trace, HuskId tensor, const HuskSpot *spot, int n_fixed,
                          double value)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, tensor, NULL);
    HuskSpot part;

    if (!onion)
        return (HuskElement){0};
    husk_spot_in_lanes(onion, spot, &part);
    for (int i = 0; i < MIN(n_fixed, part.ndim); i++)
        part.at[i] = part.shape[i] == spot->shape[i] ? spot->at[i] : HUSK_ANYWHERE;
    return husk_element_suspect(trace, onion, &part, (HuskElement){.value = value}, false);
}

static bool explain_cell(HuskTrace *trace, HuskTrail *trail, const HuskHead *head,
                         const HuskSpot *spot, int64_t key, HuskElement *source)
{
    const HuskFusedCall *call = head->call;
    const HuskStoredProgram *program = &call->score_mod.program;
    int query_axis = call->n_lane_axes + 2;
    g_autoptr(HuskHeadCell) cell = husk_head_cell_compute(head, spot->at[query_axis], key, NULL);
    int64_t step = program->result, before;

    if (!cell || !cell->score_mod.elements)
        return false;
    while ((before = step_before(cell, program, step)) >= 0 && before < step)
        step = before;
    if (program->steps[step].kind == HUSK_STORED_ARGUMENT)
        return false;
    if (program->steps[step].kind == HUSK_STORED_LOAD) {
        *source = search(trace, call->score_mod.tables[program->steps[step].integer], spot,
                         call->n_lane_axes, value_of(cell, program, step));
        return source->tensor != 0;
    }
    *source = (HuskElement){0};
    trail->beginning = HUSK_BEGAN_COMPUTED;
    trail->score_step = describe_step(cell, program, step);
    return true;
}

bool husk_score_mod_explains(HuskTrace *trace, HuskTrail *trail, HuskElement effect, HuskId kernel,
                             HuskElement *source)
{
    HuskEvent event;

    if (!husk_event_get(trace, kernel, &event) || !husk_event_did(&event, "fused") ||
        !g_str_equal(event.name, "flex_attention"))
        return false;

    g_autoptr(HuskFusedCall) call = husk_fused_call_read(trace, kernel, NULL);
    g_autoptr(HuskOnion) output = husk_onion_read(trace, effect.tensor, NULL);
    g_autoptr(HuskHead) head = NULL;
    bool sees_any = effect.index >= 0;
    int64_t key = -1;
    HuskSpot spot;

    if (!call || !output || output->rings->ndim < call->n_lane_axes + 3)
        return false;
    husk_spot_of(output, effect.index, &spot);
    if (effect.index >= 0 && (head = husk_head_read(trace, call, spot.at, NULL)))
        key = spoiled_key(head, spot.at[call->n_lane_axes + 2], &sees_any);
    if (key >= 0)
        return explain_cell(trace, trail, head, &spot, key, source);

    /* The log-sum-exp of a query that sees no key is -inf by design. */
    if (sees_any || isnan(effect.value))
        return false;
    *source = (HuskElement){0};
    trail->beginning = HUSK_BEGAN_STATED;
    return true;
}
