/* Contractions. Each axis gets a label, and pairs of operands are multiplied until one is left. */
#include <string.h>

#include "engine/ops/linalg/matrices.h"
#include "engine/symbolic/arguments.h"

/* The axes of an ellipsis come first, then the letters in the order of an implicit output. */
enum {
    FIRST_LETTER = HUSK_MAX_DIMS,
    N_LABELS = 2 * HUSK_MAX_DIMS
};

typedef struct {
    int count;
    int items[N_LABELS];
} Labels;

typedef struct {
    HuskTensor *tensor;
    Labels labels;
} Term;

typedef struct {
    const char *who;
    Term *terms;
    int n_terms;
    Labels output;
    HuskSize sizes[N_LABELS];
} Contraction;

static int position(const Labels *labels, int label)
{
    for (int i = 0; i < labels->count; i++) {
        if (labels->items[i] == label)
            return i;
    }
    return -1;
}

static bool has(const Labels *labels, int label)
{
    return position(labels, label) >= 0;
}

static void add_label(Labels *labels, int label)
{
    labels->items[labels->count++] = label;
}

static void add_labels(Labels *labels, const Labels *more)
{
    for (int i = 0; i < more->count; i++)
        add_label(labels, more->items[i]);
}

static void remove_at(Labels *labels, int at)
{
    labels->count--;
    memmove(&labels->items[at], &labels->items[at + 1], (size_t)(labels->count - at) * sizeof(int));
}

/* ---- Contracting ---- */

/* Whether the output needs @label, or a term other than numbers @a and @b does. */
static bool is_needed(const Contraction *all, int label, int a, int b)
{
    for (int i = 0; i < all->n_terms; i++) {
        if (i != a && i != b && has(&all->terms[i].labels, label))
            return true;
    }
    return has(&all->output, label);
}

static HuskSize size_of(const Contraction *all, const Labels *labels)
{
    HuskSize product = 1;

    for (int i = 0; i < labels->count; i++)
        product = husk_size_mul(product, all->sizes[labels->items[i]]);
    return product;
}

static void push_sizes(HuskSizes *sizes, const Contraction *all, const Labels *labels)
{
    for (int i = 0; i < labels->count; i++)
        husk_sizes_push(sizes, all->sizes[labels->items[i]]);
}

/* The tensor of @term with its axes in the order of their labels in @order. */
static HuskTensor *arranged(const Term *term, const Labels *order)
{
    HuskSizes axes = {0};
    bool moves = false;

    for (int i = 0; i < order->count; i++) {
        int axis = position(&term->labels, order->items[i]);

        if (axis < 0)
            continue;
        moves |= axis != axes.count;
        husk_sizes_push(&axes, axis);
    }
    return moves ? husk_permute(term->tensor, husk_ints(&axes)) : term->tensor;
}

/* What becomes of each label when two terms are multiplied. */
typedef struct {
    Labels stack, rows, columns, summed;
    Labels kept; /* the first three, in that order */
} Roles;

static Roles roles_in(const Contraction *all, int a, int b)
{
    const Labels *left = &all->terms[a].labels;
    const Labels *right = &all->terms[b].labels;
    Roles roles = {0};

    for (int i = 0; i < left->count; i++) {
        int label = left->items[i];

        if (!has(right, label))
            add_label(&roles.rows, label);
        else
            add_label(is_needed(all, label, a, b) ? &roles.stack : &roles.summed, label);
    }
    for (int i = 0; i < right->count; i++) {
        if (!has(left, right->items[i]))
            add_label(&roles.columns, right->items[i]);
    }
    add_labels(&roles.kept, &roles.stack);
    add_labels(&roles.kept, &roles.rows);
    add_labels(&roles.kept, &roles.columns);
    return roles;
}

static HuskTensor *as_matrices(const Contraction *all, const Term *term, const Labels *stack,
                               const Labels *rows, const Labels *columns)
{
    Labels order = *stack;
    HuskSizes sizes = {0};

    add_labels(&order, rows);
    add_labels(&order, columns);
    push_sizes(&sizes, all, stack);
    husk_sizes_push(&sizes, size_of(all, rows));
    husk_sizes_push(&sizes, size_of(all, columns));
    return husk_reshape_if_needed(arranged(term, &order), husk_ints(&sizes));
}

static Term multiply(const Contraction *all, int a, int b)
{
    Roles roles = roles_in(all, a, b);
    HuskTensor *left = as_matrices(all, &all->terms[a], &roles.stack, &roles.rows, &roles.summed);
    HuskTensor *right =
        as_matrices(all, &all->terms[b], &roles.stack, &roles.summed, &roles.columns);
    HuskTensor *product = roles.summed.count ? husk_matmul(left, right) : husk_mul(left, right);
    HuskSizes sizes = {0};

    push_sizes(&sizes, all, &roles.kept);
    return (Term){husk_reshape_if_needed(product, husk_ints(&sizes)), roles.kept};
}

/* Takes the pair with the smallest product, and of those the first. */
static void multiply_one_pair(Contraction *all)
{
    HuskSize least = INT64_MAX;
    int left = 0, right = 1;

    for (int a = 0; all->n_terms > 2 && a < all->n_terms; a++) {
        for (int b = a + 1; b < all->n_terms; b++) {
            Roles roles = roles_in(all, a, b);

            if (husk_example_of(size_of(all, &roles.kept)) < least) {
                least = husk_example_of(size_of(all, &roles.kept));
                left = a;
                right = b;
            }
        }
    }
    all->terms[left] = multiply(all, left, right);
    for (all->n_terms--; right < all->n_terms; right++)
        all->terms[right] = all->terms[right + 1];
}

static bool take_diagonals(Term *term, const char *who)
{
    for (int axis = 0; term->tensor && axis < term->labels.count; axis++) {
        int label = term->labels.items[axis];
        int first = position(&term->labels, label);

        if (first == axis)
            continue;
        if (!husk_size_eq(term->tensor->sizes[first], term->tensor->sizes[axis])) {
            return husk_fail_shape("%s: a label is repeated on axes of different sizes in %s", who,
                                   husk_show(term->tensor).text);
        }
        term->tensor = husk_diagonal(term->tensor, 0, first, axis);
        remove_at(&term->labels, axis);
        remove_at(&term->labels, first);
        add_label(&term->labels, label);
        axis = 0;
    }
    return term->tensor != NULL;
}

static bool find_sizes(Contraction *all)
{
    const HuskTensor *sources[N_LABELS] = {0};

    for (const Term *term = all->terms; term < all->terms + all->n_terms; term++) {
        for (int axis = 0; axis < term->labels.count; axis++) {
            int label = term->labels.items[axis];
            HuskSize size = term->tensor->sizes[axis];

            if (!sources[label] || husk_size_eq(all->sizes[label], 1)) {
                all->sizes[label] = size;
                sources[label] = term->tensor;
            } else if (!husk_size_eq(size, 1) && !husk_size_eq(size, all->sizes[label])) {
                return husk_fail_shape("%s: an axis of size %" PRId64
                                       " in %s is paired with one of size %" PRId64 " in %s",
                                       all->who, all->sizes[label], husk_show(sources[label]).text,
                                       size, husk_show(term->tensor).text);
            }
        }
    }
    return true;
}

/* An axis that is broadcast may as well not be there. */
static void drop_broadcast_axes(const Contraction *all, Term *term)
{
    for (int axis = term->labels.count - 1; term->tensor && axis >= 0; axis--) {
        if (!husk_size_eq(term->tensor->sizes[axis], all->sizes[term->labels.items[axis]])) {
            term->tensor = husk_squeeze(term->tensor, HUSK_INTS(axis));
            remove_at(&term->labels, axis);
        }
    }
}

static void sum_own_axes(Contraction *all, int i)
{
    Term *term = &all->terms[i];
    HuskSizes axes = {0};

    for (int axis = term->labels.count - 1; axis >= 0; axis--) {
        if (!is_needed(all, term->labels.items[axis], i, i)) {
            husk_sizes_push(&axes, axis);
            remove_at(&term->labels, axis);
        }
    }
    if (axes.count == 0 || !term->tensor)
        return;

    /* The sum of integers is wider than they are, and a product needs one dtype. */
    HuskDType dtype = term->tensor->dtype;
    term->tensor = husk_sum(term->tensor, husk_ints(&axes), false);
    if (all->n_terms > 1 && dtype == HUSK_INT32)
        term->tensor = husk_to(term->tensor, dtype);
}

static HuskTensor *contract(Contraction *all)
{
    for (int i = 0; i < all->n_terms; i++) {
        if (!take_diagonals(&all->terms[i], all->who))
            return NULL;
    }
    if (!find_sizes(all))
        return NULL;
    for (int i = 0; i < all->n_terms; i++)
        drop_broadcast_axes(all, &all->terms[i]);
    for (int i = 0; i < all->n_terms; i++)
        sum_own_axes(all, i);
    while (all->n_terms > 1 && !husk_thread.failed)
        multiply_one_pair(all);
    return husk_thread.failed ? NULL : arranged(&all->terms[0], &all->output);
}

/* ---- Equations ---- */

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

typedef struct {
    const char *equation;
    const char *next;
} Parser;

#define refuse_equation(parser, complaint, ...)                                 \
    husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS, "einsum: in '%s', " complaint, \
              (parser)->equation, __VA_ARGS__)

/* Reads up to a comma, an arrow or the end.
 * Sets @ellipsis to its place among the letters, or -1. */
static bool parse_subscripts(Parser *parser, Labels *labels, int *ellipsis)
{
    *ellipsis = -1;
    labels->count = 0;
    for (; *parser->next && *parser->next != ',' && strncmp(parser->next, "->", 2) != 0;
         parser->next++) {
        const char *letter = strchr(letters, *parser->next);

        if (letter && labels->count == HUSK_MAX_DIMS)
            return refuse_equation(parser, "a tensor has more than %d subscripts", HUSK_MAX_DIMS);
        if (letter) {
            add_label(labels, FIRST_LETTER + (int)(letter - letters));
        } else if (*ellipsis < 0 && strncmp(parser->next, "...", 3) == 0) {
            *ellipsis = labels->count;
            parser->next += 2;
        } else if (*parser->next != ' ') {
            return refuse_equation(parser,
                                   "the subscripts of a tensor must be letters and at most one "
                                   "ellipsis, which fails at '%s'",
                                   parser->next);
        }
    }
    return true;
}

/* Ellipses line up from the right, so the last axis of each has the same label. */
static void spell_out_ellipsis(Labels *labels, int at, int width)
{
    memmove(&labels->items[at + width], &labels->items[at],
            (size_t)(labels->count - at) * sizeof(int));
    for (int i = 0; i < width; i++)
        labels->items[at + i] = FIRST_LETTER - width + i;
    labels->count += width;
}

/* Raises @widest to the number of axes that an ellipsis stands for. */
static bool parse_operands(Parser *parser, Contraction *all, int *widest)
{
    for (int i = 0; i < all->n_terms; i++) {
        Term *term = &all->terms[i];
        int ellipsis;

        if (!parse_subscripts(parser, &term->labels, &ellipsis))
            return false;
        if ((*parser->next == ',') != (i + 1 < all->n_terms)) {
            return refuse_equation(parser, "the subscripts are not for the %d tensors given",
                                   all->n_terms);
        }
        parser->next += *parser->next == ',';

        int unnamed = term->tensor->ndim - term->labels.count;
        if (unnamed < 0 || (unnamed > 0 && ellipsis < 0)) {
            return refuse_equation(parser, "operand %d has %d subscripts but is %s", i,
                                   term->labels.count, husk_show(term->tensor).text);
        }
        if (ellipsis >= 0)
            spell_out_ellipsis(&term->labels, ellipsis, unnamed);
        *widest = unnamed > *widest ? unnamed : *widest;
    }
    return true;
}

static bool parse_output(Parser *parser, Contraction *all, int widest)
{
    int uses[N_LABELS] = {0};
    int ellipsis = 0;

    for (const Term *term = all->terms; term < all->terms + all->n_terms; term++) {
        for (int i = 0; i < term->labels.count; i++)
            uses[term->labels.items[i]]++;
    }
    if (*parser->next) {
        parser->next += strlen("->");
        if (!parse_subscripts(parser, &all->output, &ellipsis))
            return false;
        if (*parser->next)
            return refuse_equation(parser, "'%s' follows the output", parser->next);
    } else {
        for (int label = FIRST_LETTER; label < N_LABELS; label++) {
            if (uses[label] == 1)
                add_label(&all->output, label);
        }
    }
    for (int i = 0; i < all->output.count; i++) {
        int label = all->output.items[i];

        if (uses[label] == 0 || position(&all->output, label) != i) {
            return refuse_equation(parser, "the output's %c %s", letters[label - FIRST_LETTER],
                                   uses[label] ? "is repeated" : "is in no operand");
        }
    }
    if (ellipsis >= 0)
        spell_out_ellipsis(&all->output, ellipsis, widest);
    return true;
}

static HuskTensor *compose_einsum(HuskCall *call)
{
    Parser parser = {call->args[0].text, call->args[0].text};
    Contraction all = {.who = "einsum", .n_terms = call->n_in};
    int widest = 0;

    if (call->n_in == 0)
        return husk_fail_shape("einsum needs at least one tensor");
    all.terms = HUSK_SCRATCH(Term, call->n_in);
    if (!all.terms)
        return NULL;
    for (int i = 0; i < call->n_in; i++)
        all.terms[i].tensor = call->in[i];
    if (!parse_operands(&parser, &all, &widest) || !parse_output(&parser, &all, widest))
        return NULL;

    HuskTensor *result = contract(&all);
    return result == call->in[0] ? husk_alias(result) : result;
}
HUSK_COMPOSITE(einsum, einsum, "str equation, Tensor[] operands");

/* ---- Pairs of axes ---- */

static HuskTensor *contract_axes(const HuskCall *call, HuskInts left, HuskInts right)
{
    Term terms[2] = {{.tensor = call->in[0]}, {.tensor = call->in[1]}};
    Contraction all = {.who = call->op->name, .terms = terms, .n_terms = 2};

    if (!husk_require_one_dtype(call))
        return NULL;
    for (int side = 0; side < 2; side++) {
        for (int axis = 0; axis < terms[side].tensor->ndim; axis++)
            add_label(&terms[side].labels, side * HUSK_MAX_DIMS + axis);
        add_labels(&all.output, &terms[side].labels);
    }
    for (int i = 0; i < left.count; i++) {
        int64_t a = left.items[i], b = right.items[i];

        if (!husk_wrap_dim(&a, call->in[0]->ndim, all.who) ||
            !husk_wrap_dim(&b, call->in[1]->ndim, all.who))
            return NULL;
        if (!has(&all.output, (int)a) || !has(&all.output, HUSK_MAX_DIMS + (int)b)) {
            return husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS,
                             "%s: %s and %s must each name distinct axes of their tensor", all.who,
                             husk_show_ints(left).text, husk_show_ints(right).text);
        }
        remove_at(&all.output, position(&all.output, (int)a));
        remove_at(&all.output, position(&all.output, HUSK_MAX_DIMS + (int)b));
        terms[1].labels.items[b] = (int)a;
    }
    return contract(&all);
}

static HuskTensor *compose_tensordot(HuskCall *call)
{
    HuskInts left = call->args[0].ints, right = call->args[1].ints;

    if (left.count != right.count) {
        return husk_fail_shape("tensordot: the axes %s and %s do not pair up",
                               husk_show_ints(left).text, husk_show_ints(right).text);
    }
    return contract_axes(call, left, right);
}
HUSK_COMPOSITE(tensordot, tensordot, "Tensor a, Tensor b, int[] dims_a, int[] dims_b");

static HuskTensor *compose_inner(HuskCall *call)
{
    HuskTensor *left = call->in[0], *right = call->in[1];

    if (left->ndim == 0 || right->ndim == 0)
        return husk_mul(left, right);
    if (!husk_size_eq(husk_columns(left), husk_columns(right))) {
        return husk_fail_shape("inner: the last sizes of %s and %s differ", husk_show(left).text,
                               husk_show(right).text);
    }
    return contract_axes(call, HUSK_INTS(-1), HUSK_INTS(-1));
}
HUSK_COMPOSITE(inner, inner, "Tensor self, Tensor other");
