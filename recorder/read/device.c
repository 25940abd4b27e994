#include "recorder/read/device.h"

#include "recorder/read/database.h"

#define ONLY_METADATA ", so only its shape and dtype were recorded"

bool husk_device_is_dense(const char *device)
{
    return !device ||
           !(g_str_equal(device, "meta") || g_str_equal(device, "fake") || strchr(device, '('));
}

/* Scopes and italics already mark what was only traced. */
bool husk_device_is_unusual(const char *device)
{
    return device && !g_str_equal(device, "cpu") && !g_str_equal(device, "fake");
}

static const char *explain_note(const char *note)
{
    static const char *const reasons[][2] = {
        {"(sparse", "the tensor is sparse" ONLY_METADATA},
        {"(nested)", "the tensor is nested" ONLY_METADATA},
        {"(subclass)", "the tensor is of a subclass that keeps its own data" ONLY_METADATA},
        {"(conjugate view)", "the tensor is a conjugate view, whose memory holds other numbers;"
                             " resolve_conj() gives one that is recorded"},
        {"(negated view)", "the tensor is a negated view, whose memory holds other numbers;"
                           " resolve_neg() gives one that is recorded"},
        {"(opaque)", "the tensor is not a plain array in memory" ONLY_METADATA},
        {"(freed)", "the tensor's storage had been freed or shrunk" ONLY_METADATA},
    };

    for (size_t i = 0; note && i < G_N_ELEMENTS(reasons); i++) {
        if (g_str_has_prefix(note, reasons[i][0]))
            return reasons[i][1];
    }
    return NULL;
}

const char *husk_device_why_absent(HuskTrace *trace, const char *device)
{
    if (!device || g_str_equal(device, "cpu"))
        return NULL;
    if (g_str_equal(device, "meta"))
        return "a tensor on the meta device has a shape and no data";
    if (g_str_equal(device, "fake"))
        return "this tensor was fake or only traced, so it has a shape and no data";

    const char *noted = explain_note(strchr(device, '('));
    if (noted)
        return noted;

    g_autofree char *reason = g_strdup_printf("the tensor is on %s" ONLY_METADATA, device);
    return g_string_chunk_insert_const(trace->strings, reason);
}
