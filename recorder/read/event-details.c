/* The parts of an event that are read only on request. */
#include "recorder/read/database.h"
#include "recorder/read/event.h"
#include "recorder/read/text.h"

#define MAX_ARGUMENTS 256

static void keep_array(HuskTrace *trace, HuskRecent kind, HuskId id, GArray *array)
{
    husk_recent_keep(trace, kind, id, g_array_ref(array), (GDestroyNotify)g_array_unref);
}

static void add_operand(GArray *operands, HuskRole role, int64_t position, HuskId tensor)
{
    HuskOperand operand = {role, (int)CLAMP(position, 0, G_MAXINT16), tensor};

    if (tensor > 0)
        g_array_append_val(operands, operand);
}

static int compare_operands(const void *first, const void *second)
{
    const HuskOperand *a = first;
    const HuskOperand *b = second;

    return a->role != b->role ? (int)a->role - (int)b->role : a->position - b->position;
}

GArray *husk_event_operands(HuskTrace *trace, HuskId event)
{
    GArray *operands = husk_recent_find(trace, HUSK_RECENT_OPERANDS, event);
    bool has_ended = false;

    if (operands)
        return g_array_ref(operands);
    operands = g_array_new(FALSE, FALSE, sizeof(HuskOperand));

    g_auto(HuskRows) row =
        husk_rows(trace, "SELECT in0, in1, out0, last FROM event WHERE id = ?", event);
    g_auto(HuskRows) more = husk_rows(
        trace, "SELECT role = 'out', position, tensor FROM more_operand WHERE event = ?", event);

    if (husk_rows_next(&row)) {
        add_operand(operands, HUSK_ROLE_IN, 0, husk_rows_integer(&row, 0));
        add_operand(operands, HUSK_ROLE_IN, 1, husk_rows_integer(&row, 1));
        add_operand(operands, HUSK_ROLE_OUT, 0, husk_rows_integer(&row, 2));
        has_ended = !husk_rows_is_null(&row, 3);
    }
    while (husk_rows_next(&more))
        add_operand(operands, husk_rows_integer(&more, 0) ? HUSK_ROLE_OUT : HUSK_ROLE_IN,
                    husk_rows_integer(&more, 1), husk_rows_integer(&more, 2));
    g_array_sort(operands, compare_operands);
    if (has_ended && !trace->failure)
        keep_array(trace, HUSK_RECENT_OPERANDS, event, operands);
    return operands;
}

HuskId husk_event_operand(HuskTrace *trace, HuskId event, HuskRole role, int position)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, event);

    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

        if (operand->role == role && operand->position == position)
            return operand->tensor;
    }
    return 0;
}

static void clear_argument(void *data)
{
    HuskArgument *argument = data;

    g_free(argument->name);
    g_free(argument->value);
}

/* g_string_replace() takes quadratic time. */
static char *replace_all(const char *text, const char *old, const char *new)
{
    GString *out = g_string_new(NULL);
    size_t length = strlen(old);

    while (*text) {
        bool matches = *text == *old && strncmp(text, old, length) == 0;

        g_string_append_len(out, matches ? new : text, matches ? -1 : 1);
        text += matches ? length : 1;
    }
    return g_string_free(out, FALSE);
}

/* Spells a member that json_each() gives as @type and, in @column, a value. */
static char *python_value(const HuskRows *rows, const char *type, int column)
{
    if (g_str_equal(type, "null"))
        return g_strdup("None");
    if (g_str_equal(type, "true"))
        return g_strdup("True");
    if (g_str_equal(type, "false"))
        return g_strdup("False");
    if (g_str_equal(type, "real")) {
        char text[HUSK_NUMBER_TEXT_SIZE];
        double number = sqlite3_column_double(rows->statement, column);
        return g_strdup(husk_format_real(number, husk_exact_digits(number, false), text));
    }

    g_autofree char *text = husk_rows_dup_string(rows, column);

    if (!g_str_equal(type, "array"))
        return g_strdup(text ? text : "");
    if (strchr(text, '"'))
        return replace_all(text, "\",\"", "\", \"");

    g_autofree char *spaced = replace_all(text, ",", ", ");
    return replace_all(spaced, "null", "None");
}

GArray *husk_event_arguments(HuskTrace *trace, const HuskEvent *event)
{
    GArray *arguments = husk_recent_find(trace, HUSK_RECENT_ARGUMENTS, event->arguments);

    if (arguments)
        return g_array_ref(arguments);
    arguments = g_array_new(FALSE, FALSE, sizeof(HuskArgument));
    g_array_set_clear_func(arguments, clear_argument);
    if (!event->arguments)
        return arguments;

    g_auto(HuskRows) rows = husk_rows(trace,
                                      "SELECT ifnull(member.key, ''), member.type, member.value"
                                      " FROM arguments, json_each(arguments.json) AS member"
                                      " WHERE arguments.id = ?",
                                      event->arguments);
    while (arguments->len < MAX_ARGUMENTS && husk_rows_next(&rows)) {
        const char *type = husk_rows_string(&rows, 1);
        HuskArgument argument = {
            .name = husk_rows_dup_string(&rows, 0),
            .value = python_value(&rows, type, 2),
            .is_text = g_str_equal(type, "text"),
        };
        g_array_append_val(arguments, argument);
    }
    if (!trace->failure)
        keep_array(trace, HUSK_RECENT_ARGUMENTS, event->arguments, arguments);
    return arguments;
}

char *husk_event_argument(HuskTrace *trace, const HuskEvent *event, const char *name)
{
    g_autoptr(GArray) arguments = husk_event_arguments(trace, event);

    for (guint i = 0; i < arguments->len; i++) {
        const HuskArgument *argument = &g_array_index(arguments, HuskArgument, i);

        if (g_str_equal(argument->name, name))
            return g_strdup(argument->value);
    }
    return NULL;
}

char *husk_event_arguments_json(HuskTrace *trace, const HuskEvent *event)
{
    if (!event->arguments)
        return NULL;

    g_auto(HuskRows) rows = husk_rows(
        trace, "SELECT json(json) FROM arguments WHERE id = ? AND json_type(json) = 'object'",
        event->arguments);
    return husk_rows_next(&rows) ? husk_rows_dup_string(&rows, 0) : NULL;
}

#define OPERANDS_AS_JSON(role)                                                            \
    "json((SELECT json_group_array(json_object('position', position, 'tensor', tensor,"   \
    "   'wrapper', wrapper, 'level', level, 'batch_dim', batch_dim, 'dtype', dtype,"      \
    "   'shape', json(shape)))"                                                           \
    " FROM (SELECT position, tensor FROM operands WHERE event = ?1 AND role = '" role "'" \
    "   ORDER BY position LIMIT -1) CROSS JOIN tensors ON tensors.id = tensor))"

char *husk_event_json(HuskTrace *trace, HuskId event)
{
    static const char sql[] =
        "SELECT json_object('id', id, 'parent', parent, 'last', last, 'kind', kind, 'name', name,"
        " 'level', level, 'transform', transform, 'action', action, 'file', file, 'line', line,"
        " 'module', module, 'forward', forward, 'arguments', json(ifnull(arguments, '{}')),"
        " 'message', (SELECT message FROM error WHERE event = ?1),"
        " 'inputs', " OPERANDS_AS_JSON("in") ", 'outputs', " OPERANDS_AS_JSON(
            "out") ")"
                   " FROM events WHERE id = ?1";
    g_auto(HuskRows) rows = husk_rows(trace, sql, event);

    return husk_rows_next(&rows) ? husk_rows_dup_string(&rows, 0) : NULL;
}

bool husk_event_transform(HuskTrace *trace, HuskId event, HuskTransformDetails *details)
{
    g_auto(HuskRows) rows = husk_rows(trace,
                                      "SELECT function, ifnull(batch_size, -1), first_lane,"
                                      " built_at, returned_at FROM level WHERE event = ?",
                                      event);

    *details = (HuskTransformDetails){.batch_size = -1};
    if (!husk_rows_next(&rows))
        return false;

    int64_t batch_size = husk_rows_integer(&rows, 1);
    int64_t first_lane = husk_rows_integer(&rows, 2);
    details->function = husk_rows_string(&rows, 0);
    details->batch_size = CLAMP(batch_size, -1, HUSK_MAX_ELEMENTS);
    details->first_lane = CLAMP(first_lane, 0, HUSK_MAX_ELEMENTS);
    details->built_at = husk_frame_get(trace, husk_rows_integer(&rows, 3));
    details->returned_at = husk_frame_get(trace, husk_rows_integer(&rows, 4));
    return true;
}

bool husk_event_error(HuskTrace *trace, HuskId event, HuskErrorDetails *details)
{
    g_auto(HuskRows) rows = husk_rows(
        trace,
        "SELECT cause, ifnull(message, ''), traceback, fatal, origin FROM error WHERE event = ?",
        event);

    if (!husk_rows_next(&rows))
        return false;
    *details = (HuskErrorDetails){
        .cause = husk_rows_string(&rows, 0),
        .message = husk_rows_passage(&rows, 1, HUSK_MAX_MESSAGE_BYTES),
        .traceback = husk_rows_passage(&rows, 2, HUSK_MAX_TRACEBACK_BYTES),
        .fatal = husk_rows_integer(&rows, 3) != 0,
        .origin = husk_frame_get(trace, husk_rows_integer(&rows, 4)),
    };
    return true;
}

HuskId husk_event_fatal_error(HuskTrace *trace)
{
    return husk_rows_single(husk_rows_start(trace,
                                            "SELECT error.event FROM error"
                                            " CROSS JOIN event ON event.id = error.event"
                                            " WHERE fatal ORDER BY error.event DESC LIMIT 1",
                                            NULL, 0));
}
