when-bad-cron = That is no cron expression of five or six fields: { $cause }
when-every = Every { $length }
slot-paused = it is paused
slot-resting = it is paused after repeated failures
slot-overlap = an earlier run had not ended
slot-missed = Matins got to it { $late } late
when-not-understood = When? Say it as in "in 20 minutes", "tomorrow at 9am" or "every weekday at 7".
when-partly = I understood only a part of that time, or it names two. Put all of it first, with its day, as in "on 5 March at 9am to …".
remind-of-what = What should the reminder say?
when-past = { $time } has passed. When should it be?
when-no-time = At what time of day? Say it again with one, as in "at 9am".
when-impossible = There is no such date or time.
when-which-day = Do you mean { $first } or { $second }? Say it again with the date in words.
when-other-weekday = That date is { $date }. Which day do you mean?
when-which-days = On which days? Say it as in "every Monday at 9am" or "every month on the 1st at noon".
when-which-half = Do you mean { $early } or { $late }? Say it again with am or pm.
job-one-start = A job needs exactly one of schedule, every, at, on and after.
job-one-action = A job needs exactly one of command, prompt and task, or a team with or without a prompt.
job-bad-retries = A job is retried at most { $limit } times.
job-not-recurring = A schedule repeats. For a single time, write at = "2030-01-31 07:00".
job-bad-at = Write the time as in at = "2030-01-31 07:00".
job-on = On the event { $event }
job-after = After { $jobs }
jobs-missed-why = It was too late to make up for them when Matins came to: { $jobs }.
button-run = Run { $name }
jobs-missed = { $count ->
        [one] A job was
       *[other] { $count } jobs were
    } missed
source-scheduler = Scheduler
job-unreachable = { $name } can never run: of { $jobs }, one does not exist or waits for it in turn.
event-too-long = An event's text is at most { $limit } kB.
slot-forerunner = { $job } did not succeed
job-result-private = (The result of { $job } is private, and others read this one.)
command-exit-status = it ended with exit status { $code }
command-out-of-time = it was stopped after { $time }
command-flood = it was stopped for writing over 16 MB
slot-removed = the job was removed
command-unstarted = It could not be started; does its folder exist? { $cause }
slot-lockdown = Matins is locked down
slot-unneeded = its check found nothing to do
slot-check-failed = its check failed: { $cause }
slot-cut-off = Matins stopped while it ran
audit-headline = Dawn audit
job-failed-why = Cause: { $cause }.
button-diagnose = Diagnose
job-failed = The job { $name } failed
job-interrupted = The job { $name } was interrupted
job-rests-why = It failed { $count } times in a row. It is tried again by itself in { $rest }, and after longer pauses if it still fails.
button-resume = Resume { $name }
job-rests = The job { $name } is paused
reminder = Reminder
button-done = Done
button-snooze = Snooze { $length }
remind-too-long = A reminder has at most { $limit } characters.
remind-too-many = You have { $limit } reminders already.
remind-too-often = A reminder repeats at most once a minute.
remind-once = I will remind you on { $time }: { $text }
remind-recurring = I will remind you ({ $timing }), first on { $time }: { $text }
remind-no-route = Neither Discord nor another route is set up, so it will only be listed in `matins alerts`.
remind-gone = That reminder has been dealt with, or is someone else's.
remind-done = Done.
button-stop-repeating = Stop repeating
job-unknown = You have no job { $name }.
job-is-paused = paused
job-is-resting = paused after failures until { $time }
job-next = next { $time }
job-last = last { $state }
button-cancel-one = Cancel { $name }
jobs-none = You have no jobs or reminders.
job-household-only = Guests can set reminders, but not jobs.
job-first = It first runs on { $time }.
job-added = Added the job { $name }: { $when }.
job-busy = { $name } is running already.
button-approvals = Show questions
job-waits = { $name } waits for an approval: see `matins approvals` or /approve.
history-none = Nothing has been due yet.
job-paused-in-file = The file of { $name } says paused = true. Take that line out.
job-paused = { $name } is paused.
job-resumed = { $name } runs again.
remind-removed = The reminder is gone.
job-shipped = { $name } comes with Matins. It can be paused, or replaced by a file of that name.
removed-file = Removed { $name }. Its file is now { $path }.
slot-stopped = it was stopped
graph-done = New messages read: { $messages }. Names known: { $names }.
slot-nothing-new = there was nothing new
slot-needs-model = it needs a better model than the built-in one
lint-found = The wiki has { $count ->
        [one] 1 flaw
       *[other] { $count } flaws
    }: `matins wiki lint` lists them.
dry-run-remind = Set a reminder for { $when }:
dry-run-job = Add this job. A command runs on the machine itself, every time, without asking again:
dry-run-restart = Restart { $name } with its remedy:
