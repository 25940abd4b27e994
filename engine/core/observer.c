#include "engine/core/observer.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "engine/core/enclosure.h"
#include "engine/core/level.h"
#include "engine/core/node.h"
#include "engine/wrappers/subclass.h"

atomic_int husk_n_observers;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static HuskObserver *observers[HUSK_MAX_OBSERVERS];
static HuskPlace *(*locator)(void);

void husk_set_locator(HuskPlace *(*locate)(void))
{
    locator = locate;
}

/* All that an op or a backward step does keeps its place. Never called under the lock: a front may
 * run code of its own to find the place. */
static HuskPlace *here(void)
{
    const HuskEvent *around = husk_thread.event;

    if (around && around->step != HUSK_STEP_TRANSFORM && around != husk_thread.user_event)
        return around->place;
    return locator ? locator() : NULL;
}

/* Unobserved, events have no places. */
HuskPlace *husk_place_here(void)
{
    return husk_observed() || !locator ? here() : locator();
}

static HuskPlace *place_of(const HuskEvent *event)
{
    if (event->node)
        return event->node->place;
    return event->origin && event->origin->defined_at ? event->origin->defined_at : here();
}

void husk_want_places(bool wanted)
{
    husk_n_observers += wanted ? 1 : -1;
}

static void show_begin(int slot, HuskEvent *event)
{
    event->marks[slot].id = observers[slot]->begin(observers[slot], event);
    event->marks[slot].observer = observers[slot]->serial;
}

static bool saw_begin(int slot, const HuskEvent *event)
{
    return observers[slot] && event && event->marks[slot].observer == observers[slot]->serial;
}

static void show_open_events(int slot, HuskEvent *innermost)
{
    if (!innermost)
        return;
    show_open_events(slot, innermost->parent);
    show_begin(slot, innermost);
}

/* The parent's other threads are gone, and one of them may have held the lock. */
static void forget_observers_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    memset(observers, 0, sizeof observers);
    husk_n_observers = 0;
}

bool husk_observer_add(HuskObserver *observer)
{
    static uint64_t serial;
    int slot = 0;

    pthread_mutex_lock(&lock);
    if (serial == 0)
        pthread_atfork(NULL, NULL, forget_observers_in_child);
    while (slot < HUSK_MAX_OBSERVERS && observers[slot])
        slot++;
    if (slot < HUSK_MAX_OBSERVERS) {
        observer->serial = ++serial;
        observers[slot] = observer;
        husk_n_observers++;
        show_open_events(slot, husk_thread.event);
    }
    pthread_mutex_unlock(&lock);
    return slot < HUSK_MAX_OBSERVERS ||
           husk_fail(HUSK_ERROR_RUNTIME, NULL, "at most %d recordings can run at once",
                     HUSK_MAX_OBSERVERS);
}

void husk_observer_remove(HuskObserver *observer)
{
    pthread_mutex_lock(&lock);
    for (int slot = 0; slot < HUSK_MAX_OBSERVERS; slot++) {
        if (observers[slot] == observer) {
            observers[slot] = NULL;
            husk_n_observers--;
        }
    }
    pthread_mutex_unlock(&lock);
}

static bool is_watching(uint64_t serial)
{
    for (int slot = 0; slot < HUSK_MAX_OBSERVERS; slot++) {
        if (observers[slot] && observers[slot]->serial == serial)
            return true;
    }
    return false;
}

void *husk_observer_note(const HuskObserver *observer, HuskNote **notes, size_t bytes)
{
    HuskNote *note;

    for (note = *notes; note; note = note->next) {
        if (note->observer == observer->serial)
            return note;
    }

    /* A subject that outlives many recordings must not collect a note from each. */
    for (note = *notes; note && is_watching(note->observer);)
        note = note->next;
    if (!note) {
        note = malloc(bytes);
        if (!note)
            return NULL;
        note->next = *notes;
        *notes = note;
    }
    note->observer = observer->serial;
    memset(note + 1, 0, bytes - sizeof *note);
    return note;
}

void husk_observe_begin(HuskEvent *event)
{
    bool observed = husk_observed();

    if (observed)
        event->place = place_of(event);
    if (observed && husk_uses_wrappers())
        husk_find_parts(event->inputs);
    if (husk_thread.event && husk_thread.event->running_line)
        event->graph_line = husk_thread.event->running_line;
    event->traced = husk_is_faking();
    event->grad_enabled = !husk_thread.no_grad;
    event->parent = husk_thread.event;
    husk_thread.event = event;
    if (!observed)
        return;
    pthread_mutex_lock(&lock);
    for (int slot = 0; slot < HUSK_MAX_OBSERVERS; slot++) {
        if (observers[slot])
            show_begin(slot, event);
    }
    pthread_mutex_unlock(&lock);
}

void husk_observe_end(HuskEvent *event, HuskTensors outputs)
{
    husk_thread.event = event->parent;
    if (!husk_observed())
        return;
    if (husk_uses_wrappers())
        husk_find_parts(outputs);
    pthread_mutex_lock(&lock);
    for (int slot = 0; slot < HUSK_MAX_OBSERVERS; slot++) {
        if (saw_begin(slot, event))
            observers[slot]->end(observers[slot], event, event->marks[slot].id, outputs);
    }
    pthread_mutex_unlock(&lock);
}

void husk_observe_peeled(HuskTensor *wrapper)
{
    const HuskEvent *event = husk_thread.event;

    pthread_mutex_lock(&lock);
    for (int slot = 0; slot < HUSK_MAX_OBSERVERS; slot++) {
        if (saw_begin(slot, event))
            observers[slot]->peeled(observers[slot], event->marks[slot].id, wrapper);
    }
    pthread_mutex_unlock(&lock);
}

void husk_observe_saved(HuskTensors saved)
{
    const HuskEvent *event = husk_thread.event;

    if (!husk_observed())
        return;
    pthread_mutex_lock(&lock);
    for (int slot = 0; slot < HUSK_MAX_OBSERVERS; slot++) {
        if (saw_begin(slot, event))
            observers[slot]->saved(observers[slot], event->marks[slot].id, saved);
    }
    pthread_mutex_unlock(&lock);
}

void husk_observe_gradient(HuskTensor *input, HuskTensor *gradient)
{
    pthread_mutex_lock(&lock);
    for (int slot = 0; slot < HUSK_MAX_OBSERVERS; slot++) {
        if (observers[slot])
            observers[slot]->gradient(observers[slot], input, gradient);
    }
    pthread_mutex_unlock(&lock);
}

void husk_observe_facts(const char *name, const char *facts)
{
    HuskEvent event = {.step = HUSK_STEP_CALL, .name = name, .facts = facts};

    husk_observe_begin(&event);
    husk_observe_end(&event, (HuskTensors){0});
}

/* So that a trace says what its later draws came from. */
void husk_observe_seed(uint64_t seed)
{
    char facts[sizeof "{\"seed\":18446744073709551615}"];

    snprintf(facts, sizeof facts, "{\"seed\":%" PRIu64 "}", seed);
    husk_observe_facts("manual_seed", facts);
}

void husk_observe_error(const HuskError *error)
{
    HuskError placed = *error;

    if (!placed.place)
        placed.place = here();
    pthread_mutex_lock(&lock);
    for (int slot = 0; slot < HUSK_MAX_OBSERVERS; slot++) {
        if (observers[slot])
            observers[slot]->failed(observers[slot], &placed);
    }
    pthread_mutex_unlock(&lock);
}
