/* The tensors that a script starts from: in its text if they are small, else in its .npz. */
#include "recorder/export/repro/write.h"

enum {
    MAX_INLINE_ELEMENTS = 64,
    MAX_ROW_WIDTH = 72,
};

HuskValues *husk_data_read(HuskScript *script, HuskId tensor, const HuskLanes *lanes,
                           const GArray *picks)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, tensor, &error);
    HuskValues *values = onion ? husk_values_read(script->trace, onion, 0, lanes, &error) : NULL;

    if (!values)
        husk_script_fail(script,
                         husk_script_text(script, "it needs tensor #%" G_GINT64_FORMAT ": %s",
                                          tensor, error->message));
    for (guint i = 0; values && picks && i < picks->len; i++) {
        HuskPick pick = g_array_index(picks, HuskPick, i);

        if (pick.axis >= values->ndim || pick.index >= values->shape[pick.axis])
            continue;
        values->data = (const char *)values->data +
                       (size_t)(pick.index * values->strides[pick.axis]) * values->type->size;
        values->count /= values->shape[pick.axis];
        values->shape[pick.axis] = 1;
    }
    return values;
}

static const char *element_at(const HuskValues *values, int64_t offset,
                              char text[HUSK_ELEMENT_TEXT_SIZE])
{
    if (values->type->category == HUSK_ELEMENT_BOOL)
        return values->type->integer(values->data, offset) ? "True" : "False";
    return husk_values_format(values, offset, HUSK_EXACT_DIGITS, text);
}

/* Recurses over axes. A negative @column keeps it to one line. */
static void append_elements(GString *out, const HuskValues *values, int axis, int64_t offset,
                            int column)
{
    char text[HUSK_ELEMENT_TEXT_SIZE];
    gsize row_start = out->len;

    if (axis == values->ndim) {
        g_string_append(out, element_at(values, offset, text));
        return;
    }
    g_string_append_c(out, '[');
    for (int64_t i = 0; i < values->shape[axis]; i++) {
        bool breaks = column >= 0 && (axis < values->ndim - 1 ||
                                      out->len - row_start + (gsize)column > MAX_ROW_WIDTH + 12);

        if (i && breaks) {
            g_string_append_printf(out, ",\n%*s", column + axis + 1, "");
            row_start = out->len;
        } else if (i) {
            g_string_append(out, ", ");
        }
        append_elements(out, values, axis + 1, offset + i * values->strides[axis], column);
    }
    g_string_append_c(out, ']');
}

static bool equals_first(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                         void *data)
{
    const char *bytes = values->data;
    size_t size = values->type->size;

    for (int64_t i = 0; i < length; i++) {
        if (memcmp(bytes, bytes + (size_t)(offset + i * stride) * size, size) != 0)
            return false;
    }
    return true;
}

static const char *shape_of(HuskScript *script, const HuskValues *values)
{
    g_autoptr(GPtrArray) sizes = g_ptr_array_new();

    for (int i = 0; i < values->ndim; i++)
        g_ptr_array_add(sizes,
                        (char *)husk_script_text(script, "%" G_GINT64_FORMAT, values->shape[i]));
    return husk_python_tuple(script, sizes);
}

static const char *stored_expression(HuskPage *page, const HuskValues *values)
{
    HuskScript *script = page->script;
    const char *cast =
        values->type->numpy ? "" : husk_script_text(script, ".to(torch.%s)", values->type->name);

    g_ptr_array_add(page->stored, husk_values_copy(values));
    return husk_script_text(script, "torch.tensor(stored[\"a%u\"])%s", page->stored->len, cast);
}

const char *husk_data_expression(HuskPage *page, const HuskValues *values, int column)
{
    HuskScript *script = page->script;
    char first[HUSK_ELEMENT_TEXT_SIZE];

    if (!values)
        return "None";
    script->job->summary.values++;
    if (values->count == 0)
        return husk_script_text(script, "torch.empty(%s, dtype=torch.%s)", shape_of(script, values),
                                values->type->name);
    if (values->type->category == HUSK_ELEMENT_COMPLEX || values->count > HUSK_MAX_STORED_ELEMENTS)
        return stored_expression(page, values);

    bool is_implied = g_str_equal(values->type->name, "float32") ||
                      g_str_equal(values->type->name, "int64") ||
                      g_str_equal(values->type->name, "bool");
    const char *dtype =
        is_implied ? "" : husk_script_text(script, ", dtype=torch.%s", values->type->name);
    if (values->count > 2 && husk_values_foreach(values, equals_first, NULL))
        return husk_script_text(script, "torch.full(%s, %s%s)", shape_of(script, values),
                                element_at(values, 0, first), dtype);
    if (values->count > MAX_INLINE_ELEMENTS)
        return stored_expression(page, values);

    g_autoptr(GString) elements = g_string_new(NULL);
    append_elements(elements, values, 0, 0, -1);
    if (column >= 0 && elements->len + (gsize)column > MAX_ROW_WIDTH)
        append_elements(g_string_truncate(elements, 0), values, 0, 0,
                        column + (int)strlen("torch.tensor("));
    return husk_script_text(script, "torch.tensor(%s%s)", elements->str, dtype);
}

/* A view that was refused needs the strides back, as far as the order of the axes gives them. */
static const char *layout_of(HuskScript *script, const HuskValues *values)
{
    const char *text = "";

    if (!script->error || !g_str_equal(script->goal->event.name, "view"))
        return text;
    for (int i = 0; i < values->ndim && !*text; i++) {
        for (int k = i + 1; k < values->ndim; k++) {
            if (values->strides[i] < values->strides[k] && values->shape[i] > 1 &&
                values->shape[k] > 1)
                text = husk_script_text(script, ".transpose(%d, %d).contiguous().transpose(%d, %d)",
                                        i, k, i, k);
        }
    }
    return text;
}

void husk_write_data(HuskPage *page)
{
    HuskScript *script = page->script;

    for (guint i = 0; i < script->values->len && !script->problem; i++) {
        HuskScriptValue *value = script->values->pdata[i];

        if (!value->is_data || !value->uses)
            continue;

        g_autoptr(HuskValues) values = husk_data_read(script, value->tensor, NULL, value->picks);
        const char *name = husk_name_value(page, value);
        if (!values)
            return;

        /* The trace does not say which tensors required grad. */
        value->requires_grad = script->uses_autograd && !value->is_written &&
                               husk_element_type_is_inexact(values->type);
        husk_page_line(page, "%s = %s%s%s", name,
                       husk_data_expression(page, values, (int)strlen(name) + 3),
                       layout_of(script, values), value->requires_grad ? ".requires_grad_()" : "");
    }
}
