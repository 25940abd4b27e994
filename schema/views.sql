-- The trace as people and scripts query it. These names and columns stay in every later format.
--
-- Each arm of a UNION ALL gives a column the same affinity, hence the unary pluses. Otherwise
-- SQLite builds the whole view before it joins.

-- kind       name                    action
-- transform  the API: vmap, jacfwd
-- call       the op                  'internal' if a transform asked for it, not the user's code;
--                                    'custom' for a custom function, whose name it then has
-- dispatch   the op                  'passed', 'batched', 'looped', 'lifted', 'recorded', 'tangent',
--                                    'rewritten', 'captured', 'faked' or 'delegated'
-- kernel     the op                  'fused' for attention that keeps no scores
-- wrap       wrap
-- unwrap     unwrap, debug_unwrap
-- backward   the forward op
-- scope      true_fn, body_fn, graph 'ran', 'masked', 'traced' or 'captured'
-- error      the exception's class
-- check      the custom function     'agrees', 'wrong' or 'unknown'
--
-- A backward node and all inside it carry the line of the forward op. The arguments of a wrap or
-- unwrap give the pytree `path` and the `name` of the parameter.
CREATE VIEW events AS
SELECT event.id, event.parent, event.last, op.kind, op.name, op.level, op.transform,
       source.path AS file, frame.line, frame.function, op.action,
       arguments.json AS arguments, op.grad_enabled,
       iif(op.kind = 'backward', event.partner, NULL) AS forward,
       event.id / 10000000000 AS thread, event.frame, frame.module, op.traced,
       iif(op.kind = 'scope', event.partner, NULL) AS graph,
       iif(op.kind IN ('call', 'dispatch'), event.partner, NULL) AS graph_line
FROM event
JOIN op ON op.id = event.op
LEFT JOIN frame ON frame.id = event.frame
LEFT JOIN source ON source.id = frame.source
LEFT JOIN arguments ON arguments.id = event.arguments;

CREATE VIEW operands (event, role, position, tensor) AS
SELECT id, 'in', 0, in0 FROM event WHERE in0 IS NOT NULL
UNION ALL
SELECT id, 'in', 1, in1 FROM event WHERE in1 IS NOT NULL
UNION ALL
SELECT id, 'out', 0, out0 FROM event WHERE out0 IS NOT NULL
UNION ALL
SELECT event, +role, +position, tensor FROM more_operand;

CREATE VIEW tensors AS
SELECT tensor.id, layout.wrapper, layout.level, layout.batch_dim, tensor.inner_id, layout.dtype,
       layout.shape, tensor.made_by, tensor.owner, layout.strides, layout.device,
       value.min, value.max, value.nans, value.infs
FROM tensor
JOIN layout ON layout.id = tensor.layout
LEFT JOIN value ON value.id = tensor.value;

CREATE VIEW unwraps (event, level, outer_id, inner_id) AS
SELECT event.id, layout.level, tensor.id, tensor.inner_id
FROM event
JOIN op ON op.id = event.op AND op.peeled & 1
JOIN tensor ON tensor.id = event.in0
JOIN layout ON layout.id = tensor.layout
UNION ALL
SELECT event.id, layout.level, tensor.id, tensor.inner_id
FROM event
JOIN op ON op.id = event.op AND op.peeled & 2
JOIN tensor ON tensor.id = event.in1
JOIN layout ON layout.id = tensor.layout
UNION ALL
SELECT more_unwrap.event, layout.level, tensor.id, tensor.inner_id
FROM more_unwrap
JOIN tensor ON tensor.id = more_unwrap.outer_id
JOIN layout ON layout.id = tensor.layout;

-- The tensors that a dispatch kept for its backward node.
CREATE VIEW saved_tensors (event, role, position, tensor) AS
SELECT operands.event, operands.role, operands.position, operands.tensor
FROM operands
JOIN event ON event.id = operands.event
JOIN op ON op.id = event.op
WHERE op.saved & iif(operands.role = 'out', 1, 2 << min(operands.position, 29))
UNION ALL
SELECT event, 'custom', position, tensor FROM more_saved;

CREATE VIEW links AS SELECT tensor, kind, other FROM link;

CREATE VIEW transforms AS
SELECT events.id AS event, events.name AS api, events.level, events.transform, level.function,
       events.arguments AS options, level.batch_size, level.first_lane, events.frame AS called_at,
       level.built_at, level.returned_at
FROM level
JOIN events ON events.id = level.event;

CREATE VIEW errors AS
SELECT events.id AS event, events.name AS class, error.cause, error.message, error.traceback,
       error.fatal, events.file, events.line, error.origin
FROM error
JOIN events ON events.id = error.event;

-- The tensors inside a wrapper subclass or a jagged tensor.
CREATE VIEW parts (tensor, class, name, part) AS
SELECT tensor, substr(kind, 6, instr(kind, '.') - 6), substr(kind, instr(kind, '.') + 1), other
FROM link
WHERE kind GLOB 'part *';

-- The outcome is 'assumed' where a capture made the guard, and 'held' or 'failed' where a graph
-- tested it. The line is always the one that made it.
CREATE VIEW guards AS
SELECT id AS event, json_extract(arguments, '$.condition') AS condition,
       json_extract(arguments, '$.outcome') AS outcome, file, line
FROM events
WHERE kind = 'call' AND name = 'guard' AND action IS NULL;

CREATE VIEW graphs AS SELECT id, kind, name, code FROM graph;

CREATE VIEW attentions AS
SELECT event, scale, query_block, key_block, lane_axes, score_mod, mask_mod FROM attention;

CREATE VIEW programs AS SELECT id, tables, result FROM program;

CREATE VIEW program_steps AS
SELECT step.program, step.position, step.kind, step.name, step.dtype, step.operands, step.number,
       source.path AS file, frame.line, step.frame
FROM program_step AS step
LEFT JOIN frame ON frame.id = step.frame
LEFT JOIN source ON source.id = frame.source;

CREATE VIEW frames AS
SELECT frame.id, frame.caller, source.path AS file, frame.line, frame.function, frame.target,
       frame.module
FROM frame
JOIN source ON source.id = frame.source;

CREATE VIEW sources AS SELECT path AS file, text FROM source;

CREATE VIEW info AS SELECT key, value FROM meta;
