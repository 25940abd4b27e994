#include "gui/attention/walkthrough.h"

#include <math.h>

#define PROBABILITY_DIGITS 4
#define MAX_SOURCE_CHARACTERS 200

typedef struct {
    HuskTrace *trace;
    GArray *rows;
    const HuskFrame *shown; /* the source line that was added last */
} Writer;

static void clear_row(void *data)
{
    HuskWalkthroughRow *row = data;

    husk_text_free(row->what);
    husk_text_free(row->value);
}

static HuskWalkthroughRow add_row(Writer *writer, HuskId frame, bool is_title)
{
    HuskWalkthroughRow row = {husk_text_new(), husk_text_new(), frame, is_title};

    g_array_append_val(writer->rows, row);
    return row;
}

static void add_element(HuskText *text, const HuskElementType *type, const void *element)
{
    char digits[HUSK_ELEMENT_TEXT_SIZE];

    husk_values_format(&(HuskValues){.type = type, .data = element}, 0, HUSK_EXACT_DIGITS, digits);
    husk_text_add(text, isfinite(type->real(element, 0)) ? HUSK_STYLE_PLAIN : HUSK_STYLE_ALERT, 0,
                  "%s", digits);
}

static void add_real(HuskText *text, const HuskElementType *type, double real)
{
    float single = (float)real;

    add_element(text, type, type->size == sizeof single ? (void *)&single : (void *)&real);
}

static void add_number(HuskText *text, const HuskStoredStep *step)
{
    if (step->type->category == HUSK_ELEMENT_FLOAT)
        add_real(text, step->type, step->real);
    else if (step->type->category == HUSK_ELEMENT_BOOL)
        husk_text_plain(text, step->integer ? "True" : "False");
    else
        husk_text_plain(text, "%" G_GINT64_FORMAT, step->integer);
}

static void add_operand(HuskText *text, const HuskStoredProgram *program, int position)
{
    if (program->steps[position].kind == HUSK_STORED_ARGUMENT)
        husk_text_plain(text, "%s", husk_stored_argument_name(position));
    else if (program->steps[position].kind == HUSK_STORED_NUMBER)
        add_number(text, &program->steps[position]);
    else
        husk_text_plain(text, "%%%d", position);
}

static void describe_step(HuskText *text, const HuskStoredProgram *program, int position)
{
    const HuskStoredStep *step = &program->steps[position];

    husk_text_dim(text, "  %%%d = ", position);
    if (step->kind == HUSK_STORED_LOAD)
        husk_text_plain(text, "table%" G_GINT64_FORMAT "[", step->integer);
    else if (step->kind == HUSK_STORED_CAST)
        husk_text_plain(text, "%s(", step->type->name);
    else
        husk_text_plain(text, "%s(", step->op ? step->op : husk_stored_kind_name(step->kind));
    for (int i = 0; i < step->n_operands; i++) {
        husk_text_plain(text, "%s", i ? ", " : "");
        add_operand(text, program, (int)step->operands[i]);
    }
    husk_text_plain(text, step->kind == HUSK_STORED_LOAD ? "]" : ")");
}

static void add_source_line(Writer *writer, const HuskFrame *frame)
{
    const HuskFrame *shown = writer->shown;

    if (!frame || (shown && shown->source == frame->source && shown->line == frame->line))
        return;

    const char *line = husk_source_line(writer->trace, frame->source, frame->line);
    const char *code = line ? line + strspn(line, " \t") : husk_frame_basename(frame);
    g_autofree char *start =
        g_utf8_substring(code, 0, MIN(g_utf8_strlen(code, -1), MAX_SOURCE_CHARACTERS));
    HuskWalkthroughRow row = add_row(writer, frame->id, false);

    husk_text_dim(row.what, "%s", start);
    husk_text_dim(row.value, "line %d", frame->line);
    writer->shown = frame;
}

/* Arguments and numbers appear where they are used. */
static void add_steps(Writer *writer, const HuskStoredProgram *program,
                      const HuskStepValues *values)
{
    if (values->failure)
        husk_text_add(add_row(writer, 0, false).what, HUSK_STYLE_ALERT, 0, "%s", values->failure);
    writer->shown = NULL;
    for (int i = HUSK_TRACE_PROGRAM_ARGUMENTS; i < program->n_steps; i++) {
        const HuskStoredStep *step = &program->steps[i];
        const HuskFrame *frame = husk_frame_get(writer->trace, step->frame);

        if (step->kind == HUSK_STORED_NUMBER)
            continue;
        add_source_line(writer, frame);

        HuskWalkthroughRow row = add_row(writer, frame ? frame->id : 0, false);

        describe_step(row.what, program, i);
        if (values->elements)
            add_element(row.value, step->type, &values->elements[i]);
    }
}

static void add_score_mod(Writer *writer, const HuskHead *head, const HuskHeadCell *cell)
{
    const HuskFusedCall *call = head->call;
    HuskWalkthroughRow title = add_row(writer, 0, true);
    HuskWalkthroughRow score = add_row(writer, 0, false);

    husk_text_plain(title.what, call->score_mod.program.n_steps ? "score_mod" : "No score_mod");
    if (head->absent[HUSK_MAP_MODIFIED])
        husk_text_dim(title.value, "its inputs were not recorded");
    else if (!cell->score_mod.failure)
        add_real(title.value, call->type, cell->values[HUSK_MAP_MODIFIED]);
    husk_text_dim(score.what, "  score = ");
    husk_text_plain(score.what, "q · k × ");
    add_real(score.what, call->type, call->scale);
    if (!head->absent[HUSK_MAP_SCORES])
        add_real(score.value, call->type, cell->values[HUSK_MAP_SCORES]);
    add_steps(writer, &call->score_mod.program, &cell->score_mod);
}

static const char *verdict(const HuskHead *head, const HuskHeadCell *cell)
{
    double block = cell->values[HUSK_MAP_BLOCKS];
    double visible = cell->values[HUSK_MAP_MASK];

    if (block == HUSK_EMPTY_BLOCK)
        return "hidden: the block is skipped";
    if (!head->call->mask_mod.program.n_steps && !isnan(block))
        return "visible";
    if (block == HUSK_FULL_BLOCK)
        return "visible: not asked in a full block";
    if (head->absent[HUSK_MAP_MASK])
        return "its inputs were not recorded";
    return visible == 1 ? "True: visible" : visible == 0 ? "False: hidden" : "fails";
}

GArray *husk_walkthrough(HuskTrace *trace, const HuskHead *head, const HuskHeadCell *cell)
{
    Writer writer = {trace, g_array_new(FALSE, FALSE, sizeof(HuskWalkthroughRow)), NULL};
    const HuskStoredProgram *mask_mod = &head->call->mask_mod.program;

    g_array_set_clear_func(writer.rows, clear_row);
    add_score_mod(&writer, head, cell);

    HuskWalkthroughRow title = add_row(&writer, 0, true);

    husk_text_plain(title.what, mask_mod->n_steps ? "mask_mod" : "No mask_mod");
    husk_text_plain(title.value, "%s", verdict(head, cell));
    add_steps(&writer, mask_mod, &cell->mask_mod);
    return writer.rows;
}

void husk_walkthrough_heading(HuskText *text, const HuskHead *head, const HuskHeadCell *cell)
{
    const int64_t *own = head->index + head->call->n_lane_axes;
    double probability = cell->values[HUSK_MAP_PROBABILITIES];
    char digits[HUSK_NUMBER_TEXT_SIZE];

    husk_text_plain(text,
                    "batch %" G_GINT64_FORMAT ", head %" G_GINT64_FORMAT ", query %" G_GINT64_FORMAT
                    ", key %" G_GINT64_FORMAT,
                    own[0], own[1], cell->query, cell->key);
    if (head->absent[HUSK_MAP_PROBABILITIES])
        return;
    husk_text_plain(text, ": probability ");
    husk_text_add(text, isfinite(probability) ? HUSK_STYLE_PLAIN : HUSK_STYLE_ALERT, 0, "%s",
                  husk_format_real(probability, PROBABILITY_DIGITS, digits));
}
