/* What the observer, which alone knows PyTorch's types, and the rest of the recorder tell each
 * other. It is compiled on the user's machine, so this includes nothing of husk's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HUSK_SEEN_MAX_DIMS = 64
};

/* The address of a TensorImpl. It is valid only during the call that it is given to. */
typedef const void *HuskImpl;

typedef enum {
    HUSK_RING_PLAIN,
    HUSK_RING_BATCHED,
    HUSK_RING_TRACKED, /* by a grad or a jvp level */
    HUSK_RING_FUNCTIONAL,
} HuskRingKind;

/* One wrapper, or a plain tensor. */
typedef struct {
    HuskRingKind kind;
    const char *dtype;
    int ndim;
    int64_t sizes[HUSK_SEEN_MAX_DIMS]; /* -1 where it is symbolic or ragged */
    bool requires_grad;
    HuskImpl tangent; /* may be NULL */

    /* Of a wrapper. */
    HuskImpl inner;
    int level; /* 0 once a tracking level has ended */
    int batch_dim;

    /* Of a plain tensor; the storage, of a functional wrapper too. */
    char device[40]; /* with the reason in parentheses, if one on the CPU has no bytes */
    const int64_t *strides;
    int64_t offset;
    uint64_t storage; /* a number that tells it from others; 0 if it has none */
    const void *bytes;
    size_t n_bytes, item_bytes;
    uint32_t version;
    bool is_shared; /* with code that writes to it unannounced, such as NumPy */
} HuskSeenRing;

typedef enum {
    HUSK_LEVEL_VMAP,
    HUSK_LEVEL_GRAD,
    HUSK_LEVEL_JVP,
    HUSK_LEVEL_FUNCTIONALIZE,
} HuskLevelKind;

typedef struct {
    HuskLevelKind kind;
    int number;
    int64_t batch_size; /* -1 unless vmap */
    const bool *life;   /* its identity, and false once it has ended */
} HuskSeenLevel;

typedef enum {
    HUSK_ROLE_ARRIVAL, /* at the top level */
    HUSK_ROLE_PASSAGE, /* a level's further calls, between an arrival and what it sends down */
    HUSK_ROLE_PLAIN,   /* below all levels */
    HUSK_ROLE_NODE,    /* of a backward pass */
    HUSK_ROLE_REGION,  /* a custom function, or compiled code */
} HuskRole;

/* One call of the dispatcher, or another stretch that PyTorch reports. */
typedef struct {
    const void *record; /* tells its start and its end from others' */
    HuskRole role;
    const char *name; /* an op's has no namespace */
    int64_t sequence; /* of the node that it may make, or is; -1 for none */
    uint64_t thread;  /* that counts those */
    int n_exceptions; /* that are in flight */
    bool is_view;
    bool lacks_batching_rule;
    bool may_run_python; /* for a dispatch mode, a subclass, or as a custom op */
} HuskSeenOp;

typedef struct {
    const char *name;
    enum {
        HUSK_SEEN_TENSOR,
        HUSK_SEEN_GAP, /* an absent tensor */
        HUSK_SEEN_BOOL,
        HUSK_SEEN_INTEGER,
        HUSK_SEEN_REAL,
        HUSK_SEEN_TEXT,
        HUSK_SEEN_INTEGERS,
    } type;
    bool is_operand; /* it has a position among the tensors */
    bool is_written;
    HuskImpl tensor;
    int64_t integer; /* or how many @integers there are */
    double real;
    const char *text;
    const int64_t *integers;
} HuskSeenValue;

/* It lasts until the thread asks for the next. */
typedef struct {
    const HuskSeenValue *items;
    int count;
} HuskSeenValues;

typedef struct {
    bool grad_enabled;
    bool is_faking;
    int n_levels;
} HuskSeenModes;

/* What the observer offers. It is about the calling thread, and runs no op and no Python. */
typedef struct {
    void (*attach)(void (*start)(const HuskSeenOp *op), void (*end)(const HuskSeenOp *op));
    void (*detach)(void); /* not from inside an op */

    HuskSeenValues (*inputs)(const HuskSeenOp *op);
    HuskSeenValues (*outputs)(const HuskSeenOp *op);
    void (*look)(HuskImpl tensor, HuskSeenRing *ring); /* by one thread at a time */
    HuskSeenModes (*modes)(void);

    /* By depth, from 0. Holding a level keeps the address of its life from being used again. */
    HuskSeenLevel (*level)(int depth);
    void *(*hold_level)(int depth);
    void (*release_level)(void *hold);
} HuskTorch;
