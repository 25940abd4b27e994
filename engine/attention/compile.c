#include "engine/attention/compile.h"

#include <string.h>

#include "engine/attention/attention.h"
#include "engine/core/scope.h"
#include "engine/kernels/pointwise.h"
#include "engine/ops/table.h"

#define NO_STEP (-1)

/* What a node is: one number, or part of a table. Most of its views are the same struct. */
typedef struct {
    int step; /* NO_STEP for part of a table */
    int table;
    const HuskTensor *layout;
    int at[HUSK_MAX_TABLE_DIMS]; /* the index on each axis, as far as it has been given */
    bool is_detached;            /* that part was taken without a derivative */
    bool has_twin;               /* another struct stands for the same memory */
} Value;

typedef struct {
    HuskProgram *program;
    Value **values; /* by node */
    const HuskGraphNode *node;
    HuskObstacle *obstacle;
    bool is_joint;               /* nothing differentiates it */
    bool checks[HUSK_MAX_STEPS]; /* steps that nothing reads, but that refuse a bad index */
} Compiler;

static bool has_stopped(const Compiler *compiler)
{
    return husk_thread.failed || compiler->obstacle->text[0];
}

/* From here on every step is the first, which is always there. */
static int give_up(Compiler *compiler, const char *subject, const char *complaint)
{
    if (!has_stopped(compiler))
        snprintf(compiler->obstacle->text, sizeof *compiler->obstacle, "%s %s", subject, complaint);
    return 0;
}

/* ---- Steps ---- */

static bool are_alike(const HuskProgramStep *a, const HuskProgramStep *b)
{
    return a->deed == b->deed && a->dtype == b->dtype && a->which == b->which && a->op == b->op &&
           a->integer == b->integer && a->real == b->real && signbit(a->real) == signbit(b->real) &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

static int emit(Compiler *compiler, HuskProgramStep step)
{
    HuskProgram *program = compiler->program;
    int added;

    for (int i = 0; i < program->n_steps; i++) {
        if (are_alike(&program->steps[i], &step))
            return i;
    }
    step.place = compiler->node ? compiler->node->place : NULL;
    added = husk_program_append(program, &step);
    return added >= 0 ? added : give_up(compiler, "the function", "has too many ops");
}

static int emit_unary(Compiler *compiler, HuskDeed deed, int operand, HuskDType dtype)
{
    return emit(compiler, (HuskProgramStep){deed, dtype, .n_operands = 1, .operands = {operand}});
}

static int cast(Compiler *compiler, int step, HuskDType dtype)
{
    bool is_needed = compiler->program->steps[step].dtype != dtype;

    return is_needed ? emit_unary(compiler, HUSK_DO_CAST, step, dtype) : step;
}

static int integer(Compiler *compiler, int64_t value, HuskDType dtype)
{
    HuskProgramStep step = {HUSK_DO_NUMBER, dtype, .integer = value};

    if (husk_is_float(dtype))
        step = (HuskProgramStep){HUSK_DO_NUMBER, dtype, .real = (double)value};
    return emit(compiler, step);
}

static int number(Compiler *compiler, const HuskTensor *given, HuskDType dtype)
{
    if (given->dtype == HUSK_INT64)
        return integer(compiler, *(const int64_t *)husk_data(given), dtype);
    if (!husk_is_float(given->dtype))
        return integer(compiler, husk_number_value(given) != 0, dtype);

    HuskProgramStep real = {HUSK_DO_NUMBER, husk_is_float(dtype) ? dtype : HUSK_FLOAT64,
                            .real = husk_number_value(given)};
    return cast(compiler, emit(compiler, real), dtype);
}

/* Some derivatives tell a number from a tensor that holds it, so the tensor gets its own step. */
static int as_tensor(Compiler *compiler, int step)
{
    const HuskProgramStep *source = &compiler->program->steps[step];

    return source->deed == HUSK_DO_NUMBER ? emit_unary(compiler, HUSK_DO_CAST, step, source->dtype)
                                          : step;
}

static int step_of(Compiler *compiler, const Value *value)
{
    if (value->step != NO_STEP)
        return value->step;

    HuskProgramStep load = {HUSK_DO_LOAD, value->layout->dtype, .which = value->table,
                            .n_operands = value->layout->ndim};
    for (int axis = 0; axis < load.n_operands; axis++)
        load.operands[axis] =
            value->at[axis] == NO_STEP ? integer(compiler, 0, HUSK_INT64) : value->at[axis];

    int step = emit(compiler, load);
    return value->is_detached ? emit_unary(compiler, HUSK_DO_DETACH, step, load.dtype) : step;
}

/* ---- The operands of the current node ---- */

static HuskTensor *like_operand(const Compiler *compiler, int i)
{
    const HuskGraphOperand *operand = &compiler->node->operands[i];

    return operand->node ? operand->node->layout : operand->number;
}

static Value *value_of(const Compiler *compiler, int i)
{
    return compiler->values[compiler->node->operands[i].node->index];
}

static int refuse_node(Compiler *compiler)
{
    return give_up(compiler, compiler->node->name.stem, "does not work on single numbers");
}

static int operand(Compiler *compiler, int i, HuskDType dtype)
{
    const HuskTensor *like = like_operand(compiler, i);

    if (like->is_number)
        return number(compiler, like, dtype);
    if (husk_numel(like) != 1)
        return refuse_node(compiler);
    return cast(compiler, step_of(compiler, value_of(compiler, i)), dtype);
}

/* ---- Nodes that compute one number ---- */

static int apply(Compiler *compiler)
{
    const HuskGraphNode *node = compiler->node;
    const HuskLoops *loops = node->call.op->loops;
    HuskTensor *in[HUSK_MAX_OPERANDS];
    HuskCall call = {.op = node->call.op, .in = in, .n_in = node->n_operands};

    for (int i = 0; i < call.n_in; i++)
        in[i] = like_operand(compiler, i);

    HuskDType dtype = husk_operand_dtype(&call, in);
    HuskProgramStep step = {HUSK_DO_APPLY, loops->gives == HUSK_GIVES_BOOL ? HUSK_BOOL : dtype,
                            .op = call.op, .n_operands = call.n_in};
    for (int i = 0; i < call.n_in; i++)
        step.operands[i] = operand(compiler, i, i < loops->n_conditions ? HUSK_BOOL : dtype);
    return emit(compiler, step);
}

static bool is_one_of(const HuskOp *op, const HuskOp *const *ops)
{
    while (*ops && *ops != op)
        ops++;
    return *ops != NULL;
}

#define IS_ONE_OF(op, ...) is_one_of(op, (const HuskOp *const[]){__VA_ARGS__, NULL})

static int compute(Compiler *compiler)
{
    const HuskOp *op = compiler->node->call.op;
    HuskDType dtype = compiler->node->layout->dtype;

    if (op->kernel == husk_kernel_pointwise)
        return cast(compiler, apply(compiler), dtype);
    if (op == &husk_op_detach)
        return emit_unary(compiler, HUSK_DO_DETACH, operand(compiler, 0, dtype), dtype);
    if (IS_ONE_OF(op, &husk_op_zeros, &husk_op_zeros_like, &husk_op_new_zeros, &husk_op_zero))
        return as_tensor(compiler, integer(compiler, 0, dtype));
    if (IS_ONE_OF(op, &husk_op_ones, &husk_op_ones_like, &husk_op_new_ones))
        return as_tensor(compiler, integer(compiler, 1, dtype));
    if (IS_ONE_OF(op, &husk_op_full, &husk_op_full_like, &husk_op_new_full, &husk_op_fill,
                  &husk_op_copy, &husk_op_clone, &husk_op_to_copy, &husk_op_lift_fresh_copy,
                  &husk_op_sum, &husk_op_mean))
        return as_tensor(compiler, operand(compiler, compiler->node->n_operands - 1, dtype));
    return refuse_node(compiler);
}

/* ---- Nodes that pick from a table ---- */

static bool is_bound(const Compiler *compiler, int step, int64_t bound)
{
    return compiler->program->steps[step].integer == bound;
}

/* A load does the work of the check that a subscript puts before it. */
static int without_check(const Compiler *compiler, int index, HuskSize size)
{
    const HuskProgramStep *check = &compiler->program->steps[index];
    bool is_same = check->op == &husk_op_check_index &&
                   is_bound(compiler, check->operands[1], -size) &&
                   is_bound(compiler, check->operands[2], size);

    return is_same ? check->operands[0] : index;
}

static int checked(Compiler *compiler, int index, HuskSize lowest, HuskSize size)
{
    HuskProgramStep check = {HUSK_DO_APPLY, HUSK_INT64, .op = &husk_op_check_index, .n_operands = 3,
                             .operands = {index}};

    check.operands[1] = integer(compiler, lowest, HUSK_INT64);
    check.operands[2] = integer(compiler, size, HUSK_INT64);
    return emit(compiler, check);
}

/* Gives @part the step @index for axis @dim of operand 0. That operand's axes of other sizes than
 * one are, in order, the axes of the table that have no index yet. */
static void pick(Compiler *compiler, Value *part, int64_t dim, int index, bool may_be_negative)
{
    const HuskTensor *source = like_operand(compiler, 0);
    const Value *whole = value_of(compiler, 0);
    HuskSize size = husk_size_at(source, dim);
    int unchecked = without_check(compiler, index, size);
    int n_before = 0;

    if (size == 1 || (unchecked == index && !may_be_negative))
        unchecked = checked(compiler, index, may_be_negative ? -size : 0, size);
    if (size == 1) {
        compiler->checks[unchecked] = true;
        return;
    }
    for (int i = 0; i < dim; i++)
        n_before += source->sizes[i] != 1;
    for (int axis = 0; axis < whole->layout->ndim; axis++) {
        if (whole->at[axis] == NO_STEP && whole->layout->sizes[axis] != 1 && n_before-- == 0)
            part->at[axis] = unchecked;
    }
}

static void pick_all(Compiler *compiler, Value *part)
{
    const HuskGraphNode *node = compiler->node;
    const HuskArg *args = node->call.args;

    if (node->call.op == &husk_op_select) {
        pick(compiler, part, args[0].integer, integer(compiler, args[1].integer, HUSK_INT64), true);
    } else if (node->call.op == &husk_op_index_select) {
        int64_t dim = args[0].integer + (args[0].integer < 0 ? node->layout->ndim : 0);

        pick(compiler, part, dim, operand(compiler, 1, HUSK_INT64), false);
    }
    for (int i = 1; node->call.op == &husk_op_index && i < node->n_operands; i++) {
        if (like_operand(compiler, i) != husk_none())
            pick(compiler, part, i - 1, operand(compiler, i, HUSK_INT64), true);
    }
}

/* Whether the node only adds or drops axes of size one. */
static bool keeps_elements(const HuskGraphNode *node)
{
    const HuskOp *op = node->call.op;
    HuskSizes sizes[2] = {0};

    if (!IS_ONE_OF(op, &husk_op_alias, &husk_op_lift_fresh, &husk_op_view, &husk_op_reshape,
                   &husk_op_squeeze, &husk_op_unsqueeze, &husk_op_expand))
        return false;
    for (int i = 0; i < 2; i++) {
        const HuskTensor *layout = i ? node->layout : node->operands->node->layout;

        for (int dim = 0; dim < layout->ndim; dim++) {
            if (layout->sizes[dim] != 1)
                husk_sizes_push(&sizes[i], layout->sizes[dim]);
        }
    }
    return husk_sizes_eq(husk_ints(&sizes[0]), husk_ints(&sizes[1]));
}

/* ---- Graphs ---- */

static Value *new_value(int step)
{
    Value *value = HUSK_SCRATCH(Value, 1);

    if (value)
        *value = (Value){.step = step};
    return value;
}

/* Why a write cannot just give @target another step, or NULL. */
static const char *hinders_write(const Compiler *compiler, const Value *target)
{
    bool keeps_derivative = compiler->node->no_grad && !compiler->is_joint &&
                            husk_is_float(compiler->node->layout->dtype);

    if (target->step == NO_STEP)
        return "writes to part of a table";
    if (target->has_twin)
        return "writes to a tensor that has an alias";
    return keeps_derivative ? "writes under no_grad" : NULL;
}

static Value *compile_call(Compiler *compiler)
{
    const HuskGraphNode *node = compiler->node;
    const HuskOp *op = node->call.op;
    bool picks = IS_ONE_OF(op, &husk_op_select, &husk_op_index_select, &husk_op_index);
    Value *value;

    if (keeps_elements(node) && !node->no_grad)
        return value_of(compiler, 0);
    value = node->call.in_place ? value_of(compiler, 0) : new_value(NO_STEP);
    if (!value)
        return NULL;
    if (node->call.in_place && hinders_write(compiler, value)) {
        give_up(compiler, node->name.stem, hinders_write(compiler, value));
    } else if (picks || keeps_elements(node)) {
        *value = *value_of(compiler, 0);
        value->is_detached |= node->no_grad;
        pick_all(compiler, value);
    } else {
        value->step = husk_numel(node->layout) == 1 ? compute(compiler) : refuse_node(compiler);
    }
    if (keeps_elements(node) || IS_ONE_OF(op, &husk_op_select, &husk_op_detach))
        value->has_twin = value_of(compiler, 0)->has_twin = true;
    if (node->no_grad && husk_numel(node->layout) == 1)
        value->step =
            emit_unary(compiler, HUSK_DO_DETACH, step_of(compiler, value), node->layout->dtype);
    return value;
}

static Value *compile_table(Compiler *compiler, int table)
{
    Value *value = new_value(NO_STEP);

    if (table >= HUSK_MAX_TABLES || compiler->node->layout->ndim > HUSK_MAX_TABLE_DIMS)
        give_up(compiler, "the function", "closes over too many tensors, or axes of one");
    if (!value)
        return NULL;
    value->table = table;
    value->layout = compiler->node->layout;
    for (int axis = 0; axis < HUSK_MAX_TABLE_DIMS; axis++)
        value->at[axis] = NO_STEP;
    return value;
}

static bool compile_nodes(Compiler *compiler, const HuskGraph *graph, const int *inputs,
                          int n_inputs, int *outputs)
{
    compiler->values = HUSK_SCRATCH(Value *, graph->nodes.count);
    if (graph->hides_rules)
        give_up(compiler, "the function", "calls a custom function");
    for (int i = 0; i < graph->nodes.count && !has_stopped(compiler); i++) {
        const HuskGraphNode *node = compiler->node = husk_graph_node(&graph->nodes, i);

        if (node->kind == HUSK_GRAPH_CALL)
            compiler->values[i] = compile_call(compiler);
        else if (node->kind != HUSK_GRAPH_INPUT)
            give_up(compiler, "the function", "has control flow");
        else if (node->position < n_inputs)
            compiler->values[i] = new_value(inputs[node->position]);
        else
            compiler->values[i] = compile_table(compiler, node->position - n_inputs);
    }
    for (int i = 0; i < graph->outputs.count && !has_stopped(compiler); i++) {
        compiler->node = husk_graph_node(&graph->outputs, i);
        outputs[i] = step_of(compiler, compiler->values[compiler->node->index]);
    }
    return !has_stopped(compiler);
}

static void drop_unused_steps(HuskProgram *program, bool *used)
{
    int renumbered[HUSK_MAX_STEPS];
    int count = 0;

    used[program->result] = true;
    for (int i = program->n_steps - 1; i >= 0; i--) {
        used[i] |= program->steps[i].deed == HUSK_DO_ARGUMENT;
        for (int j = 0; used[i] && j < program->steps[i].n_operands; j++)
            used[program->steps[i].operands[j]] = true;
    }
    for (int i = 0; i < program->n_steps; i++) {
        HuskProgramStep step = program->steps[i];

        renumbered[i] = count;
        for (int j = 0; j < step.n_operands; j++)
            step.operands[j] = renumbered[step.operands[j]];
        if (i == program->result)
            program->result = count;
        if (used[i])
            program->steps[count++] = step;
    }
    program->n_steps = count;
}

HuskProgram *husk_compile(HuskGraph *graph, HuskDType dtype, bool is_mask, HuskObstacle *obstacle)
{
    HUSK_SCOPE(scope);
    static const int arguments[] = {HUSK_ARGUMENT_SCORE, HUSK_ARGUMENT_BATCH, HUSK_ARGUMENT_HEAD,
                                    HUSK_ARGUMENT_QUERY, HUSK_ARGUMENT_KEY};
    int n_arguments = HUSK_ARGUMENT_KEY + !is_mask;
    HuskProgram *program = husk_program_new(dtype, graph->inputs.count - n_arguments);
    Compiler compiler = {program, .obstacle = obstacle};

    if (program &&
        compile_nodes(&compiler, graph, arguments + is_mask, n_arguments, &program->result))
        program->result = cast(&compiler, program->result, is_mask ? HUSK_BOOL : dtype);
    if (!program || has_stopped(&compiler)) {
        husk_program_unref(program);
        return NULL;
    }
    drop_unused_steps(program, compiler.checks);
    program->graph = husk_graph_ref(graph);
    return program;
}

bool husk_compile_onto(HuskProgram *program, const HuskGraph *graph, const int *inputs,
                       int *outputs, HuskObstacle *obstacle)
{
    HUSK_SCOPE(scope);
    Compiler compiler = {program, .obstacle = obstacle, .is_joint = true};

    if (graph->constants.count > 0)
        give_up(&compiler, "the derivative", "needs a table");
    return compile_nodes(&compiler, graph, inputs, graph->inputs.count, outputs);
}
