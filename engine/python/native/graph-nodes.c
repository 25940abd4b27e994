/* The inside of a graph as Python objects. */
#include "engine/python/native/graphs.h"

#include "engine/core/describe.h"
#include "engine/python/native/attention.h"
#include "engine/python/native/wrappers.h"
#include "engine/symbolic/guards.h"

static bool add_parts(PyObject *parts, const HuskGraph *graph, const HuskGraphNode *node)
{
    if (node->kind == HUSK_GRAPH_CONSTANT) {
        HuskTensor *constant = husk_graph_constants(graph).items[node->position];

        return husk_py_append(parts, Py_BuildValue("sN", husk_graph_spell(node->name).text,
                                                   husk_py_from_tensor(constant)));
    }
    for (int i = 0; node->control && i < node->control->op->n_bodies; i++) {
        if (node->control->bodies[i].graph &&
            !husk_py_append(parts,
                            Py_BuildValue("sN", husk_graph_spell(node->subgraphs[i]).text,
                                          husk_py_from_graph(node->control->bodies[i].graph))))
            return false;
    }
    return true;
}

/* The graph's name, and its constants and subgraphs with theirs. */
PyObject *husk_py_graph_parts(PyObject *module, PyObject *capsule)
{
    HuskGraph *graph;
    HUSK_PY_OWNED *parts = husk_py_parse_graph(capsule, &graph) ? PyList_New(0) : NULL;

    for (int i = 0; parts && i < graph->nodes.count; i++) {
        if (!add_parts(parts, graph, husk_graph_node(&graph->nodes, i)))
            return NULL;
    }
    return parts ? Py_BuildValue("sO", graph->name, parts) : NULL;
}

/* @made has the object of each node so far. */
static PyObject *from_operand(PyObject *made, const HuskGraphOperand *operand)
{
    return operand->node ? PySequence_GetItem(made, operand->node->index)
                         : husk_py_from_number(operand->number);
}

static PyObject *from_operands(PyObject *made, const HuskGraphOperand *operands, int count)
{
    HUSK_PY_OWNED *list = PyList_New(0);

    for (int i = 0; list && i < count; i++) {
        if (!husk_py_append(list, from_operand(made, &operands[i])))
            return NULL;
    }
    return Py_XNewRef(list);
}

static PyObject *from_ints(HuskInts ints)
{
    HUSK_PY_OWNED *list = PyList_New(0);

    for (int i = 0; list && i < ints.count; i++) {
        int64_t item = ints.items[i];

        if (!husk_py_append(list,
                            item == HUSK_UNMAPPED ? Py_NewRef(Py_None) : husk_py_from_size(item)))
            return NULL;
    }
    return Py_XNewRef(list);
}

static PyObject *from_argument(HuskType type, const HuskArg *arg)
{
    if (arg->absent)
        Py_RETURN_NONE;
    switch (type) {
    case HUSK_TYPE_INTS:
    case HUSK_TYPE_DIMS:
        return from_ints(arg->ints);
    case HUSK_TYPE_FLOAT:
        return PyFloat_FromDouble(arg->real);
    case HUSK_TYPE_BOOL:
        return PyBool_FromLong(arg->flag);
    case HUSK_TYPE_DTYPE:
        return PySequence_GetItem(husk_py_hooks.dtypes, arg->dtype);
    case HUSK_TYPE_TEXT:
        return PyUnicode_FromString(arg->text);
    default:
        return husk_py_from_size(arg->integer);
    }
}

static PyObject *from_parameter(const HuskCall *call, PyObject *inputs,
                                const HuskParameter *parameter)
{
    int index = parameter->index;

    if (parameter->type == HUSK_TYPE_TENSORS)
        return PyList_GetSlice(inputs, index, PY_SSIZE_T_MAX);
    return husk_is_input(parameter) ? PySequence_GetItem(inputs, index)
                                    : from_argument(parameter->type, &call->args[index]);
}

PyObject *husk_py_from_call(const HuskCall *call, PyObject *inputs)
{
    const HuskSignature *signature = call->signature;
    HUSK_PY_OWNED *args = PyList_New(0);
    HUSK_PY_OWNED *keywords = args ? PyDict_New() : NULL;

    for (int i = 0; keywords && i < signature->count; i++) {
        const HuskParameter *parameter = &signature->parameters[i];
        HUSK_PY_OWNED *value = from_parameter(call, inputs, parameter);

        if (!value)
            return NULL;
        if (i < signature->n_positional
                ? PyList_Append(args, value) < 0
                : value != Py_None && PyDict_SetItemString(keywords, parameter->name, value) < 0)
            return NULL;
    }
    return keywords ? Py_BuildValue("sOO", husk_graph_op_name(call), args, keywords) : NULL;
}

static PyObject *describe_call(PyObject *made, const HuskGraphNode *node)
{
    HUSK_PY_OWNED *inputs = from_operands(made, node->operands, node->n_operands);

    return inputs ? husk_py_from_call(&node->call, inputs) : NULL;
}

/* (the op's name, its predicate or None, its subgraphs' names, its operand lists, its options) */
static PyObject *describe_control(PyObject *made, const HuskGraphNode *node)
{
    const HuskControl *control = node->control;
    HuskControlGroup groups[HUSK_MAX_GROUPS];
    int n_groups = husk_control_groups(control, groups);
    HUSK_PY_OWNED *subgraphs = PyList_New(0);
    HUSK_PY_OWNED *lists = subgraphs ? PyList_New(0) : NULL;
    bool whole = lists != NULL;

    for (int i = 0; whole && i < control->op->n_bodies; i++)
        whole = husk_py_append(subgraphs,
                               control->bodies[i].graph
                                   ? PyUnicode_FromString(husk_graph_spell(node->subgraphs[i]).text)
                                   : Py_NewRef(Py_None));
    for (int i = 0; whole && i < n_groups; i++)
        whole = husk_py_append(
            lists, from_operands(made, node->operands + groups[i].first, groups[i].count));
    if (!whole)
        return NULL;
    return Py_BuildValue(
        "sNOO(NiiLN)", control->op->graph_name,
        control->op == &husk_control_cond ? from_operand(made, node->operands) : Py_NewRef(Py_None),
        subgraphs, lists,
        from_ints((HuskInts){control->modes, control->modes ? control->n_leading : 0}),
        (int)control->randomness, (int)control->reverse, (long long)control->length,
        control->attention ? husk_py_from_attention_node(control) : Py_NewRef(Py_None));
}

static PyObject *describe_node(PyObject *made, const HuskGraphNode *node)
{
    if (node->kind == HUSK_GRAPH_CALL)
        return describe_call(made, node);
    if (node->kind == HUSK_GRAPH_CONTROL)
        return describe_control(made, node);
    if (node->kind == HUSK_GRAPH_ITEM)
        return Py_BuildValue("Ni", from_operand(made, node->operands), node->position);
    if (node->kind < HUSK_GRAPH_PART)
        return PyTuple_New(0);

    /* (its operands, and what else tells it from others of its kind) */
    PyObject *operands = from_operands(made, node->operands, node->n_operands);
    if (node->kind == HUSK_GRAPH_PART)
        return Py_BuildValue("Ns", operands, node->part_name);
    if (node->kind == HUSK_GRAPH_ARITHMETIC)
        return Py_BuildValue("Ns", operands,
                             husk_notation(husk_expression(node->symbol)->operation)->name);
    if (node->kind == HUSK_GRAPH_GUARD || node->kind == HUSK_GRAPH_FREE)
        return Py_BuildValue("Ns", operands, husk_show_size(node->symbol).text);
    return Py_BuildValue("Ni", operands,
                         node->kind == HUSK_GRAPH_SUBCLASS ? node->index : node->position);
}

static PyObject *fake_value_of(const HuskGraphNode *node)
{
    if (node->symbol && node->kind != HUSK_GRAPH_GUARD)
        return husk_py_from_number(
            husk_number_of_size(node->symbol, husk_dtype_of_size(node->symbol)));
    return node->layout ? husk_py_from_tensor(husk_tensor_make_fake(husk_layout_of(node->layout)))
                        : Py_NewRef(Py_None);
}

static PyObject *describe_place(const HuskPlace *place)
{
    const char *text;
    int length;

    if (!place)
        Py_RETURN_NONE;
    husk_place_quote(place, &text, &length);
    return Py_BuildValue("Niss#", PyUnicode_DecodeFSDefault(place->file), place->line,
                         place->function, text, (Py_ssize_t)length);
}

/* Calls the method of @builder that is named after the kind of @node. */
static PyObject *build(PyObject *builder, PyObject *made, const HuskGraphNode *node)
{
    static const char *const methods[] = {
        [HUSK_GRAPH_INPUT] = "input",       [HUSK_GRAPH_CONSTANT] = "constant",
        [HUSK_GRAPH_CALL] = "call",         [HUSK_GRAPH_CONTROL] = "control",
        [HUSK_GRAPH_ITEM] = "item",         [HUSK_GRAPH_PART] = "part",
        [HUSK_GRAPH_SUBCLASS] = "subclass", [HUSK_GRAPH_SIZE] = "size",
        [HUSK_GRAPH_STRIDE] = "stride",     [HUSK_GRAPH_VALUE] = "value",
        [HUSK_GRAPH_FREE] = "free",         [HUSK_GRAPH_ARITHMETIC] = "arithmetic",
        [HUSK_GRAPH_GUARD] = "guard"};
    HUSK_SCOPE(scope);
    HUSK_PY_OWNED *details = describe_node(made, node);
    HUSK_PY_OWNED *value = details ? fake_value_of(node) : NULL;
    HUSK_PY_OWNED *place = value ? describe_place(node->place) : NULL;

    return place ? PyObject_CallMethod(builder, methods[node->kind], "(sOO)O",
                                       husk_graph_spell(node->name).text, value, place, details)
                 : NULL;
}

/* Has a builder make an object of each node, and returns those of the outputs. */
PyObject *husk_py_graph_nodes(PyObject *module, PyObject *args)
{
    HuskGraph *graph;
    PyObject *builder;

    if (!PyArg_ParseTuple(args, "O&O", husk_py_parse_graph, &graph, &builder))
        return NULL;

    HUSK_PY_OWNED *made = PyList_New(0);
    HUSK_PY_OWNED *outputs = made ? PyList_New(0) : NULL;
    bool whole = outputs != NULL;

    for (int i = 0; whole && i < graph->nodes.count; i++)
        whole = husk_py_append(made, build(builder, made, husk_graph_node(&graph->nodes, i)));
    for (int i = 0; whole && i < graph->outputs.count; i++)
        whole = husk_py_append(
            outputs, PySequence_GetItem(made, husk_graph_node(&graph->outputs, i)->index));
    return whole ? Py_NewRef(outputs) : NULL;
}
