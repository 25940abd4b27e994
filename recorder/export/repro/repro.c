/* `--format repro`: puts the script together, and saves it with its data. */
#include <errno.h>
#include <stdio.h>

#include "recorder/export/repro/borrow.h"
#include "recorder/export/repro/write.h"
#include "recorder/export/zip-stream.h"
#include "recorder/findings/findings.h"
#include "recorder/read/save.h"

/* ---- The head of the script ---- */

static bool mentions(const GString *code, const char *name, const char *followed_by)
{
    g_autofree char *pattern = g_strdup_printf("(?<![\\w.\"])%s%s", name, followed_by);

    return g_regex_match_simple(pattern, code->str, 0, 0);
}

static void append_import(GString *out, const GString *code, const char *module, const char *names,
                          const char *followed_by)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    int count = 0;

    for (char **name = each; *name; name++) {
        if (!mentions(code, *name, followed_by))
            continue;
        if (count++)
            g_string_append_printf(out, ", %s", *name);
        else
            g_string_append_printf(out, "from %s import %s", module, *name);
    }
    g_string_append(out, count ? "\n" : "");
}

static void append_imports(GString *out, const HuskPage *page)
{
    append_import(out, page->code, "math", "inf nan", "\\b");
    g_string_append(out, page->stored->len ? "import numpy as np\n" : "");
    g_string_append(out, "import torch\n");
    g_string_append(out,
                    mentions(page->code, "F", "\\.") ? "import torch.nn.functional as F\n" : "");
    append_import(out, page->code, "torch.func",
                  "functionalize grad grad_and_value hessian jacfwd jacrev jvp vjp vmap", "\\(");
    append_import(out, page->code, "torch.nn.attention.flex_attention",
                  "create_block_mask flex_attention", "\\(");
}

/* Python would take an encoding from a comment on the first two lines, so those are husk's own. */
static void append_summary(GString *out, HuskScript *script)
{
    const HuskExportOptions *options = &script->job->options;
    g_autoptr(HuskText) text = husk_text_new();

    husk_describe_finding(text, script->trace, script->finding);

    g_autofree char *summary = husk_text_to_plain(text);
    g_string_append_printf(
        out, "# Cut from a recording by husk. It needs only PyTorch.\n#\n# %s: %s\n",
        husk_finding_kind_name(script->finding->kind), husk_python_comment(script, summary));
    for (int i = 0; i < options->n_lanes; i++)
        g_string_append_printf(out, "%s%" G_GINT64_FORMAT "%s", i ? ", " : "# Only lane [",
                               options->lanes[i], i + 1 == options->n_lanes ? "] is kept.\n" : "");
}

/* ---- Saving ---- */

static bool write_companion(const char *draft, const void *data, GError **error)
{
    const HuskPage *page = data;
    HuskExportJob *job = page->script->job;
    g_autofree char *path = g_strconcat(job->output, HUSK_COMPANION_SUFFIX, NULL);
    g_autoptr(HuskZipStream) zip = husk_zip_open(draft, path, error);
    bool written = true;

    if (!zip)
        return false;
    for (guint i = 0; written && i < page->stored->len; i++)
        written = husk_zip_add(zip, husk_script_text(page->script, "a%u.npy", i + 1),
                               page->stored->pdata[i], job->monitor.cancellable, error);
    return husk_zip_close(zip, written ? error : NULL) && written;
}

static bool save(const HuskPage *page, const GString *text, const char *draft, GError **error)
{
    HuskExportJob *job = page->script->job;
    g_autofree char *companion = g_strconcat(job->output, HUSK_COMPANION_SUFFIX, NULL);
    FILE *file = fopen(draft, "wb");
    bool is_whole = file && fwrite(text->str, 1, text->len, file) == text->len;

    if (!file || fclose(file) != 0 || !is_whole)
        return husk_save_failed(job->output, errno, error);
    if (page->stored->len)
        job->summary.has_companion = husk_save(companion, write_companion, page, error);
    return !page->stored->len || job->summary.has_companion;
}

static void check_companion(const HuskPage *page)
{
    HuskScript *script = page->script;
    const char *output = script->job->output;
    int64_t count = 0;

    for (guint i = 0; i < page->stored->len; i++)
        count += MIN(((HuskValues *)page->stored->pdata[i])->count, HUSK_MAX_STORED_ELEMENTS + 1);
    if (count > HUSK_MAX_STORED_ELEMENTS)
        husk_script_fail(script, "its data has more than 67 million elements; try --lane");
    if (count && g_file_test(output, G_FILE_TEST_EXISTS) &&
        !g_file_test(output, G_FILE_TEST_IS_REGULAR))
        husk_script_fail(script, "its data needs a file beside it, so -o must name a plain file");
    if (count &&
        husk_save_would_replace(husk_script_text(script, "%s" HUSK_COMPANION_SUFFIX, output),
                                husk_trace_path(script->trace)))
        husk_script_fail(script, "the file for its data would replace the trace");
}

static bool write_script(HuskScript *script, const char *draft, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GString) code = g_string_new(NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) stored = g_ptr_array_new_with_free_func((GDestroyNotify)husk_values_free);
    HuskPage page = {script, body, code, 0, NULL, files, names, counts, stored};
    const char *borrowed = husk_borrow_definitions(script, names);

    husk_name_shared(&page);
    husk_write_data(&page);
    husk_write_opening(&page);
    husk_write_statements(&page, script->top);
    if (!script->problem)
        husk_write_ending(&page);
    check_companion(&page);
    script->job->summary.sources = g_hash_table_size(files);

    append_summary(text, script);
    append_imports(text, &page);
    g_string_append_printf(
        text, "%s\n%s%s%s", borrowed, *borrowed ? "\n" : "",
        stored->len ? "stored = np.load(__file__ + \"" HUSK_COMPANION_SUFFIX "\")\n" : "",
        body->str);
    return script->problem ||
           (husk_trace_check(script->trace, error) && save(&page, text, draft, error));
}

static bool refuse(GError **error, const char *why)
{
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, "cannot make a reproduction: %s", why);
    return false;
}

bool husk_export_repro(HuskExportJob *job, const char *draft, GError **error)
{
    if (job->options.values != HUSK_KEEP_ALL)
        return refuse(error, "it needs the elements that --values leaves out");

    g_autoptr(HuskFindings) findings = husk_findings_find(job->trace, error);
    if (!findings)
        return false;
    if (!findings->found->len)
        return refuse(error, "the trace has no finding");

    g_autoptr(HuskScript) script = husk_script_new(job, findings->found->pdata[0]);
    husk_script_read(script);
    if (!script->problem)
        husk_script_slice(script);
    if (!script->problem)
        husk_script_narrow(script);
    if (!script->problem && !write_script(script, draft, error))
        return false;
    if (!script->problem)
        return true;
    if (script->failure) {
        g_propagate_error(error, g_steal_pointer(&script->failure));
        return false;
    }
    return husk_job_advance(job, job->fraction, error) && refuse(error, script->problem);
}
