rule-line = { $subject }, on "{ $pattern }": worked { $successes }, failed { $failures }, confidence { $percent }%
rules-none = There are no failure rules.
rules-dropped = The learned rules of { $name } are gone, and the others start with a clean record.
diagnosis-needless = { $name } is not failing.
diagnosis-done = The model's proposal waits for you: see `matins approvals` or /approve.
diagnosis-none = The model proposes no remedy. { $cause }
remedy-learned = That repaired { $name }. It is now a rule for this failure.
remedy-useless = That did not repair { $name }, so it does not become a rule.
watch-bad-percent = give a percentage from 1 to 100
watch-one-target = A watch needs exactly one of http, tcp, process, unit, user_unit, container, command, disk, memory, certificate and file.
watch-bad-tcp = Give tcp as host:port.
watch-no-age = Say how old the file may be, as in age = "26h".
watch-bad-restart = The remedy "restart" is for a unit or a container. Give the command.
watch-bad-path = { $path } must begin with / or ~/.
probe-silent = no answer within { $time }
probe-open = it accepts connections
probe-runs = it is running
probe-no-process = no such process is running
probe-full = { $percent }% is in use, and { $free } is free
probe-expires = it is valid until { $date }
probe-age = it was last changed { $age } ago
probe-lacks = the page lacks "{ $text }"
probe-succeeded = it succeeded
probe-no-certificate = it holds no certificate
watch-repairing = I am applying its remedy.
watch-down = { $name } is failing
button-restart = Restart { $name }
button-logs = Show log
button-maintenance = Leave it alone
watch-given-up = { $name } is still failing after { $count ->
        [one] 1 try
       *[other] { $count } tries
    } to repair it
watch-unknown = Nothing called { $name } is watched. These are: { $names }.
watch-is-well = well
watch-is-failing = FAILING
watch-in-maintenance = in maintenance
incident-open = { $headline }, for { $length } now
watches-none = Nothing is watched. `matins watch add --help` says how to start.
watch-added = Watching { $name }.
maintenance-over = { $name } is watched again.
maintenance-open = { $name } is left alone until you resume it.
maintenance-timed = { $name } is left alone for { $length }.
watch-no-remedy = { $name } has no remedy, so I do not know how to restart it.
watch-restarted = { $name } was restarted, and is well.
watch-not-restarted = { $name } is still failing after its restart.
watch-no-log = There is no log of { $name }. Its file can name one with log = "…".
remedy-cause = A model has read the log of { $name }, and takes this to be the cause:
remedy-proposed = It proposes to run this on the machine itself:
remedy-rule = If that works, it will run unasked whenever a failure shows this:
remedy-cut-off = The remedy was cut off. It may or may not have run, and it is no rule.
worker-restarted = Matins restarted itself
forget-records = Reminders, commitments, lessons, reports and results of jobs: { $count }
forget-backups = These backups still hold it, and restoring one removes it again: { $backups }
watch-restart-failed = { $name } was well before, but its restart did not succeed.
