/* Expressions as Python. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "engine/symbolic/expression.h"

enum {
    MAX_DEPTH = 24,
};

const HuskNotation *husk_notation(HuskOperation operation)
{
    static const HuskNotation notations[] = {
        [HUSK_ADD] = {"add", "", " + ", "", 4},
        [HUSK_SUB] = {"sub", "", " - ", "", 4},
        [HUSK_MUL] = {"mul", "", "*", "", 5},
        [HUSK_FLOOR_DIV] = {"floordiv", "", "//", "", 5},
        [HUSK_MOD] = {"mod", "", " % ", "", 5},
        [HUSK_MIN] = {"sym_min", "min(", ", ", ")", 0},
        [HUSK_MAX] = {"sym_max", "max(", ", ", ")", 0},
        [HUSK_TRUE_DIV] = {"truediv", "", "/", "", 5},
        [HUSK_POW] = {"pow", "pow(", ", ", ")", 0},
        [HUSK_EQ] = {"eq", "", " == ", "", 3},
        [HUSK_NE] = {"ne", "", " != ", "", 3},
        [HUSK_LT] = {"lt", "", " < ", "", 3},
        [HUSK_LE] = {"le", "", " <= ", "", 3},
        [HUSK_AND] = {"and_", "", " and ", "", 2},
        [HUSK_OR] = {"or_", "", " or ", "", 1},
        [HUSK_TO_REAL] = {"sym_float", "float(", NULL, ")", 0},
        [HUSK_FLOOR] = {"floor", "floor(", NULL, ")", 0},
        [HUSK_CEIL] = {"ceil", "ceil(", NULL, ")", 0},
        [HUSK_TRUNC] = {"trunc", "int(", NULL, ")", 0},
        [HUSK_ROUND] = {"round", "round(", NULL, ")", 0},
    };

    return &notations[operation];
}

typedef struct {
    char *end;
    size_t room;
} Pen;

static void put(Pen *pen, const char *text)
{
    if (!text)
        return;

    size_t length = strnlen(text, pen->room);
    memcpy(pen->end, text, length);
    pen->end += length;
    pen->room -= length;
}

static void put_leaf(Pen *pen, HuskSize size)
{
    const HuskExpression *leaf = husk_is_symbolic(size) ? husk_expression(size) : NULL;
    char word[sizeof "-1.2345678901234567e-308"];

    if (!leaf) {
        snprintf(word, sizeof word, "%" PRId64, size);
    } else if (leaf->operation == HUSK_REAL_CONSTANT) {
        snprintf(word, sizeof word, "%.15g", leaf->hint.real);
    } else {
        const char *stem = leaf->operation == HUSK_RAGGED ? "j" : leaf->has_hint ? "s" : "u";

        snprintf(word, sizeof word, "%s%d", stem, leaf->ordinal);
    }
    put(pen, word);
}

/* Brackets go around what binds less tightly than @needed. */
static void put_size(Pen *pen, HuskSize size, int needed, int depth)
{
    if (!husk_is_symbolic(size) || husk_expression(size)->operation < HUSK_ADD) {
        put_leaf(pen, size);
        return;
    }
    if (depth == MAX_DEPTH || pen->room == 0) {
        put(pen, "...");
        return;
    }

    const HuskExpression *expression = husk_expression(size);
    const HuskNotation *notation = husk_notation(expression->operation);
    int binding = notation->binding;
    bool brackets = binding && binding < needed;

    /* "s0 > 4" reads better than "4 < s0". */
    bool turns = (expression->operation == HUSK_LT || expression->operation == HUSK_LE) &&
                 (!husk_is_symbolic(expression->operands[0]) ||
                  husk_expression(expression->operands[0])->operation == HUSK_REAL_CONSTANT);

    put(pen, brackets ? "(" : notation->before);
    put_size(pen, expression->operands[turns], binding + husk_is_relation(expression->operation),
             depth + 1);
    if (notation->between) {
        put(pen, !turns ? notation->between : expression->operation == HUSK_LT ? " > " : " >= ");
        put_size(pen, expression->operands[!turns], binding ? binding + 1 : 0, depth + 1);
    }
    put(pen, brackets ? ")" : notation->after);
}

void husk_spell_size(HuskSize size, char *text, size_t bytes)
{
    Pen pen = {text, bytes - sizeof "..."};

    put_size(&pen, size, 0, 0);
    snprintf(pen.end, sizeof "...", "%s", pen.room ? "" : "...");
}
