/* Recomputing what the real engine records. The program's path is in the variable PROGRAM. */
#include <criterion/criterion.h>
#include <math.h>

#include "recorder/attention/map.h"
#include "recorder/read/attention.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

static HuskValues *read_head_of(HuskTrace *trace, const HuskHead *head, HuskRole role, int position)
{
    const HuskFusedCall *call = head->call;
    g_autoptr(HuskOnion) onion =
        husk_onion_read(trace, husk_event_operand(trace, call->kernel, role, position), NULL);
    int64_t index[HUSK_TRACE_MAX_DIMS];

    for (int i = 0; i < call->n_lane_axes + 2; i++)
        index[i] = head->index[i] * onion->rings->axes[i].size / call->axes[i].size;
    return husk_values_read_part(trace, onion, index, call->n_lane_axes + 2, NULL);
}

static double at(const HuskValues *matrix, int64_t row, int64_t column)
{
    return matrix->type->real(matrix->data, row * matrix->strides[0] + column * matrix->strides[1]);
}

static void expect_output(HuskTrace *trace, const HuskHead *head)
{
    const HuskFusedCall *call = head->call;
    g_autoptr(GError) error = NULL;
    g_autoptr(HuskMap) map =
        husk_map_compute(head, HUSK_MAP_PROBABILITIES, (HuskSample){0, 1, call->n_queries},
                         (HuskSample){0, 1, call->n_keys}, NULL, &error);
    g_autoptr(HuskValues) value = read_head_of(trace, head, HUSK_ROLE_IN, 2);
    g_autoptr(HuskValues) output = read_head_of(trace, head, HUSK_ROLE_OUT, 0);

    cr_assert(map, "event %ld: %s", call->kernel, error->message);
    for (int64_t i = 0; i < output->count; i++) {
        lldiv_t cell = lldiv(i, output->shape[1]);
        double sum = 0;

        for (int64_t key = 0; key < call->n_keys; key++)
            sum += at(map->values, cell.quot, key) * at(value, key, cell.rem);
        if (!(fabs(sum - at(output, cell.quot, cell.rem)) < 1e-4))
            cr_assert_fail("event %ld, query %lld: %g, not %g", call->kernel, cell.quot, sum,
                           at(output, cell.quot, cell.rem));
    }
}

static bool next_head(const HuskFusedCall *call, int64_t *index)
{
    for (int axis = 0; axis < call->n_lane_axes + 2; axis++) {
        if (++index[axis] < call->axes[axis].size)
            return true;
        index[axis] = 0;
    }
    return false;
}

static void expect_lanes_of_their_levels(HuskTrace *trace, const HuskFusedCall *call)
{
    g_autoptr(GArray) levels = husk_lane_levels_at(trace, call->kernel);
    int n_found = 0;

    for (guint i = 0; i < levels->len; i++) {
        const HuskLaneLevel *level = &g_array_index(levels, HuskLaneLevel, i);
        const HuskHeadAxis *axis = &call->axes[n_found];

        n_found +=
            axis->level == level->level && axis->first == level->first && axis->size == level->size;
    }
    cr_expect(call->axes[n_found].level == 0 && (n_found > 0) == (levels->len > 0), "event %ld",
              call->kernel);
}

static void check_kernel(HuskTrace *trace, HuskId kernel)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HuskFusedCall) call = husk_fused_call_read(trace, kernel, &error);
    int64_t index[HUSK_TRACE_MAX_DIMS] = {0};

    cr_assert(call, "%s", error->message);
    expect_lanes_of_their_levels(trace, call);
    do {
        g_autoptr(HuskHead) head = husk_head_read(trace, call, index, &error);

        cr_assert(head, "%s", error->message);
        expect_output(trace, head);
    } while (next_head(call, index));
}

Test(recorded, probabilities_times_values_give_each_kernels_output, .fini = scratch_remove)
{
    const char *path = scratch_path("run.husk");
    CommandResult result = run_husk("record", "-o", path, g_getenv("PROGRAM"));

    cr_assert(result.status == 0, "%s", result.err);
    cr_expect_eq(scratch_sql(path, "SELECT count(*) FROM events WHERE name = 'decomposed'"), 0);

    g_autoptr(HuskTrace) trace = husk_trace_open(path, NULL);
    int n_checked = 0;

    for (HuskEvent event = {0}; husk_event_next(trace, event.id, HUSK_FORWARDS, 0, &event);) {
        if (!husk_event_did(&event, "fused") || event.traced)
            continue;

        HuskId forward = husk_attention_kernel(trace, event.id);
        cr_assert(forward && (forward == event.id) == g_str_equal(event.name, "flex_attention"));
        check_kernel(trace, forward);
        n_checked++;
    }
    cr_expect(n_checked > 0);
}
