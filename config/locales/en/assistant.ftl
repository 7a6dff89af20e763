## The data folder and settings

home-unknown = There is no home folder to keep data in: set MATINS_HOME.
home-unusable = Cannot use { $path } as the data folder (MATINS_HOME sets another)
secrets-bad-entry = Line { $line } is not of the form NAME=value. Put a value with spaces, quotes, $ or # in single quotes.
secrets-dollar = In the value of { $name }, a $ and the word after it would be dropped, as a variable that is not set. Put the value in single quotes.
settings-kept = That edit was not applied, and the last good settings stay in force. { $cause }
settings-need-restart = The new embedder is used from the next start. The other settings are in force.
secrets-unset = { $name } is not set in the environment or in .env
settings-bad-amount = expected a number that is not negative
settings-bad-folder = expected a path that starts with / or ~
settings-bad-mcp = line { $line }, column { $column }: expected JSON with "mcpServers", each with a "command" or a "url", and only text in "args", "env" and "headers"
settings-bad-url = expected an address that starts with http:// or https://

## Conversations

author-matins = Matins
author-owner = owner
ask-empty = There is no question: give it as an argument or on standard input.
ask-too-long = The question is longer than { $limit } MB: save it as a file and use `matins index`.
turn-busy = The model is busy, so I will answer here in { $count ->
        [one] about a minute
       *[other] about { $count } minutes
    }.
turn-stopped = Stopped.
turn-offline = I was offline for more than a day and missed { $count ->
        [one] your message. Ask again if you still want an answer.
       *[other] { $count } messages from you. Ask again if you still want answers.
    }
turn-crashed = I could not answer because of a fault of my own ({ $cause }); try again, and see the log if it keeps happening.
turn-starter = This answer is from the built-in starter model, which is small and often wrong. For a better one, set ANTHROPIC_API_KEY or OPENAI_API_KEY, start Ollama, or add a model to matins.toml.
answer-only-markup = The model kept writing tool calls that could not be read, so try again or choose a model that supports tools.
answer-out-of-steps = The model was still calling tools after { $count } rounds, so try a narrower question.
answer-question-shortened = The message was too long for the model, so it did not see the middle of it.
answer-images-unseen = This model cannot see images; add one with the vision role to matins.toml.
answer-kept-local = No local model could answer, and the request was not sent elsewhere.
answer-capped = { $model } answered instead. { $cause }
answer-cut-short = The model reached its length limit; ask it to go on.
attachment-indexed = Indexed { $name } ({ $count ->
        [one] 1 passage
       *[other] { $count } passages
    }).
attachment-unread = I did not read { $name }: { $reason }.
attachment-too-large = it is larger than { $limit } MB
attachment-unreachable = the download failed, so send it again
reply-withheld = This answer came here because it draws on private memory, and others can now read the channel where you asked.
stop-done = Stopped.
stop-nothing = There is nothing to stop.
clear-done = This conversation starts afresh. What was said can still be searched.
clear-not-yours = A guest can start afresh only in their own DMs.
control-not-yours = Only the person who asked can do that.
control-unknown-reply = I no longer have that reply, so ask again.
control-question-deleted = The message that this was about has been deleted, so ask again.

## Memory

search-bad-limit = The limit must be between 1 and { $limit }.
search-nothing = Nothing was found.
source-fact = fact
source-fact-since = from { $name }, since { $since }
source-fact-past = from { $name }, held from { $since } until { $until }
source-conversation = conversation
source-page = page { $page }
sources-cited = Sources
sources-consulted = Consulted
index-no-such-path = Cannot index { $path }
index-keywords-only = The files can be found by keyword, but not yet by meaning
index-no-text = it has no text
index-unsupported = it is not of a kind that Matins reads
index-key-file = it looks like a key or a password file
index-odd-name = its name is not valid Unicode
index-only-pictures = it has no text, only pictures, and { $cause }
index-some-pictures = { $count ->
        [one] One page is a picture and was
       *[other] { $count } pages are pictures and were
    } not read: { $cause }.
index-nothing-reads-pictures = nothing here reads them; install Tesseract, or give a model the vision role
index-unavailable = it is missing or unmounted, so its files are kept as they were; `matins index --remove` forgets them
index-partly-unavailable = the disk that held { $path } is unmounted, so its files are kept as they were
index-unwatched = it cannot be watched ({ $cause }), so changes are picked up only every four hours
index-inside-root = { $path } is part of { $root }, so remove that, or list this in a .gitignore there.
index-would-share = { $path } is inside the shared folder { $root }, which would then share it, so move it out first.
index-data-folder = Matins' own data folder cannot be indexed.
index-not-a-root = { $path } is not indexed.
import-unreadable = Cannot import { $path }
import-empty = There are no messages in { $path }.
read-failed = Cannot read { $path }: { $reason }.
index-link = it is a link; index its target instead

## Status and usage

status-serving = Matins { $version } is serving, and has been for { $uptime }.
status-not-serving = Matins { $version } is not serving; `matins serve` starts it.
status-discord-off = Discord is off.
status-discord-connecting = Discord is connecting.
status-discord-connected = Discord is connected.
status-discord-reconnecting = Discord is reconnecting; missed messages will be answered.
status-memory = Memory holds { $count ->
        [one] 1 passage
       *[other] { $count } passages
    } in { $megabytes } MB. Files indexed: { $files }.
status-embedding = Passages that can be found only by keyword so far: { $count }.
status-embedder = Search by meaning uses { $name }.
status-next-embedder = It moves to { $name } once everything is embedded again.
status-no-embedder = Search is by keyword only.
status-unread-files = Files that could not be read in full: { $count }. `matins index` on their folder says why.
status-database-fault = The database cannot be written ({ $cause }), so check the disk; nothing is answered until it can.
status-open-runs = Turns running or waiting: { $count }.
status-open-questions = Questions waiting for you: { $count }. `matins approvals` lists them.
status-unlearned = Messages that no facts have been drawn from yet: { $count }. `matins memory learn` does that now.
status-replies-waiting = Replies waiting to be sent: { $count }.
status-replies-refused = Replies that Discord refused: { $count }.
usage-none = No model was called in the last { $count ->
        [one] day
       *[other] { $count } days
    }.
usage-heading = Model use in the last { $count ->
        [one] day
       *[other] { $count } days
    }:
usage-line = { $name }: { $cost }, { $count ->
        [one] 1 call
       *[other] { $count } calls
    } ({ $failed } failed), { $input } tokens in ({ $cached }% from cache), { $output } out
