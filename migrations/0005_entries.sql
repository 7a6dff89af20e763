-- The short texts that Matins keeps beside facts: commitments, lessons, decisions, reports and the like.
-- They share a table so that forgetting and export reach every kind in the same way.
CREATE TABLE entries (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    kind       TEXT NOT NULL,
    key        TEXT NOT NULL UNIQUE,
    person     INTEGER NOT NULL REFERENCES people,
    text       TEXT NOT NULL,
    -- JSON, by kind.
    detail     TEXT NOT NULL,
    due        INTEGER,
    -- How it ended. Null while it is open.
    outcome    TEXT,
    -- It goes when this message does.
    message    INTEGER,
    created_at INTEGER NOT NULL,
    closed_at  INTEGER,
    audience   TEXT NOT NULL,
    origin     TEXT NOT NULL,
    sources    TEXT NOT NULL
) STRICT;
CREATE INDEX entries_by_kind ON entries (person, kind, created_at);
CREATE INDEX entries_open ON entries (person, kind) WHERE outcome IS NULL;
CREATE INDEX entries_by_message ON entries (message) WHERE message IS NOT NULL;
