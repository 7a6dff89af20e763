-- People

CREATE TABLE people (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    name      TEXT NOT NULL,
    -- No role means that they were revoked.
    role      TEXT CHECK (role IN ('owner', 'family', 'guest')),
    -- Such as `discord:123`. The owner has none: each face knows who that is.
    account   TEXT UNIQUE,
    -- The address of a conversation that only they can read.
    reach     TEXT,
    -- Their folder in the wiki.
    folder    TEXT NOT NULL UNIQUE,
    paired_at INTEGER NOT NULL,
    -- JSON.
    profile   TEXT NOT NULL DEFAULT '{}'
) STRICT;
INSERT INTO people (id, name, role, folder, paired_at) VALUES (1, 'owner', 'owner', 'owner', 0);

CREATE TABLE channels (
    address TEXT PRIMARY KEY,
    persona TEXT,
    model   TEXT,
    answers TEXT CHECK (answers IN ('mentions', 'always', 'never'))
) STRICT, WITHOUT ROWID;

ALTER TABLE decisions ADD COLUMN decider INTEGER NOT NULL DEFAULT 1;
ALTER TABLE decisions ADD COLUMN expires_at INTEGER;
-- The sentence that says what came of it.
ALTER TABLE decisions ADD COLUMN outcome TEXT;
CREATE INDEX decisions_by_run ON decisions (run);
CREATE INDEX decisions_by_kind ON decisions (kind, created_at);
CREATE INDEX decisions_open ON decisions (decider) WHERE outcome IS NULL;

-- Finished work keeps no copy of any text, so that forgetting has fewer places to reach.
UPDATE steps SET output = NULL WHERE run IN (SELECT id FROM runs WHERE finished_at IS NOT NULL);
UPDATE outbox SET body = '' WHERE state = 'delivered';

-- Conversations

-- Where a person can open the message.
ALTER TABLE messages ADD COLUMN link TEXT;
-- Facts have yet to be drawn from it. Earlier messages are left as they are, and cost no model call.
ALTER TABLE messages ADD COLUMN unlearned INTEGER NOT NULL DEFAULT 0;
CREATE INDEX messages_unlearned ON messages (conversation, person) WHERE unlearned;
CREATE INDEX messages_by_person ON messages (person, sent_at) WHERE person IS NOT NULL AND NOT deleted;

-- The turns after this one that have left the history are still to be summarised.
ALTER TABLE conversations ADD COLUMN summarised_through INTEGER NOT NULL DEFAULT 0;
UPDATE conversations SET summarised_through = history_after;

CREATE TABLE summaries (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL REFERENCES conversations,
    first_turn   INTEGER NOT NULL,
    last_turn    INTEGER NOT NULL,
    text         TEXT NOT NULL,
    audience     TEXT NOT NULL,
    origin       TEXT NOT NULL,
    sources      TEXT NOT NULL
) STRICT;
CREATE INDEX summaries_by_conversation ON summaries (conversation, last_turn);

-- Facts

CREATE TABLE facts (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    person      INTEGER NOT NULL REFERENCES people,
    kind        TEXT NOT NULL,
    topic       TEXT NOT NULL,
    -- The person, project or month that has a page of its own.
    subject     TEXT NOT NULL DEFAULT '',
    text        TEXT NOT NULL,
    score       INTEGER NOT NULL,
    confidence  REAL NOT NULL,
    since       INTEGER NOT NULL,
    until       INTEGER,
    replaced_by INTEGER REFERENCES facts ON DELETE SET NULL,
    -- The fact that it contradicts, until the person has said which is right.
    disputes    INTEGER REFERENCES facts ON DELETE SET NULL,
    state       TEXT NOT NULL DEFAULT 'kept' CHECK (state IN ('kept', 'held', 'struck', 'wrong')),
    pinned      INTEGER NOT NULL DEFAULT 0,
    shared      INTEGER NOT NULL DEFAULT 0,
    -- A model has compared it with all that the person may see.
    reviewed    INTEGER NOT NULL DEFAULT 0,
    -- Its page in the wiki. Empty until it is filed.
    page        TEXT NOT NULL DEFAULT '',
    run         INTEGER REFERENCES runs,
    message     INTEGER REFERENCES messages ON DELETE SET NULL,
    link        TEXT,
    created_at  INTEGER NOT NULL,
    audience    TEXT NOT NULL,
    origin      TEXT NOT NULL,
    sources     TEXT NOT NULL
) STRICT;
CREATE INDEX facts_by_person ON facts (person);
CREATE INDEX facts_by_page ON facts (page);
CREATE INDEX facts_by_opening ON facts (lower(substr(text, 1, 48)));
CREATE INDEX facts_by_run ON facts (run) WHERE run IS NOT NULL;
CREATE INDEX facts_by_message ON facts (message) WHERE message IS NOT NULL;
CREATE INDEX facts_by_successor ON facts (replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX facts_by_dispute ON facts (disputes) WHERE disputes IS NOT NULL;
CREATE INDEX facts_shared ON facts (audience) WHERE shared;
CREATE INDEX facts_unreviewed ON facts (person) WHERE NOT reviewed;
CREATE INDEX facts_standing ON facts (pinned, id) WHERE (pinned OR score = 5) AND until IS NULL AND state = 'kept';

-- Facts that are known to end at a time still to come, by themselves or because another begins.
CREATE TABLE endings (
    fact      INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    until     INTEGER NOT NULL,
    successor INTEGER REFERENCES facts ON DELETE CASCADE
) STRICT;

-- Notes become facts, with the same ids and chunks.
INSERT INTO facts (id, person, kind, topic, text, score, confidence, since, reviewed, run, message, created_at, audience, origin, sources)
SELECT id, 1, 'note', '', text, 4, 1, created_at, 1, run,
       (SELECT min(id) FROM messages WHERE turn = notes.run AND person IS NOT NULL), created_at, audience, origin, sources
FROM notes;
ALTER TABLE chunks ADD COLUMN fact INTEGER REFERENCES facts ON DELETE CASCADE;
UPDATE chunks SET fact = note, note = NULL WHERE note IS NOT NULL;
DROP INDEX chunks_by_note;
ALTER TABLE chunks DROP COLUMN note;
DROP TABLE notes;
CREATE INDEX chunks_by_fact ON chunks (fact) WHERE fact IS NOT NULL;

-- The wiki. Whoever may read the folder that a path begins with may read its text.

-- Each file as Matins last wrote or read it.
CREATE TABLE pages (
    path    TEXT PRIMARY KEY,
    stamp   TEXT NOT NULL,
    content TEXT NOT NULL
) STRICT;

CREATE TABLE page_versions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    path       TEXT NOT NULL,
    cause      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    content    TEXT NOT NULL
) STRICT;
CREATE INDEX page_versions_by_path ON page_versions (path);

-- Every line that Matins has written, by its words alone. A line that is not here was written by hand.
CREATE TABLE claims (
    folder TEXT NOT NULL,
    words  TEXT NOT NULL,
    line   TEXT NOT NULL,
    facts  TEXT NOT NULL,
    form   TEXT NOT NULL CHECK (form IN ('listed', 'woven', 'past')),
    PRIMARY KEY (folder, words)
) STRICT;

-- Pages whose facts have changed since they were written.
CREATE TABLE stale_pages (
    path    TEXT PRIMARY KEY,
    changes INTEGER NOT NULL DEFAULT 1
) STRICT, WITHOUT ROWID;

INSERT INTO stale_pages (path) SELECT DISTINCT page FROM facts;

CREATE TRIGGER fact_added AFTER INSERT ON facts BEGIN
    INSERT INTO stale_pages (path) VALUES (new.page) ON CONFLICT DO UPDATE SET changes = changes + 1;
END;

CREATE TRIGGER fact_changed AFTER UPDATE OF page, state, until ON facts BEGIN
    INSERT INTO stale_pages (path) VALUES (old.page), (new.page) ON CONFLICT DO UPDATE SET changes = changes + 1;
END;

CREATE TRIGGER fact_removed AFTER DELETE ON facts BEGIN
    INSERT INTO stale_pages (path) VALUES (old.page) ON CONFLICT DO UPDATE SET changes = changes + 1;
END;
