/* Which value of the script each tensor of the trace is. */
#include "recorder/export/repro/read.h"
#include "recorder/read/provenance.h"

enum {
    MAX_OPERANDS = 100000,
    MAX_WRITES = 10000,
};

static HuskScriptValue *bound_to(const HuskScript *script, HuskId tensor)
{
    return g_hash_table_lookup(script->bound, (void *)tensor);
}

bool husk_read_is_batched(HuskScript *script, HuskId tensor)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, tensor, NULL);

    for (int i = 0; onion && i < onion->n_rings; i++) {
        if (onion->rings[i].batch_dim >= 0)
            return true;
    }
    return false;
}

/* A write gives each alias a new id. If the script does not make that write, the new id is data. */
static HuskScriptValue *before_writes(HuskScript *script, HuskId tensor)
{
    for (int step = 0; tensor && step < MAX_WRITES; step++) {
        HuskId earlier = husk_provenance_previous(script->trace, tensor);
        HuskScriptValue *value = bound_to(script, earlier);

        if (value)
            return value->memory->is_written || value->home != script->top ? value : NULL;
        tensor = earlier < tensor ? earlier : 0;
    }
    return NULL;
}

/* Data in place of a wrapper would lose its lanes, or cut the path of a derivative. */
static const char *why_no_data(HuskScript *script, HuskId tensor)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, tensor, NULL);

    for (int i = 0; onion && i < onion->n_rings - 1; i++) {
        const HuskRing *ring = &onion->rings[i];

        if (ring->batch_dim >= 0 || (ring->made_by && husk_script_find(script, ring->owner) &&
                                     !husk_ring_has_escaped(script->trace, ring, script->reached)))
            return husk_script_text(
                script, "the trace does not show which op made tensor #%" G_GINT64_FORMAT, tensor);
    }
    return NULL;
}

HuskScriptValue *husk_read_value(HuskScript *script, HuskId tensor)
{
    HuskScriptValue *value = bound_to(script, tensor);

    value = value ? value : before_writes(script, tensor);
    if (!value) {
        value = husk_script_value(script, script->top, tensor);
        value->is_data = true;
        value->problem = why_no_data(script, tensor);
    }
    if (tensor)
        g_hash_table_insert(script->bound, (void *)tensor, value);
    return value;
}

HuskScriptValue *husk_read_result(HuskScript *script, HuskStatement *statement, HuskId tensor)
{
    HuskScriptValue *value = husk_script_value(script, statement->home, tensor);
    const HuskScriptValue *known = bound_to(script, tensor);

    value->maker = statement;
    g_ptr_array_add(statement->results, value);

    /* An op that has nothing to do returns its very input. */
    if (tensor && !(known && husk_function_sees(statement->home, known)) &&
        !husk_read_is_preamble(script, statement))
        g_hash_table_insert(script->bound, (void *)tensor, value);
    return value;
}

void husk_read_results(HuskScript *script, HuskStatement *statement)
{
    g_autoptr(GArray) outputs = husk_read_operands(script, statement->event.id, HUSK_ROLE_OUT);

    for (guint i = 0; i < outputs->len; i++)
        husk_read_result(script, statement, g_array_index(outputs, HuskId, i));
    statement->pattern = outputs->len ? husk_read_pattern(script, outputs->len, "_") : "";
}

HuskScriptValue *husk_read_parameter(HuskScript *script, HuskScriptFunction *function,
                                     HuskId tensor, HuskScriptValue *argument)
{
    HuskScriptValue *value = husk_script_value(script, function, tensor);

    value->memory = argument->memory;
    g_ptr_array_add(function->parameters, value);
    if (tensor)
        g_hash_table_insert(script->bound, (void *)tensor, value);
    return value;
}

GArray *husk_read_operands(HuskScript *script, HuskId event, HuskRole role)
{
    g_autoptr(GArray) operands = husk_event_operands(script->trace, event);
    GArray *tensors = g_array_new(FALSE, TRUE, sizeof(HuskId));

    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

        if (operand->role != role || operand->position < 0 || operand->position >= MAX_OPERANDS)
            continue;
        g_array_set_size(tensors, MAX(tensors->len, (guint)operand->position + 1));
        g_array_index(tensors, HuskId, operand->position) = operand->tensor;
    }
    return tensors;
}

const char *husk_read_pattern(HuskScript *script, guint count, const char *item)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();

    for (guint i = 0; i < count; i++)
        g_ptr_array_add(items, (char *)item);
    return husk_python_one_or_tuple(script, items);
}

static bool is_on_tape(HuskScript *script, const HuskStatement *statement)
{
    HuskEvent first;

    return statement->nest ||
           (husk_event_next(script->trace, statement->event.id, HUSK_FORWARDS, 0, &first) &&
            first.id <= statement->last && !husk_event_did(&first, "passed") &&
            first.kind != HUSK_EVENT_KERNEL);
}

static bool follows_from_a_mark(const HuskScriptValue *value)
{
    return !value->is_data || value->memory->is_written;
}

bool husk_read_is_preamble(HuskScript *script, const HuskStatement *statement)
{
    if (statement->home != script->top || (script->uses_autograd && is_on_tape(script, statement)))
        return false;
    for (guint i = 0; i < script->marked->len; i++) {
        if (husk_statement_holds(statement, g_array_index(script->marked, HuskId, i)))
            return false;
    }
    for (guint i = 0; i < statement->inputs->len; i++) {
        if (follows_from_a_mark(statement->inputs->pdata[i]))
            return false;
    }
    for (guint i = 0; statement->nest && i < statement->nest->passages->len; i++) {
        if (follows_from_a_mark(g_array_index(statement->nest->passages, HuskPassage, i).outer))
            return false;
    }
    return true;
}
