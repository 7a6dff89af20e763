-- How far each job has got. What it does is in its file, or in `reminders`.
CREATE TABLE jobs (
    name        TEXT PRIMARY KEY,
    -- The timing that its slots follow, and since when. Null while there is no such job.
    timing      TEXT,
    since       INTEGER NOT NULL,
    -- Every slot up to this time has its row.
    cursor      INTEGER NOT NULL,
    paused      INTEGER NOT NULL DEFAULT 0,
    -- In a row.
    failures    INTEGER NOT NULL DEFAULT 0,
    rests_until INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE slots (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    job      TEXT NOT NULL,
    -- Empty for a slot of its timing. Otherwise it names what set the job off.
    cause    TEXT NOT NULL,
    due      INTEGER NOT NULL,
    state    TEXT NOT NULL CHECK (state IN ('waiting', 'running', 'ran', 'failed', 'skipped', 'missed', 'interrupted')),
    -- Why it did not simply run.
    note     TEXT NOT NULL DEFAULT '',
    run      INTEGER UNIQUE,
    started  INTEGER,
    millis   INTEGER,
    output   TEXT NOT NULL DEFAULT '',
    audience TEXT NOT NULL DEFAULT 'person:1',
    origin   TEXT NOT NULL DEFAULT 'household',
    sources  TEXT NOT NULL DEFAULT '[]',
    UNIQUE (job, due, cause)
) STRICT;
CREATE INDEX slots_by_time ON slots (due);
CREATE INDEX slots_open ON slots (job) WHERE state IN ('waiting', 'running');
CREATE INDEX model_calls_by_run ON model_calls (run);

CREATE TABLE reminders (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    key         TEXT NOT NULL UNIQUE,
    person      INTEGER NOT NULL REFERENCES people,
    text        TEXT NOT NULL,
    timing      TEXT NOT NULL,
    zone        TEXT NOT NULL,
    destination TEXT,
    created_at  INTEGER NOT NULL,
    audience    TEXT NOT NULL,
    origin      TEXT NOT NULL,
    sources     TEXT NOT NULL
) STRICT;

-- Each is delivered by its run. A delivered one keeps no text.
CREATE TABLE alerts (
    run        INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    slot       INTEGER,
    source     TEXT NOT NULL,
    body       TEXT NOT NULL,
    state      TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'delivered', 'dead', 'dropped')),
    -- Each route's id for it, or why there is none.
    receipt    TEXT NOT NULL DEFAULT '',
    created_at INTEGER NOT NULL,
    audience   TEXT NOT NULL,
    origin     TEXT NOT NULL,
    sources    TEXT NOT NULL
) STRICT;
CREATE INDEX alerts_by_slot ON alerts (slot) WHERE slot IS NOT NULL;
CREATE INDEX alerts_unsent ON alerts (state) WHERE state IN ('waiting', 'dead');

-- These two hold Matins' own wording and the owner's commands, and are the owner's to read.
CREATE TABLE incidents (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    subject    TEXT NOT NULL,
    person     INTEGER NOT NULL,
    headline   TEXT NOT NULL,
    critical   INTEGER NOT NULL,
    failures   INTEGER NOT NULL,
    relapses   INTEGER NOT NULL,
    opened_at  INTEGER NOT NULL,
    well_since INTEGER,
    closed_at  INTEGER
) STRICT;
CREATE INDEX incidents_by_subject ON incidents (subject);
CREATE INDEX incidents_open ON incidents (id) WHERE closed_at IS NULL;

CREATE TABLE repairs (
    id      INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    -- The pattern of the rule that chose the remedy. Empty if none did.
    pattern TEXT NOT NULL,
    remedy  TEXT NOT NULL,
    worked  INTEGER NOT NULL DEFAULT 0,
    time    INTEGER NOT NULL
) STRICT;
CREATE INDEX repairs_by_subject ON repairs (subject, time);

-- The record of each failure rule. One that is not `learned` counts only while its file has it.
CREATE TABLE rules (
    subject   TEXT NOT NULL,
    pattern   TEXT NOT NULL,
    remedy    TEXT NOT NULL,
    learned   INTEGER NOT NULL,
    successes INTEGER NOT NULL,
    failures  INTEGER NOT NULL,
    PRIMARY KEY (subject, pattern, remedy)
) STRICT;

-- The names in what people have said.
CREATE TABLE mentions (
    chunk INTEGER NOT NULL REFERENCES chunks ON DELETE CASCADE,
    name  TEXT NOT NULL,
    PRIMARY KEY (chunk, name)
) STRICT, WITHOUT ROWID;
