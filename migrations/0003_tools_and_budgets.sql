-- What tools were asked to do, what was decided and what came of it. It holds no text of anyone's.
CREATE TABLE ledger (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The id of the action's intent, which is its receipt.
    receipt  INTEGER NOT NULL,
    time     INTEGER NOT NULL,
    run      INTEGER NOT NULL,
    step     TEXT NOT NULL,
    person   INTEGER NOT NULL,
    tool     TEXT NOT NULL,
    stage    TEXT NOT NULL CHECK (stage IN ('intent', 'decision', 'result')),
    -- The risk of an intent, the verdict and reason of a decision, or how it ended.
    finding  TEXT NOT NULL,
    -- Of the arguments and the dry run, or of the output.
    digest   TEXT NOT NULL,
    -- Of the entry before, and all of the above.
    hash     TEXT NOT NULL
) STRICT;
CREATE INDEX ledger_by_step ON ledger (run, step) WHERE stage = 'intent';
CREATE TRIGGER ledger_is_not_changed BEFORE UPDATE ON ledger BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER ledger_is_not_cut BEFORE DELETE ON ledger BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;

-- "Always allow this". Only the person who gave one, and the owner if it concerns the machine, may read it.
CREATE TABLE grants (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Whose calls it covers, and where.
    holder     TEXT NOT NULL,
    tool       TEXT NOT NULL,
    scope      TEXT NOT NULL,
    given_by   INTEGER NOT NULL REFERENCES people,
    person     INTEGER NOT NULL REFERENCES people,
    created_at INTEGER NOT NULL,
    UNIQUE (holder, tool, scope)
) STRICT;

-- What files were before an action, for the person that it was done for to undo.
CREATE TABLE file_changes (
    receipt    INTEGER NOT NULL,
    person     INTEGER NOT NULL REFERENCES people,
    root       TEXT NOT NULL,
    path       TEXT NOT NULL,
    -- Null where there was, or is, no such file.
    before     BLOB,
    mode       INTEGER NOT NULL,
    after      TEXT,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (receipt, root, path)
) STRICT;

-- The last version of each skill that the owner has approved, and where it was added from.
CREATE TABLE skills (
    name     TEXT PRIMARY KEY,
    source   TEXT,
    revision TEXT,
    approved TEXT
) STRICT, WITHOUT ROWID;

-- In US dollars. Null where the price is not known.
ALTER TABLE model_calls ADD COLUMN cost REAL;
ALTER TABLE model_calls ADD COLUMN person INTEGER NOT NULL DEFAULT 1;
ALTER TABLE model_calls ADD COLUMN kind TEXT NOT NULL DEFAULT 'indexing';
-- In the time zone of the settings.
ALTER TABLE model_calls ADD COLUMN day TEXT NOT NULL DEFAULT '';
UPDATE model_calls SET day = date(created_at / 1000, 'unixepoch');
UPDATE model_calls SET person = caller, kind = iif(runs.kind = 'turn', 'chat', runs.kind) FROM runs WHERE runs.id = run;

-- The same calls summed up, so that a cap is checked without reading them.
CREATE TABLE spending (
    day    TEXT NOT NULL,
    unit   TEXT NOT NULL CHECK (unit IN ('dollars', 'tokens')),
    person INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    amount REAL NOT NULL,
    PRIMARY KEY (day, unit, person, kind)
) STRICT, WITHOUT ROWID;

-- Whoever uploads a file has not always written it.
UPDATE documents SET origin = 'outside' WHERE upload IS NOT NULL;
UPDATE chunks SET origin = 'outside' WHERE document IN (SELECT id FROM documents WHERE upload IS NOT NULL);
UPDATE messages SET origin = 'outside' WHERE id IN (SELECT upload FROM documents);
