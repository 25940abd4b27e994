/* while_loop, scan and map. A map is a scan that carries nothing. */
#include <husk/ops.h>
#include <inttypes.h>

#include "engine/core/describe.h"
#include "engine/core/enclosure.h"
#include "engine/higher_order/body.h"
#include "engine/higher_order/context.h"
#include "engine/higher_order/lanes.h"
#include "engine/higher_order/rows.h"
#include "engine/transforms/edge.h"

static HuskTensors initial_of(const HuskControl *loop)
{
    return husk_tensors_part(loop->inputs, 0, loop->n_leading);
}

static HuskTensors shared_of(const HuskControl *loop)
{
    return husk_tensors_from(loop->inputs, loop->n_leading + loop->n_mapped);
}

/* The last body of @loop gives @results, which start with what is carried on. */
static bool check_carried(const HuskControl *loop, HuskTensors results)
{
    int last = loop->op->n_bodies - 1;
    const HuskFunction *body = &loop->bodies[last].function;
    const char *role = loop->op->roles[last];

    if (results.count < loop->n_leading ||
        (loop->op == &husk_control_while && results.count > loop->n_leading)) {
        return husk_refuse_result(body, HUSK_BRANCH_MISMATCH, NULL,
                                  "%s: %s returns %d tensors, but %d are carried", loop->op->name,
                                  role, results.count, loop->n_leading);
    }
    for (int i = 0; i < loop->n_leading; i++) {
        HuskTensor *initial = loop->inputs.items[i];
        HuskTensor *next = results.items[i];

        if (next->dtype != initial->dtype ||
            !husk_sizes_eq(husk_sizes_of(next), husk_sizes_of(initial))) {
            return husk_refuse_result(body, HUSK_BRANCH_MISMATCH, initial,
                                      "%s: carried tensor %d starts as %s, but %s returns it as "
                                      "%s. It must keep its dtype and shape",
                                      loop->op->name, i, husk_show(initial).text, role,
                                      husk_show(next).text);
        }
    }
    return true;
}

/* The result of a loop that took no step must be no alias of its input either. */
static HuskTensors finish_carrying(const HuskControl *loop, HuskOwnedTensors *carried)
{
    HuskTensors last = husk_tensors_copy(husk_tensors_held(carried));

    for (int i = 0; i < carried->count; i++)
        husk_scope_adopt(husk_tensor_ref(carried->items[i]));
    husk_tensors_let_go(carried);
    return husk_unalias(last, initial_of(loop));
}

/* ---- while_loop ---- */

static bool check_predicate(const HuskControl *loop, HuskTensors results)
{
    const HuskFunction *test = &loop->bodies[0].function;

    if (results.count != 1) {
        return husk_refuse_result(test, HUSK_BAD_OUTPUT, NULL,
                                  "while_loop: cond_fn must return one tensor, not %d",
                                  results.count);
    }
    return (results.items[0]->dtype == HUSK_BOOL && results.items[0]->ndim == 0) ||
           husk_refuse_result(test, HUSK_BAD_OUTPUT, results.items[0],
                              "while_loop: cond_fn must return a 0-d bool tensor, not %s. Reduce "
                              "it with .any() or .all()",
                              husk_show(results.items[0]).text);
}

static bool check_while(const HuskControl *loop, const HuskTensors results[2])
{
    return check_predicate(loop, results[0]) && check_carried(loop, results[1]);
}

/* The lanes that run all take the same steps, so a counter stays one number for them. Only the
 * results get each lane's own last values. */
typedef struct {
    const HuskControl *control;
    HuskOwnedTensors carried;
    HuskOwnedTensors results;
    HuskTensor *running; /* owned: the lanes that have not stopped, once some have */
} While;

/* A lane that has stopped stays so, even if the test draws random numbers. */
static HuskTensor *lanes_to_run(While *loop, HuskTensors inputs, HuskTurn turn)
{
    turn.mask = loop->running;
    turn.has_idle_lanes = loop->running != NULL;

    HuskTensors results = husk_body_run(loop->control, 0, inputs, &turn);
    if (husk_thread.failed || !check_predicate(loop->control, results))
        return NULL;
    return loop->running ? husk_logical_and(results.items[0], loop->running) : results.items[0];
}

/* Checks the body of a loop that takes no step. */
static void skip_body(While *loop, HuskTensors inputs)
{
    HuskTurn turn = {.traced = true, .dispensable = true};
    HuskTensors results = husk_body_run(loop->control, 1, inputs, &turn);

    if (!results.items || check_carried(loop->control, results))
        husk_tensors_hold(&loop->results, husk_tie_skipped(initial_of(loop->control), &turn));
}

/* Returns whether to go on. */
static bool take_step(While *loop, HuskSize iteration)
{
    HUSK_SCOPE(scope);
    const HuskControl *control = loop->control;
    HuskTensors inputs = husk_tensors_join(husk_tensors_held(&loop->carried), shared_of(control));
    HuskTurn turn = {.is_iteration = true, .iteration = iteration};
    HuskTensor *predicate = lanes_to_run(loop, inputs, turn);
    HuskShare share = predicate ? husk_share_of(predicate) : HUSK_NO_LANES;

    if (share == HUSK_NO_LANES) {
        if (iteration == 0 && !husk_body_is_trusted(&control->bodies[1]))
            skip_body(loop, inputs);
        return false;
    }
    turn.traced = share == HUSK_UNKNOWN_LANES;
    turn.mask = husk_differs_by_lane(predicate) && !turn.traced ? predicate : NULL;
    turn.has_idle_lanes = share == HUSK_SOME_LANES;

    HuskTensors next = husk_body_run(control, 1, inputs, &turn);
    if (husk_thread.failed || !check_carried(control, next))
        return false;

    HuskTensors results = next;
    if (husk_differs_by_lane(predicate))
        results = husk_merge_lanes(predicate, next, husk_tensors_held(&loop->results));
    if (turn.has_idle_lanes)
        husk_tensor_set(&loop->running, predicate);
    return husk_tensors_hold(&loop->carried, next) && husk_tensors_hold(&loop->results, results) &&
           !turn.traced;
}

static bool run_while(const HuskControl *control, HuskTensors *outputs)
{
    While loop = {.control = control};
    HuskSize iteration = 0;

    husk_tensors_hold(&loop.carried, initial_of(control));
    husk_tensors_hold(&loop.results, initial_of(control));
    while (husk_check_interrupt() && take_step(&loop, iteration))
        iteration++;
    husk_tensor_unref(loop.running);
    husk_tensors_let_go(&loop.carried);
    *outputs = finish_carrying(control, &loop.results);
    return !husk_thread.failed;
}

const HuskControlOp husk_control_while = {
    .name = "while_loop",
    .graph_name = "while_loop",
    .n_bodies = 2,
    .roles = {"cond_fn", "body_fn"},
    .subgraphs = {"while_loop_cond_graph", "while_loop_body_graph"},
    .run = run_while,
    .check = check_while,
};

bool husk_while_loop(const HuskFunction *test, const HuskFunction *body, HuskTensors carried,
                     HuskTensors *outputs)
{
    HuskControl control = {
        .op = &husk_control_while,
        .bodies = {{husk_function_from(test, NULL)}, {husk_function_from(body, NULL)}},
        .inputs = carried,
        .n_leading = carried.count};

    return husk_control_apply(&control, outputs);
}

/* ---- scan and map ---- */

static HuskTensors mapped_of(const HuskControl *scan)
{
    return husk_tensors_part(scan->inputs, scan->n_leading, scan->n_mapped);
}

static HuskSize length_of(const HuskControl *scan)
{
    return scan->n_mapped ? mapped_of(scan).items[0]->sizes[0] : scan->length;
}

static bool check_lengths(const HuskControl *scan)
{
    HuskTensors mapped = mapped_of(scan);

    for (int i = 0; i < mapped.count; i++) {
        if (mapped.items[i]->ndim == 0) {
            return husk_fail_on(mapped.items[i], HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                                "%s: a 0-d tensor has no rows", scan->op->name);
        }
        if (!husk_size_eq(mapped.items[i]->sizes[0], length_of(scan))) {
            return husk_fail_on(mapped.items[i], HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                                "%s: %s and %s differ in their number of rows", scan->op->name,
                                husk_show(mapped.items[0]).text, husk_show(mapped.items[i]).text);
        }
    }
    return husk_is_symbolic(length_of(scan)) ||
           (length_of(scan) >= 0 && length_of(scan) <= INT32_MAX) ||
           husk_fail(HUSK_ERROR_VALUE, NULL, "%s takes from 0 to %d steps, not %" PRId64,
                     scan->op->name, INT32_MAX, length_of(scan));
}

static bool check_scan(const HuskControl *scan, const HuskTensors results[2])
{
    return check_carried(scan, results[0]);
}

static HuskTensors step(const HuskControl *scan, HuskTensors carried, HuskTensors rows,
                        HuskTurn *turn)
{
    HuskTensors inputs = husk_tensors_join(husk_tensors_join(carried, rows), shared_of(scan));
    HuskTensors results = husk_body_run(scan, 0, inputs, turn);

    return !husk_thread.failed && check_carried(scan, results) ? results : (HuskTensors){0};
}

static HuskTensor *rows_like(HuskTensor *row, HuskSize length)
{
    HuskSizes sizes;

    husk_sizes_set(&sizes, HUSK_INTS(length));
    husk_sizes_extend(&sizes, row->sizes, row->ndim);
    return length ? husk_contiguous(husk_expand(row, husk_ints(&sizes)))
                  : husk_zeros(husk_ints(&sizes), row->dtype);
}

/* With no rows, or on shapes alone, one traced step tells all that there is to know. */
static bool run_on_shapes(const HuskControl *scan, HuskTensors *outputs)
{
    HuskTensor **rows = HUSK_SCRATCH(HuskTensor *, scan->n_mapped);
    HuskSize length = length_of(scan);

    for (int i = 0; rows && i < scan->n_mapped; i++) {
        HuskTensor *whole = mapped_of(scan).items[i];

        rows[i] = length ? husk_select(whole, 0, 0)
                         : husk_zeros((HuskInts){whole->sizes + 1, whole->ndim - 1}, whole->dtype);
    }
    if (husk_thread.failed)
        return false;

    HuskTensors results = step(scan, initial_of(scan), (HuskTensors){rows, scan->n_mapped},
                               &(HuskTurn){.traced = true});
    HuskTensor **final = HUSK_SCRATCH(HuskTensor *, results.count);

    for (int i = 0; final && i < results.count; i++) {
        if (i >= scan->n_leading)
            final[i] = rows_like(results.items[i], length);
        else
            final[i] = length ? results.items[i] : husk_clone(scan->inputs.items[i]);
    }
    *outputs = (HuskTensors){final, results.count};
    return !husk_thread.failed;
}

typedef struct {
    const HuskControl *control;
    HuskOwnedTensors carried;
    HuskTensors *rows;    /* of each mapped tensor */
    HuskTensors *results; /* of each step, less what it carried on */
} Scan;

static void scan_row(Scan *scan, HuskSize row)
{
    HUSK_SCOPE(scope);
    const HuskControl *control = scan->control;
    HuskTensor **rows = HUSK_SCRATCH(HuskTensor *, control->n_mapped);
    HuskTensors results;

    if (!rows)
        return;
    for (int i = 0; i < control->n_mapped; i++)
        rows[i] = scan->rows[i].items[row];
    results =
        step(control, husk_tensors_held(&scan->carried), (HuskTensors){rows, control->n_mapped},
             &(HuskTurn){.is_iteration = true, .iteration = row});
    if (husk_thread.failed)
        return;
    scan->results[row] = husk_tensors_from(results, control->n_leading);
    if (husk_tensors_hold(&scan->carried, husk_tensors_part(results, 0, control->n_leading)))
        husk_scope_keep_all(scope, &scan->results[row]);
}

static HuskTensor *stack_result(const Scan *scan, int position)
{
    HUSK_SCOPE(scope);
    const HuskControl *control = scan->control;
    HuskSize length = length_of(control);
    HuskTensor **column = HUSK_SCRATCH(HuskTensor *, length);

    for (HuskSize row = 0; column && row < length; row++)
        column[row] = scan->results[row].items[position];
    return husk_scope_keep(scope,
                           column ? husk_stack_rows((HuskTensors){column, (int)length}) : NULL);
}

static HuskTensors stack_results(const Scan *scan)
{
    const HuskControl *control = scan->control;
    int count = scan->results[0].count;
    HuskTensor **stacked = HUSK_SCRATCH(HuskTensor *, count);

    for (HuskSize row = 1; row < length_of(control) && !husk_thread.failed; row++) {
        if (scan->results[row].count != count) {
            husk_refuse_result(&control->bodies[0].function, HUSK_BRANCH_MISMATCH, NULL,
                               "%s: the steps return different numbers of tensors",
                               control->op->name);
        }
    }
    for (int i = 0; i < count && !husk_thread.failed; i++)
        stacked[i] = stack_result(scan, i);
    return husk_thread.failed ? (HuskTensors){0} : (HuskTensors){stacked, count};
}

static bool run_scan(const HuskControl *control, HuskTensors *outputs)
{
    if (!check_lengths(control))
        return false;

    HuskSize length = length_of(control);
    if (length == 0 || husk_is_faking() || husk_is_symbolic(length))
        return run_on_shapes(control, outputs);

    Scan scan = {.control = control,
                 .rows = HUSK_SCRATCH(HuskTensors, control->n_mapped),
                 .results = HUSK_SCRATCH(HuskTensors, length)};

    for (int i = 0; i < control->n_mapped && !husk_thread.failed; i++)
        scan.rows[i] = husk_unstack_rows(mapped_of(control).items[i]);
    husk_tensors_hold(&scan.carried, initial_of(control));
    for (HuskSize i = 0; i < length && husk_check_interrupt(); i++)
        scan_row(&scan, control->reverse ? length - 1 - i : i);

    HuskTensors last = finish_carrying(control, &scan.carried);
    if (!husk_thread.failed)
        *outputs = husk_tensors_join(last, stack_results(&scan));
    return !husk_thread.failed;
}

const HuskControlOp husk_control_scan = {
    .name = "scan",
    .graph_name = "scan",
    .n_bodies = 1,
    .roles = {"combine_fn"},
    .subgraphs = {"scan_combine_graph"},
    .run = run_scan,
    .check = check_scan,
};

const HuskControlOp husk_control_map = {
    .name = "map",
    .graph_name = "map_impl",
    .n_bodies = 1,
    .roles = {"body_fn"},
    .subgraphs = {"body_graph"},
    .run = run_scan,
};

static bool start_scan(HuskControl *control, HuskTensors carried, HuskTensors mapped,
                       HuskTensors *outputs)
{
    control->inputs = husk_tensors_join(carried, mapped);
    control->n_leading = carried.count;
    control->n_mapped = mapped.count;
    if (husk_tensors_check(control->inputs))
        check_lengths(control);
    return husk_control_apply(control, outputs);
}

bool husk_scan(const HuskFunction *body, HuskTensors carried, HuskTensors mapped,
               const HuskScanOptions *options, HuskTensors *outputs)
{
    HuskControl control = {.op = &husk_control_scan,
                           .bodies = {{husk_function_from(body, NULL)}},
                           .length = options ? husk_size_fix(options->length) : 0,
                           .reverse = options && options->reverse};

    return start_scan(&control, carried, mapped, outputs);
}

bool husk_map(const HuskFunction *body, HuskTensors mapped, HuskTensors *outputs)
{
    HuskControl control = {.op = &husk_control_map, .bodies = {{husk_function_from(body, NULL)}}};

    if (mapped.count == 0)
        husk_error_raise(HUSK_ERROR_RUNTIME, "map needs a tensor to take rows from");
    return start_scan(&control, (HuskTensors){0}, mapped, outputs);
}
