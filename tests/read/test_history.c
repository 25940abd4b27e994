/* Element histories. tests/programs/test_history.py has views and writes. */
#include "recorder/read/history.h"
#include "tests/read/fixture.h"

TestSuite(history, .fini = fixture_end);

/* Each step as "deed -> result", of an element of the output of @event. */
static const char *tell(HuskId event, const int64_t *index, int n_indices)
{
    g_autoptr(HuskOnion) onion = onion_of(output_of(event));
    g_autoptr(HuskText) text = husk_text_new();
    HuskPlace place;

    cr_assert(husk_place_pick(&place, trace, onion, 0, NULL, index, n_indices, NULL));

    g_autoptr(HuskHistory) history = husk_history_read(trace, &place, NULL);
    for (guint i = 0; i < history->steps->len; i++) {
        const HuskHistoryStep *step = &g_array_index(history->steps, HuskHistoryStep, i);

        husk_text_append(text, step->deed);
        husk_text_plain(text, "%s", step->widens ? " => " : " -> ");
        husk_text_append(text, step->result.text);
        husk_text_plain(text, "; ");
    }

    g_autofree char *plain = husk_text_to_plain(text);
    return g_intern_string(plain);
}

Test(history, gives_the_operands_of_each_element_in_each_lane)
{
    static const double xs[4][3] = {{1, 2, 3}, {4, 5, -6}, {7, 8, 9}, {0, 11, 12}};

    fixture_open_per_sample();
    for (int n = 0; n < 4 * 2 * 3; n++) {
        int i = n / 6, j = n / 3 % 2, k = n % 3;
        double x = xs[i][k], w = 1 + 3 * j + k;
        g_autofree char *expected = g_strdup_printf(
            "; mul(%.1f, %.1f) -> s[v1:%d, v3:%d, %d] = %.1f; wrap", x, w, i, j, k, x * w);
        const char *told = tell(LOG, (int64_t[]){i, j, k}, 3);

        cr_expect(strstr(told, expected), "%s", told);
    }
}

/* In lane [1, 1], s is [16, 25, -36]. */
Test(history, goes_on_with_the_slice_of_its_lane_past_a_sum)
{
    fixture_open_per_sample();

    const char *told = tell(SUM, (int64_t[]){1, 1}, 2);
    cr_expect(strstr(told, " = nan; log(f32[3]) -> z[v1:1, v3:1, :]: 2.773 to 3.219  1 NaN; "),
              "%s", told);
    cr_expect(strstr(told, "=>") && strstr(told, "s[v1:1, v3:1, :]: -36.0 to 25.0"), "%s", told);
}

Test(history, refuses_an_element_that_is_not_there)
{
    g_autoptr(GError) error = NULL;
    HuskPlace place;

    fixture_open_per_sample();

    g_autoptr(HuskOnion) onion = onion_of(output_of(LOG));
    cr_expect(!husk_place_pick(&place, trace, onion, 0, NULL, (int64_t[]){0, 2, 0}, 3, &error));
    expect_error(&error, HUSK_TRACE_ERROR_OUT_OF_RANGE, "[4, 2, 3]");
}

Test(history, ends_where_an_op_claims_to_have_made_its_own_input)
{
    fixture_open_edited("UPDATE event SET in0 = out0 WHERE id = 16");
    cr_expect(!strstr(tell(LOG, (int64_t[]){0, 0, 0}, 3), "mul"));
}
