#include "recorder/export/zip-stream.h"

#include <errno.h>
#include <zip.h>

#include "recorder/read/npy.h"
#include "recorder/read/save.h"

#define ZIP_NAME_IS_UTF8 (1 << 11)
#define ZIP_EARLIEST_YEAR 1980

/* What is written to it goes into the open member. */
struct _HuskZipStream {
    GOutputStream parent;
    zipFile zip;
    const char *output;
};

G_DEFINE_TYPE(HuskZipStream, husk_zip_stream, G_TYPE_OUTPUT_STREAM)

static bool check_zip(const HuskZipStream *stream, int status, GError **error)
{
    return status == ZIP_OK ||
           husk_save_failed(stream->output, status == ZIP_ERRNO ? errno : EIO, error);
}

static gssize write_to_member(GOutputStream *base, const void *buffer, gsize count,
                              GCancellable *cancellable, GError **error)
{
    HuskZipStream *stream = HUSK_ZIP_STREAM(base);
    unsigned part = MIN(count, G_MAXINT);

    if (g_cancellable_set_error_if_cancelled(cancellable, error) ||
        !check_zip(stream, zipWriteInFileInZip(stream->zip, buffer, part), error))
        return -1;
    return part;
}

static void husk_zip_stream_class_init(HuskZipStreamClass *class)
{
    G_OUTPUT_STREAM_CLASS(class)->write_fn = write_to_member;
}

static void husk_zip_stream_init(HuskZipStream *stream)
{
}

HuskZipStream *husk_zip_open(const char *draft, const char *output, GError **error)
{
    zipFile zip = zipOpen64(draft, APPEND_STATUS_CREATE);

    if (!zip) {
        husk_save_failed(output, errno, error);
        return NULL;
    }

    HuskZipStream *stream = g_object_new(HUSK_TYPE_ZIP_STREAM, NULL);
    stream->zip = zip;
    stream->output = output;
    return stream;
}

bool husk_zip_add(HuskZipStream *stream, const char *name, const HuskValues *values,
                  GCancellable *cancellable, GError **error)
{
    zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = ZIP_EARLIEST_YEAR}};
    bool is_huge = husk_npy_data_size(values) > G_MAXINT32;
    int opened =
        zipOpenNewFileInZip4_64(stream->zip, name, &info, NULL, 0, NULL, 0, NULL, Z_NO_COMPRESSION,
                                0, 0, 0, 0, 0, NULL, 0, 0, ZIP_NAME_IS_UTF8, is_huge);

    return check_zip(stream, opened, error) &&
           husk_npy_write(values, G_OUTPUT_STREAM(stream), cancellable, error) &&
           check_zip(stream, zipCloseFileInZip(stream->zip), error);
}

bool husk_zip_close(HuskZipStream *stream, GError **error)
{
    return check_zip(stream, zipClose(stream->zip, NULL), error);
}
