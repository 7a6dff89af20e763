already-serving = Matins is already serving from this data folder, so stop that one first or set another MATINS_HOME.
holder-busy = Waiting for another matins command to finish…
holder-gone = The matins process that was doing this has stopped. `matins ledger` shows what it had done by then.
holder-other-version = Another version of Matins is running from this data folder, so restart it.
serve-no-discord = Discord is off: to switch it on, put DISCORD_TOKEN=… in { $path }
serve-with-prompt = Serving Discord while this prompt is open. The log is in { $path }
chat-welcome = Ask anything. Ctrl-C stops an answer, /clear starts afresh, /status reports and Ctrl-D leaves.
chat-incomplete = Some lines got no answer.
answer-restarted = (That was cut off. Starting again.)
progress-download = Downloading { $name }
progress-embedding = Embedding
index-done = Indexed { $count ->
        [one] 1 file
       *[other] { $count } files
    } (passages: { $chunks }, unchanged files: { $unchanged }, removed: { $removed }).
index-skipped = Skipped { $path }: { $reason }
index-skipped-more = Skipped { $count } more; --json lists them all.
index-nothing = No file could be indexed.
import-done = Imported { $count ->
        [one] 1 message
       *[other] { $count } messages
    } (already there: { $unchanged }).
question-how = To answer: matins approvals decide { $id } { $choices }
question-prompt = Your choice ({ $choices }):
next-bad-time = Give --after as in 2030-01-31T07:00:00+01:00.
next-never = That is never due.
supervisor-gives-up = Matins has stopped on a fault that its log names
supervisor-struggles = Matins keeps failing, and is being restarted
worker-ended = The worker ended unasked ({ $status }).
worker-hung = The worker gave no sign of life for { $count } seconds.
worker-too-large = The worker took more than { $megabytes } MB of memory.
worker-silent = The worker could not reach Discord for { $length }.
restore-busy = Matins is running from this data folder. Stop it, then restore.
restore-unopened = The data is restored, but Matins cannot start on it yet
service-lacks-key = The service does not see this shell's { $key }: put it in { $path }
service-written = Wrote { $path }.
service-absent = There is no { $path }.
service-removed = Removed { $path }.
service-not-started = { $done } This failed, so run it yourself: { $script }
chat-commands = These run as they do after `matins`, as in /team council Should we move? Add --help to one for its options.
chat-no-command = There is no command { $name }. /help lists them.
chat-in-shell = Run `matins { $name }` in a shell instead.
index-removed = No longer followed. Files forgotten: { $files }.
models-fetched = The local models are ready.
