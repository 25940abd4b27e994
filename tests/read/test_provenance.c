/* Names, producers, consumers, derivatives, and the stack at a cursor. */
#include <math.h>

#include "recorder/read/line-results.h"
#include "recorder/read/provenance.h"
#include "recorder/read/stack.h"
#include "recorder/read/values.h"
#include "tests/read/fixture.h"

TestSuite(provenance, .init = fixture_open_per_sample, .fini = fixture_end);
TestSuite(stack, .init = fixture_open_per_sample, .fini = fixture_end);

static const char *name_of(HuskId tensor)
{
    g_autofree char *name = husk_provenance_name(trace, tensor);

    return g_intern_string(name ? name : "none");
}

Test(provenance, names_variables_and_parameters)
{
    cr_expect_str_eq(name_of(output_of(LOG)), "z");
    cr_expect_str_eq(name_of(output_of(WRAP_W)), "w");
    cr_expect_str_eq(name_of(output_of(OUTER_VMAP)), "g");
    cr_expect_str_eq(name_of(output_of(SUM)), "none");
    cr_expect_str_eq(name_of(output_of(LOG_BACKWARD)), "none");
}

Test(provenance, the_producer_is_the_call_from_any_ring)
{
    for (HuskId event = SUM; event < UNWRAP_OUT; event++)
        cr_expect_eq(husk_provenance_producer(trace, input_of(event, 0)), LOG);
}

Test(provenance, the_producer_is_seen_through_unwraps)
{
    cr_expect_eq(husk_provenance_producer(trace, input_of(HALVE, 0)), SUM);
    cr_expect_eq(husk_provenance_producer(trace, output_of(OUTER_VMAP)), MUL_BACKWARD + 1);
}

Test(provenance, an_input_from_outside_has_no_producer)
{
    cr_expect_eq(husk_provenance_producer(trace, output_of(WRAP_W)), 0);
}

Test(provenance, consumers_are_seen_through_edges_and_include_the_backward_pass)
{
    cr_expect_str_eq(ids_as_text(husk_provenance_consumers(trace, input_of(WRAP_WS, 0), 9)), "7");
    cr_expect_str_eq(ids_as_text(husk_provenance_consumers(trace, output_of(SUM), 9)), "27");
    cr_expect_str_eq(ids_as_text(husk_provenance_consumers(trace, output_of(MUL), 9)), "16 51");
    cr_expect_str_eq(ids_as_text(husk_provenance_consumers(trace, output_of(MUL), 1)), "16");
    cr_expect_str_eq(ids_as_text(husk_provenance_consumers(trace, output_of(LOG_KERNEL), 9)), "21");
    cr_expect_str_eq(ids_as_text(husk_provenance_consumers(trace, output_of(OUTER_VMAP), 9)), "");
}

Test(provenance, an_op_and_its_backward_node_lead_to_each_other)
{
    for (HuskId event = LOG; event <= LOG_KERNEL; event++)
        cr_expect_str_eq(ids_as_text(husk_provenance_partners(trace, event)), "50");
    for (HuskId event = LOG_BACKWARD; event < MUL_BACKWARD; event++)
        cr_expect_str_eq(ids_as_text(husk_provenance_partners(trace, event)), "18");
    cr_expect_str_eq(ids_as_text(husk_provenance_partners(trace, WRAP_X)), "");
}

Test(provenance, an_op_under_two_grad_levels_has_a_node_at_each)
{
    g_clear_pointer(&trace, husk_trace_free);
    toy_start(fixture_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_push_grad("grad(f)");
    Toy *x = toy_wrap_tracked("x", toy_tensor_of(0, NULL, NULL));
    toy_push_grad("f");
    Toy *y = toy_sin(toy_wrap_tracked("x", x));
    toy_pop(toy_pop(toy_mul(y, y)));
    toy_finish();
    fixture_open();

    g_autoptr(GArray) nodes = husk_provenance_partners(trace, 5);
    cr_assert_eq(nodes->len, 2);
    for (guint i = 0; i < nodes->len; i++) {
        HuskEvent node = event_at(g_array_index(nodes, HuskId, i));

        cr_expect_eq(node.kind, HUSK_EVENT_BACKWARD);
        cr_expect_str_eq(node.name, "sin");
        cr_expect_eq(node.level, 2 - (int)i);
    }
}

static double first_element(HuskId tensor)
{
    g_autoptr(HuskOnion) onion = onion_of(tensor);
    g_autoptr(HuskValues) values = husk_values_read(trace, onion, 0, NULL, NULL);

    return values->type->real(values->data, 0);
}

Test(provenance, finds_the_gradient_of_an_input_and_of_a_result)
{
    g_autoptr(HuskOnion) ws = onion_of(output_of(WRAP_WS));
    g_autoptr(HuskOnion) z = onion_of(output_of(LOG));

    /* The loss is the sum of log(x * w) / 2, and the first w is 1. */
    cr_expect_eq(first_element(husk_provenance_gradient(trace, &ws->rings[0])), 0.5);
    cr_expect_eq(husk_provenance_gradient(trace, &z->rings[1]), input_of(LOG_BACKWARD, 0));
    cr_expect_eq(husk_provenance_gradient(trace, &z->rings[0]), 0);
}

Test(provenance, finds_the_tangent_under_jvp)
{
    g_clear_pointer(&trace, husk_trace_free);
    sample_tangents(fixture_path());
    fixture_open();

    HuskId call = scratch_sql(fixture_path(), "SELECT min(id) FROM events WHERE name = 'sin'");
    g_autoptr(HuskOnion) y = onion_of(output_of(call));
    cr_expect_float_eq(first_element(husk_provenance_tangent(trace, &y->rings[0])), cos(1), 1e-6);
    cr_expect_eq(husk_provenance_tangent(trace, &y->rings[1]), 0);
}

Test(provenance, gives_each_line_that_has_run_its_last_result)
{
    g_autoptr(GArray) results = husk_line_results(trace, event_at(LOG).frame->source, LOG_AT_2);

    cr_assert_eq(results->len, 2);
    cr_expect_str_eq(g_array_index(results, HuskLineResult, 0).name, "s");
    cr_expect_eq(g_array_index(results, HuskLineResult, 1).line, 6);
    cr_expect_eq(g_array_index(results, HuskLineResult, 1).tensor, output_of(LOG));
}

Test(provenance, a_line_that_calls_transforms_gets_the_result_of_the_outermost)
{
    HuskEvent nest = event_at(OUTER_VMAP);
    g_autoptr(GArray) during = husk_line_results(trace, nest.frame->source, nest.last - 1);
    g_autoptr(GArray) after = husk_line_results(trace, nest.frame->source, nest.last);

    cr_assert_eq(after->len, during->len + 1);
    cr_expect_str_eq(g_array_index(after, HuskLineResult, during->len).name, "g");
    cr_expect_eq(g_array_index(after, HuskLineResult, during->len).tensor, output_of(OUTER_VMAP));
}

/* A word for each row: its level, its op, a star if the op has got there, and what it sent down. */
static const char *stack_at(HuskId cursor)
{
    g_autoptr(GArray) rows = husk_stack_at(trace, cursor);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < rows->len; i++) {
        const HuskStackRow *row = &g_array_index(rows, HuskStackRow, i);

        g_string_append_printf(text, "%s%d:%d%s", i ? " " : "", row->level, (int)row->op.id,
                               row->reached ? "*" : "");
        for (guint j = 0; j < row->sent->len; j++)
            g_string_append_printf(text, ">%s", g_array_index(row->sent, HuskEvent, j).name);
    }
    return g_intern_string(text->str);
}

Test(stack, follows_the_op_below_the_cursor)
{
    cr_expect_str_eq(stack_at(LOG), "3:17>log 2:18>log 1:19>log 0:20");
    cr_expect_str_eq(stack_at(LOG_AT_2), "3:17*>log 2:18*>log 1:19>log 0:20");
}

Test(stack, follows_the_op_of_the_same_name_where_a_rule_sends_several)
{
    cr_expect_str_eq(stack_at(MUL), "3:8>expand>mul 2:12>mul 1:13>expand>mul 0:15");
}

Test(stack, has_only_the_live_levels_between_ops)
{
    cr_expect_str_eq(stack_at(WRAP_WS), "2:0 1:0");
    cr_expect_str_eq(stack_at(HALVE), "2:28>mul 1:29>mul 0:30");
}
