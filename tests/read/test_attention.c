#include "recorder/read/attention.h"
#include "recorder/read/fused-call.h"
#include "tests/read/fixture.h"
#include "tests/support/attention-sample.h"

TestSuite(attention, .fini = fixture_end);

static void open_edited(const char *sql)
{
    sample_attention(fixture_path(), HUSK_KEEP_ALL);
    scratch_sql(fixture_path(), sql);
    fixture_open();
}

Test(attention, every_event_of_a_call_and_of_its_backward_node_leads_to_the_forward_kernel)
{
    open_edited("");
    for (HuskId id = SAMPLE_VMAP; id <= SAMPLE_DECOMPOSED; id++) {
        bool is_inside =
            id != SAMPLE_VMAP && id != SAMPLE_OTHER_CALL && id < SAMPLE_DECOMPOSED_CALL;

        cr_expect_eq(husk_attention_kernel(trace, id), is_inside ? SAMPLE_KERNEL : 0, "at %ld", id);
    }
}

Test(attention, a_backward_kernel_stands_in_for_a_forward_one_that_is_missing)
{
    open_edited("UPDATE event SET partner = NULL");
    cr_assert_eq(husk_attention_kernel(trace, SAMPLE_BACKWARD), SAMPLE_BACKWARD_KERNEL);

    g_autoptr(HuskFusedCall) call = husk_fused_call_read(trace, SAMPLE_BACKWARD_KERNEL, NULL);
    cr_expect_eq(call->peak, husk_event_operand(trace, SAMPLE_KERNEL, HUSK_ROLE_OUT, 2));
    cr_expect_eq(call->total, husk_event_operand(trace, SAMPLE_KERNEL, HUSK_ROLE_OUT, 3));
}

Test(attention, a_lane_axis_has_its_level_and_its_first_lane)
{
    open_edited("");

    g_autoptr(HuskFusedCall) call = husk_fused_call_read(trace, SAMPLE_KERNEL, NULL);
    cr_assert(call && call->n_lane_axes == 1);
    cr_expect(call->axes[0].level == 1 && call->axes[0].first == SAMPLE_FIRST_LANE);
    cr_expect(call->axes[1].level == 0 && call->axes[2].size == SAMPLE_HEADS);
    cr_expect(call->n_queries == SAMPLE_QUERIES && call->n_keys == SAMPLE_KEYS);
}

Test(attention, equal_programs_are_stored_once)
{
    open_edited("");
    cr_expect_eq(scratch_sql(fixture_path(), "SELECT count(*) FROM attentions"), 2);
    cr_expect_eq(scratch_sql(fixture_path(), "SELECT count(*) FROM programs"), 2);
    cr_expect_eq(scratch_sql(fixture_path(), "SELECT count(*) FROM program_steps"), 12 + 6);
}

static void expect_path(HuskId id, const char *expected)
{
    HuskEvent event = event_at(id);
    g_autoptr(HuskText) text = husk_text_new();

    husk_describe_attention_path(text, trace, &event, "> ");

    g_autofree char *plain = husk_text_to_plain(text);
    cr_expect_str_eq(plain, expected);
}

Test(attention, a_call_says_which_way_it_went)
{
    open_edited("");
    expect_path(SAMPLE_CALL, "> fused");
    expect_path(SAMPLE_BACKWARD, "> fused");
    expect_path(SAMPLE_DECOMPOSED_CALL, "> decomposed: a <b>jvp");
    expect_path(SAMPLE_OTHER_CALL, "");
}
