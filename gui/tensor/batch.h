/* All lanes of one tensor, and what holds for all of them. It has no GTK in it. */
#pragma once

#include "gui/heatmap/colormap.h"
#include "recorder/read/statistics.h"

#define HUSK_UNPEELED (HUSK_TRACE_MAX_LEVELS + 1)
#define HUSK_PLAIN_AUTOGRAD (-1)

/* What to show. */
typedef struct {
    HuskId event;
    HuskId tensor;        /* an operand of @event, with all its wrappers */
    int top_level;        /* the wrappers of the levels above are peeled off; or HUSK_UNPEELED */
    int derivative_level; /* if not 0, that ring's tangent or gradient stands in for the value */
    char name[64];
} HuskSubject;

/* The outermost ring that is left on @onion under @top_level. */
int husk_subject_ring(const HuskOnion *onion, int top_level);

/* The derivative level that stands for @ring: its own, or HUSK_PLAIN_AUTOGRAD. */
int husk_subject_level(const HuskRing *ring);

typedef enum {
    HUSK_AXIS_DRAWN,   /* the rows or the columns */
    HUSK_AXIS_LANE,    /* narrowed to its level's lane */
    HUSK_AXIS_INDEXED, /* narrowed to an index of its own */
    HUSK_AXIS_PEELED,  /* a batch axis that is shown whole, as tiles */
} HuskAxisRole;

/* A vmap level that is live at the event, or that has an axis here. */
typedef struct {
    int level;
    int64_t size;
    int axis;           /* -1 if there is none to choose on */
    const char *remark; /* then: why not */
} HuskBatchLevel;

/* What is drawn of a complex number. */
typedef enum {
    HUSK_PART_MAGNITUDE,
    HUSK_PART_REAL,
    HUSK_PART_IMAGINARY,
    HUSK_N_PARTS,
} HuskPart;

/* A copy of @type whose elements read as @part, if they are complex. */
HuskElementType husk_part_type(const HuskElementType *type, HuskPart part);

/* Never changes once read, so threads may share it. */
typedef struct {
    HuskValues *values; /* NULL if there is nothing to draw */
    HuskId tensor;      /* the ring that they are of; 0 if they are not in the trace */
    const char *absence;
    char *reason; /* for that absence */

    HuskStatistics statistics;
    HuskScale scales[HUSK_N_PARTS]; /* all alike, unless the values are complex */
    HuskAxisRole roles[HUSK_TRACE_MAX_DIMS];
    GByteArray *non_finite[HUSK_TRACE_MAX_DIMS]; /* by index; NULL if all is finite, or if drawn */
    GArray *levels;                              /* of HuskBatchLevel, outermost first */
} HuskBatch;

HuskBatch *husk_batch_read(HuskTrace *trace, const HuskSubject *subject, GError **error);

/* For a matrix that is not in the trace. */
HuskBatch *husk_batch_of_matrix(const HuskValues *matrix);

HuskBatch *husk_batch_ref(HuskBatch *batch);
void husk_batch_unref(HuskBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskBatch, husk_batch_unref)

bool husk_batch_is_finite(const HuskBatch *batch);
