/* Writes `vmap(grad(f), in_dims=(None, 0))(w, xs)`, with options that fit the
 * flattened arguments. */
#include "recorder/export/repro/write.h"

static const char *number(HuskScript *script, int value)
{
    return value == HUSK_NOT_MAPPED ? "None" : husk_script_text(script, "%d", value);
}

/* ", in_dims=(None, 0)", or nothing where each is 0. */
static const char *dims_option(HuskScript *script, const char *name, const GPtrArray *dims)
{
    for (guint i = 1; i < dims->len; i++) {
        if (!g_str_equal(dims->pdata[i], dims->pdata[0]))
            return husk_script_text(script, ", %s=%s", name, husk_python_tuple(script, dims));
    }
    return !dims->len || g_str_equal(dims->pdata[0], "0")
               ? ""
               : husk_script_text(script, ", %s=%s", name, (const char *)dims->pdata[0]);
}

static const char *vmap_options(HuskScript *script, const HuskNest *nest)
{
    g_autoptr(GPtrArray) in_dims = g_ptr_array_new();
    g_autoptr(GPtrArray) out_dims = g_ptr_array_new();

    for (guint i = 0; i < nest->passages->len; i++)
        g_ptr_array_add(in_dims,
                        (char *)number(script, g_array_index(nest->passages, HuskPassage, i).dim));
    for (guint i = 0; i < nest->out_dims->len; i++)
        g_ptr_array_add(out_dims, (char *)number(script, g_array_index(nest->out_dims, int, i)));

    const char *in = dims_option(script, "in_dims", in_dims);
    return husk_script_text(script, "%s%s", in, dims_option(script, "out_dims", out_dims));
}

static const char *argnums_option(HuskScript *script, const HuskNest *nest)
{
    g_autoptr(GPtrArray) argnums = g_ptr_array_new();

    for (guint i = 0; i < nest->passages->len; i++) {
        int rank = g_array_index(nest->passages, HuskPassage, i).rank;

        if (rank < 0)
            continue;
        g_ptr_array_set_size(argnums, MAX((int)argnums->len, rank + 1));
        argnums->pdata[rank] = (char *)number(script, (int)i);
    }

    const char *text = husk_python_one_or_tuple(script, argnums);
    return g_str_equal(text, "0") ? "" : husk_script_text(script, ", argnums=%s", text);
}

static const char *options_of(HuskScript *script, const HuskStatement *statement)
{
    const HuskNest *nest = statement->nest;
    const char *flattened = "";

    if (nest->api == HUSK_API_VMAP)
        flattened = vmap_options(script, nest);
    else if (nest->api != HUSK_API_FUNCTIONALIZE && nest->api < HUSK_API_VJP)
        flattened = argnums_option(script, nest);
    return husk_script_text(script, "%s%s%s", flattened,
                            husk_statement_body(statement)->n_aux ? ", has_aux=True" : "",
                            nest->options);
}

static const char *write_transformed(HuskPage *page, const HuskStatement *statement);

static const char *write_own_function(HuskPage *page, const HuskStatement *statement)
{
    const HuskNest *nest = statement->nest;
    HuskScriptFunction *function = husk_statement_body(statement);
    g_autoptr(GPtrArray) parameters = g_ptr_array_new();

    if (nest->inner)
        return write_transformed(page, nest->inner);
    for (guint i = 0; i < nest->passages->len; i++)
        g_ptr_array_add(parameters, g_array_index(nest->passages, HuskPassage, i).inner);
    husk_write_function(page, function, parameters);
    return function->name;
}

/* A Hessian is recorded as what it is made of: a jacfwd around a jacrev. */
static const char *write_transformed(HuskPage *page, const HuskStatement *statement)
{
    HuskScript *script = page->script;
    const HuskStatement *inner = statement->nest->inner;
    const char *options = options_of(script, statement);
    HuskApi api = statement->nest->api;

    if (api == HUSK_API_HESSIAN && inner && inner->nest->api == HUSK_API_JACREV &&
        g_str_equal(options, options_of(script, inner)))
        statement = inner;
    else if (api == HUSK_API_HESSIAN)
        api = HUSK_API_JACFWD;
    return husk_script_text(script, "%s(%s%s)", husk_api_name(api),
                            write_own_function(page, statement), options);
}

const char *husk_write_nest(HuskPage *page, const HuskStatement *statement)
{
    HuskScript *script = page->script;
    const HuskNest *nest = statement->nest;
    const char *function = nest->api < HUSK_API_VJP ? write_transformed(page, statement)
                                                    : write_own_function(page, statement);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_autoptr(GPtrArray) tangents = g_ptr_array_new();

    for (guint i = 0; i < nest->passages->len; i++) {
        const HuskPassage *passage = &g_array_index(nest->passages, HuskPassage, i);

        g_ptr_array_add(arguments, (char *)husk_script_text(
                                       script, "%s%s", husk_name_value(page, passage->outer),
                                       passage->narrowing ? passage->narrowing : ""));
        if (passage->tangent)
            g_ptr_array_add(tangents, (char *)husk_name_value(page, passage->tangent));
    }
    if (nest->api == HUSK_API_JVP)
        return husk_script_text(script, "jvp(%s, %s, %s%s)", function,
                                husk_python_tuple(script, arguments),
                                husk_python_tuple(script, tangents), options_of(script, statement));

    g_ptr_array_add(arguments, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)arguments->pdata);
    if (nest->api == HUSK_API_VJP)
        return husk_script_text(script, "vjp(%s, %s%s)", function, list,
                                options_of(script, statement));
    return husk_script_text(script, "%s(%s)", function, list);
}
