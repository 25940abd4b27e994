#include "recorder/read/npy.h"

#include "recorder/read/save.h"

#define HEADER_ALIGNMENT 64
#define BUFFER_SIZE (1 << 16)

typedef struct {
    GOutputStream *stream;
    GCancellable *cancellable;
    GError **error;
    GString *pending;
} Output;

/* What NumPy lacks is written as float32 or complex64, which hold each of its values. */
static const HuskElementType *type_in_file(const HuskElementType *type)
{
    if (type->numpy)
        return type;
    return husk_element_type_find(type->category == HUSK_ELEMENT_COMPLEX ? "complex64" : "float32");
}

int64_t husk_npy_data_size(const HuskValues *values)
{
    return values->count * (int64_t)type_in_file(values->type)->size;
}

static void append_header(GString *out, const HuskValues *values)
{
    static const char magic[] = "\x93NUMPY\x01"; /* with its NUL: version 1.0 */
    g_autoptr(GString) header = g_string_new(NULL);

    g_string_printf(header, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                    type_in_file(values->type)->numpy);
    for (int i = 0; i < values->ndim; i++)
        g_string_append_printf(header, "%" G_GINT64_FORMAT ",", values->shape[i]);
    g_string_append(header, ")}");
    while ((sizeof magic + sizeof(guint16) + header->len + 1) % HEADER_ALIGNMENT != 0)
        g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');

    guint16 length = GUINT16_TO_LE(header->len);
    g_string_append_len(out, magic, sizeof magic);
    g_string_append_len(out, (const char *)&length, sizeof length);
    g_string_append(out, header->str);
}

static bool flush(Output *output)
{
    bool written =
        g_output_stream_write_all(output->stream, output->pending->str, output->pending->len, NULL,
                                  output->cancellable, output->error);

    g_string_truncate(output->pending, 0);
    return written;
}

static bool write_run(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                      void *data)
{
    Output *output = data;
    int64_t size = (int64_t)values->type->size;

    for (int64_t i = 0, count = 0; i < length; i += count) {
        count = stride == 1 ? MIN(length - i, BUFFER_SIZE) : 1;
        g_string_append_len(output->pending,
                            (const char *)values->data + (offset + i * stride) * size,
                            count * size);
        if (output->pending->len >= BUFFER_SIZE && !flush(output))
            return false;
    }
    return true;
}

static void append_single(GString *out, double number)
{
    float single = (float)number;

    g_string_append_len(out, (const char *)&single, sizeof single);
}

static bool widen_run(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                      void *data)
{
    const HuskElementType *type = values->type;
    Output *output = data;

    for (int64_t i = 0; i < length; i++, offset += stride) {
        if (type->category == HUSK_ELEMENT_COMPLEX) {
            append_single(output->pending, type->parts[0](values->data, offset));
            append_single(output->pending, type->parts[1](values->data, offset));
        } else {
            append_single(output->pending, type->real(values->data, offset));
        }
        if (output->pending->len >= BUFFER_SIZE && !flush(output))
            return false;
    }
    return true;
}

bool husk_npy_write(const HuskValues *values, GOutputStream *stream, GCancellable *cancellable,
                    GError **error)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    Output output = {stream, cancellable, error, pending};

    append_header(pending, values);
    return husk_values_foreach(values, values->type->numpy ? write_run : widen_run, &output) &&
           flush(&output);
}

static bool write_file(const char *path, const void *values, GError **error)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GFileOutputStream) stream = g_file_append_to(file, G_FILE_CREATE_NONE, NULL, error);

    return stream && husk_npy_write(values, G_OUTPUT_STREAM(stream), NULL, error) &&
           g_output_stream_close(G_OUTPUT_STREAM(stream), NULL, error);
}

bool husk_npy_save(const HuskValues *values, const char *path, GError **error)
{
    return husk_save(path, write_file, values, error);
}
