/* Reads one level as a function: what crossed its edge on the way in, and on the way out. */
#include "recorder/export/repro/read.h"

/* ---- Arguments ---- */

/* 2 for "args[2]['weight']"; -1 for a keyword argument. */
static int position_in(const char *path)
{
    return path && g_str_has_prefix(path, "args[")
               ? (int)CLAMP(g_ascii_strtoll(path + strlen("args["), NULL, 10), 0, G_MAXINT16)
               : -1;
}

/* Numbers the differentiated arguments in the order of their gradients. */
static void rank_variables(HuskNest *nest, const GArray *positions, JsonObject *options)
{
    JsonArray *several = husk_json_array(options, "argnums");
    guint count = several ? json_array_get_length(several) : 1;
    int n_arguments = 0, rank = 0;

    for (guint i = 0; i < positions->len; i++)
        n_arguments = MAX(n_arguments, g_array_index(positions, int, i) + 1);
    for (guint k = 0; k < count; k++) {
        int argnum = husk_json_integer(
            several ? json_array_get_element(several, k) : husk_json_member(options, "argnums"), 0);

        for (guint i = 0; i < positions->len; i++) {
            HuskPassage *passage = &g_array_index(nest->passages, HuskPassage, i);
            bool is_chosen =
                g_array_index(positions, int, i) == (argnum < 0 ? argnum + n_arguments : argnum);

            if (passage->rank < 0 && (is_chosen || nest->api >= HUSK_API_VJP))
                passage->rank = rank++;
        }
    }
}

static int read_wrap(HuskScript *script, HuskNestReader *reader, const HuskEvent *wrap,
                     bool is_chunk)
{
    HuskNest *nest = reader->statement->nest;
    g_autoptr(JsonObject) label = husk_json_of_event(script->trace, wrap);
    HuskId given = husk_event_operand(script->trace, wrap->id, HUSK_ROLE_IN, 0);
    HuskId whole = is_chunk ? (HuskId)g_hash_table_lookup(reader->wholes, (void *)given) : 0;
    HuskId wrapper = husk_event_operand(script->trace, wrap->id, HUSK_ROLE_OUT, 0);
    g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, wrapper, NULL);
    HuskPassage passage = {
        .outer = husk_read_value(script, whole ? whole : given),
        .dim = onion && onion->rings->batch_dim >= 0 ? onion->rings->batch_dim : HUSK_NOT_MAPPED,
        .rank = -1,
    };

    passage.inner =
        husk_read_parameter(script, husk_statement_body(reader->statement), wrapper, passage.outer);
    passage.inner->wish = husk_python_identifier(script, husk_json_text(label, "name"));
    if (nest->api == HUSK_API_JVP)
        passage.tangent =
            husk_read_value(script, husk_event_operand(script->trace, wrap->id, HUSK_ROLE_IN, 1));
    g_array_append_val(nest->passages, passage);
    return position_in(husk_json_text(label, "path"));
}

/* An argument with an in_dim of None gets no wrapper, and shows only among the level's inputs. */
static void add_unmapped(HuskScript *script, HuskNest *nest, const HuskEvent *level,
                         const GArray *wrapped)
{
    g_autoptr(GArray) inputs = husk_read_operands(script, level->id, HUSK_ROLE_IN);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    guint n_wrapped = 0, place = 0;

    for (guint i = 0; i < inputs->len; i++) {
        HuskId tensor = g_array_index(inputs, HuskId, i);

        if (n_wrapped < wrapped->len && tensor == g_array_index(wrapped, HuskId, n_wrapped)) {
            n_wrapped++;
            place++;
        } else if (tensor && g_hash_table_add(seen, (void *)tensor)) {
            HuskScriptValue *value = husk_read_value(script, tensor);
            HuskPassage passage = {value,           value, NULL,
                                   HUSK_NOT_MAPPED, -1,    .is_handed_through = true};

            g_array_insert_val(nest->passages, place++, passage);
        }
    }
}

static void read_arguments(HuskScript *script, HuskNestReader *reader, const HuskEvent *level,
                           JsonObject *options)
{
    HuskNest *nest = reader->statement->nest;
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) wrapped = g_array_new(FALSE, FALSE, sizeof(HuskId));
    bool is_chunk = nest->api == HUSK_API_VMAP && husk_json_member(options, "chunk_size");

    g_array_set_size(nest->passages, 0);
    HUSK_EACH_CHILD (script->trace, level, child) {
        if (child.kind != HUSK_EVENT_WRAP)
            continue;

        int position = read_wrap(script, reader, &child, is_chunk);
        HuskId given = husk_event_operand(script->trace, child.id, HUSK_ROLE_IN, 0);
        g_array_append_val(positions, position);
        g_array_append_val(wrapped, given);
    }
    if (nest->api == HUSK_API_VMAP)
        add_unmapped(script, nest, level, wrapped);
    else if (nest->api != HUSK_API_FUNCTIONALIZE)
        rank_variables(nest, positions, options);
}

/* ---- What the function returned ---- */

static HuskLeaving leaving_by(HuskScript *script, const HuskEvent *unwrap)
{
    g_autoptr(JsonObject) label = husk_json_of_event(script->trace, unwrap);
    const char *name = husk_json_text(label, "name");

    return (HuskLeaving){
        .role = name && g_str_has_prefix(name, "gradient") ? HUSK_LEAVES_AS_GRADIENT
                : name && g_str_has_prefix(name, "output") ? HUSK_LEAVES_AS_OUTPUT
                                                           : HUSK_LEAVES_AS_AUX,
        .inside = husk_event_operand(script->trace, unwrap->id, HUSK_ROLE_IN, 0),
        .outside = husk_event_operand(script->trace, unwrap->id, HUSK_ROLE_OUT, 0),
        .tangent = husk_event_operand(script->trace, unwrap->id, HUSK_ROLE_OUT, 1),
    };
}

static void add_returns(HuskScript *script, HuskScriptFunction *function, const GArray *leaving,
                        HuskLeavingRole role)
{
    for (guint i = 0; i < leaving->len; i++) {
        const HuskLeaving *each = &g_array_index(leaving, HuskLeaving, i);

        if (each->role == role)
            g_ptr_array_add(function->returns, husk_read_value(script, each->inside));
    }
}

/* A backward pass that fails unwraps nothing, but it starts from ones like the output. */
static void read_derivative_returns(HuskScript *script, HuskNestReader *reader, HuskId seeded)
{
    HuskScriptFunction *function = husk_statement_body(reader->statement);

    add_returns(script, function, reader->leaving, HUSK_LEAVES_AS_OUTPUT);
    if (!function->returns->len && seeded)
        g_ptr_array_add(function->returns, husk_read_value(script, seeded));

    guint n_outputs = function->returns->len;
    if (n_outputs)
        add_returns(script, function, reader->leaving, HUSK_LEAVES_AS_AUX);
    function->n_aux = function->returns->len - n_outputs;
}

/* Where an output's batch axis is, by the first axis in which it differs from one lane's. */
static int axis_added(HuskScript *script, HuskId lane, HuskId whole)
{
    g_autoptr(HuskOnion) before = husk_onion_read(script->trace, lane, NULL);
    g_autoptr(HuskOnion) after = husk_onion_read(script->trace, whole, NULL);
    int axis = 0;

    if (!before || !after || before->rings->ndim >= after->rings->ndim)
        return HUSK_NOT_MAPPED;
    while (axis < before->rings->ndim &&
           before->rings->axes[axis].size == after->rings->axes[axis].size)
        axis++;
    return axis;
}

static int out_dim_of(HuskScript *script, JsonObject *options, guint position, guint count,
                      HuskLeaving output)
{
    JsonNode *given = husk_json_member(options, "out_dims");
    JsonArray *each = husk_json_array(options, "out_dims");

    if (!given)
        return 0;
    if (each && json_array_get_length(each) == count)
        given = json_array_get_element(each, position);

    int dim = husk_json_integer(given, HUSK_NOT_MAPPED);
    return dim != HUSK_NOT_MAPPED ? dim : axis_added(script, output.inside, output.outside);
}

/* @sources leads from an output back through the ops that moved or added its batch axis. */
static void read_mapped_returns(HuskScript *script, HuskNestReader *reader, const HuskEvent *level,
                                GHashTable *sources, JsonObject *options)
{
    HuskScriptFunction *function = husk_statement_body(reader->statement);
    g_autoptr(GArray) outputs = husk_read_operands(script, level->id, HUSK_ROLE_OUT);
    GArray *out_dims = reader->statement->nest->out_dims;

    g_array_set_size(out_dims, 0);
    for (guint i = 0; i < outputs->len; i++) {
        HuskLeaving output = {.outside = g_array_index(outputs, HuskId, i)};
        HuskId tensor = output.outside, earlier;

        while ((earlier = (HuskId)g_hash_table_lookup(sources, (void *)tensor)) && earlier < tensor)
            tensor = earlier;
        output.inside = tensor;
        for (guint k = 0; k < reader->leaving->len; k++) {
            if (g_array_index(reader->leaving, HuskLeaving, k).outside == tensor)
                output.inside = g_array_index(reader->leaving, HuskLeaving, k).inside;
        }

        int dim = out_dim_of(script, options, i, outputs->len, output);
        g_ptr_array_add(function->returns, husk_read_value(script, output.inside));
        g_array_append_val(out_dims, dim);
    }
}

static void read_returns(HuskScript *script, HuskNestReader *reader, const HuskEvent *level,
                         JsonObject *options)
{
    HuskScriptFunction *function = husk_statement_body(reader->statement);
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    HuskId seeded = 0;

    g_array_set_size(reader->leaving, 0);
    HUSK_EACH_CHILD (script->trace, level, child) {
        HuskId input = husk_event_operand(script->trace, child.id, HUSK_ROLE_IN, 0);

        if (child.kind == HUSK_EVENT_UNWRAP && g_str_equal(child.name, "unwrap")) {
            HuskLeaving leaving = leaving_by(script, &child);

            g_array_append_val(reader->leaving, leaving);
        } else if (husk_event_is_internal(&child)) {
            seeded = !seeded && g_str_equal(child.name, "ones_like") ? input : seeded;
            g_hash_table_insert(
                sources, (void *)husk_event_operand(script->trace, child.id, HUSK_ROLE_OUT, 0),
                (void *)input);
        } else {
            g_hash_table_remove_all(sources); /* they were those of a transform inside */
        }
    }
    if (function->return_code)
        return;
    if (reader->statement->nest->api > HUSK_API_FUNCTIONALIZE)
        read_derivative_returns(script, reader, seeded);
    else
        read_mapped_returns(script, reader, level, sources, options);
}

/* ---- The level ---- */

static const char *spell_options(HuskScript *script, JsonObject *options, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    const char *text = "";

    for (char **name = each; *name; name++) {
        JsonNode *value = husk_json_member(options, *name);

        if (value)
            text = husk_script_text(script, "%s, %s=%s", text, *name,
                                    husk_python_literal(script, value));
    }
    return text;
}

/* The transform failed although no statement of its function did. */
static bool has_refused(HuskScript *script, const HuskStatement *statement)
{
    return script->refusal && husk_script_find(script, script->error) == statement &&
           g_strcmp0(husk_json_text(script->refusal, "api"), statement->event.name) == 0;
}

/* vmap could not place a result where out_dims asks. */
static void return_as_they_are(HuskScript *script, HuskNestReader *reader)
{
    HuskScriptFunction *function = husk_statement_body(reader->statement);
    g_autoptr(GPtrArray) holes = g_ptr_array_new();

    g_ptr_array_set_size(function->returns, 0);
    add_returns(script, function, reader->leaving, HUSK_LEAVES_AS_AUX);
    for (guint i = 0; i < function->returns->len; i++)
        g_ptr_array_add(holes, (char *)husk_script_text(script, "$%u;", i));
    function->return_code = husk_python_one_or_tuple(script, holes);
}

void husk_read_level(HuskScript *script, HuskNestReader *reader, const HuskEvent *level)
{
    HuskStatement *statement = reader->statement;
    HuskNest *nest = statement->nest;
    g_autoptr(JsonObject) options = husk_json_of_event(script->trace, level);
    HuskTransformDetails details;

    husk_event_transform(script->trace, level->id, &details);

    HuskScriptFunction *function =
        husk_script_function(script, statement, husk_python_identifier(script, details.function));
    function->grad_enabled |= g_strcmp0(level->transform, "grad") == 0;
    nest->level = level->id;
    read_arguments(script, reader, level, options);
    husk_read_body(script, function, level);
    read_returns(script, reader, level, options);

    if (has_refused(script, statement) && !function->return_code) {
        if (nest->api == HUSK_API_VMAP && reader->leaving->len)
            return_as_they_are(script, reader);
        else if (!function->statements->len && !function->returns->len)
            husk_read_refusal(script, statement);
    }
    nest->options =
        spell_options(script, options,
                      function->return_code ? "out_dims has_aux randomness chunk_size strict remove"
                                            : "randomness chunk_size strict remove");
}
