/* How a script shows a fault that raises nothing. */
#include "recorder/export/repro/write.h"

enum {
    MAX_PRINTED_WHOLE = 1000 /* PyTorch's default */
};

static bool is_large(HuskScript *script, HuskId tensor)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, tensor, NULL);
    double count = 1;

    for (int i = 0; onion && i < onion->rings->ndim; i++)
        count *= (double)onion->rings->axes[i].size;
    return count > MAX_PRINTED_WHOLE;
}

static void print_tensor(HuskPage *page, const char *code, HuskId tensor)
{
    husk_page_line(page, "print(\"%s:\", %s)", code, code);
    if (page->script->finding->kind == HUSK_FINDING_NON_FINITE && is_large(page->script, tensor))
        husk_page_line(page, "print(\"not finite in it:\", %s[~%s.isfinite()])", code, code);
}

void husk_write_shown(HuskPage *page, const HuskStatement *statement)
{
    g_autoptr(GPtrArray) seeds = g_ptr_array_new();
    HuskScript *script = page->script;

    if (!statement->results->len && statement->inputs->len &&
        !g_str_equal(statement->event.name, "print") && !husk_statement_is_backward(statement)) {
        HuskScriptValue *converted = statement->inputs->pdata[0];

        print_tensor(page, converted->name, converted->tensor);
    }
    for (guint i = 0; i < statement->results->len; i++) {
        HuskScriptValue *result = statement->results->pdata[i];
        const char *name = husk_name_value(page, result);

        if (g_strcmp0(result->hint, "pullback") == 0) {
            husk_page_line(page, "print(\"gradients:\", %s(%s))", name,
                           husk_python_one_or_tuple(script, seeds));
        } else {
            print_tensor(page, name, result->tensor);
            g_ptr_array_add(seeds, (char *)husk_script_text(script, "torch.ones_like(%s)", name));
        }
    }
}

/* PyTorch lets a branch under vmap write to its operand, and only the data shows it. */
static void print_written(HuskPage *page, const char *when)
{
    HuskScript *script = page->script;
    HuskId cause = husk_finding_get_mark(script->finding, HUSK_MARK_CAUSE)->event;
    const HuskStatement *write = husk_script_find(script, cause);
    const HuskScriptValue *data = write && write->written ? write->written->memory : NULL;

    if (script->finding->kind == HUSK_FINDING_BRANCH_MUTATION && data && data->is_data &&
        data->name)
        husk_page_line(page, "print(\"%s %s:\", %s)", data->name, when, data->name);
}

/* ---- A wrong rule ---- */

/* The operand in the finding's lane. With @batch_dim not -1, the rule's own batch is kept there. */
static const char *write_operand(HuskPage *page, HuskScriptValue *operand, int level, int batch_dim)
{
    HuskScript *script = page->script;
    const GArray *lane = script->finding->lane;
    g_autoptr(GArray) levels = husk_lane_levels_at(script->trace, script->verdict);
    HuskLanes lanes;

    husk_lanes_init(&lanes, 0);
    for (guint i = 0; i < MIN(levels->len, lane->len); i++)
        lanes.index[g_array_index(levels, HuskLaneLevel, i).level] =
            g_array_index(lane, int64_t, i);
    if (batch_dim >= 0)
        lanes.index[level] = HUSK_ALL_LANES;

    g_autoptr(HuskValues) values = husk_data_read(script, operand->tensor, &lanes, NULL);
    const char *name = husk_name_fresh(page, script->top, "operand");
    const char *tail = batch_dim > 0 ? husk_script_text(script, ".movedim(0, %d)", batch_dim) : "";

    if (!level && values && values->type->category == HUSK_ELEMENT_FLOAT)
        tail = ".double().requires_grad_()";
    husk_page_line(page, "%s = %s%s", name,
                   husk_data_expression(page, values, (int)strlen(name) + 3), tail);
    return name;
}

static int batch_dim_at(HuskScript *script, const HuskScriptValue *value, int level)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, value->tensor, NULL);

    for (int i = 0; onion && i < onion->n_rings; i++) {
        if (onion->rings[i].level == level && onion->rings[i].batch_dim >= 0)
            return onion->rings[i].batch_dim;
    }
    return -1;
}

/* The vmap level whose dispatch ran the rule. */
static int level_of_rule(HuskScript *script)
{
    g_autoptr(GArray) path = husk_event_path(script->trace, script->verdict);

    for (guint i = path->len; i-- > 0;) {
        const HuskEvent *event = &g_array_index(path, HuskEvent, i);

        if (event->kind == HUSK_EVENT_DISPATCH && event->level > 0)
            return MIN(event->level, HUSK_TRACE_MAX_LEVELS);
    }
    return 1;
}

static const HuskStatement *checked_call(HuskScript *script)
{
    g_autoptr(GArray) path = husk_event_path(script->trace, script->verdict);

    for (guint i = path->len; i-- > 0;) {
        const HuskEvent *event = &g_array_index(path, HuskEvent, i);
        const HuskStatement *statement = husk_script_find(
            script, event->kind == HUSK_EVENT_BACKWARD ? event->partner : event->id);

        if (statement && husk_event_did(&statement->event, "custom"))
            return statement;
    }

    for (guint i = script->marked->len; i-- > 0;) {
        const HuskStatement *statement =
            husk_script_find(script, g_array_index(script->marked, HuskId, i));

        if (statement && husk_event_did(&statement->event, "custom"))
            return statement;
    }
    return NULL;
}

/* Writes the call as a function of its tensors alone, and returns its name. */
static const char *write_checked_function(HuskPage *page, const HuskStatement *call)
{
    const char *name = husk_name_fresh(page, page->script->top, "checked");
    g_autoptr(GString) code = g_string_new(call->code);

    for (guint i = 0; i < call->inputs->len; i++)
        g_string_replace(code, husk_script_text(page->script, "$%u;", i),
                         husk_script_text(page->script, "tensors[%u]", i), 0);
    husk_page_gap(page);
    husk_page_line(page, "def %s(*tensors):", name);
    husk_page_line(page, "    return %s", code->str);
    husk_page_gap(page);
    return name;
}

static void write_loop_check(HuskPage *page, const char *function, const char *operands,
                             const GPtrArray *dims)
{
    husk_page_line(page, "operands, in_dims = %s, %s", operands,
                   husk_python_tuple(page->script, dims));
    husk_page_line(page, "by_rule = vmap(%s, in_dims)(*operands)", function);
    husk_page_line(page,
                   "size = next(x.size(d) for x, d in zip(operands, in_dims) if d is not None)");
    husk_page_line(page, "lanes = [%s(*(x if d is None else x.select(d, i)", function);
    husk_page_line(page, "%*s for x, d in zip(operands, in_dims))) for i in range(size)]",
                   (int)strlen(function) + 11, "");
    husk_page_line(page, "by_loop = (tuple(map(torch.stack, zip(*lanes))) if isinstance(by_rule, "
                         "tuple) else torch.stack(lanes))");
    husk_page_line(page, "print(\"by its rule:\", by_rule)");
    husk_page_line(page, "print(\"lane by lane:\", by_loop)");
    husk_page_line(page, "torch.testing.assert_close(by_rule, by_loop)");
}

static void write_rule_check(HuskPage *page)
{
    HuskScript *script = page->script;
    const HuskStatement *call = checked_call(script);
    HuskEvent verdict;

    if (!call || !husk_event_get(script->trace, script->verdict, &verdict)) {
        husk_script_fail(script, "the trace does not show the call that the rule ran for");
        return;
    }

    g_autoptr(JsonObject) facts = husk_json_of_event(script->trace, &verdict);
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    g_autoptr(GPtrArray) dims = g_ptr_array_new();
    const char *rule = husk_json_text(facts, "rule");
    int level = g_strcmp0(rule, "vmap") == 0 ? level_of_rule(script) : 0;
    const char *function = write_checked_function(page, call);
    bool is_large_call = false;

    husk_page_line(page, "# The rule against %s, at the operands that it had.",
                   level ? "a loop" : "finite differences");
    for (guint i = 0; i < call->inputs->len; i++) {
        HuskScriptValue *input = call->inputs->pdata[i];
        int dim = level ? batch_dim_at(script, input, level) : -1;

        g_ptr_array_add(operands, (char *)write_operand(page, input, level, dim));
        g_ptr_array_add(dims, dim < 0 ? "None" : (char *)husk_script_text(script, "%d", dim));
        is_large_call |= is_large(script, input->tensor);
    }

    const char *tuple = husk_python_tuple(script, operands);
    const char *speed = is_large_call ? ", fast_mode=True" : "";
    if (level)
        write_loop_check(page, function, tuple, dims);
    else if (husk_json_integer(husk_json_member(facts, "order"), 1) == 2)
        husk_page_line(page, "torch.autograd.gradgradcheck(%s, %s%s%s)", function, tuple, speed,
                       g_strcmp0(husk_json_text(facts, "under"), "jvp") == 0
                           ? ", check_fwd_over_rev=True, check_rev_over_rev=False,"
                             " check_undefined_grad=False"
                           : "");
    else
        husk_page_line(
            page, "torch.autograd.gradcheck(%s, %s%s%s)", function, tuple, speed,
            g_strcmp0(rule, "jvp") == 0 ? ", check_forward_ad=True, check_backward_ad=False" : "");
}

void husk_write_opening(HuskPage *page)
{
    print_written(page, "before");
}

void husk_write_ending(HuskPage *page)
{
    HuskScript *script = page->script;

    print_written(page, "after");
    for (guint i = 0; i < script->values->len && !script->error; i++) {
        const HuskScriptValue *value = script->values->pdata[i];

        if (value->requires_grad)
            husk_page_line(page, "print(\"%s.grad:\", %s.grad)", value->name, value->name);
    }
    if (script->verdict && script->finding->kind == HUSK_FINDING_WRONG_RULE)
        write_rule_check(page);
}
