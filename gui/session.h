/*
 * What the panes of one window share. It has no GTK in it.
 *
 * Signals:
 *   "changed" (HuskChanges)
 *   "notice" (const char *text): something to tell the user in passing
 *   "not-found" (): a search for text had no match
 *   "history" (const HuskPick *pick): the user asks where an element came from
 *   "choice" (const char *title, GArray *events): the user has several events to choose from
 */
#pragma once

#include "gui/worker.h"
#include "recorder/findings/stops.h"
#include "recorder/read/follow.h"
#include "recorder/read/place.h"

typedef enum {
    HUSK_CHANGED_TRACE = 1 << 0, /* comes with all the others */
    HUSK_CHANGED_CURSOR = 1 << 1,
    HUSK_CHANGED_LANES = 1 << 2,
    HUSK_CHANGED_FILTER = 1 << 3,
    HUSK_CHANGED_MARKS = 1 << 4,
    HUSK_CHANGED_STYLE = 1 << 5,
    HUSK_CHANGED_ASIDE = 1 << 6,
    HUSK_CHANGED_SEARCH = 1 << 7,
    HUSK_CHANGED_EXTENT = 1 << 8, /* a recording has added events, or discarded some */
    HUSK_CHANGED_RECORDING = 1 << 9,
    HUSK_CHANGED_FINDINGS = 1 << 10,
    HUSK_CHANGED_PROGRESS = 1 << 11, /* of the analysis, or of the user through its findings */
} HuskChanges;

/* Where to go, and what to show there. Only @event is needed. */
typedef struct {
    HuskId event;
    HuskId frame;    /* whose line to show in place of the event's */
    int line;        /* another line of that frame's file */
    HuskId tensor;   /* the operand to show; else the result */
    HuskLanes lanes; /* HUSK_ALL_LANES leaves a level's index open */
    int ndim; /* of @index, the element to pick. On axes left open, a NaN or Inf is picked. */
    int64_t index[HUSK_TRACE_MAX_DIMS];
} HuskGoal;

/* An element of what husk_values_read() gives for all lanes of a tensor. */
typedef struct {
    HuskId tensor;
    int ndim;
    int64_t index[HUSK_TRACE_MAX_DIMS];
} HuskPick;

/* Whoever changes one of these calls husk_session_changed(). */
typedef struct {
    HuskTrace *trace; /* these three are NULL while no trace is open */
    HuskPool *pool;
    HuskCursor *cursor;
    HuskEvent event;      /* at the cursor; its id is 0 if there is none */
    GArray *bookmarks;    /* of HuskId, in order */
    const char *search;   /* what a long search is doing; NULL if none is running */
    HuskId aside;         /* a frame whose line is shown until the cursor moves */
    int aside_line;       /* another line of its file, or 0 */
    const HuskGoal *goal; /* only while the move to it is being announced */

    HuskRecordingState recording;
    bool was_followed; /* the recording was running when the trace was opened */

    HuskFindings *findings; /* NULL until they are found */
    guint finding;          /* the one that the banner tells of */
    const char *analysis;   /* what a slow search for them is doing; else NULL */
    double analysed;        /* how far that has got, from 0 to 1 */
    char *no_findings;      /* why there will be none, if the search failed or was stopped */

    bool lanes_unchosen; /* until the first values are shown, unless the trace or a reload chose */

    /* What commands act on. The panes that show them set them, and announce nothing. */
    HuskId tensor;
    HuskId source;
    int line;
} HuskState;

#define HUSK_TYPE_SESSION (husk_session_get_type())
G_DECLARE_FINAL_TYPE(HuskSession, husk_session, HUSK, SESSION, GObject)

HuskState *husk_session_state(HuskSession *self);
void husk_session_changed(HuskSession *self, HuskChanges changes);

/**
 * Opens @path at @event, or at the most telling place if that is 0. If the same path was open, the
 * place, lanes, filter and marks are kept as far as the new recording has them.
 *
 * Returns: false on failure, which changes nothing.
 */
bool husk_session_open(HuskSession *self, const char *path, HuskId event, GError **error);
void husk_session_close(HuskSession *self);

/* Moves to @event and enters the history. The level filter is lifted if it would hide @event. */
void husk_session_jump(HuskSession *self, HuskId event);

/* The same without the history, for moves that come in quick succession. */
void husk_session_move(HuskSession *self, HuskId event);

/* Jumps to @event, and shows @place among its operands. */
void husk_session_go_to_place(HuskSession *self, HuskId event, const HuskPlace *place);

/* Goes to @mark of @finding, in that finding's lane. */
void husk_session_go_to_mark(HuskSession *self, const HuskFinding *finding, const HuskMark *mark);

/* Takes in what a running recording has written. The session does so by itself twice a second. */
void husk_session_catch_up(HuskSession *self);

/* Starts a job that any move of the cursor cancels. The session is its owner, and its finish
 * function begins with husk_session_stop_search(). @activity must be a constant. */
void husk_session_search(HuskSession *self, const char *activity, const HuskJobType *type,
                         void *data);
void husk_session_stop_search(HuskSession *self);

/* The lanes of the vmap levels that are live at the cursor, outermost first. Returns how many. */
int husk_session_live_lanes(HuskSession *self, int64_t lanes[HUSK_TRACE_MAX_LEVELS]);

void husk_session_notify(HuskSession *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Jumps to the only one of @events, an array of HuskId, or lets the user choose. */
void husk_session_offer(HuskSession *self, const char *title, GArray *events);

void husk_session_toggle_bookmark(HuskSession *self, HuskId event);

/* Returns whether it is set now. */
bool husk_session_toggle_breakpoint(HuskSession *self, const HuskBreakpoint *breakpoint);
