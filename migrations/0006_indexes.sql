-- Removing a run looks for every row that names it. Without these, that reads two whole tables for each run.
CREATE INDEX outbox_by_writer ON outbox (writer);
CREATE INDEX runs_by_awaited ON runs (awaits_run) WHERE awaits_run IS NOT NULL;

-- The few rows that still hold text, or that retention is to remove.
CREATE INDEX outbox_with_text ON outbox (id) WHERE body <> '';
CREATE INDEX slots_with_output ON slots (id) WHERE output <> '';
CREATE INDEX runs_of_the_night ON runs (finished_at) WHERE kind IN ('job', 'alert');

-- An event sets a job off once. Without this, finding out reads the job's whole history.
CREATE INDEX slots_by_cause ON slots (job, cause) WHERE cause <> '';

-- A person's facts in the order that they are browsed in, and the few that await a ruling.
CREATE INDEX facts_current ON facts (person, pinned, id) WHERE state = 'kept' AND until IS NULL AND kind <> 'digest';
CREATE INDEX facts_disputed ON facts (person) WHERE disputes IS NOT NULL OR state = 'held';
