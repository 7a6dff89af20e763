## The preview

import-facts = Facts, private to their person:
import-notes = Notes, which only you can search:
import-transcripts = Messages, which only you can search:
import-people = People, who have no rights until you pair them:
import-personas = Personas:
import-teams = Teams:
import-skills = Skills, inert until `matins skills approve NAME`:
import-servers = MCP servers, off until you remove "disabled" in mcp.json:
import-jobs = Jobs, paused until `matins jobs resume NAME`:
import-secrets = Secrets, for .env:
import-skipped = Skipped:
import-preview = From { $path }: { $new } to import, { $known } imported before, { $skipped } skipped. Nothing has changed yet.
import-applied = From { $path }: { $new } imported, { $known } imported before, { $skipped } skipped.
import-nothing-new = There is nothing new to import from { $path } ({ $known } imported before).
import-confirm = Import them? [y/N]
import-declined = Nothing was imported. To go ahead without the question, add --yes.
import-some-of = { $name } ({ $count ->
        [one] one entry
       *[other] { $count } entries
    })

## Remarks

import-job-to = to { $to }
import-job-next = If resumed now: { $times }
import-job-was-off = It was switched off.
import-job-to-dm = It did not report to a Discord channel, so it reports to your DMs.
import-job-only-in = It is in { $file } but not in the database: a migration lost it, or it was deleted since.
import-not-carried = Not carried over: { $names }.
import-needs = It needs { $names } in .env.
import-theirs = They belong to the Discord account { $id }. If that is you, import with --owner { $id }.
import-persona-dm = It is for your DMs.
import-plan-done = Done: { $plan }

## Why nothing can be imported

import-no-openclaw = There is no ~/.openclaw. Give the path of OpenClaw's state folder.
import-not-openclaw = { $path } is not OpenClaw's state folder: it has no openclaw.json, workspace or cron.
import-not-jarvis = { $path } is not Jarvis' folder or its runtime folder: it has no tasks, users, wiki or teams.
import-bad-owner = --owner takes a Discord user id, which is a number.

## Why something is skipped

import-missing = There is no such folder on this machine.
import-bad-file = It is not an ordinary file of up to { $limit } MB.
import-bad-json = It is not valid JSON.
import-bad-yaml = Its team.yml is not valid YAML.
import-bad-lines = { $count ->
        [one] One line cannot
       *[other] { $count } lines cannot
    } be read.
import-bad-mcp = Matins' own mcp.json cannot be read. Repair it, and import again.
import-bad-server = It is neither a command nor a streamable HTTP server.
import-database-busy = It kept changing while it was copied. Stop the program that uses it, and import again.
import-archived = { $count ->
        [one] One session is
       *[other] { $count } sessions are
    } archived in a compressed form, which Matins does not read.
import-compressed = { $count ->
        [one] One long message is
       *[other] { $count } long messages are
    } compressed and missing from OpenClaw's search index, as the long replies around them may be.
import-deleted-session = The session was deleted.
import-no-turns = It holds no conversation.
import-instructions = It tells the agent how to use OpenClaw's own tools and files.
import-models = Models and logins are not imported. `matins setup` chooses a model.
import-other-channel = Matins does not connect to that service.
import-person-no-id = It names no Discord user id.
import-person-known = Matins knows that account already, and its role stays as it is.
import-persona-no-id = The persona's channel is not given by its id. Set it there with /channel.
import-persona-unbound = The agent is bound to no Discord channel, so its persona has no place.
import-persona-of-person = Its persona is for a person, and Matins has them for channels. /me sets how someone is answered.
import-persona-taken = The channel has a persona already.
import-no-dm = It is a persona for your DMs, which Matins has not opened yet. Import again once it has been on Discord.
import-skill-shadowed = Another skill of that name takes precedence.
import-job-built-in = It is one of OpenClaw's own upkeep jobs.
import-job-script = It runs a script inside OpenClaw.
import-job-no-action = It has no prompt or command.
import-job-no-schedule = It has no schedule of a kind that Matins knows.
import-job-no-checklist = The heartbeat has nothing on its checklist.
import-job-past = Its time has passed.
import-job-superseded = The version in { $file } differs from a newer one, which is used.
import-secret-unasked = It is a secret. Add --secrets to import it.
import-secret-set = Matins has a value for it already.
import-holds-secret = It seems to hold a secret. Add --secrets to import it.
import-secret-in-memory = Text with a key or a token in it is not kept in memory.
