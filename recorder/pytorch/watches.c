#include "recorder/pytorch/watches.h"

#include <pthread.h>
#include <stdio.h>

static HuskSeenModes no_modes(void)
{
    return (HuskSeenModes){0};
}

static const HuskTorch no_torch = {.modes = no_modes};
const HuskTorch *husk_torch = &no_torch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static HuskWatch *watches[HUSK_MAX_WATCHES];
static atomic_int n_watches;
static HuskLocator locator;
static bool is_attached;
static pthread_key_t cleanup_key;

static _Thread_local HuskTrack tracks[HUSK_MAX_WATCHES];
static _Thread_local int n_mutes;

/* ---- Tracks ---- */

static HuskTrack *track_from(int slot)
{
    for (; slot < HUSK_MAX_WATCHES; slot++) {
        HuskTrack *track = &tracks[slot];

        if (!watches[slot])
            continue;
        if (track->serial != watches[slot]->serial) {
            husk_track_clear(track);
            *track = (HuskTrack){.watch = watches[slot], .serial = watches[slot]->serial};
            pthread_setspecific(cleanup_key, tracks);
        }
        return track;
    }
    n_mutes--;
    pthread_mutex_unlock(&lock);
    return NULL;
}

HuskTrack *husk_first_track(void)
{
    pthread_mutex_lock(&lock);
    n_mutes++; /* should looking at a tensor run an op after all, that must not take the lock */
    return track_from(0);
}

HuskTrack *husk_next_track(const HuskTrack *track)
{
    return track_from((int)(track - tracks) + 1);
}

static void clear_tracks(void *own)
{
    for (int slot = 0; slot < HUSK_MAX_WATCHES; slot++)
        husk_track_clear((HuskTrack *)own + slot);
}

bool husk_is_watching(void)
{
    return n_watches > 0 && n_mutes == 0;
}

void husk_mute_thread(bool muted)
{
    n_mutes += muted ? 1 : -1;
}

/* ---- The observer's callbacks ---- */

static void start(const HuskSeenOp *op)
{
    HuskWhere where = {0};
    bool needs_place = false;

    if (!husk_is_watching())
        return;
    HUSK_FOR_EACH_TRACK (track)
        needs_place |= husk_op_needs_place(track, op);
    if (needs_place)
        locator(op, &where);
    HUSK_FOR_EACH_TRACK (track)
        husk_op_start(track, op, &where);
}

static void end(const HuskSeenOp *op)
{
    if (!husk_is_watching())
        return;
    HUSK_FOR_EACH_TRACK (track)
        husk_op_end(track, op);
}

/* ---- Forks ---- */

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void give_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* The traces are the parent's. */
static void forget_watches(void)
{
    for (int slot = 0; slot < HUSK_MAX_WATCHES; slot++)
        watches[slot] = NULL;
    n_watches = 0;
    give_lock();
}

bool husk_watches_init(HuskLocator locate)
{
    locator = locate;
    return pthread_key_create(&cleanup_key, clear_tracks) == 0 &&
           pthread_atfork(take_lock, give_lock, forget_watches) == 0;
}

/* ---- Starting and stopping, which the GIL keeps apart ---- */

static bool free_watch(HuskWatch *watch, HuskWriterError *error)
{
    bool is_whole = husk_writer_close(watch->writer, error);

    if (is_whole && watch->out_of_memory) {
        snprintf(error->text, sizeof error->text, "memory ran out, so the trace lacks some events");
        is_whole = false;
    }
    free(watch->tensors);
    free(watch->nodes);
    free(watch);
    return is_whole;
}

static void attach_while_watching(void)
{
    if (husk_torch == &no_torch || is_attached == (n_watches > 0))
        return;
    if (is_attached)
        husk_torch->detach();
    else
        husk_torch->attach(start, end);
    is_attached = !is_attached;
}

void husk_watches_observe(const HuskTorch *torch)
{
    husk_torch = torch;
    attach_while_watching();
}

static bool replace_watch(const HuskWatch *old, HuskWatch *new)
{
    int slot = 0;

    take_lock();
    while (slot < HUSK_MAX_WATCHES && watches[slot] != old)
        slot++;
    if (slot < HUSK_MAX_WATCHES) {
        watches[slot] = new;
        n_watches += new ? 1 : -1;
    }
    give_lock();
    attach_while_watching();
    return slot < HUSK_MAX_WATCHES;
}

HuskWatch *husk_watch_start(HuskWriter *writer)
{
    static uint64_t last_serial;
    HuskWatch *watch = malloc(sizeof *watch);
    HuskWriterError ignored;

    if (!watch) {
        husk_writer_close(writer, &ignored);
        return NULL;
    }
    *watch = (HuskWatch){writer, ++last_serial, .clock = 1, .tensors = husk_tensor_memory_new(),
                         .nodes = husk_node_memory_new()};
    if (watch->tensors && watch->nodes && replace_watch(NULL, watch))
        return watch;
    free_watch(watch, &ignored);
    return NULL;
}

bool husk_watch_stop(HuskWatch *watch, HuskWriterError *error)
{
    replace_watch(watch, NULL);
    return free_watch(watch, error);
}
