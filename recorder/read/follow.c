#include "recorder/read/follow.h"

#include <fcntl.h>
#include <unistd.h>

#include "recorder/read/database.h"

/* Closing any descriptor of a file drops all the locks that SQLite holds on it in this process.
 * So those that look for a writer stay open until their file has no name left. */
G_LOCK_DEFINE_STATIC(probes);
static GSList *probes;

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int find_probe(const struct stat *wanted)
{
    int found = -1;

    for (GSList *link = probes, *next; link; link = next) {
        int fd = GPOINTER_TO_INT(link->data);
        struct stat file;

        next = link->next;
        if (fstat(fd, &file) != 0 || file.st_nlink == 0) {
            close(fd);
            probes = g_slist_delete_link(probes, link);
        } else if (is_same_file(&file, wanted)) {
            found = fd;
        }
    }
    return found;
}

/* A writer locks the first byte for as long as it lives. This only asks, and takes no lock. */
static bool has_writer(const HuskTrace *trace)
{
    struct flock range = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_len = 1};

    G_LOCK(probes);
    int fd = find_probe(&trace->file);
    if (fd < 0 && husk_follow_is_current(trace)) {
        fd = open(trace->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0)
            probes = g_slist_prepend(probes, GINT_TO_POINTER(fd));
    }
    bool is_locked = fd >= 0 && fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
    G_UNLOCK(probes);
    return is_locked;
}

static bool is_same_recording(HuskTrace *a, HuskTrace *b)
{
    static const char extent[] = "SELECT max(id) FROM event";

    return g_strcmp0(husk_trace_meta(a, "started"), husk_trace_meta(b, "started")) == 0 &&
           husk_rows_single(husk_rows_start(a, extent, NULL, 0)) ==
               husk_rows_single(husk_rows_start(b, extent, NULL, 0));
}

HuskRecordingState husk_follow_state(HuskTrace *trace)
{
    if (trace->has_log && has_writer(trace))
        return HUSK_RECORDING_RUNNING;
    if (!husk_trace_is_complete(trace))
        return HUSK_RECORDING_CUT_SHORT;

    g_autoptr(HuskTrace) folded = trace->has_log ? husk_trace_reopen(trace, NULL) : NULL;
    if (folded && husk_trace_is_complete(folded) && is_same_recording(trace, folded))
        husk_database_adopt(trace, folded);
    return HUSK_RECORDING_COMPLETE;
}

bool husk_follow_refresh(HuskTrace *trace)
{
    int64_t last = trace->version;

    if (trace->has_log)
        trace->version = husk_rows_single(husk_rows_start(trace, "PRAGMA data_version", NULL, 0));
    if (trace->version == last)
        return false;
    husk_recent_clear(trace);
    trace->stages_of = 0;
    return true;
}

bool husk_follow_is_current(const HuskTrace *trace)
{
    const struct stat *then = &trace->file;
    struct stat now;

    /* A writer folds its log into the file as it goes. */
    return stat(trace->path, &now) == 0 && is_same_file(&now, then) &&
           (trace->has_log ||
            (now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
             now.st_mtim.tv_nsec == then->st_mtim.tv_nsec));
}
