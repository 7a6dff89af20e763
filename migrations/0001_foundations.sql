-- Times are Unix milliseconds. Every table that holds text has `audience` (who may read it),
-- `origin` (household or outside) and `sources` (a JSON list of the rows that it was made from).

CREATE TABLE marks (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The run engine

CREATE TABLE runs (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    kind        TEXT NOT NULL,
    key         TEXT NOT NULL UNIQUE,
    parent      INTEGER REFERENCES runs,
    caller      INTEGER NOT NULL,
    -- Runs that share a lane go one at a time. A lane is an address, such as `discord:123`.
    lane        TEXT,
    input       TEXT NOT NULL,
    state       TEXT NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'parked', 'done', 'failed')),
    stop_asked  INTEGER NOT NULL DEFAULT 0,
    wake_at     INTEGER,
    awaits_run  INTEGER REFERENCES runs,
    awaits_decision INTEGER REFERENCES decisions,
    -- Starts that did not end in parking or an outcome, and how many of those ended in an error.
    attempts    INTEGER NOT NULL DEFAULT 0,
    errors      INTEGER NOT NULL DEFAULT 0,
    outcome     TEXT,
    created_at  INTEGER NOT NULL,
    finished_at INTEGER,
    audience    TEXT NOT NULL,
    origin      TEXT NOT NULL,
    sources     TEXT NOT NULL
) STRICT;
CREATE INDEX runs_open ON runs (lane) WHERE finished_at IS NULL;
CREATE INDEX runs_by_parent ON runs (parent) WHERE parent IS NOT NULL;

CREATE TABLE steps (
    run         INTEGER NOT NULL REFERENCES runs,
    name        TEXT NOT NULL,
    has_effect  INTEGER NOT NULL,
    output      TEXT,
    started_at  INTEGER NOT NULL,
    finished_at INTEGER,
    audience    TEXT NOT NULL,
    origin      TEXT NOT NULL,
    sources     TEXT NOT NULL,
    PRIMARY KEY (run, name)
) STRICT;

CREATE TABLE decisions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    run        INTEGER NOT NULL REFERENCES runs,
    kind       TEXT NOT NULL,
    question   TEXT NOT NULL,
    answer     TEXT,
    decided_by INTEGER,
    created_at INTEGER NOT NULL,
    decided_at INTEGER,
    audience   TEXT NOT NULL,
    origin     TEXT NOT NULL,
    sources    TEXT NOT NULL
) STRICT;

CREATE TABLE model_calls (
    id                 INTEGER PRIMARY KEY,
    run                INTEGER NOT NULL,
    model              TEXT NOT NULL,
    role               TEXT NOT NULL,
    input_tokens       INTEGER NOT NULL,
    cache_read_tokens  INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    output_tokens      INTEGER NOT NULL,
    millis             INTEGER NOT NULL,
    outcome            TEXT NOT NULL,
    created_at         INTEGER NOT NULL
) STRICT;
CREATE INDEX model_calls_by_time ON model_calls (created_at);

-- The outbox

CREATE TABLE outbox (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The run whose reply this is, and the run that writes it now: they differ after "Regenerate".
    subject     INTEGER NOT NULL UNIQUE REFERENCES runs,
    writer      INTEGER NOT NULL REFERENCES runs,
    destination TEXT NOT NULL,
    reply_to    TEXT,
    body        TEXT NOT NULL,
    state       TEXT NOT NULL CHECK (state IN ('draft', 'final', 'delivered', 'failed')),
    error       TEXT,
    created_at  INTEGER NOT NULL,
    audience    TEXT NOT NULL,
    origin      TEXT NOT NULL,
    sources     TEXT NOT NULL
) STRICT;
CREATE INDEX outbox_unsent ON outbox (state) WHERE state IN ('final', 'failed');

-- A row is written before its message is posted: no `external_id` means that the outcome is unknown.
CREATE TABLE outbox_parts (
    letter      INTEGER NOT NULL REFERENCES outbox,
    position    INTEGER NOT NULL,
    nonce       TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    external_id TEXT UNIQUE,
    -- A digest of what the message is known to show.
    shown       TEXT,
    PRIMARY KEY (letter, position)
) STRICT;

-- Conversations

CREATE TABLE conversations (
    address       TEXT PRIMARY KEY,
    -- The prompt's history holds only turns after this one.
    history_after INTEGER NOT NULL DEFAULT 0,
    active_at     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE messages (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL REFERENCES conversations,
    turn         INTEGER NOT NULL REFERENCES runs,
    external_id  TEXT UNIQUE,
    -- No person means that Matins wrote it.
    person       INTEGER,
    author       TEXT NOT NULL,
    text         TEXT NOT NULL,
    quotes       TEXT NOT NULL DEFAULT '[]',
    attachments  TEXT NOT NULL DEFAULT '[]',
    -- A deleted message keeps an empty row, so that it is never admitted again.
    deleted      INTEGER NOT NULL DEFAULT 0,
    sent_at      INTEGER NOT NULL,
    edited_at    INTEGER,
    audience     TEXT NOT NULL,
    origin       TEXT NOT NULL,
    sources      TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_conversation ON messages (conversation, turn);
CREATE INDEX messages_with_quotes ON messages (conversation) WHERE quotes <> '[]';
CREATE INDEX messages_by_turn ON messages (turn);

-- Memory

-- The files and folders that are kept indexed.
CREATE TABLE roots (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    path     TEXT NOT NULL UNIQUE,
    audience TEXT NOT NULL,
    -- The device and inode that it had when it was last read.
    identity TEXT NOT NULL DEFAULT '',
    problem  TEXT
) STRICT;

-- A file under a root, a file uploaded with a message, or an imported conversation.
CREATE TABLE documents (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    key      TEXT NOT NULL UNIQUE,
    root     INTEGER REFERENCES roots ON DELETE CASCADE,
    upload   INTEGER REFERENCES messages ON DELETE CASCADE,
    -- Changes when the file does.
    stamp    TEXT NOT NULL,
    -- Why some or all of it could not be read.
    problem  TEXT,
    audience TEXT NOT NULL,
    origin   TEXT NOT NULL,
    sources  TEXT NOT NULL
) STRICT;
CREATE INDEX documents_by_upload ON documents (upload) WHERE upload IS NOT NULL;

CREATE TABLE notes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    run        INTEGER REFERENCES runs,
    text       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    audience   TEXT NOT NULL,
    origin     TEXT NOT NULL,
    sources    TEXT NOT NULL,
    UNIQUE (text, audience)
) STRICT;
CREATE INDEX notes_by_run ON notes (run);

-- Ids only grow, and chunks are embedded and indexed in id order, so one id marks each stage's progress.
CREATE TABLE chunks (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    document INTEGER REFERENCES documents ON DELETE CASCADE,
    message  INTEGER REFERENCES messages ON DELETE CASCADE,
    note     INTEGER REFERENCES notes ON DELETE CASCADE,
    kind     TEXT NOT NULL CHECK (kind IN ('file', 'said', 'reply', 'note')),
    -- The conversation or document that it is part of, and where in that it stands.
    thread   TEXT NOT NULL,
    place    INTEGER NOT NULL,
    time     INTEGER NOT NULL,
    -- Of the text that is embedded.
    digest   INTEGER NOT NULL,
    audience TEXT NOT NULL,
    origin   TEXT NOT NULL,
    language TEXT NOT NULL,
    -- A 32-bit hash of each of its terms, to score it by.
    hashes   BLOB NOT NULL,
    source   TEXT NOT NULL,
    heading  TEXT NOT NULL,
    page     INTEGER,
    text     TEXT NOT NULL,
    links    TEXT NOT NULL,
    sources  TEXT NOT NULL
) STRICT;
CREATE INDEX chunks_by_document ON chunks (document) WHERE document IS NOT NULL;
CREATE INDEX chunks_by_message ON chunks (message) WHERE message IS NOT NULL;
CREATE INDEX chunks_by_note ON chunks (note) WHERE note IS NOT NULL;
CREATE INDEX chunks_by_place ON chunks (thread, place);
CREATE INDEX chunks_said_by_time ON chunks (time) WHERE kind = 'said';

-- The terms are already stemmed and folded, and are separated by spaces.
CREATE VIRTUAL TABLE chunk_terms USING fts5 (terms, content = '', contentless_delete = 1, tokenize = 'ascii');

-- What a search needs to know about all chunks, without reading them.
CREATE TABLE chunk_totals (
    audience TEXT NOT NULL,
    language TEXT NOT NULL,
    chunks   INTEGER NOT NULL,
    terms    INTEGER NOT NULL,
    PRIMARY KEY (audience, language)
) STRICT, WITHOUT ROWID;

-- Chunks that the vector index may still hold.
CREATE TABLE removed_chunks (chunk INTEGER PRIMARY KEY) STRICT;

CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN
    INSERT INTO chunk_totals VALUES (new.audience, new.language, 1, length(new.hashes) / 4)
    ON CONFLICT DO UPDATE SET chunks = chunks + 1, terms = terms + excluded.terms;
END;

CREATE TRIGGER chunk_removed AFTER DELETE ON chunks BEGIN
    UPDATE chunk_totals SET chunks = chunks - 1, terms = terms - length(old.hashes) / 4
    WHERE audience = old.audience AND language = old.language;
    DELETE FROM chunk_terms WHERE rowid = old.id;
    INSERT INTO removed_chunks VALUES (old.id);
END;

-- The vectors of one embedder. There are two spaces while a change of embedder is under way.
CREATE TABLE spaces (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL UNIQUE,
    settings TEXT NOT NULL,
    -- The cosine that this embedder gives to unrelated texts.
    baseline REAL,
    embedded_through INTEGER NOT NULL DEFAULT 0,
    -- How far its LanceDB table had got when it was last known to be whole.
    indexed  TEXT NOT NULL DEFAULT '{}'
) STRICT;

-- Little-endian half floats, found by the text's digest, so that text which moves or recurs is embedded once.
CREATE TABLE vectors (
    space  INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
    digest INTEGER NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (space, digest)
) STRICT;
