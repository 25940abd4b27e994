-- What a trace stores. Query the views in views.sql; these tables are laid out for the writer.
--
-- `event`, `tensor` and `value` get a row for almost everything a program does, so they hold only
-- small integers and point at interned rows for whatever repeats. An interned row may occur twice
-- under different ids, because the writer's memory of them is bounded.

-- Facts about the run.
--   state      'recording' until the trace is closed, then 'complete'
--   husk, python, pytorch   versions
--   recorder   'engine' or 'pytorch'
--   program, arguments      what was run; the arguments as a JSON array
--   values, budget          how values were kept
--   last, discarded         how many outermost calls were to be kept, and how many went
--   stopped    'nan' or 'error', if such a call ended that recording
--   seed       the random seed when recording began
--   started    UTC, ISO 8601
CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value
) WITHOUT ROWID;

CREATE TABLE source (
    id   INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    text TEXT             -- UTF-8 with \n line ends; NULL if it could not be read or was left out
);

-- One frame of the user's call stack. Following `caller` gives the rest.
CREATE TABLE frame (
    id       INTEGER PRIMARY KEY,
    caller   INTEGER,     -- frame; always a smaller id
    source   INTEGER NOT NULL,
    line     INTEGER NOT NULL,
    function TEXT NOT NULL,
    target   TEXT,        -- the variable that the result of this very expression is assigned to
    module   TEXT         -- the innermost nn.Module that is running: 'encoder.0 (Linear)'
);

-- What many events have in common.
CREATE TABLE op (
    id           INTEGER PRIMARY KEY,
    kind         TEXT NOT NULL,
    name         TEXT NOT NULL,
    level        INTEGER,
    transform    TEXT,
    action       TEXT,
    peeled       INTEGER NOT NULL,  -- 1: the event took the wrapper off in0; 2: off in1
    saved        INTEGER NOT NULL,  -- kept for backward. 1: the outputs; 2 << i: input i
    grad_enabled INTEGER NOT NULL,
    traced       INTEGER NOT NULL   -- 1 if it ran on shapes alone
);

-- Non-tensor arguments by name, as a JSON object. NaN and infinities are written as the strings
-- "nan", "inf" and "-inf".
CREATE TABLE arguments (
    id   INTEGER PRIMARY KEY,
    json TEXT NOT NULL
);

-- A forest in preorder. Thread n numbers its events from n * 10^10 + 1, so that a subtree is one
-- range of ids however threads interleave. Readers allow for other gaps too.
CREATE TABLE event (
    id        INTEGER PRIMARY KEY,
    parent    INTEGER,
    last      INTEGER,           -- the last descendant, or `id` itself; NULL while open
    op        INTEGER NOT NULL,
    frame     INTEGER,
    arguments INTEGER,
    partner   INTEGER,           -- of a backward node: the dispatch that recorded it; of a scope: its
                                 -- graph; else the line that it runs or adds in its scope's graph
    in0       INTEGER,           -- tensors; NULL where the operand is a number or absent
    in1       INTEGER,
    out0      INTEGER
);

-- The operands that do not fit in an event's row.
CREATE TABLE more_operand (
    event    INTEGER NOT NULL,
    role     TEXT NOT NULL,
    position INTEGER NOT NULL,
    tensor   INTEGER NOT NULL,
    PRIMARY KEY (event, role, position)
) WITHOUT ROWID;

-- The wrappers taken off that op.peeled cannot name.
CREATE TABLE more_unwrap (
    event    INTEGER NOT NULL,
    outer_id INTEGER NOT NULL,
    PRIMARY KEY (event, outer_id)
) WITHOUT ROWID;

-- What a custom function's dispatch kept for backward, which need not be among its operands.
CREATE TABLE more_saved (
    event    INTEGER NOT NULL,
    position INTEGER NOT NULL,
    tensor   INTEGER NOT NULL,
    PRIMARY KEY (event, position)
) WITHOUT ROWID;

-- What many tensors have in common.
CREATE TABLE layout (
    id        INTEGER PRIMARY KEY,
    wrapper   TEXT,
    level     INTEGER,
    batch_dim INTEGER,
    dtype     TEXT NOT NULL,     -- PyTorch's name: 'float32'
    shape     TEXT NOT NULL,     -- JSON array, as seen at this wrapper; text is a symbolic or a
                                 -- ragged size, and -1 an unknown one
    strides   TEXT,              -- JSON array, in elements; plain tensors only
    device    TEXT               -- plain tensors only
);

-- One wrapper, or one plain tensor, at one moment.
CREATE TABLE tensor (
    id       INTEGER PRIMARY KEY,
    layout   INTEGER NOT NULL,
    inner_id INTEGER,            -- of a wrapper; always a smaller id
    owner    INTEGER,            -- of a wrapper: its level's transform event, if that was recorded
    value    INTEGER,            -- of a plain tensor; NULL if nothing of its data was kept
    offset   INTEGER,            -- of its first element in that value; NULL for 0
    made_by  INTEGER             -- the innermost event that returned it; NULL if it came from outside
);

-- The contents of one storage between two writes. Views share the row. Where the bytes are not
-- kept, a view of part of the storage gets a row of its own, so that the statistics are the view's.
CREATE TABLE value (
    id         INTEGER PRIMARY KEY,
    storage    INTEGER,          -- the first value of the same storage; NULL if this is the first
    generation INTEGER,          -- writes seen so far; NULL for 0
    min,                         -- over the finite elements; NULL if there are none
    max,
    nans       INTEGER NOT NULL,
    infs       INTEGER NOT NULL,
    absent     TEXT,             -- why `bytes` is NULL: 'stats', 'budget' or 'export'
    bytes      BLOB              -- little-endian elements; or their length, if they are in parts
);

-- A value of over 1 MiB, in parts of that size. Whole, SQLite would copy it to fresh memory first.
CREATE TABLE value_part (
    value    INTEGER NOT NULL,
    position INTEGER NOT NULL,   -- from 0
    bytes    BLOB NOT NULL,
    PRIMARY KEY (value, position)
);

-- 'tangent': `other` is the tangent that the jvp wrapper `tensor` carries.
-- 'previous': `other` is the same tensor as it was last seen before a write.
-- 'part CLASS.NAME': `other` is the inner tensor NAME of `tensor`, a subclass or a jagged tensor.
-- 'gradient': `other` is the gradient that reached `tensor`, an input of grad or vjp. The gradient
-- of any other tensor is the input of the backward node whose partner made it.
CREATE TABLE link (
    tensor INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    other  INTEGER NOT NULL,
    PRIMARY KEY (tensor, kind, other)
) WITHOUT ROWID;

-- More about a transform event. Its frame is the line that called it, its name is the API that was
-- used ('jacfwd') and its arguments are that API's options.
CREATE TABLE level (
    event       INTEGER PRIMARY KEY,
    function    TEXT,            -- what was transformed: 'grad(loss)'
    batch_size  INTEGER,         -- vmap only
    first_lane  INTEGER,         -- vmap only: where this chunk starts in the whole batch
    built_at    INTEGER,         -- frame
    returned_at INTEGER          -- frame; NULL if the function raised
);

-- A captured function.
CREATE TABLE graph (
    id   INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,          -- 'captured', 'forward' or 'joint'
    name TEXT NOT NULL,
    code TEXT NOT NULL           -- Python, with the inputs on line 1 and then a node on each line
);

-- More about a fused attention kernel, forward or backward. SQLite stores NaN as NULL.
CREATE TABLE attention (
    event       INTEGER PRIMARY KEY,
    scale,
    query_block INTEGER NOT NULL,
    key_block   INTEGER NOT NULL,
    lane_axes   INTEGER NOT NULL,  -- how many axes each operand has in front of its own
    score_mod   INTEGER,           -- program
    mask_mod    INTEGER            -- program
);

-- A score_mod or a mask_mod, as straight-line code on single numbers. Interned, with its steps.
CREATE TABLE program (
    id     INTEGER PRIMARY KEY,
    tables INTEGER NOT NULL,     -- how many tensors it closes over
    result INTEGER NOT NULL      -- the position of a step
);

CREATE TABLE program_step (
    program  INTEGER NOT NULL,
    position INTEGER NOT NULL,   -- from 0
    kind     TEXT NOT NULL,      -- 'argument', 'number', 'load', 'cast', 'detach' or 'apply'
    name     TEXT,               -- of the argument, or of the op that is applied
    dtype    TEXT NOT NULL,
    operands TEXT NOT NULL,      -- JSON array of earlier positions
    number,                      -- the number, NULL for NaN; of a load, the table
    frame    INTEGER,
    PRIMARY KEY (program, position)
) WITHOUT ROWID;

-- More about an error event. Its name is the exception's class, its parent is what failed and its
-- operands are the tensors involved.
CREATE TABLE error (
    event     INTEGER PRIMARY KEY,
    cause     TEXT,              -- the recorder's own classification, such as 'shape-mismatch'
    message   TEXT NOT NULL,
    traceback TEXT,
    fatal     INTEGER NOT NULL,  -- 1 if it ended the recording, 0 if the program caught it
    origin    INTEGER            -- frame: where the transform or the custom function that raised was
                                 -- defined, or the line of a branch that was refused before it ran
);
