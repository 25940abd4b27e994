/* A graph as Python that a person can read. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/attention/attention.h"
#include "engine/core/describe.h"
#include "engine/graph/graph.h"
#include "engine/higher_order/control.h"
#include "engine/ops/table.h"
#include "engine/symbolic/guards.h"

enum {
    INDENT = 4,
    MOST_DIGITS = 17, /* that a double needs */
};

typedef struct {
    FILE *stream;
    const HuskListingStyle *style;
    int n_items; /* of the list that is being written */
    const HuskGraph *graph;
} Pen;

HuskGraphWord husk_graph_spell(HuskGraphName name)
{
    HuskGraphWord word;
    const char *joint = strcmp(name.stem, HUSK_GRAPH_CONSTANT_STEM) == 0 ? "" : "_";

    if (name.ordinal < 0)
        snprintf(word.text, sizeof word.text, "%.100s", name.stem);
    else
        snprintf(word.text, sizeof word.text, "%.100s%s%d", name.stem, joint, name.ordinal);
    return word;
}

const char *husk_graph_op_name(const HuskCall *call)
{
    return call->in_place ? call->in_place : husk_entry_of(call->op)->graph_name;
}

void husk_place_quote(const HuskPlace *place, const char **start, int *length)
{
    const char *line = place->text ? place->text : "";

    for (int number = 1; number < place->line && *line; number++) {
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    *start = line + strspn(line, " \t");
    *length = (int)strcspn(*start, "\r\n");
}

static void next_item(Pen *pen)
{
    fputs(pen->n_items++ ? ", " : "", pen->stream);
}

/* An argument names the node that computes it, and an annotation spells the expression out. */
static void write_size(Pen *pen, HuskSize size, bool is_argument)
{
    const HuskGraphNode *node =
        is_argument && husk_is_symbolic(size) ? husk_graph_scalar(pen->graph, size) : NULL;

    fputs(node ? husk_graph_spell(node->name).text : husk_show_size(size).text, pen->stream);
}

static void write_ints(Pen *pen, HuskInts ints, bool is_argument)
{
    fputc('[', pen->stream);
    for (int i = 0; i < ints.count; i++) {
        fputs(i ? ", " : "", pen->stream);
        write_size(pen, ints.items[i], is_argument);
    }
    fputc(']', pen->stream);
}

/* With as few digits as give the number back. */
static void write_real(Pen *pen, double real)
{
    char digits[2 * MOST_DIGITS];

    if (isnan(real) || isinf(real)) {
        fputs(isnan(real) ? "nan" : real < 0 ? "-inf" : "inf", pen->stream);
        return;
    }
    for (int count = MOST_DIGITS - 2; count <= MOST_DIGITS; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    if (strchr(digits, ','))
        *strchr(digits, ',') = '.';
    fprintf(pen->stream, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
}

static void write_operand(Pen *pen, const HuskGraphOperand *operand)
{
    const HuskTensor *number = operand->number;

    if (operand->node)
        fputs(husk_graph_spell(operand->node->name).text, pen->stream);
    else if (number == husk_none())
        fputs("None", pen->stream);
    else if (number->dtype == HUSK_BOOL)
        fputs(husk_number_value(number) != 0 ? "True" : "False", pen->stream);
    else if (number->dtype == HUSK_INT64)
        fprintf(pen->stream, "%" PRId64, *(const int64_t *)husk_data(number));
    else
        write_real(pen, husk_number_value(number));
}

static void write_list(Pen *pen, const HuskGraphOperand *operands, int count)
{
    fputc('[', pen->stream);
    for (int i = 0; i < count; i++) {
        fputs(i ? ", " : "", pen->stream);
        write_operand(pen, &operands[i]);
    }
    fputc(']', pen->stream);
}

static void write_argument(Pen *pen, HuskType type, const HuskArg *arg)
{
    if (arg->absent)
        fputs("None", pen->stream);
    else if (type == HUSK_TYPE_INTS || type == HUSK_TYPE_DIMS)
        write_ints(pen, arg->ints, true);
    else if (type == HUSK_TYPE_FLOAT)
        write_real(pen, arg->real);
    else if (type == HUSK_TYPE_BOOL)
        fputs(arg->flag ? "True" : "False", pen->stream);
    else if (type == HUSK_TYPE_DTYPE)
        fprintf(pen->stream, "torch.%s", husk_dtype_name(arg->dtype));
    else if (type == HUSK_TYPE_TEXT)
        fprintf(pen->stream, "'%s'", arg->text);
    else
        write_size(pen, arg->integer, true);
}

static void write_call(Pen *pen, const HuskGraphNode *node)
{
    const HuskSignature *signature = node->call.signature;

    fprintf(pen->stream, "torch.ops.aten.%s(", husk_graph_op_name(&node->call));
    for (int i = 0; i < signature->count; i++) {
        const HuskParameter *parameter = &signature->parameters[i];
        int index = parameter->index;
        bool by_name = i >= signature->n_positional;

        if (by_name && !husk_is_input(parameter) && node->call.args[index].absent)
            continue;
        next_item(pen);
        if (by_name)
            fprintf(pen->stream, "%s=", parameter->name);
        if (parameter->type == HUSK_TYPE_TENSORS)
            write_list(pen, node->operands + index, node->n_operands - index);
        else if (husk_is_input(parameter))
            write_operand(pen, &node->operands[index]);
        else
            write_argument(pen, parameter->type, &node->call.args[index]);
    }
    fputc(')', pen->stream);
}

static void write_modes(Pen *pen, const HuskControl *control)
{
    fprintf(pen->stream, ", %s=[", control->op->modes_name);
    for (int i = 0; i < control->n_leading; i++) {
        fputs(i ? ", " : "", pen->stream);
        if (control->modes[i] == HUSK_UNMAPPED)
            fputs("None", pen->stream);
        else
            fprintf(pen->stream, "%" PRId64, control->modes[i]);
    }
    fputc(']', pen->stream);
}

static void write_control(Pen *pen, const HuskGraphNode *node)
{
    static const char *const randomness[] = {"error", "same", "different"};
    const HuskControl *control = node->control;
    HuskControlGroup groups[HUSK_MAX_GROUPS];
    int n_groups = husk_control_groups(control, groups);

    fprintf(pen->stream, "torch.ops.higher_order.%s(", control->op->graph_name);
    if (control->op == &husk_control_cond) {
        next_item(pen);
        write_operand(pen, node->operands);
    }
    for (int i = 0; i < control->op->n_bodies; i++) {
        next_item(pen);
        if (control->bodies[i].graph)
            fprintf(pen->stream, "self.%s", husk_graph_spell(node->subgraphs[i]).text);
        else
            fputs("None", pen->stream);
    }
    for (int i = 0; i < n_groups; i++) {
        next_item(pen);
        write_list(pen, node->operands + groups[i].first, groups[i].count);
    }
    if (control->modes)
        write_modes(pen, control);
    if (control->randomness != HUSK_RANDOMNESS_ERROR)
        fprintf(pen->stream, ", randomness='%s'", randomness[control->randomness]);
    if (control->attention) {
        fputs(", scale=", pen->stream);
        write_real(pen, control->attention->scale);
    }
    if (control->reverse)
        fputs(", reverse=True", pen->stream);
    if (control->op == &husk_control_scan && control->n_mapped == 0)
        fprintf(pen->stream, ", length=%" PRId64, control->length);
    fputc(')', pen->stream);
}

static void write_target(Pen *pen, const HuskGraphNode *node)
{
    static const char *const dtypes[HUSK_N_DTYPES] = {"b8", "i32", "i64", "f32", "f64"};
    const HuskTensor *layout = node->layout;

    fputs(husk_graph_spell(node->name).text, pen->stream);
    if (node->symbol && pen->style->annotates)
        fprintf(pen->stream, ": \"Sym(%s)\"", husk_show_size(node->symbol).text);
    if (!layout || !pen->style->annotates)
        return;
    fprintf(pen->stream, ": \"%s%s%s", node->class_name ? node->class_name : "",
            node->class_name ? "(" : "", dtypes[layout->dtype]);
    write_ints(pen, husk_sizes_of(layout), false);
    if (pen->style->notes.strides)
        write_ints(pen, (HuskInts){husk_strides(layout), layout->ndim}, false);
    fprintf(pen->stream, "%s%s\"", pen->style->notes.devices ? "cpu" : "",
            node->class_name ? ")" : "");
}

static void start_line(Pen *pen, int depth)
{
    fprintf(pen->stream, "%*s", pen->style->indent + depth * INDENT, "");
    pen->n_items = 0;
}

static void write_source(Pen *pen, const HuskPlace *place)
{
    const char *text;
    int length;

    husk_place_quote(place, &text, &length);
    start_line(pen, 1);
    fputs("# File: ", pen->stream);
    for (const char *letter = place->file; *letter; letter++)
        fputc(*letter == '\n' || *letter == '\r' ? '?' : *letter, pen->stream);
    fprintf(pen->stream, ":%d in %s%s%.*s\n", place->line, place->function,
            length ? ", code: " : "", length, text);
}

static void write_arithmetic(Pen *pen, const HuskGraphNode *node)
{
    const HuskNotation *notation = husk_notation(husk_expression(node->symbol)->operation);

    fputs(notation->before, pen->stream);
    write_operand(pen, &node->operands[0]);
    if (notation->between) {
        fputs(notation->between, pen->stream);
        write_operand(pen, &node->operands[1]);
    }
    fputs(notation->after, pen->stream);
}

/* What is taken from, or made of, other values without an op. */
static void write_access(Pen *pen, const HuskGraphNode *node)
{
    if (node->kind == HUSK_GRAPH_SUBCLASS) {
        fprintf(pen->stream, "%s.__tensor_unflatten__(", node->class_name);
        write_list(pen, node->operands, node->n_operands);
        fputc(')', pen->stream);
        return;
    }
    if (node->kind == HUSK_GRAPH_FREE) {
        fprintf(pen->stream, "outer.%s", husk_show_size(node->symbol).text);
        return;
    }
    write_operand(pen, node->operands);
    if (node->kind == HUSK_GRAPH_ITEM)
        fprintf(pen->stream, "[%d]", node->position);
    else if (node->kind == HUSK_GRAPH_PART)
        fprintf(pen->stream, ".%s", node->part_name);
    else if (node->kind == HUSK_GRAPH_VALUE)
        fputs(".item()", pen->stream);
    else
        fprintf(pen->stream, ".%s(%d)", node->kind == HUSK_GRAPH_SIZE ? "size" : "stride",
                node->position);
}

static void write_node(Pen *pen, const HuskGraphNode *node)
{
    start_line(pen, 1);
    if (node->kind == HUSK_GRAPH_GUARD) {
        fprintf(pen->stream, "torch._check(%s)  # guard: %s\n",
                husk_graph_spell(node->operands->node->name).text,
                husk_show_size(node->symbol).text);
        return;
    }
    write_target(pen, node);
    fputs(" = ", pen->stream);
    if (node->kind == HUSK_GRAPH_CONSTANT)
        fprintf(pen->stream, "self.%s", husk_graph_spell(node->name).text);
    else if (node->kind == HUSK_GRAPH_CALL)
        write_call(pen, node);
    else if (node->kind == HUSK_GRAPH_CONTROL)
        write_control(pen, node);
    else if (node->kind == HUSK_GRAPH_ARITHMETIC)
        write_arithmetic(pen, node);
    else
        write_access(pen, node);
    fputs(node->no_grad ? "  # no_grad\n" : "\n", pen->stream);
}

static bool is_same_line(const HuskPlace *a, const HuskPlace *b)
{
    return a && a->line == b->line && strcmp(a->file, b->file) == 0;
}

static void write_forward(const HuskGraph *graph, Pen *pen)
{
    const HuskPlace *quoted = NULL;

    start_line(pen, 0);
    fputs("def forward(self", pen->stream);
    for (int i = 0; i < graph->inputs.count; i++) {
        fputs(", ", pen->stream);
        write_target(pen, husk_graph_node(&graph->inputs, i));
    }
    fputs("):\n", pen->stream);
    for (int i = 0; i < graph->nodes.count; i++) {
        const HuskGraphNode *node = husk_graph_node(&graph->nodes, i);

        if (node->kind == HUSK_GRAPH_INPUT)
            continue;
        if (pen->style->quotes_source && node->place && !is_same_line(quoted, node->place)) {
            fputs(quoted ? "\n" : "", pen->stream);
            write_source(pen, quoted = node->place);
        }
        write_node(pen, node);
    }
    if (!graph->finished)
        return;
    start_line(pen, 1);
    fputs("return (", pen->stream);
    for (int i = 0; i < graph->outputs.count; i++) {
        next_item(pen);
        fputs(husk_graph_spell(husk_graph_node(&graph->outputs, i)->name).text, pen->stream);
    }
    fputs(graph->outputs.count == 1 ? ",)\n" : ")\n", pen->stream);
}

char *husk_graph_code(const HuskGraph *graph, const HuskListingStyle *style)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);

    if (!stream)
        return NULL;
    write_forward(graph, &(Pen){stream, style, 0, graph});

    bool written = !ferror(stream);
    if (fclose(stream) == 0 && written)
        return text;
    free(text);
    return NULL;
}

static void write_class(const HuskGraph *graph, const char *name, FILE *stream,
                        HuskListingStyle style)
{
    fprintf(stream, "%*sclass %s(torch.nn.Module):\n", style.indent, "", name);
    style.indent += INDENT;
    write_forward(graph, &(Pen){stream, &style, 0, graph});
    for (int i = 0; i < graph->nodes.count; i++) {
        const HuskGraphNode *node = husk_graph_node(&graph->nodes, i);

        for (int j = 0; node->control && j < node->control->op->n_bodies; j++) {
            if (!node->control->bodies[j].graph)
                continue;
            fputc('\n', stream);
            write_class(node->control->bodies[j].graph, husk_graph_spell(node->subgraphs[j]).text,
                        stream, style);
        }
    }
}

bool husk_graph_print(const HuskGraph *graph, FILE *stream, const HuskPrintOptions *options)
{
    HuskListingStyle style = {options ? *options : (HuskPrintOptions){0}, true, true, 0};

    if (!graph || !stream)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "printing needs a graph and a stream");
    write_class(graph, graph->name, stream, style);
    return !ferror(stream) || husk_fail(HUSK_ERROR_OS, NULL, "cannot print the graph");
}
